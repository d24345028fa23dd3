//! Reading users' files and JSON, with errors that say where the fault is.

mod compare;

use std::borrow::Cow;

use assay_model::{Error, Result, checks::excerpt};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

pub use compare::{equal, includes};

/// Turns a file into text. `name` reads as a noun: `request.json`, `the upload`.
pub fn decode(bytes: &[u8], name: &str) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(Error::invalid(format!(
            "{name} is not UTF-8 text; unpack it if it is compressed, or else save it as UTF-8"
        ))),
    }
}

/// As `str::from_utf8`, and several times faster on long text that is not all ASCII.
pub fn as_text(bytes: &[u8]) -> Option<&str> {
    match encoding_rs::UTF_8.decode_without_bom_handling_and_without_replacement(bytes)? {
        Cow::Borrowed(text) => Some(text),
        Cow::Owned(_) => None,
    }
}

/// Parses JSON that a user supplied. The error names the line and column.
pub fn parse<T: DeserializeOwned>(text: &str, name: &str) -> Result<T> {
    if text.trim().is_empty() {
        return Err(Error::invalid(format!("{name} is empty")));
    }
    // The parser would silently read an object with such a key as a number.
    if text.contains("\"$serde_json::private::") {
        return Err(Error::invalid(format!(
            "{name} has a key that starts with $serde_json::private::; rename it"
        )));
    }
    serde_json::from_str(text).map_err(|error| explain(text, name, &error))
}

/// The text of each value in JSON or JSON Lines. The error names the line and column.
pub fn values<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = Result<&'a str>> {
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    values.map(move |value| value.map(RawValue::get).map_err(|error| explain(text, name, &error)))
}

/// Compact JSON of one of Assay's own values.
pub fn to_text<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

/// Checks the syntax of a JSON Pointer.
pub fn check_pointer(text: &str) -> Result<()> {
    let advice = if !text.is_empty() && !text.starts_with('/') {
        "start it with `/`, as in /messages/0/content"
    } else if text.split('~').skip(1).any(|rest| !rest.starts_with(['0', '1'])) {
        "write `~` as `~0`, and a `/` inside a key as `~1`"
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("`{}` is not a JSON Pointer; {advice}", excerpt(text))))
}

/// Escapes an object's key for use in a JSON Pointer.
pub fn pointer_token(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

fn explain(text: &str, name: &str, error: &serde_json::Error) -> Error {
    let message =
        error.to_string().replace("recursion limit exceeded", "it nests deeper than the limit of 128 levels");
    if error.is_data() {
        Error::invalid(format!("{name}: {message}"))
    } else {
        Error::invalid(format!("{name} is not valid JSON: {message}{}", advice(text, error)))
    }
}

/// The parser says only what it expected. People's usual slips are worth naming.
fn advice(text: &str, error: &serde_json::Error) -> &'static str {
    if ["surrogate", "end of hex escape"].iter().any(|cause| error.to_string().contains(cause)) {
        return "; a \\u escape there is half of a character, such as an emoji that was cut in two, so remove it";
    }
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    match line.as_bytes().get(error.column().saturating_sub(1)..).unwrap_or_default() {
        [b'`', b'`', b'`', ..] => "; remove the Markdown fence",
        [b'/', b'/' | b'*', ..] | [b'#', ..] => "; JSON has no comments",
        [b'\'', ..] | [0xE2, 0x80, 0x9C | 0x9D, ..] => "; JSON needs straight double quotes",
        [b'N', b'a', b'N', ..] | [b'I', b'n', b'f', ..] => "; JSON has no NaN or Infinity, so write null",
        [0xC2, 0xA0, ..] => "; replace the no-break spaces with plain ones",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::parse;

    #[test]
    fn an_error_gives_its_place_and_names_a_usual_slip() {
        for (text, ending) in [
            ("```json\n{}\n```", "line 1 column 1; remove the Markdown fence"),
            ("{\n  // why\n}", "line 2 column 3; JSON has no comments"),
            ("{'a': 1}", "line 1 column 2; JSON needs straight double quotes"),
            ("{\"a\": “b”}", "line 1 column 7; JSON needs straight double quotes"),
            ("[NaN]", "so write null"),
            ("{\u{a0}}", "no-break spaces with plain ones"),
            ("{\"a\": 1,}", "trailing comma at line 1 column 9"),
            ("[\"\\ud83d cut\"]", "so remove it"),
            ("{\"$serde_json::private::Number\": \"1\"}", "rename it"),
        ] {
            let message = parse::<Value>(text, "the file").unwrap_err().message;
            assert!(message.ends_with(ending), "{message}");
        }
    }
}
