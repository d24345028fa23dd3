//! Differences between documents and between texts, aligned by line and then by word.

pub(crate) mod align;
pub(crate) mod blame;
pub(crate) mod pairing;
pub(crate) mod place;
pub(crate) mod quote;
pub(crate) mod touch;
pub(crate) mod words;

mod layout;
mod lines;
#[cfg(test)]
pub(crate) mod samples;
#[cfg(test)]
mod tests;

use assay_model::diff::Diff;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// Two sides, written out as lines.
pub struct Sides<'a> {
    left: layout::Side<'a>,
    right: layout::Side<'a>,
}

/// Compares two documents in their own structure and key order. `None` is an empty side.
pub fn json(left: Option<&Value>, right: Option<&Value>) -> Diff {
    Sides::of_json(left, right).compare()
}

/// Compares two texts. A final line break shows as an empty last line.
pub fn text(left: &str, right: &str) -> Diff {
    Sides::of_text(left, right).compare()
}

impl<'a> Sides<'a> {
    pub fn of_json(left: Option<&'a Value>, right: Option<&'a Value>) -> Self {
        let side = |document: Option<_>| layout::Side {
            lines: document.map(lines::of_json).unwrap_or_default(),
            places: place::Places::new(document),
        };
        Self { left: side(left), right: side(right) }
    }

    pub fn of_text(left: &'a str, right: &'a str) -> Self {
        let side = |text| layout::Side { lines: lines::of_text(text), places: place::Places::new(None) };
        Self { left: side(left), right: side(right) }
    }

    pub fn compare(&self) -> Diff {
        layout::compare(&self.left, &self.right)
    }

    /// Stored with comments, whose line numbers hold only where it is the same.
    pub fn digest(&self) -> String {
        let mut hasher = Sha256::new();
        for side in [&self.left, &self.right] {
            hasher.update((side.lines.len() as u64).to_le_bytes());
            for line in &side.lines {
                hasher.update(line.text.as_bytes());
                hasher.update("\n");
            }
        }
        hex::encode(&hasher.finalize()[..16])
    }
}
