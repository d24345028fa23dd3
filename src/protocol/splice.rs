//! Edits the top-level fields of a JSON object while keeping every other byte.

use std::{borrow::Cow, fmt, ops::Range};

use assay_model::{Error, Result};
use bytes::Bytes;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::{Map, Value, value::RawValue};

use super::lenient::Lenient;

/// Reads show the original. Each field may be edited once.
#[derive(Clone)]
pub struct Splice<'a> {
    text: &'a str,
    members: Vec<Member<'a>>,
    replaced: Vec<(Range<usize>, String)>,
    added: String,
}

#[derive(Clone)]
struct Member<'a> {
    name: Cow<'a, str>,
    key: &'a RawValue,
    value: &'a RawValue,
}

impl<'a> Splice<'a> {
    pub fn parse(body: &'a [u8]) -> Result<Self> {
        let text = crate::json::as_text(body)
            .ok_or_else(|| Error::invalid("the request is not UTF-8 text; send it as UTF-8 JSON"))?;
        // The shared parser cannot borrow, but it words the error.
        let Members(members) = serde_json::from_str(text).map_err(|cause| {
            crate::json::parse::<Map<String, Value>>(text, "the request")
                .err()
                .unwrap_or(Error::invalid(cause))
        })?;
        Ok(Self { text, members, replaced: Vec::new(), added: String::new() })
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Refuses a repeated field, since the provider might read the other one.
    pub fn get(&self, name: &str) -> Result<Lenient<'a>> {
        let mut found = self.members.iter().filter(|member| member.name == name);
        match (found.next(), found.next()) {
            (first, None) => {
                Ok(Lenient(first.map(|member| member.value).filter(|value| value.get() != "null")))
            }
            _ => Err(Error::invalid(format!("the request has `{name}` more than once; keep one")).at(name)),
        }
    }

    pub fn set(&mut self, name: &'static str, value: &Value) {
        match self.find(name).map(|member| member.value) {
            Some(old) => self.replace(old, value.to_string()),
            None => self.added.push_str(&format!(",\"{name}\":{value}")),
        }
    }

    /// Puts `new` in the place of `old`. If `new` is there already, as null, it is set and `old` stays.
    pub fn rename(&mut self, old: &'static str, new: &'static str, value: &Value) {
        match (self.find(old).map(|member| member.key), self.find(new)) {
            (Some(key), None) => {
                self.replace(key, format!("\"{new}\""));
                self.set(old, value);
            }
            _ => self.set(new, value),
        }
    }

    /// Must be the only edit.
    pub fn remove(&mut self, name: &str) {
        let Some(index) = self.members.iter().position(|member| member.name == name) else { return };
        let member = &self.members[index];
        let own = self.range(member.key).start..self.range(member.value).end;
        // One comma goes with it.
        let range = match (self.members.get(index + 1), self.members[..index].last()) {
            (Some(next), _) => own.start..self.range(next.key).start,
            (None, Some(previous)) => self.range(previous.value).end..own.end,
            (None, None) => own,
        };
        self.replaced.push((range, String::new()));
    }

    /// `None` when nothing was edited.
    pub fn finish(mut self) -> Option<Bytes> {
        if !self.added.is_empty() {
            let closing_brace = self.text.trim_end().len() - 1;
            let added = self.added.split_off(usize::from(self.members.is_empty()));
            self.replaced.push((closing_brace..closing_brace, added));
        }
        if self.replaced.is_empty() {
            return None;
        }
        self.replaced.sort_by_key(|(range, _)| range.start);
        let growth: usize = self.replaced.iter().map(|(_, text)| text.len()).sum();
        let mut edited = String::with_capacity(self.text.len() + growth);
        let mut copied = 0;
        for (range, text) in &self.replaced {
            edited.push_str(&self.text[copied..range.start]);
            edited.push_str(text);
            copied = range.end;
        }
        edited.push_str(&self.text[copied..]);
        Some(edited.into())
    }

    fn find(&self, name: &str) -> Option<&Member<'a>> {
        self.members.iter().find(|member| member.name == name)
    }

    fn replace(&mut self, old: &RawValue, new: String) {
        self.replaced.push((self.range(old), new));
    }

    fn range(&self, part: &RawValue) -> Range<usize> {
        let start = part.get().as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.get().len()
    }
}

struct Members<'a>(Vec<Member<'a>>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::with_capacity(8)))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            self.0.push(Member { name: Lenient(Some(key)).text(), key, value });
        }
        Ok(self)
    }
}
