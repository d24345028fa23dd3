//! A Chat Completions conversation, and the ways to make its old turns smaller.

use std::ops::Range;

use assay_model::{Error, Result};
use serde_json::{Value, json};

use crate::{calls::pricing, protocol::InputSize};

const IMAGE_PROMPT: &str = "IMAGE PROMPT:";
/// A long tool result keeps this much of its start, and of its end.
const KEPT_RESULT_BYTES: usize = 400;

pub struct History {
    messages: Vec<Entry>,
    /// Of the whole request, kept up to date.
    tokens: u64,
}

struct Entry {
    /// Null once it is removed.
    message: Value,
    tokens: u64,
    /// Instructions, recent turns, and whatever the caller names.
    is_protected: bool,
    /// A turn is a user's message and all that follows it, so a tool call stays with its result.
    turn: usize,
}

impl History {
    pub fn new(
        messages: Vec<Value>,
        request: InputSize,
        recent_turns: usize,
        preserved: &[usize],
    ) -> Result<Self> {
        let total_turns = messages.iter().filter(|message| message["role"] == "user").count();
        let mut turn = 0;
        let entries = messages.into_iter().map(|message| {
            turn += usize::from(message["role"] == "user");
            let is_protected =
                is_instruction(&message) || turn + recent_turns.min(total_turns + 1) > total_turns;
            Entry { tokens: tokens_of(&message), message, is_protected, turn }
        });
        let mut messages: Vec<Entry> = entries.collect();
        let count = messages.len();
        for &index in preserved {
            let beyond = || {
                Error::invalid(format!(
                    "`preserve_message_indices` has {index}, but there are {count} messages, from 0"
                ))
            };
            messages.get_mut(index).ok_or_else(beyond)?.is_protected = true;
        }
        Ok(Self { messages, tokens: pricing::usual_input_tokens(&request) })
    }

    pub fn tokens(&self) -> u64 {
        self.tokens
    }

    pub fn has_removable_turns(&self) -> bool {
        !self.removable_turns().is_empty()
    }

    pub fn removable(&self) -> Value {
        let entries = self.removable_turns().into_iter().flatten().map(|index| &self.messages[index]);
        entries.filter(|entry| !entry.is_protected).map(|entry| entry.message.clone()).collect()
    }

    /// The summary is the user's turn, never an instruction, since it is made of untrusted text.
    /// Returns how many messages it replaces.
    pub fn replace_with_summary(&mut self, summary: &str) -> usize {
        let turns = self.removable_turns();
        let Some(Range { start, .. }) = turns.first().cloned() else { return 0 };
        let removed = turns.into_iter().map(|turn| self.remove(turn)).sum();
        let content = format!("Here is a summary of our earlier conversation, for context:\n\n{summary}");
        // Some chat templates demand that the roles alternate.
        let pair =
            [json!({"role": "user", "content": content}), json!({"role": "assistant", "content": "Noted."})];
        let place =
            start + self.messages[start..].iter().take_while(|entry| is_instruction(&entry.message)).count();
        let pair = pair.map(|message| Entry {
            tokens: tokens_of(&message),
            message,
            is_protected: true,
            turn: usize::MAX,
        });
        self.tokens += pair.iter().map(|entry| entry.tokens).sum::<u64>();
        self.messages.splice(place..place, pair);
        removed
    }

    /// Takes the gentlest steps first, oldest message first, until it fits. Says what it did.
    pub fn shrink_to(&mut self, target: u64) -> Vec<String> {
        let lightened = self.edit(target, drop_extras);
        let shortened = self.edit(target, shorten_tool_result);
        let mut removed = 0;
        for turn in self.removable_turns() {
            if self.tokens > target {
                removed += self.remove(turn);
            }
        }
        let steps = [
            (lightened, "took images, image prompts and reasoning from", "messages"),
            (shortened, "shortened", "tool results"),
            (removed, "removed", "messages"),
        ];
        steps
            .iter()
            .filter(|step| step.0 > 0)
            .map(|(count, verb, noun)| format!("{verb} {count} {noun}"))
            .collect()
    }

    pub fn into_messages(self) -> Value {
        self.messages.into_iter().map(|entry| entry.message).filter(|message| !message.is_null()).collect()
    }

    fn edit(&mut self, target: u64, change: fn(&mut Value)) -> usize {
        let mut changed = 0;
        for entry in self.messages.iter_mut().filter(|entry| !entry.is_protected && entry.message.is_object())
        {
            if self.tokens <= target {
                break;
            }
            let mut edited = entry.message.clone();
            change(&mut edited);
            let tokens = tokens_of(&edited);
            if tokens < entry.tokens {
                self.tokens = self.tokens.saturating_sub(entry.tokens - tokens);
                (entry.message, entry.tokens, changed) = (edited, tokens, changed + 1);
            }
        }
        changed
    }

    /// Those with nothing protected in them but instructions, which stay when the turn goes.
    fn removable_turns(&self) -> Vec<Range<usize>> {
        let mut start = 0;
        let turns = self.messages.chunk_by(|one, next| one.turn == next.turn).filter_map(|turn| {
            start += turn.len();
            let is_free = turn.iter().all(|entry| !entry.is_protected || is_instruction(&entry.message));
            let has_any = turn.iter().any(|entry| !entry.is_protected && !entry.message.is_null());
            (is_free && has_any).then(|| start - turn.len()..start)
        });
        turns.collect()
    }

    fn remove(&mut self, turn: Range<usize>) -> usize {
        let mut removed = 0;
        for entry in self.messages[turn].iter_mut().filter(|entry| !entry.is_protected) {
            self.tokens = self.tokens.saturating_sub(std::mem::take(&mut entry.tokens));
            (entry.message, removed) = (Value::Null, removed + 1);
        }
        removed
    }
}

fn is_instruction(message: &Value) -> bool {
    matches!(message["role"].as_str(), Some("system" | "developer"))
}

fn tokens_of(message: &Value) -> u64 {
    pricing::usual_input_tokens(&InputSize::of(message.to_string().as_bytes()))
}

fn drop_extras(message: &mut Value) {
    // Some providers refuse a tool call that comes back without its reasoning.
    if let Some(members) = message.as_object_mut().filter(|members| !members.contains_key("tool_calls")) {
        members.retain(|name, _| {
            !matches!(name.as_str(), "reasoning" | "reasoning_content" | "reasoning_details")
        });
    }
    for part in message.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten() {
        if part["type"] == "image_url" {
            *part = json!({"type": "text", "text": "[an image was removed]"});
        }
    }
    if message["role"] == "assistant" {
        for text in texts(message) {
            // The block runs to the next blank line that follows some of it.
            let Some((before, block)) = text.split_once(IMAGE_PROMPT) else { continue };
            let after = block.trim_start().find("\n\n").map_or("", |end| &block.trim_start()[end..]);
            *text = format!("{before}[an image prompt was removed]{after}");
        }
    }
}

fn shorten_tool_result(message: &mut Value) {
    if message["role"] == "tool" {
        for text in texts(message).into_iter().filter(|text| text.len() > 3 * KEPT_RESULT_BYTES) {
            let gap = text.floor_char_boundary(KEPT_RESULT_BYTES)
                ..text.ceil_char_boundary(text.len() - KEPT_RESULT_BYTES);
            let mark = format!("\n[{} bytes were removed]\n", gap.len());
            text.replace_range(gap, &mark);
        }
    }
}

fn texts(message: &mut Value) -> Vec<&mut String> {
    let holders = match message.get_mut("content") {
        Some(Value::Array(parts)) => parts.iter_mut().filter_map(|part| part.get_mut("text")).collect(),
        content => Vec::from_iter(content),
    };
    holders
        .into_iter()
        .filter_map(|holder| if let Value::String(text) = holder { Some(text) } else { None })
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    /// Turns of a question, some tool calls with their results, and an answer.
    fn conversation(turns: &[(usize, usize)]) -> Vec<Value> {
        let mut messages = vec![json!({"role": "system", "content": "Be brief."})];
        for (turn, &(calls, length)) in turns.iter().enumerate() {
            let text = |kind: &str| format!("{kind} {turn} {}", "é ".repeat(length));
            messages.push(json!({"role": "user", "content": text("question")}));
            for id in (0..calls).map(|call| format!("{turn}-{call}")) {
                messages.push(json!({"role": "assistant", "tool_calls": [{"id": id}]}));
                messages.push(json!({"role": "tool", "tool_call_id": id, "content": text("result")}));
            }
            messages.push(json!({"role": "assistant", "content": text("answer")}));
        }
        messages
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn shrinking_keeps_what_is_protected_and_every_call_with_its_result(
            turns in vec((0..3_usize, 0..900_usize), 1..10), recent in 1..4_usize, chosen: prop::sample::Index,
            target in 0..4_000_u64, summarizes: bool,
        ) {
            let messages = conversation(&turns);
            let chosen = chosen.index(messages.len());
            let size = InputSize::of(Value::from(messages.clone()).to_string().as_bytes());
            let mut history = History::new(messages.clone(), size, recent, &[chosen]).unwrap();
            if summarizes {
                history.replace_with_summary("In short.");
            }
            history.shrink_to(target);
            prop_assert!(history.tokens() <= target || !history.has_removable_turns());

            let Value::Array(left) = history.into_messages() else { panic!() };
            let recent = conversation(&turns[turns.len().saturating_sub(recent)..]).len() - 1;
            prop_assert!(left.ends_with(&messages[messages.len() - recent..]));
            prop_assert!(left[0] == messages[0] && left[1]["role"] == "user" && left.contains(&messages[chosen]));
            for pair in left.windows(2) {
                prop_assert_eq!(&pair[0]["tool_calls"][0]["id"], &pair[1]["tool_call_id"]);
            }
        }
    }
}
