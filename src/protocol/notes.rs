//! The list of what a translation lost or changed.

use std::fmt::Display;

use assay_model::{
    Keyword,
    conversation::{Part, Protocol},
};

use super::content::excerpt;
use crate::secrets;

/// Bounds the list, and the search for repeats, whatever a request holds.
const MAX_NOTES: usize = 50;
const MAX_NOTE_CHARS: usize = 240;

/// Sentences in the order that they arose, each once.
#[derive(Default)]
pub struct Notes(Vec<String>);

impl Notes {
    pub fn add(&mut self, note: impl Display) {
        let note = match self.0.len() {
            ..MAX_NOTES => excerpt(&secrets::redact_text(&note.to_string()), MAX_NOTE_CHARS),
            MAX_NOTES => "more was left out or changed than is listed here".to_owned(),
            _ => return,
        };
        if !self.0.contains(&note) {
            self.0.push(note);
        }
    }

    pub fn left_out(&mut self, what: impl Display, reason: impl Display) {
        self.add(format_args!("left out {what}: {reason}"));
    }

    pub fn untranslated(&mut self, what: impl Display) {
        self.left_out(what, "translation does not carry it");
    }

    pub fn no_place(&mut self, what: impl Display, protocol: Protocol) {
        self.left_out(what, format_args!("{} has no place for it", protocol.label()));
    }

    pub fn lost_part(&mut self, part: &Part, protocol: Protocol) {
        let what = match part {
            Part::Other { kind, .. } => return self.untranslated(format_args!("`{kind}` content")),
            Part::Text(_) | Part::Refusal(_) => "text",
            Part::Image(_) => "an image",
            Part::Reasoning(_) => "reasoning",
            Part::ToolCall(_) => "a tool call",
            Part::ToolResult(_) => "a tool result",
        };
        self.left_out(what, format_args!("{} does not take it from that role", protocol.label()));
    }

    pub fn into_list(self) -> Vec<String> {
        self.0
    }
}
