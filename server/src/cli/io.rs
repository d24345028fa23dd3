//! The command line's files, stdout and stderr.

use std::{
    fmt::Display,
    fs::File,
    io::{self, IsTerminal, Read, Seek, Write},
    path::{Path, PathBuf},
};

use assay_core::json;
use assay_model::{
    Error, JobId, MAX_IMPORT_BYTES, MAX_TABLE_BYTES, Result,
    auth::Secret,
    jobs::{Job, JobState},
};
use serde::Serialize;
use tokio::signal::unix::{SignalKind, signal};

use super::Exit;

/// Every deletion is confirmed.
#[derive(clap::Args)]
pub struct Confirm {
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
}

pub fn print(result: &impl Serialize) -> Result<Exit> {
    print_text(&serde_json::to_string_pretty(result).map_err(Error::internal)?)
}

/// For something that is known by a name.
pub fn print_with_id(id: &str, result: &impl Serialize) -> Result<Exit> {
    let mut output = serde_json::json!(result);
    output["id"] = id.into();
    print(&output)
}

/// Prints what a job did, under its `id` and `state`.
pub fn print_job(job: &Job, details: &impl Serialize) -> Result<Exit> {
    #[derive(Serialize)]
    struct Report<'a, T> {
        id: JobId,
        state: JobState,
        #[serde(flatten)]
        details: &'a T,
    }

    print(&Report { id: job.id, state: job.state, details })
}

pub fn print_text(text: &str) -> Result<Exit> {
    match writeln!(io::stdout(), "{text}") {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::internal(error)),
        _ => Ok(Exit::Done),
    }
}

/// Writes a line to stderr. It may quote a provider or a file, which must not drive the terminal.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&message.to_string()));
}

pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "\u{fffd}")
}

/// Reads a file, or stdin for `-`.
pub fn read(path: &Path) -> Result<String> {
    read_within(path, MAX_IMPORT_BYTES)
}

pub fn read_within(path: &Path, limit: usize) -> Result<String> {
    json::decode(&read_bytes(path, limit)?, &name_of(path))
}

pub fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let name = name_of(path);
    let unreadable = |error: io::Error| Error::invalid(format!("cannot read {name}: {error}"));
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ if path.metadata().is_ok_and(|file| file.len() > limit as u64) => {
            return Err(Error::too_large(name, limit));
        }
        _ => Box::new(File::open(path).map_err(unreadable)?),
    };
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > limit {
        return Err(Error::too_large(name, limit));
    }
    Ok(bytes)
}

/// Reads a file and parses it. The parser gets the file's name for its errors.
pub fn parse<T: Default>(path: Option<&Path>, parser: fn(&str, &str) -> Result<T>) -> Result<T> {
    path.map_or_else(|| Ok(T::default()), |path| parser(&read(path)?, &name_of(path)))
}

/// Secrets come on stdin, since arguments show in the shell's history and the process list.
pub fn read_secret(noun: &str) -> Result<Secret> {
    if io::stdin().is_terminal() {
        return Err(Error::invalid(format!("pipe the {noun} in, so that it does not show on the screen")));
    }
    Ok(Secret(read_line()?.trim_end_matches(['\r', '\n']).to_owned()))
}

/// Starts listening at once, and resolves on Ctrl-C or SIGTERM.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt()).map_err(Error::internal)?;
    let mut terminate = signal(SignalKind::terminate()).map_err(Error::internal)?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

impl Confirm {
    /// Asks, then deletes, then prints what is gone.
    pub async fn delete(
        &self,
        noun: &str,
        id: impl Display,
        deletion: impl Future<Output = Result<()>>,
    ) -> Result<Exit> {
        if !self.yes {
            if !io::stdin().is_terminal() {
                return Err(Error::invalid(format!(
                    "deleting the {noun} {id} cannot be undone; add --yes to confirm"
                )));
            }
            tell(format_args!("Delete the {noun} {id}? This cannot be undone. [y/N]"));
            if !matches!(read_line()?.trim(), "y" | "Y" | "yes") {
                return Ok(Exit::Cancelled);
            }
        }
        deletion.await?;
        print(&serde_json::json!({"deleted": id.to_string()}))
    }
}

fn read_line() -> Result<String> {
    let mut line = String::new();
    io::stdin()
        .read_line(&mut line)
        .map_err(|error| Error::invalid(format!("cannot read stdin: {error}")))?;
    Ok(line)
}

/// Opens a table, which is read a row at a time. stdin is first copied, since a reader must go back in it.
pub fn open_table(path: &Path) -> Result<File> {
    let name = name_of(path);
    let open = || {
        if path.metadata().is_ok_and(|file| file.is_file()) {
            return File::open(path);
        }
        let source: Box<dyn Read> =
            if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut source.take(MAX_TABLE_BYTES as u64 + 1), &mut copy)?;
        copy.rewind().map(|()| copy)
    };
    match open().map_err(|error| Error::invalid(format!("cannot read {name}: {error}")))? {
        file if file.metadata().is_ok_and(|file| file.len() > MAX_TABLE_BYTES as u64) => {
            Err(Error::too_large(name, MAX_TABLE_BYTES))
        }
        file => Ok(file),
    }
}

pub fn own_program() -> Result<PathBuf> {
    std::env::current_exe().map_err(Error::internal)
}

pub fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "stdin".to_owned() } else { path.display().to_string() }
}
