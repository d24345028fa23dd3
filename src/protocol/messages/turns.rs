//! Arranges a conversation as Messages demands: one system prompt, and every call answered in the next turn.

use std::collections::{BTreeMap, HashSet, VecDeque};

use assay_model::conversation::{Message, Part, Protocol, Speaker, ToolCall, ToolResult};
use serde_json::{Value, json};

use super::block::{write_call, write_image, write_reasoning, write_text};
use crate::protocol::{content::without_nulls, notes::Notes, signature};

#[derive(Default)]
pub struct Turns {
    pub system: Vec<Value>,
    pub messages: Vec<Value>,
    /// The exchange being built: the assistant's blocks, the results of its calls, and the user's blocks.
    assistant: Vec<Value>,
    results: Vec<Value>,
    user: Vec<Value>,
    /// The IDs that unanswered calls were sent under, by their original IDs.
    unanswered: BTreeMap<String, VecDeque<String>>,
    used_ids: HashSet<String>,
}

impl Turns {
    pub fn arrange(messages: &[Message], notes: &mut Notes) -> Self {
        let mut turns = Self::default();
        let mut conversation_began = false;
        for Message { speaker, parts } in messages {
            match speaker {
                Speaker::System | Speaker::Developer => {
                    if conversation_began {
                        notes.add("moved a later system message into the system prompt, since Messages has only one");
                    }
                    turns.system.extend(write_content(parts, notes));
                    continue;
                }
                Speaker::Assistant => turns.add_assistant(parts, notes),
                Speaker::User | Speaker::Tool => parts.iter().for_each(|part| turns.add_user(part, notes)),
            }
            conversation_began = true;
        }
        turns.finish_exchange(notes);
        turns.trim_prefill(notes);
        turns
    }

    fn trim_prefill(&mut self, notes: &mut Notes) {
        let prefill = self.messages.last_mut().filter(|message| message["role"] == "assistant");
        let block = prefill.and_then(|message| message["content"].as_array_mut()?.last_mut());
        if let Some(Value::String(text)) = block.and_then(|block| block.get_mut("text"))
            && text.ends_with(char::is_whitespace)
        {
            notes.left_out("white space at the end of the assistant's last turn", "Messages refuses it");
            text.truncate(text.trim_end().len());
        }
    }

    fn add_assistant(&mut self, parts: &[Part], notes: &mut Notes) {
        if !self.results.is_empty() || !self.user.is_empty() {
            self.finish_exchange(notes);
        }
        for part in parts {
            match part {
                Part::Reasoning(reasoning) if reasoning.signature.is_some() => {
                    self.assistant.push(write_reasoning(reasoning));
                }
                Part::Reasoning(_) => signature::note_unsigned(notes),
                Part::ToolCall(call) => self.add_call(call, notes),
                Part::Image(_) => notes.lost_part(part, Protocol::Messages),
                _ => self.assistant.extend(write_block(part, notes)),
            }
        }
    }

    fn add_call(&mut self, call: &ToolCall, notes: &mut Notes) {
        let mut id = call.id.replace(|next: char| !next.is_ascii_alphanumeric() && next != '-', "_");
        while id.is_empty() || !self.used_ids.insert(id.clone()) {
            id = format!("{id}_{}", self.used_ids.len());
        }
        if id != call.id {
            notes.add(
                "changed tool call IDs: Messages needs them unique, and made of letters, digits, `_` and `-`",
            );
        }
        self.assistant.push(write_call(&id, call, notes));
        self.unanswered.entry(call.id.clone()).or_default().push_back(id);
    }

    fn add_user(&mut self, part: &Part, notes: &mut Notes) {
        let Part::ToolResult(ToolResult { call_id, parts, is_error }) = part else {
            return self.user.extend(write_block(part, notes));
        };
        let content = write_content(parts, notes);
        match self.unanswered.get_mut(call_id).and_then(VecDeque::pop_front) {
            Some(id) => self.results.push(write_result(&id, content, *is_error)),
            None => {
                notes.add("a tool result that answers no call of the turn before became the user's text");
                self.user.extend(content);
            }
        }
    }

    fn finish_exchange(&mut self, notes: &mut Notes) {
        for id in std::mem::take(&mut self.unanswered).into_values().flatten() {
            notes.add("gave an unanswered tool call an error as its result, since Messages requires one");
            self.results.push(write_result(&id, vec![write_text("No result was given.")], true));
        }
        self.results.append(&mut self.user);
        for (role, blocks) in [("assistant", &mut self.assistant), ("user", &mut self.results)] {
            if !blocks.is_empty() {
                let mut message = json!({ "role": role });
                message["content"] = std::mem::take(blocks).into();
                self.messages.push(message);
            }
        }
    }
}

fn write_result(id: &str, content: Vec<Value>, is_error: bool) -> Value {
    without_nulls(json!({
        "type": "tool_result",
        "tool_use_id": id,
        "content": (!content.is_empty()).then_some(content),
        "is_error": is_error.then_some(true),
    }))
}

fn write_content(parts: &[Part], notes: &mut Notes) -> Vec<Value> {
    parts.iter().filter_map(|part| write_block(part, notes)).collect()
}

fn write_block(part: &Part, notes: &mut Notes) -> Option<Value> {
    match part {
        Part::Text(text) | Part::Refusal(text) if text.trim().is_empty() => {
            notes.left_out("blank text", "Messages refuses it");
        }
        Part::Text(text) | Part::Refusal(text) => return Some(write_text(text)),
        Part::Image(image) => {
            if image.detail.as_ref().is_some_and(|detail| detail != "auto") {
                notes.no_place("`detail` of an image", Protocol::Messages);
            }
            return Some(write_image(image));
        }
        _ => notes.lost_part(part, Protocol::Messages),
    }
    None
}
