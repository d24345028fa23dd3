//! `assay agent`: the coding agent that reviews are sent to.

use std::path::PathBuf;

use assay_core::{
    Context,
    experiments::agent::{AgentBackend, AgentConfig},
    json,
};
use assay_model::{Error, Result, operations::Access};

use super::{Exit, io::print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Set the agent. It gets each review's handoff on stdin
    Configure(Configure),
    /// Show the agent, or null
    Show,
    /// Forget the agent
    Remove,
}

#[derive(clap::Args)]
pub struct Configure {
    #[arg(long, ignore_case = true)]
    backend: Backend,
    /// The program and its arguments, as a JSON array. No shell reads them
    #[arg(long, value_name = "JSON")]
    command_json: Option<String>,
    /// The folder that it runs in
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    cwd: PathBuf,
    /// Let members send reviews to it, and not only administrators
    #[arg(long)]
    members: bool,
    /// For a command, the program and its arguments. For Codex and Claude Code, further arguments
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    Codex,
    #[value(alias = "claude")]
    ClaudeCode,
    Command,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        context.allow(Access::Admin)?;
        let workspace = context.workspace();
        match self {
            Self::Configure(options) => print(&options.config()?.save(workspace)?),
            Self::Show => print(&AgentConfig::load(workspace)?),
            Self::Remove => {
                AgentConfig::remove(workspace)?;
                print(&serde_json::json!({"deleted": "agent"}))
            }
        }
    }
}

impl Configure {
    fn config(self) -> Result<AgentConfig> {
        let (backend, usual) = match self.backend {
            Backend::Codex => (AgentBackend::Codex, Some("codex")),
            Backend::ClaudeCode => (AgentBackend::ClaudeCode, Some("claude")),
            Backend::Command => (AgentBackend::Command, None),
        };
        let given: Vec<String> = match &self.command_json {
            Some(text) => json::parse(text, "--command-json")?,
            None => Vec::from_iter(usual.map(str::to_owned)),
        };
        let mut words = given.into_iter().chain(self.arguments);
        let program = words.next().ok_or_else(|| {
            Error::invalid(
                r#"name the program: --command-json '["./agent", "--flag"]', or -- ./agent --flag"#,
            )
        })?;
        Ok(AgentConfig {
            backend,
            program: program.into(),
            arguments: words.collect(),
            cwd: self.cwd,
            members: self.members,
        })
    }
}
