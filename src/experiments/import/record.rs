//! One model call in a file, cut out but not read yet.

use std::borrow::Cow;

use assay_model::{
    Error, Result, Timestamp,
    experiments::{ImportFormat, MAX_IMPORT_ENTRIES},
};
use serde_json::Value;

pub struct Record<'a> {
    /// The JSON that is stored as the original, or why there is none.
    pub text: Result<Cow<'a, str>>,
    /// `None` for a request, a capture or a log, which a mapping helps to tell apart.
    pub format: Option<ImportFormat>,
    pub id: Option<String>,
    pub time: Option<String>,
    /// What was done to get `text`.
    pub notes: Vec<String>,
}

impl<'a> Record<'a> {
    /// `value` is `text`, parsed.
    pub fn new(text: impl Into<Cow<'a, str>>, value: &Value, format: Option<ImportFormat>) -> Self {
        let id = IDS.iter().find_map(|pointer| match value.pointer(pointer)? {
            Value::String(id) if !id.is_empty() => Some(id.clone()),
            Value::Number(id) => Some(id.to_string()),
            _ => None,
        });
        let time = TIMES.iter().find_map(|key| time(&value[key]));
        Self { text: Ok(text.into()), format, id, time, notes: Vec::new() }
    }

    /// For a record that the file holds in another syntax, or with more than may be stored.
    pub fn rewritten(value: &Value, format: ImportFormat, notes: Vec<String>) -> Self {
        Self { notes, ..Self::new(value.to_string(), value, Some(format)) }
    }

    pub fn unreadable(error: Error) -> Self {
        Self { text: Err(error), format: None, id: None, time: None, notes: Vec::new() }
    }
}

pub fn check_count(records: usize) -> Result<()> {
    if records > MAX_IMPORT_ENTRIES as usize {
        return Err(Error::invalid(format!(
            "the import holds more than the limit of {MAX_IMPORT_ENTRIES} records; split the file"
        )));
    }
    Ok(())
}

const IDS: [&str; 6] = ["/custom_id", "/id", "/request_id", "/spanId", "/span_id", "/context/span_id"];

const TIMES: [&str; 7] = [
    "startedDateTime",
    "startTime",
    "start_time",
    "timestamp",
    "startTimeUnixNano",
    "timeUnixNano",
    "created_at",
];

/// A number counts from 1970, in the unit that puts it in this era.
fn time(value: &Value) -> Option<String> {
    let text = value.as_str().filter(|text| !text.is_empty());
    let Some(count) = value.as_f64().or_else(|| text?.parse().ok()) else { return text.map(str::to_owned) };
    let milliseconds = [1e3, 1.0, 1e-3, 1e-6].map(|scale| count * scale);
    milliseconds.into_iter().find(|at| (1e12..1e13).contains(at)).map(|at| Timestamp(at as i64).to_string())
}
