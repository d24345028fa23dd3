//! A curl command, read as text: no shell runs, and no file is opened.

mod cursor;
mod escapes;
mod posix;
mod windows;

use std::sync::LazyLock;

use assay_model::{Error, Result, checks::excerpt, experiments::ImportFormat};
use regex::Regex;
use serde_json::{Map, Value};

use super::http::Dropped;
use crate::{
    experiments::import::{
        listed,
        record::{Record, check_count},
    },
    json,
};

pub fn is_command(text: &str) -> bool {
    static START: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?m)(?:^|[|;&>$%]|=\S*\s)\s*(?:\S*/)?curl(?:\.exe)?\s").ok());
    START.as_ref().is_some_and(|start| start.is_match(text))
}

/// A record for each curl command that sends a body.
pub fn read(text: &str) -> Result<Vec<Record<'static>>> {
    let script = without_fences(text);
    if script.contains("{`\"") {
        return Err(Error::invalid(
            "the command's body has PowerShell's escapes; copy it as cURL for bash or cmd, or import its body alone",
        ));
    }
    if script.contains("-d '{'") {
        return Err(Error::invalid(
            "the command's body is a Python dictionary, as in LiteLLM's debug output, and not JSON; \
             import that call's log record",
        ));
    }
    let commands =
        if windows::is_for_cmd(&script) { windows::commands(&script) } else { posix::commands(&script)? };
    let calls: Vec<Call> = commands.into_iter().filter_map(Call::read).collect();
    if calls.is_empty() {
        return Err(Error::invalid("the import holds no curl command; start it with `curl`"));
    }
    let records = calls.into_iter().filter(|call| !call.data.is_empty());
    let records: Vec<Record> = records.map(|call| call.record().unwrap_or_else(Record::unreadable)).collect();
    if records.is_empty() {
        return Err(Error::invalid(
            "the curl command sends no JSON body; give it with -d, --data-raw or --json, \
             and end each line but the last with a backslash",
        ));
    }
    check_count(records.len())?;
    Ok(records)
}

#[derive(Default)]
struct Command {
    words: Vec<Word>,
    /// From a here-document, a here-string or a pipe.
    stdin: Option<Word>,
}

#[derive(Default, Clone)]
struct Word {
    text: String,
    /// What a shell would have filled in, such as `$NAME`. It stays in the text as it was written.
    expansions: Vec<String>,
}

#[derive(Default)]
struct Call {
    addresses: Vec<String>,
    headers: Map<String, Value>,
    data: Vec<Word>,
    stdin: Option<Word>,
    dropped: Dropped,
}

const DATA_OPTIONS: [&str; 6] = ["-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json"];
const CREDENTIAL_OPTIONS: [&str; 11] = [
    "-u",
    "--user",
    "-b",
    "--cookie",
    "-U",
    "--proxy-user",
    "-x",
    "--proxy",
    "--oauth2-bearer",
    "--pass",
    "--url-query",
];
/// Other options whose value could be taken for the URL.
const VALUE_OPTIONS: [&str; 8] =
    ["--header", "--url", "--referer", "--user-agent", "--output", "--preproxy", "--cert", "--request"];
const SHORT_VALUE_OPTIONS: &str = "AbcCdDeEFHKmoPQrtTuUwxXyYz";

impl Call {
    fn read(command: Command) -> Option<Self> {
        let is_curl = |word: &Word| matches!(word.text.rsplit(['/', '>']).next(), Some("curl" | "curl.exe"));
        let mut words = command.words.into_iter().skip_while(|word| !is_curl(word));
        words.next()?;
        let mut call = Self { stdin: command.stdin, ..Self::default() };
        while let Some(word) = words.next() {
            let Some((option, attached)) = option_with_value(&word.text) else {
                let is_address = !word.text.starts_with('-') && !word.text.contains(' ');
                call.addresses.extend(is_address.then_some(word.text));
                continue;
            };
            let value = match attached {
                "" => words.next().unwrap_or_default(),
                text => Word { text: text.to_owned(), expansions: word.expansions.clone() },
            };
            match option.as_str() {
                "--url" => call.addresses.insert(0, value.text),
                "-H" | "--header" => match value.text.split_once(':') {
                    Some((name, text)) if call.dropped.keeps_header(name) => {
                        call.headers.insert(name.trim().to_owned(), text.trim().into());
                    }
                    _ => {}
                },
                name if DATA_OPTIONS.contains(&name) => call.data.push(value),
                name if CREDENTIAL_OPTIONS.contains(&name) => call.dropped.add(name),
                _ => {}
            }
        }
        Some(call)
    }

    fn record(mut self) -> Result<Record<'static>> {
        let body = self.body()?;
        let expansions = listed(body.expansions.iter().collect::<std::collections::BTreeSet<_>>());
        json::parse::<Value>(&body.text, "the curl command's body").map_err(|error| {
            match expansions.as_str() {
                "" => error,
                _ => Error::invalid(format!(
                    "{error}; Assay runs no shell, so write the value of {expansions} in its place"
                )),
            }
        })?;
        let address =
            ["://", "/"].iter().find_map(|mark| self.addresses.iter().find(|word| word.contains(mark)));
        let url = Value::from(address.map(|address| self.dropped.url(address)));
        let text = format!(
            r#"{{"url": {url}, "headers": {}, "body": {}}}"#,
            Value::from(self.headers),
            body.text.trim()
        );

        let mut notes = vec!["The command is stored as its URL, its plain headers and its body.".to_owned()];
        notes.extend(self.dropped.note());
        if !expansions.is_empty() {
            notes.push(format!(
                "Assay runs no shell, so these stay in the body as they were written: {expansions}."
            ));
        }
        Ok(Record { notes, ..Record::new(text, &Value::Null, Some(ImportFormat::Curl)) })
    }

    fn body(&mut self) -> Result<Word> {
        let data = match self.data.pop() {
            Some(data) if self.data.is_empty() => data,
            _ => {
                return Err(Error::invalid(
                    "the curl command has several data options; give one, with the JSON body",
                ));
            }
        };
        match data.text.strip_prefix('@') {
            None => Ok(data),
            Some("-" | "/dev/stdin") => self.stdin.take().ok_or_else(|| {
                Error::invalid("the curl command reads its body from another program; import the body itself")
            }),
            Some(file) => Err(Error::invalid(format!(
                "the curl command reads its body from the file `{}`, which Assay does not open; import that file",
                excerpt(file)
            ))),
        }
    }
}

/// The option's name, and its value if that is in the same word: `-sSd{…}`, `--json={…}`.
fn option_with_value(word: &str) -> Option<(String, &str)> {
    if word.starts_with("--") {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        let takes_value = [&DATA_OPTIONS[..], &CREDENTIAL_OPTIONS, &VALUE_OPTIONS]
            .iter()
            .any(|names| names.contains(&name));
        return takes_value.then(|| (name.to_owned(), value));
    }
    let letters = word.strip_prefix('-')?;
    let at = letters.find(|letter| SHORT_VALUE_OPTIONS.contains(letter))?;
    Some((format!("-{}", &letters[at..=at]), &letters[at + 1..]))
}

/// Of Markdown, only the code. Other lines become empty, so that an error's line number holds.
fn without_fences(text: &str) -> String {
    let is_fence = |line: &str| line.trim_start().starts_with("```");
    let mut is_code = text.lines().filter(|line| is_fence(line)).count() < 2;
    let is_fenced = !is_code;
    let lines = text.lines().map(|line| {
        is_code ^= is_fenced && is_fence(line);
        if is_code && !is_fence(line) { line } else { "" }
    });
    lines.collect::<Vec<_>>().join("\n")
}
