//! Cuts a file into its model calls. Only one record at a time is parsed whole.

use assay_model::{
    Error, Keyword, Result,
    experiments::{ImportFormat, ImportOptions},
};
use serde_json::Value;

use super::{
    NAME, admit, described,
    formats::{self, batch, curl, har, langfuse, otel, table},
    raw::{self, Raw},
    record::{Record, check_count},
    response::is_stream,
};
use crate::json;

pub struct File<'a> {
    /// Never empty.
    pub records: Vec<Record<'a>>,
    /// The attached response, unless it was a batch's output and has been joined to the records.
    pub response: Option<&'a str>,
}

pub fn read<'a>(text: &'a str, response: Option<&'a str>, options: &ImportOptions) -> Result<File<'a>> {
    let text = admit(text, NAME)?;
    if text.trim().is_empty() {
        return Err(Error::invalid(format!("{NAME} is empty")));
    }
    let is_json = text.trim_start().starts_with(['{', '[']);
    let allows = |format| !is_json && options.format.is_none_or(|given| given == format);
    if !is_json && is_stream(text) {
        return Err(Error::invalid(
            "the import is a streamed response, not a request; import the request, and attach this as its response",
        ));
    }
    if allows(ImportFormat::Langfuse)
        && let Some(records) = table::read(text)?
    {
        return Ok(File { records, response });
    }
    if options.format == Some(ImportFormat::Curl) || (allows(ImportFormat::Curl) && curl::is_command(text)) {
        return Ok(File { records: curl::read(text)?, response });
    }

    let mut splitter = Splitter {
        options,
        records: Vec::new(),
        skipped: None,
        outputs: <_>::default(),
        logs: <_>::default(),
    };
    for (index, value) in json::values(text, NAME).enumerate() {
        // Skimming knows no depth limit, so a full parse may find an earlier fault.
        let earlier = || (index == 0).then(|| json::parse::<Value>(text, NAME).err()).flatten();
        let value = value.map_err(|error| earlier().unwrap_or(error))?;
        // A file of one record is stored as it came, with the space around it.
        splitter.open(if value.len() == text.trim().len() { text } else { value }, 0)?;
    }
    splitter.finish(response)
}

/// The members in which exports list their records.
const LISTS: [&str; 10] = [
    "observations",
    "trace",
    "resourceSpans",
    "batches",
    "scopeSpans",
    "spans",
    "resourceLogs",
    "scopeLogs",
    "logRecords",
    "standard_logging_object",
];

/// Such names may also be fields of a record, which one of `RECORD_FIELDS` gives away.
const PAGES: [&str; 3] = ["data", "logs", "kwargs"];
const RECORD_FIELDS: [&str; 6] = ["messages", "input", "request", "body", "params", "model"];

const MAX_DEPTH: usize = 8;

struct Splitter<'a, 'o> {
    options: &'o ImportOptions,
    records: Vec<Record<'a>>,
    /// The format of records that were no model calls.
    skipped: Option<ImportFormat>,
    outputs: batch::Outputs<'a>,
    logs: otel::Logs,
}

impl<'a> Splitter<'a, '_> {
    fn open(&mut self, text: &'a str, depth: usize) -> Result<()> {
        let inner = match if depth < MAX_DEPTH { Raw::parse(text) } else { Raw::Other } {
            Raw::Array(items)
                if depth == 0 && items.first().is_some_and(|first| has_member(first, "role")) =>
            {
                return Err(Error::invalid(
                    r#"the import is a list of messages, not a request; wrap it as {"model": "…", "messages": […]}"#,
                ));
            }
            Raw::Array(items) if items.is_empty() && depth == 0 => None,
            Raw::Array(items) if !self.is_mapped(|token| token.parse::<usize>().is_ok()) => Some(items),
            Raw::Object(members) => {
                if raw::member(&members, "format") == Some("\"assay-bundle\"") {
                    return Err(Error::invalid(
                        "this is an Assay bundle; choose Import a bundle at the top of the import page, or use `assay import-bundle`",
                    ));
                }
                har::entries(&members).or_else(|| self.listed_in(&members)).map(|list| vec![list])
            }
            _ => None,
        };
        match inner {
            Some(items) => items.into_iter().try_for_each(|item| self.open(item, depth + 1)),
            None => self.add(text),
        }
    }

    fn listed_in(&self, members: &[(&str, &'a str)]) -> Option<&'a str> {
        let get = |key: &str| raw::member(members, key);
        let is_plain = matches!(
            self.options.format,
            Some(ImportFormat::Request | ImportFormat::Capture | ImportFormat::Log)
        );
        if is_plain || self.is_mapped(|token| get(token).is_some()) {
            return None;
        }
        let is_record = RECORD_FIELDS.iter().any(|key| get(key).is_some());
        let holds_records = |key: &str, value: &str| match (key, value.split_at_checked(1)) {
            ("standard_logging_object", Some(("{", _))) => true,
            ("trace" | "kwargs" | "data", Some(("{", _))) => {
                !is_record && LISTS.iter().any(|list| has_member(value, list))
            }
            ("observations", Some(("[", rest))) => {
                rest.contains("\"traceId\"") || rest.contains("\"trace_id\"")
            }
            (_, Some(("[", rest))) => !is_record && rest.trim_start().starts_with(['{', ']']),
            _ => false,
        };
        LISTS.iter().chain(&PAGES).find_map(|key| get(key).filter(|value| holds_records(key, value)))
    }

    /// Whether a pointer starts at the value in hand, which then is the record.
    fn is_mapped(&self, is_child: impl Fn(&str) -> bool) -> bool {
        let mapping = &self.options.mapping;
        let mut pointers =
            mapping.request_pointer.iter().chain(&mapping.response_pointer).chain(mapping.fields.values());
        pointers.any(|pointer| pointer.split('/').nth(1).is_some_and(&is_child))
    }

    fn add(&mut self, text: &'a str) -> Result<()> {
        check_count(self.records.len() + 1)?;
        let value: Value = match json::parse(text, NAME) {
            Ok(value) => value,
            Err(error) => {
                self.records.push(Record::unreadable(error));
                return Ok(());
            }
        };
        let format = self.format_of(&value)?;
        let record = match format {
            Some(ImportFormat::Har) => har::record(&value),
            Some(ImportFormat::OpenTelemetry) => otel::record(value, &mut self.logs),
            Some(ImportFormat::Langfuse) if !langfuse::is_call(&value) => None,
            Some(ImportFormat::Batch) if self.outputs.add(text, &value) => None,
            _ => Some(Record::new(text, &value, format)),
        };
        match record {
            Some(record) => self.records.push(record),
            None => self.skipped = format,
        }
        Ok(())
    }

    fn format_of(&self, record: &Value) -> Result<Option<ImportFormat>> {
        let recognised = formats::recognise(record);
        let is_pointed_at = self.options.mapping.request_pointer.is_some();
        match self.options.format {
            // Whatever the options say, a browser's cookies and encoded bodies need their own reader.
            _ if recognised == Some(ImportFormat::Har) => Ok(recognised),
            None => Ok(recognised.filter(|_| !is_pointed_at)),
            Some(format @ (ImportFormat::Har | ImportFormat::Batch)) if recognised != Some(format) => {
                Err(Error::invalid(format!(
                    "the import is not in the format {}: a record is {}; leave the format to be recognised",
                    format.label(),
                    described(record)
                )))
            }
            given => Ok(given),
        }
    }

    fn finish(mut self, response: Option<&'a str>) -> Result<File<'a>> {
        let is_batch = self.records.iter().any(|record| record.format == Some(ImportFormat::Batch));
        let response = match response {
            Some(text)
                if is_batch && self.outputs.add_file(text).map_err(|error| error.at("response"))? =>
            {
                None
            }
            other => other,
        };
        self.outputs.join(&mut self.records);
        self.logs.join(&mut self.records)?;
        check_count(self.records.len())?;
        if self.records.is_empty() {
            return Err(formats::no_calls(self.skipped));
        }
        Ok(File { records: self.records, response })
    }
}

fn has_member(text: &str, key: &str) -> bool {
    matches!(Raw::parse(text), Raw::Object(members) if raw::member(&members, key).is_some())
}
