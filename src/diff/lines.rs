//! Writes a document as the lines that a diff shows. Different documents never give the same lines.

use std::{borrow::Cow, rc::Rc};

use assay_model::diff::LineKind;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::json::pointer_token;

pub struct SourceLine<'a> {
    pub indent: u16,
    pub kind: LineKind,
    pub text: Cow<'a, str>,
    pub pointer: Rc<str>,
}

/// Strings under these keys are prose at any length, so that they keep their form as they grow.
const PROSE_KEYS: &[&str] = &[
    "arguments",
    "content",
    "description",
    "input",
    "instructions",
    "output",
    "prompt",
    "reasoning",
    "reasoning_content",
    "refusal",
    "system",
    "text",
    "thinking",
];
const LONGEST_INLINE_STRING: usize = 80;
const SHORTEST_PAYLOAD: usize = 256;

pub fn of_text(text: &str) -> Vec<SourceLine<'_>> {
    if text.is_empty() { Vec::new() } else { prose(text, 0, Rc::from("")).collect() }
}

pub fn of_json(document: &Value) -> Vec<SourceLine<'_>> {
    of_part(None, document, 0)
}

/// The lines of one value inside a document. Their pointers start from that value.
pub fn of_part<'a>(key: Option<&str>, value: &'a Value, indent: u16) -> Vec<SourceLine<'a>> {
    let mut lines = Vec::new();
    write(&mut lines, key, value, indent, Rc::from(""));
    lines
}

pub fn prose(text: &str, indent: u16, pointer: Rc<str>) -> impl Iterator<Item = SourceLine<'_>> {
    text.split('\n').map(move |line| SourceLine {
        indent,
        kind: LineKind::Text,
        text: line.into(),
        pointer: pointer.clone(),
    })
}

fn write<'a>(
    lines: &mut Vec<SourceLine<'a>>,
    key: Option<&str>,
    value: &'a Value,
    indent: u16,
    pointer: Rc<str>,
) {
    let label = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
    let syntax = |text: String| SourceLine {
        indent,
        kind: LineKind::Syntax,
        text: text.into(),
        pointer: pointer.clone(),
    };
    match value {
        Value::Object(members) if !members.is_empty() => {
            lines.push(syntax(format!("{label}{{")));
            for (key, member) in members {
                let pointer = format!("{pointer}/{}", pointer_token(key));
                write(lines, Some(key), member, indent + 1, pointer.into());
            }
            lines.push(syntax("}".into()));
        }
        Value::Array(items) if !items.is_empty() => {
            lines.push(syntax(format!("{label}[")));
            for (index, item) in items.iter().enumerate() {
                write(lines, None, item, indent + 1, format!("{pointer}/{index}").into());
            }
            lines.push(syntax("]".into()));
        }
        Value::String(text) => {
            let bears_prose = key.is_some_and(|key| PROSE_KEYS.contains(&key));
            if let Some(kind) = payload_kind(text, bears_prose) {
                let digest = hex::encode(&Sha256::digest(text)[..8]);
                let kilobytes = text.len() as f64 / 1000.0;
                lines.push(syntax(format!("{label}<{kind}, {kilobytes:.1} kB, sha256 {digest}>")));
            } else if bears_prose || text.len() > LONGEST_INLINE_STRING || text.contains('\n') {
                // Without a key, a dash tells where one string ends and the next begins.
                lines.push(syntax(if key.is_some() { label.trim_end() } else { "-" }.into()));
                lines.extend(prose(text, indent + 1, pointer.clone()));
            } else {
                lines.push(syntax(format!("{label}{value}")));
            }
        }
        _ => lines.push(syntax(format!("{label}{value}"))),
    }
}

/// What to call a string that is encoded data, which nobody reads.
fn payload_kind(text: &str, bears_prose: bool) -> Option<String> {
    let is_base64 = |text: &str| text.bytes().all(|b| b.is_ascii_alphanumeric() || b"+/-_=".contains(&b));
    if text.len() < SHORTEST_PAYLOAD {
        return None;
    }
    if let Some((media_type, data)) = text.strip_prefix("data:").and_then(|url| url.split_once(";base64,")) {
        let is_media_type =
            media_type.len() <= LONGEST_INLINE_STRING && !media_type.contains(char::is_whitespace);
        return (is_media_type && is_base64(data)).then(|| format!("{media_type} data URL"));
    }
    // Where prose is expected, one long run of letters may be the very thing under test.
    let classes = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit];
    let is_mixed = || classes.iter().all(|class| text.as_bytes().iter().any(class));
    (is_base64(text) && (!bears_prose || is_mixed())).then(|| "base64".into())
}
