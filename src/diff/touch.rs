//! Finds the lines that one edit of a document replaced, without writing the whole document again.

use std::{ops::Range, rc::Rc};

use serde_json::Value;

use super::{
    layout::Key,
    lines::{self, SourceLine},
};

/// An edit that has just been made.
pub struct Touch {
    /// From the root: each member's or item's position in its parent.
    pub positions: Vec<usize>,
    pub effect: Effect,
}

pub enum Effect {
    Inserted,
    Removed,
    Replaced,
    /// These bytes of a string are new, in the place of text with this many line breaks.
    Text {
        new: Range<usize>,
        old_breaks: usize,
    },
}

/// One value: its lines before the edit, and itself after it.
struct Part<'a> {
    lines: Range<usize>,
    key: Option<&'a str>,
    value: &'a Value,
    indent: u16,
}

impl Touch {
    /// Which of the `old` lines go, and the lines of `document` that take their place.
    pub fn splice<'a, T>(&self, old: &[Key<T>], document: &'a Value) -> (Range<usize>, Vec<SourceLine<'a>>) {
        let is_structural = matches!(self.effect, Effect::Inserted | Effect::Removed);
        let (path, last) = self.positions.split_at(self.positions.len().saturating_sub(is_structural.into()));
        let root = Part { lines: 0..old.len(), key: None, value: document, indent: 0 };
        let part = path.iter().fold(root, |part, &position| part.child(old, position));
        // An empty container is one line, so gaining its first child or losing its last rewrites it.
        let stays_open = part.lines.len() > 1 && nth(part.value, 0).is_some();

        match (&self.effect, last, part.value) {
            (Effect::Inserted, &[position], _) if stays_open => {
                let child = part.child(old, position);
                (child.lines.start..child.lines.start, child.written())
            }
            (Effect::Removed, &[position], _) if stays_open => (part.child(old, position).lines, Vec::new()),
            (Effect::Text { new, old_breaks }, _, Value::String(text)) => {
                let start = text[..new.start].rfind('\n').map_or(0, |at| at + 1);
                let end = text[new.end..].find('\n').map_or(text.len(), |at| new.end + at);
                // With a line break outside the edit, the string was prose before it and still is.
                if end - start == text.len() {
                    return (part.lines.clone(), part.written());
                }
                let first =
                    part.lines.start + 1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..start]).count();
                let lines = lines::prose(&text[start..end], part.indent + 1, Rc::from(""));
                (first..first + old_breaks + 1, lines.collect())
            }
            _ => (part.lines.clone(), part.written()),
        }
    }
}

impl<'a> Part<'a> {
    /// Past the last child, its lines are none, just before the closing bracket.
    fn child<T>(&self, old: &[Key<T>], position: usize) -> Self {
        let (indent, closing) = (self.indent + 1, self.lines.end - 1);
        let mut starts =
            (self.lines.start + 1..closing).filter(|&at| old[at].indent == indent && !old[at].closes);
        let lines = starts.nth(position).unwrap_or(closing)..starts.next().unwrap_or(closing);
        let (key, value) = nth(self.value, position).unwrap_or((None, &Value::Null));
        Self { lines, key, value, indent }
    }

    fn written(&self) -> Vec<SourceLine<'a>> {
        lines::of_part(self.key, self.value, self.indent)
    }
}

fn nth(parent: &Value, position: usize) -> Option<(Option<&str>, &Value)> {
    match parent {
        Value::Object(members) => {
            members.iter().nth(position).map(|(key, value)| (Some(key.as_str()), value))
        }
        _ => parent.get(position).map(|item| (None, item)),
    }
}
