//! The strings of a JSON text, keys included, found without parsing it.

use memchr::{memchr, memchr2};

use super::lenient::Lenient;
use crate::secrets::replace_ranges;

/// Replaces each string for which `edit` gives another, and keeps every other byte. `None` if there is none.
/// Unlike a parser, it sees both values of a repeated key, and takes half of a surrogate pair.
pub fn edit_strings(json: &str, mut edit: impl FnMut(&str) -> Option<String>) -> Option<String> {
    let (mut edits, mut rest) = (Vec::new(), json.as_bytes());
    while let Some((_, content, after)) = next_string(rest) {
        let end = json.len() - after.len();
        let range = end - content.len() - 2..end;
        let string: Lenient = serde_json::from_str(&json[range.clone()]).unwrap_or_default();
        edits.extend(edit(&string.text()).map(|text| (range, serde_json::Value::from(text).to_string())));
        rest = after;
    }
    (!edits.is_empty()).then(|| replace_ranges(json, edits).into_owned())
}

/// What precedes the next string, its undecoded content, and what follows it.
pub(super) fn next_string(json: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let start = memchr(b'"', json)? + 1;
    let mut end = start;
    loop {
        end += memchr2(b'"', b'\\', json.get(end..)?)?;
        if json[end] == b'"' {
            return Some((&json[..start - 1], &json[start..end], &json[end + 1..]));
        }
        end += 2;
    }
}
