//! What the readers and writers of all three protocols do alike with content.

use std::hash::{DefaultHasher, Hash, Hasher};

use assay_model::conversation::{Part, Speaker};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::notes::Notes;

/// Reads content that is a string, or a list whose entries `read_entry` adds to the parts.
pub fn read_content(
    content: Option<&Value>,
    mut read_entry: impl FnMut(&Value, &mut Vec<Part>),
) -> Vec<Part> {
    let entries = match content {
        None | Some(Value::Null) => &[],
        Some(Value::Array(entries)) => entries.as_slice(),
        Some(single) => std::slice::from_ref(single),
    };
    let mut parts = Vec::new();
    for entry in entries {
        match entry {
            Value::String(text) => parts.push(Part::Text(text.clone())),
            _ => read_entry(entry, &mut parts),
        }
    }
    parts.retain(|part| !matches!(part, Part::Text(text) | Part::Refusal(text) if text.is_empty()));
    parts
}

pub fn read_speaker(role: Option<&str>, notes: &mut Notes) -> Speaker {
    let role = role.unwrap_or_default();
    role.parse().unwrap_or_else(|_| {
        notes.add(format_args!("the unknown role `{role}` became `user`"));
        Speaker::User
    })
}

/// Content that no other protocol understands, named by its `type`.
pub fn other(value: &Value) -> Part {
    named_other(value["type"].as_str().unwrap_or("unknown"), value)
}

pub fn named_other(kind: &str, value: &Value) -> Part {
    Part::Other { kind: kind.to_owned(), json: value.to_string() }
}

/// A tool call's arguments, which some servers send as an object instead of as text.
pub fn read_arguments(arguments: Option<&Value>) -> String {
    match arguments {
        None => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(value) => value.to_string(),
    }
}

/// Writes entries as a plain string where they are one text, which every server accepts.
pub fn string_or_list(mut entries: Vec<Value>) -> Value {
    match entries.as_mut_slice() {
        [] => "".into(),
        [only] if only["text"].is_string() => only["text"].take(),
        _ => entries.into(),
    }
}

/// Drops the members of an object that are null, so that a writer can list optional ones.
pub fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// An ID that depends only on the reply and a position in it, so that a translation is repeatable.
pub fn derived_id(prefix: &str, reply_id: Option<&str>, position: usize) -> String {
    let mut hasher = DefaultHasher::new();
    (reply_id, position).hash(&mut hasher);
    format!("{prefix}_{:016x}", hasher.finish())
}

pub fn excerpt(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// An identifier of at most `most` bytes. Two that differ still do.
pub fn shortened(id: &str, most: usize) -> String {
    if id.len() <= most {
        return id.to_owned();
    }
    let digest = hex::encode(&Sha256::digest(id)[..8]);
    format!("{}_{digest}", &id[..id.floor_char_boundary(most - digest.len() - 1)])
}
