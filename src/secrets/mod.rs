//! Finds API keys and other secrets in text and JSON.

mod assignments;
mod credentials;
mod ignored;
mod known;
mod patterns;
mod report;
#[cfg(test)]
mod tests;
mod walk;

use std::{borrow::Cow, ops::Range};

pub use credentials::{
    is_credential, is_credential_name, is_credential_parameter, may_sign_in, refuse_credentials,
};
pub use known::Known;
pub use report::{Report, scan, scan_text};

/// What stands in the place of a removed secret.
pub const REDACTED: &str = "[REDACTED]";

/// Replaces every high-confidence finding, however long the text. Heuristic findings stay.
pub fn redact_text(text: &str) -> Cow<'_, str> {
    replace_ranges(text, patterns::find(text).into_iter().map(|finding| (finding.range, REDACTED)))
}

/// The kind of the first high-confidence finding, however long the text.
pub fn first_kind(text: &str) -> Option<&'static str> {
    patterns::find(text).first().map(|finding| finding.kind)
}

/// Applies edits that are in order and do not overlap.
pub(crate) fn replace_ranges<T: AsRef<str>>(
    text: &str,
    edits: impl IntoIterator<Item = (Range<usize>, T)>,
) -> Cow<'_, str> {
    let mut edited = String::new();
    let mut copied = 0;
    for (range, replacement) in edits {
        edited.push_str(&text[copied..range.start]);
        edited.push_str(replacement.as_ref());
        copied = range.end;
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(edited + &text[copied..]) }
}
