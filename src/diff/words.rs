//! The words in which two texts differ.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::align::{Aligner, Change, walk};

/// Unchanged text between two changes reads as noise up to this size: `the`, or one Chinese character.
const ISLAND_BYTES: usize = 3;

/// Words and punctuation with their offsets, without white space. Each Chinese or Japanese
/// character is a word.
pub fn split(text: &str) -> Vec<(usize, &str)> {
    let mut words = Vec::new();
    for (start, word) in text.split_word_bound_indices() {
        // Unicode's rules already split Han and hiragana, but keep katakana together.
        if word.starts_with(|first| matches!(first, '\u{30A0}'..='\u{30FF}' | '\u{FF66}'..='\u{FF9F}')) {
            words.extend(word.grapheme_indices(true).map(|(offset, letter)| (start + offset, letter)));
        } else if !word.trim_start().is_empty() {
            words.push((start, word));
        }
    }
    words
}

/// The byte ranges that differ, in order. Everything between them is the same on both sides.
pub fn changes(aligner: &mut Aligner, left: &str, right: &str) -> Vec<Change> {
    // White space takes no part in the alignment, where its matches would outweigh those of words.
    let [(left_starts, left_words), (right_starts, right_words)] =
        [left, right].map(|text| split(text).into_iter().unzip::<_, _, Vec<_>, Vec<_>>());
    let matches = aligner.matches(&left_words, &right_words);

    let mut changes: Vec<Change> = Vec::new();
    for (gap, _) in walk(&matches, left_words.len(), right_words.len()) {
        let gap = Change {
            left: between(&left_starts, &left_words, gap.left, left.len()),
            right: between(&right_starts, &right_words, gap.right, right.len()),
        };
        if left[gap.left.clone()] == right[gap.right.clone()] {
            continue;
        }
        let change = without_shared_space(gap, left, right);
        match changes.last_mut() {
            Some(last) if left[last.left.end..change.left.start].trim().len() <= ISLAND_BYTES => {
                last.left.end = change.left.end;
                last.right.end = change.right.end;
            }
            _ => changes.push(change),
        }
    }
    changes
}

/// Like [`changes`], for texts of many lines: only lines that differ are split into words.
pub fn changes_by_line(aligner: &mut Aligner, left: &str, right: &str) -> Vec<Change> {
    let [left_lines, right_lines] = [left, right].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let [left_starts, right_starts] = [&left_lines, &right_lines].map(|lines| {
        let mut starts = vec![0];
        for (index, line) in lines.iter().enumerate() {
            starts.push(starts[index] + line.len());
        }
        starts
    });
    let mut all = Vec::new();
    for block in aligner.changes(&left_lines, &right_lines) {
        let (left_start, right_start) = (left_starts[block.left.start], right_starts[block.right.start]);
        let removed = &left[left_start..left_starts[block.left.end]];
        let added = &right[right_start..right_starts[block.right.end]];
        all.extend(changes(aligner, removed, added).into_iter().map(|change| Change {
            left: left_start + change.left.start..left_start + change.left.end,
            right: right_start + change.right.start..right_start + change.right.end,
        }));
    }
    all
}

/// The bytes from the end of the word before `gap` to the start of the word after it.
fn between(starts: &[usize], words: &[&str], gap: Range<usize>, length: usize) -> Range<usize> {
    let start = gap.start.checked_sub(1).map_or(0, |before| starts[before] + words[before].len());
    start..starts.get(gap.end).copied().unwrap_or(length)
}

fn without_shared_space(Change { left: a, right: b }: Change, left: &str, right: &str) -> Change {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(a, b)| a == b && a.is_whitespace()).map(|(space, _)| space.len_utf8()).sum()
    }
    let (removed, added) = (&left[a.clone()], &right[b.clone()]);
    let head = shared(removed.chars().zip(added.chars()));
    let tail = shared(removed[head..].chars().rev().zip(added[head..].chars().rev()));
    Change { left: a.start + head..a.end - tail, right: b.start + head..b.end - tail }
}
