//! Reads a JSON object while tracking what was read, so that the rest can be listed as lost.

use serde_json::{Number, Value};

use super::notes::Notes;

/// A field of the wrong type counts as unread.
pub struct Fields<'v> {
    object: &'v Value,
    read: Vec<&'static str>,
}

impl<'v> Fields<'v> {
    pub fn new(object: &'v Value) -> Self {
        Self { object, read: Vec::new() }
    }

    pub fn read<T>(&mut self, key: &'static str, convert: impl FnOnce(&'v Value) -> Option<T>) -> Option<T> {
        let converted = convert(self.object.get(key).filter(|value| !value.is_null())?)?;
        self.read.push(key);
        Some(converted)
    }

    pub fn value(&mut self, key: &'static str) -> Option<&'v Value> {
        self.read(key, Some)
    }

    pub fn text(&mut self, key: &'static str) -> Option<&'v str> {
        self.read(key, Value::as_str)
    }

    pub fn string(&mut self, key: &'static str) -> Option<String> {
        self.text(key).map(str::to_owned)
    }

    pub fn string_or_empty(&mut self, key: &'static str) -> String {
        self.string(key).unwrap_or_default()
    }

    pub fn flag(&mut self, key: &'static str) -> Option<bool> {
        self.read(key, Value::as_bool)
    }

    pub fn number(&mut self, key: &'static str) -> Option<Number> {
        self.read(key, Value::as_number).cloned()
    }

    pub fn count(&mut self, key: &'static str) -> Option<u32> {
        self.read(key, |value| whole_number(value.as_f64()?))
    }

    pub fn list(&mut self, key: &'static str) -> &'v [Value] {
        self.read(key, Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// A string or a list of strings.
    pub fn strings(&mut self, key: &'static str) -> Vec<String> {
        let strings = self.read(key, |value| {
            let entries = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            entries.iter().map(|entry| entry.as_str().map(str::to_owned)).collect()
        });
        strings.unwrap_or_default()
    }

    /// The fields of a nested object, of which there are none if it is absent.
    pub fn object(&mut self, key: &'static str) -> Self {
        Self::new(self.read(key, |value| value.is_object().then_some(value)).unwrap_or(&Value::Null))
    }

    /// Marks bookkeeping, such as an item's status, which has no effect on the answer.
    pub fn skip(&mut self, keys: &[&'static str]) {
        self.read.extend(keys);
    }

    /// Marks a setting that asks for what happens anyway.
    pub fn skip_default(&mut self, key: &'static str, default: impl Into<Value>) {
        let default = default.into();
        let same_number =
            |value: &Value| value.as_f64().is_some_and(|number| Some(number) == default.as_f64());
        self.read(key, |value| (*value == default || same_number(value)).then_some(()));
    }

    /// Lists every unread field that holds something. `place` reads as a noun: `a message`.
    pub fn finish(self, place: &str, notes: &mut Notes) {
        for (key, value) in self.object.as_object().into_iter().flatten() {
            if !self.read.contains(&key.as_str()) && holds_something(value) {
                notes.untranslated(format_args!("`{key}` of {place}"));
            }
        }
    }
}

/// Takes `100.0` for 100, as providers do, and stops at the largest `u32`.
pub fn whole_number(number: f64) -> Option<u32> {
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u32)
}

pub fn holds_something(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Array(entries) => !entries.is_empty(),
        Value::Object(members) => !members.is_empty(),
        _ => true,
    }
}
