//! Secrets that are known by their value, and so need no shape.

use std::borrow::Cow;

use assay_model::{Error, Result};

use super::{
    REDACTED,
    assignments::without_scheme,
    ignored::{has_letter_and_digit, is_placeholder},
};

/// A shorter value is more likely a word than a key, and would be found everywhere.
const SHORTEST: usize = 8;
const SHORTEST_DISTINCT: usize = 12;
/// Each one is a search through the whole text.
const MOST: usize = 256;

/// Longest first, since one may contain another.
#[derive(Default)]
pub struct Known(Vec<String>);

impl Known {
    pub fn new(values: impl IntoIterator<Item = String>) -> Self {
        let values = values.into_iter().map(|value| without_scheme(value.trim()).to_owned());
        let mut values: Vec<String> = values.filter(|value| value.len() >= SHORTEST).collect();
        values.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
        values.dedup();
        values.truncate(MOST);
        Self(values)
    }

    /// Leaves out stand-ins such as `lm-studio`, which evidence may hold with good reason, and whatever
    /// could not be replaced inside JSON without breaking it.
    pub fn distinct(mut self) -> Self {
        self.0.retain(|value| {
            let is_plain = value.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte));
            let is_number = value.parse::<f64>().is_ok();
            value.len() >= SHORTEST_DISTINCT
                && has_letter_and_digit(value)
                && is_plain
                && !is_number
                && !is_placeholder(value)
        });
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.0.iter().any(|value| text.contains(value))
    }

    /// `name` reads as a noun: `the bundle`.
    pub fn refuse_in(&self, text: &str, name: &str) -> Result<()> {
        if self.are_in(text) {
            return Err(Error::invalid(format!(
                "{name} holds the key of one of this workspace's providers or log services, which is never stored \
                 or sent elsewhere; remove it"
            )));
        }
        Ok(())
    }

    pub fn redact<'a>(&self, text: Cow<'a, str>) -> Cow<'a, str> {
        let replace = |text: Cow<'a, str>, value: &String| {
            if text.contains(value) { Cow::Owned(text.replace(value, REDACTED)) } else { text }
        };
        self.0.iter().fold(text, replace)
    }
}
