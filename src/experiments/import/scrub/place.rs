//! What a value's position in an import says about it: prompt or transport, and whether a credential.

use super::Layout;
use crate::secrets::{self, REDACTED};

#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub zone: Zone,
    pub depth: usize,
    /// The field that the value belongs to.
    name: &'a str,
    group: Group,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Zone {
    /// Transport and logging details. Text here loses any secret in it.
    Envelope,
    /// What the model read or wrote. Text here is evidence, and is kept.
    Prompt,
}

impl<'a> Place<'a> {
    pub const ROOT: Self = Self { zone: Zone::Envelope, depth: 0, name: "", group: Group::Fields };

    /// `pair_name` is set in an object like `{"name": "Cookie", "value": "…"}`.
    pub fn member<'b>(self, key: &'b str, pair_name: Option<&'b str>) -> Place<'b> {
        let name = match (key, pair_name) {
            ("value", Some(name)) => name,
            ("name" | "key", Some(_)) => "",
            _ => key,
        };
        let group = match self.group {
            Group::Credentials if name.is_empty() => Group::Fields,
            Group::Credentials => Group::Credentials,
            _ if self.opens_parameters() => Group::Parameters,
            _ if self.zone == Zone::Envelope && holds_only_credentials(key) => Group::Credentials,
            // A span names a header `http.request.header.NAME`.
            _ if self.zone == Zone::Envelope && name.contains(".header.") => Group::Parameters,
            _ => Group::Fields,
        };
        let zone = if is_prompt_field(key) { Zone::Prompt } else { self.zone };
        // A name is read again for each item of its array, so only its end is carried.
        let name = &name[name.ceil_char_boundary(name.len().saturating_sub(64))..];
        Place { zone, depth: self.depth + 1, name, group }
    }

    /// `name` is the item before, in a list where names and values alternate.
    pub fn item(self, name: Option<&'a str>) -> Self {
        let place = Self { depth: self.depth + 1, ..self };
        name.map_or(place, |name| Self { zone: self.zone, ..self.member(name, None) })
    }

    pub fn inside_string(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    /// A layout knows better than a key's name what is a whole request and what is a prompt.
    pub fn mapped(self, layout: &Layout, path: &str) -> Self {
        let is_prompt =
            |(field, pointer): (&String, &String)| pointer == path && PROMPT_FIELDS.contains(&field.as_str());
        if layout.bodies.iter().any(|pointer| pointer == path) {
            Self { zone: Zone::Envelope, ..self }
        } else if layout.fields.iter().any(is_prompt) {
            Self { zone: Zone::Prompt, ..self }
        } else {
            self
        }
    }

    /// Whether the value's members or items are headers or a URL's parameters.
    pub fn opens_parameters(self) -> bool {
        let ends_with = |ending: &&str| {
            let start = self.name.len().saturating_sub(ending.len());
            self.name.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes())
        };
        ["headers", "header"].iter().any(ends_with)
            || (self.zone == Zone::Envelope && QUERY_FIELDS.iter().any(ends_with))
    }

    /// Whether the value is surely a key, so that it is one wherever else it appears.
    pub fn names_key(self) -> bool {
        secrets::is_credential_parameter(self.name)
    }

    pub fn is_url(self) -> bool {
        self.name == "url" || self.name.ends_with("_url")
    }

    /// In an envelope the name is enough. A prompt may hold an example, so there the value must look real.
    pub fn holds_credential(self, value: &str) -> bool {
        let is_named = match (self.zone, self.group) {
            (Zone::Prompt, _) => secrets::is_credential(self.name, value),
            (Zone::Envelope, Group::Credentials) => true,
            (Zone::Envelope, Group::Parameters) => secrets::may_sign_in(self.name, value),
            (Zone::Envelope, Group::Fields) => {
                secrets::is_credential_name(self.name) || ["token", "auth"].contains(&self.name)
            }
        };
        is_named && !value.is_empty() && value != REDACTED
    }
}

/// What the value is one of.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    Fields,
    /// Headers, or a URL's parameters.
    Parameters,
    Credentials,
}

/// Cookies, and the keys that a gateway attaches to its log.
fn holds_only_credentials(key: &str) -> bool {
    ["cookies", "virtual_key", "selected_key"].iter().any(|name| key.eq_ignore_ascii_case(name))
}

/// A span's attributes spell a path with dots: `gen_ai.prompt.0.content`.
fn is_prompt_field(key: &str) -> bool {
    let is_attribute = key.starts_with("gen_ai.") || key.starts_with("llm.");
    PROMPT_FIELDS.contains(&key.rsplit_once('.').filter(|_| is_attribute).map_or(key, |(_, last)| last))
}

/// The fields of requests, responses and stream events that hold what a model reads or writes.
const PROMPT_FIELDS: [&str; 21] = [
    "messages",
    "input",
    "system",
    "instructions",
    "prompt",
    "tools",
    "functions",
    "response_format",
    "text",
    "properties",
    "prediction",
    "stop",
    "stop_sequences",
    "choices",
    "output",
    "output_text",
    "content",
    "content_block",
    "delta",
    "item",
    "arguments",
];

const QUERY_FIELDS: [&str; 5] = ["query", "querystring", "query_string", "queryparams", "query_params"];
