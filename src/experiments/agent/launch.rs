//! The command that starts each kind of agent.

use std::{
    env,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    process::Stdio,
};

use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;

use super::{AgentBackend, AgentConfig, DISPATCH_VARIABLE, store::Charge};
use crate::Engine;

/// Codex and Claude Code get no right to write. They act through `assay mcp`, which holds them to their mandate.
const THROUGH_TOOLS: &str = "\nIn this session you can read files, but the commands above are not allowed. Use the \
    tools of the MCP server `assay` in their place.\n";

pub struct Launch {
    pub command: Command,
    /// Follows the handoff on stdin.
    pub postscript: &'static str,
    /// Puts this very program on the agent's `PATH` as `assay`, for as long as it is kept.
    pub _shim: TempDir,
}

pub fn prepare(engine: &Engine, config: &AgentConfig, charge: &Charge) -> io::Result<Launch> {
    let shim = tempfile::Builder::new().prefix("assay-agent-").tempdir()?;
    let assay = shim.path().join("assay");
    std::os::unix::fs::symlink(env::current_exe()?, &assay)?;
    let inherited = env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    let path = [PathBuf::from(shim.path())].into_iter().chain(env::split_paths(&inherited));
    let variables: [(&str, OsString); 5] = [
        ("PATH", env::join_paths(path).map_err(io::Error::other)?),
        ("ASSAY_WORKSPACE", engine.workspace().into()),
        ("ASSAY_EXPERIMENT", charge.experiment.to_string().into()),
        ("ASSAY_REVIEW", charge.review.to_string().into()),
        (DISPATCH_VARIABLE, charge.mandate.id.to_string().into()),
    ];

    let mut command = Command::new(&config.program);
    let postscript = match config.backend {
        AgentBackend::Command => "",
        AgentBackend::Codex => {
            command.args(codex(&assay, variables.iter().map(|(name, _)| *name)));
            THROUGH_TOOLS
        }
        AgentBackend::ClaudeCode => {
            command.args(claude_code(&assay));
            THROUGH_TOOLS
        }
    };
    command.args(&config.arguments).current_dir(&config.cwd).envs(variables).process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    Ok(Launch { command, postscript, _shim: shim })
}

/// Codex gives an MCP server only the variables that it is told to, and replays need the providers' keys.
fn codex<'a>(assay: &Path, added: impl Iterator<Item = &'a str>) -> Vec<String> {
    let inherited = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let names: std::collections::BTreeSet<String> = inherited.chain(added.map(str::to_owned)).collect();
    // JSON strings and arrays are TOML too.
    let settings = [
        ("command", json!(assay.to_string_lossy())),
        ("args", json!(["mcp"])),
        ("env_vars", json!(names)),
        ("required", json!(true)),
        ("default_tools_approval_mode", json!("approve")),
    ];
    let settings =
        settings.map(|(key, value)| ["--config".to_owned(), format!("mcp_servers.assay.{key}={value}")]);
    let fixed = ["exec", "--sandbox", "read-only", "--skip-git-repo-check", "--color", "never"];
    fixed.into_iter().map(str::to_owned).chain(settings.into_iter().flatten()).collect()
}

fn claude_code(assay: &Path) -> Vec<String> {
    let servers =
        json!({"mcpServers": {"assay": {"command": assay.to_string_lossy(), "args": ["mcp"]}}}).to_string();
    let arguments = [
        ["--mcp-config", &servers],
        ["--tools", "Read,Grep,Glob"],
        ["--allowedTools", "mcp__assay"],
        ["--permission-mode", "dontAsk"],
        // Plain text would come only at the end.
        ["--output-format", "stream-json"],
    ];
    arguments
        .into_iter()
        .flatten()
        .chain(["--verbose", "--strict-mcp-config", "--print"])
        .map(str::to_owned)
        .collect()
}
