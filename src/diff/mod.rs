//! Differences between documents and between texts, aligned by line and then by word.

pub(crate) mod align;
pub(crate) mod pairing;
pub(crate) mod place;
pub(crate) mod words;

mod layout;
mod lines;
#[cfg(test)]
pub(crate) mod samples;
#[cfg(test)]
mod tests;

use assay_model::diff::Diff;
use serde_json::Value;

/// Compares two documents in their own structure and key order. `None` is an empty side.
pub fn json(left: Option<&Value>, right: Option<&Value>) -> Diff {
    let side = |document: Option<_>| layout::Side {
        lines: document.map(lines::of_json).unwrap_or_default(),
        places: place::Places::new(document),
    };
    layout::compare(&side(left), &side(right))
}

/// Compares two texts. A final line break shows as an empty last line.
pub fn text(left: &str, right: &str) -> Diff {
    let side = |text| layout::Side { lines: lines::of_text(text), places: place::Places::new(None) };
    layout::compare(&side(left), &side(right))
}
