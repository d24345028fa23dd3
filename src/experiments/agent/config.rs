//! Which agent to run. It is a file in the workspace, and no operation writes it, so neither a request
//! nor a bundle nor the database can bring a command.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use assay_model::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::NamedTempFile;

use crate::{json, secrets};

const FILE: &str = "agent.json";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AgentBackend {
    Codex,
    ClaudeCode,
    Command,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentConfig {
    pub backend: AgentBackend,
    pub program: PathBuf,
    /// For Codex and Claude Code, these come on top of Assay's own.
    pub arguments: Vec<String>,
    pub cwd: PathBuf,
    /// Members may send reviews to it too.
    pub members: bool,
}

impl AgentConfig {
    pub fn load(workspace: &Path) -> Result<Option<Self>> {
        match fs::read_to_string(workspace.join(FILE)) {
            Ok(text) => json::parse(&text, "the workspace's agent.json").map(Some),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(fault(&error)),
        }
    }

    /// Finds the folder and the program first: the server may start elsewhere, with another `PATH`.
    pub fn save(mut self, workspace: &Path) -> Result<Self> {
        secrets::refuse_credentials(&json!(self.arguments), "the command")?;
        let folder = fs::canonicalize(&self.cwd).ok().filter(|folder| folder.is_dir());
        self.cwd = folder.ok_or_else(|| Error::invalid(format!("{} is not a folder", self.cwd.display())))?;
        self.program = which::which_in(&self.program, std::env::var_os("PATH"), &self.cwd).map_err(|_| {
            let (program, cwd) = (self.program.display(), self.cwd.display());
            Error::invalid(format!(
                "`{program}` is not a program on PATH, or a path from {cwd} to an executable file; install it, or give its path"
            ))
        })?;
        let text = serde_json::to_string_pretty(&self).map_err(Error::invalid)?;
        let write = || -> io::Result<()> {
            let mut file = NamedTempFile::new_in(workspace)?;
            writeln!(file, "{text}")?;
            file.as_file().sync_all()?;
            file.persist(workspace.join(FILE))?;
            Ok(())
        };
        write().map_err(|error| fault(&error))?;
        Ok(self)
    }

    pub fn remove(workspace: &Path) -> Result<()> {
        fs::remove_file(workspace.join(FILE)).map_err(|error| {
            if error.kind() == io::ErrorKind::NotFound { unconfigured() } else { fault(&error) }
        })
    }

    pub fn name(&self) -> String {
        match self.backend {
            AgentBackend::Codex => "Codex".to_owned(),
            AgentBackend::ClaudeCode => "Claude Code".to_owned(),
            AgentBackend::Command => {
                self.program.file_name().unwrap_or_default().to_string_lossy().into_owned()
            }
        }
    }
}

pub fn unconfigured() -> Error {
    Error::invalid(
        "no agent is configured; on the machine that runs Assay, run `assay agent configure --backend codex` \
         (or claude-code, or command), or copy the review to a conversation instead",
    )
}

fn fault(error: &io::Error) -> Error {
    Error::internal(format_args!("the workspace's {FILE}: {error}"))
}
