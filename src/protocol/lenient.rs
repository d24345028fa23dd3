//! A borrowed JSON field that is decoded on demand, so that a wrong type spoils only that field.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Deserializer, de::Visitor};
use serde_json::{Value, value::RawValue};

/// Absent and null are alike.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub struct Lenient<'a>(#[serde(borrow)] pub Option<&'a RawValue>);

impl<'a> Lenient<'a> {
    pub fn json(self) -> Option<&'a str> {
        self.0.map(RawValue::get)
    }

    pub fn is_present(self) -> bool {
        self.0.is_some()
    }

    pub fn is_text(self) -> bool {
        self.json().is_some_and(|json| json.starts_with('"'))
    }

    /// Empty unless the field is a string. Half of a surrogate pair becomes replacement characters.
    pub fn text(self) -> Cow<'a, str> {
        let json = self.json().unwrap_or_default();
        match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            None => Cow::Borrowed(""),
            Some(plain) if !plain.contains('\\') => Cow::Borrowed(plain),
            Some(_) => {
                serde_json::Deserializer::from_str(json).deserialize_bytes(Lossy).unwrap_or_default().into()
            }
        }
    }

    pub fn non_empty(self) -> Option<String> {
        Some(self.text()).filter(|text| !text.is_empty()).map(Cow::into_owned)
    }

    pub fn number(self) -> Option<f64> {
        self.json()?.trim_matches('"').parse().ok()
    }

    pub fn count(self) -> Option<u64> {
        self.number().filter(|number| *number >= 0.0).map(|number| number as u64)
    }

    pub fn parse<T: Deserialize<'a> + Default>(self) -> T {
        self.json().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }

    /// For the rare, nested fields that are not worth a type.
    pub fn value(self) -> Value {
        self.parse()
    }

    /// As `value`, for a field that holds the answer and so must not be skipped when it is unreadable.
    pub fn required_value(self) -> serde_json::Result<Value> {
        serde_json::from_str(self.json().unwrap_or("null"))
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
