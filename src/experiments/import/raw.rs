//! JSON read one level at a time, as slices of its text, so that an edit leaves every other byte alone.

use std::{fmt, ops::Range};

use serde::{Deserializer, de};
use serde_json::value::RawValue;

pub enum Raw<'a> {
    String(String),
    Array(Vec<&'a str>),
    /// Keys and values, with repeated keys kept.
    Object(Vec<(&'a str, &'a str)>),
    /// Another kind of value, or no JSON at all.
    Other,
}

impl<'a> Raw<'a> {
    pub fn parse(text: &'a str) -> Self {
        let parsed = match text.trim_start().as_bytes().first() {
            Some(b'"') => serde_json::from_str(text).map(Self::String),
            Some(b'[') => serde_json::from_str::<Vec<&RawValue>>(text)
                .map(|items| Self::Array(items.into_iter().map(RawValue::get).collect())),
            Some(b'{') => {
                let mut reader = serde_json::Deserializer::from_str(text);
                reader
                    .deserialize_map(Members)
                    .and_then(|members| reader.end().map(|()| Self::Object(members)))
            }
            _ => return Self::Other,
        };
        parsed.unwrap_or(Self::Other)
    }
}

/// The text of a JSON string.
pub fn string(raw: &str) -> Option<String> {
    if raw.starts_with('"') { serde_json::from_str(raw).ok() } else { None }
}

/// The text of an object's member. Of repeated keys, the last counts.
pub fn member<'a>(members: &[(&str, &'a str)], key: &str) -> Option<&'a str> {
    members.iter().rev().find(|(name, _)| name.trim_matches('"') == key).map(|(_, value)| *value)
}

/// Where `part`, a slice of `whole`, lies in it.
pub fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

struct Members;

impl<'a> de::Visitor<'a> for Members {
    type Value = Vec<(&'a str, &'a str)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            members.push((key.get(), value.get()));
        }
        Ok(members)
    }
}
