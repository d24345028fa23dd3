//! Reading IDs and links from a model's response: its headers, its JSON, or the events of its stream.

use std::{cell::OnceCell, collections::BTreeMap};

use serde_json::Value;

use crate::protocol::{Frame, frames};

/// Where the events of a Responses or Messages stream keep what is the root of a whole reply.
const ROOTS: [&str; 3] = ["", "/response", "/message"];

pub struct Response<'a> {
    /// By their names in lower case.
    headers: &'a BTreeMap<String, String>,
    body: &'a str,
    /// Parsed only if a pointer is followed. `None` for a stream.
    json: OnceCell<Option<Value>>,
}

impl<'a> Response<'a> {
    pub fn new(headers: &'a BTreeMap<String, String>, body: &'a str) -> Self {
        Self { headers, body: body.trim_start_matches('\u{feff}'), json: OnceCell::new() }
    }

    /// The header's value, or failing that the pointer's.
    pub fn read(&self, header: Option<&str>, pointer: Option<&str>) -> Option<String> {
        let value = header.and_then(|name| self.headers.get(&name.to_ascii_lowercase()));
        value.filter(|value| !value.is_empty()).cloned().or_else(|| self.follow(pointer?))
    }

    /// In a stream, the first event that has a value there decides.
    fn follow(&self, pointer: &str) -> Option<String> {
        if let Some(json) = self.json.get_or_init(|| serde_json::from_str(self.body).ok()) {
            return scalar(json, pointer);
        }
        let stream = format!("{}\n\n", self.body);
        frames(stream.as_bytes()).find_map(|frame| {
            let event: Value = serde_json::from_str(&Frame::parse(str::from_utf8(frame).ok()?).data).ok()?;
            ROOTS.iter().find_map(|root| scalar(event.pointer(root)?, pointer))
        })
    }
}

/// A string, or a number as it was written.
pub fn scalar(json: &Value, pointer: &str) -> Option<String> {
    match json.pointer(pointer)? {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
