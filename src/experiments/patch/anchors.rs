//! Anchors: pieces of text that occur exactly once in a string, and so can name a place in it.

use std::ops::Range;

use assay_model::{Error, Result};
use memchr::memmem::Finder;
use unicode_segmentation::UnicodeSegmentation;

use super::excerpt;
use crate::diff::{align::Aligner, words};

/// Derives anchored replacements. It searches at least as much as applying them will, so what it
/// gives is within the limit of [`charge_search`].
#[derive(Default)]
pub struct AnchorFinder {
    searched_bytes: u64,
}

/// Each anchor is a search through its whole string.
const MAX_SEARCHED_BYTES: u64 = 8 << 30;
/// Counting overlapping matches costs the anchor's length each time.
const MOST_COUNTED: usize = 100;
/// Anchors may quote this much, or half of the text, before a plain replacement reads better.
const QUOTED_BYTES: usize = 256;

impl AnchorFinder {
    /// `(find, replace)` pairs that turn `old` into `new` when applied in order. None where
    /// replacing the whole string says it better.
    pub fn replacements(
        &mut self,
        aligner: &mut Aligner,
        old: &str,
        new: &str,
    ) -> Option<Vec<(String, String)>> {
        let is_identifier = old.bytes().all(|byte| byte.is_ascii_graphic());
        if is_identifier && old.len() <= QUOTED_BYTES {
            return None;
        }
        let changes = words::changes_by_line(aligner, old, new);
        let removed: usize = changes.iter().map(|change| change.left.len()).sum();
        if removed * 2 > old.len() || changes.len() as u64 * old.len() as u64 > MAX_SEARCHED_BYTES {
            return None;
        }
        let mut allowance = QUOTED_BYTES.max(old.len() / 2);
        let mut text = old.to_owned();
        let mut replacements = Vec::new();
        for change in changes {
            // Up to this change, the text already reads like `new`.
            let edit = change.right.start..change.right.start + change.left.len();
            let anchor = self.anchor(&text, &edit, allowance)?;
            allowance -= anchor.len() - edit.len();
            let inserted = &new[change.right];
            let replace = [&text[anchor.start..edit.start], inserted, &text[edit.end..anchor.end]].concat();
            replacements.push((text[anchor].to_owned(), replace));
            text.replace_range(edit, inserted);
        }
        Some(replacements)
    }

    /// Widens `edit` by whole words until it is unique. There is always a word of context, so that
    /// a reader can tell where the edit belongs.
    fn anchor(&mut self, text: &str, edit: &Range<usize>, allowance: usize) -> Option<Range<usize>> {
        let is_word = |(_, word): &(usize, &str)| !word.trim_start().is_empty();
        let mut reach = 1;
        loop {
            let before = text[..edit.start].split_word_bound_indices().rev().filter(is_word).nth(reach - 1);
            let after = text[edit.end..].split_word_bound_indices().filter(is_word).nth(reach - 1);
            let anchor = before.map_or(0, |(start, _)| start)
                ..after.map_or(text.len(), |(start, word)| edit.end + start + word.len());
            if anchor.len() - edit.len() > allowance {
                return None;
            }
            charge_search(&mut self.searched_bytes, text).ok()?;
            if occurrences(text, &text[anchor.clone()]).nth(1).is_none() {
                return (!anchor.is_empty()).then_some(anchor);
            }
            reach *= 2;
        }
    }
}

pub fn replace_once(text: &mut String, find: &str, replace: &str) -> Result<()> {
    let found: Vec<usize> = occurrences(text, find).take(MOST_COUNTED + 1).collect();
    let fault = match found[..] {
        [start] => {
            text.replace_range(start..start + find.len(), replace);
            return Ok(());
        }
        [] if text.replace("\r\n", "\n").contains(find) => {
            "not found; the text's lines end in \\r\\n, so write that in `find`".into()
        }
        [] => "not found; `find` must match exactly, with case and spaces".into(),
        _ => {
            let more = if found.len() > MOST_COUNTED { "more than " } else { "" };
            let count = found.len().min(MOST_COUNTED);
            format!("found {more}{count} times; add the words around it until it occurs once")
        }
    };
    Err(Error::invalid(format!("the anchor {:?} was {fault}", excerpt(find))))
}

pub fn charge_search(searched_bytes: &mut u64, text: &str) -> Result<()> {
    *searched_bytes += text.len() as u64;
    if *searched_bytes > MAX_SEARCHED_BYTES {
        return Err(Error::invalid("the patch has too many anchors for a text this long; use `replace`"));
    }
    Ok(())
}

/// Where `find` starts, overlapping matches included.
fn occurrences(text: &str, find: &str) -> impl Iterator<Item = usize> {
    let finder = Finder::new(find);
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + finder.find(text.as_bytes().get(from..)?)?;
        from = start + 1;
        Some(start)
    })
}
