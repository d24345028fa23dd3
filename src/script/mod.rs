//! Users' Python functions, run by starlark in a process of their own.
//!
//! starlark's limits cannot stop one huge allocation or one slow built-in, so only a process can keep a runaway
//! function from harming the server. It has no environment, and the language has no I/O.

mod dates;
mod dialect;
mod helpers;
mod host;

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
};

use assay_model::{
    Error, Result,
    tasks::{Function, FunctionRole, Setting},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

pub use host::host;

/// The argument that makes the binary call [`host`].
pub const HOST_COMMAND: &str = "run-function";
pub const MAX_CODE_BYTES: usize = 20_000;

/// A function that is loaded and valid. Its methods block.
pub struct Script {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

/// The first line that the host reads.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub function: Function,
    pub role: FunctionRole,
    /// Of the function's own parameters.
    pub settings: BTreeMap<String, Setting>,
    pub columns: Vec<String>,
}

/// Each later line: the cells of each call's rows.
type Batch<Text> = Vec<Vec<Vec<Text>>>;

#[derive(Serialize, Deserialize)]
struct Fault {
    /// Its place in the batch.
    call: Option<usize>,
    message: String,
}

impl Script {
    pub fn start(program: &Path, setup: &Setup) -> Result<Self> {
        if setup.function.code.len() > MAX_CODE_BYTES {
            return Err(Error::invalid(format!(
                "the function is longer than the limit of {MAX_CODE_BYTES} bytes"
            )));
        }
        let mut command = Command::new(program);
        command
            .arg(HOST_COMMAND)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        // Ctrl-C is for the run, which then stops this in good order.
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let failed = |cause: &dyn std::fmt::Display| {
            Error::internal(format_args!("cannot start {}: {cause}", program.display()))
        };
        let mut child = command.spawn().map_err(|error| failed(&error))?;
        let (input, output) =
            child.stdin.take().zip(child.stdout.take()).ok_or_else(|| failed(&"no pipes"))?;
        let mut script = Self { child, input, output: BufReader::new(output) };
        script.exchange::<()>(setup).map_err(|fault| Error::invalid(fault.message))?;
        Ok(script)
    }

    /// `name_rows` says which rows a call had, for its error.
    pub fn call(&mut self, calls: &Batch<&str>, name_rows: impl Fn(usize) -> String) -> Result<Vec<Value>> {
        self.exchange(calls).map_err(|Fault { call, message }| match call {
            Some(call) => Error::invalid(format!("{message}, on {}", name_rows(call))),
            None => Error::invalid(message),
        })
    }

    fn exchange<T: DeserializeOwned>(&mut self, message: &impl Serialize) -> Result<T, Fault> {
        let mut exchange = || -> std::io::Result<Result<T, Fault>> {
            let (mut line, mut answer) = (serde_json::to_vec(message)?, String::new());
            line.push(b'\n');
            self.input.write_all(&line)?;
            self.output.read_line(&mut answer)?;
            Ok(serde_json::from_str(&answer)?)
        };
        let message = "the function was stopped: it needs too much memory, or nests too deeply".to_owned();
        exchange().unwrap_or(Err(Fault { call: None, message }))
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
