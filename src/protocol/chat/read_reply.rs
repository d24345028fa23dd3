//! Reads Chat Completions replies, whole or a chunk at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use assay_model::conversation::{FinishReason, Reasoning, ToolCall};

use super::{
    completion::{CallDelta, Completion, Delta, Function},
    message::{read_message, read_parts},
    reasoning::{read_detail, read_extra_content},
};
use crate::protocol::{
    content::named_other,
    draft::{Draft, Step, TextKind},
    error::ProviderError,
    fields::holds_something,
    notes::Notes,
};

/// Reads the first choice.
pub fn read_reply(json: &str, draft: &mut Draft) -> Result<(), ProviderError> {
    let completion: Completion = serde_json::from_str(json)?;
    completion.read_accounts(draft);
    if let Some(choice) = completion.choices().first() {
        let message = choice.message.required_value()?;
        if message.is_object() {
            for part in read_message(&message, &mut Notes::default()).parts {
                draft.push(part);
            }
            draft.finish(FinishReason::Stop);
        }
        completion.check()?;
        if let Some(reason) = choice.finish_reason()?.filter(|_| draft.finished) {
            draft.finish(reason);
        }
    }
    completion.check()
}

/// Keeps the first choice, and counts the output of the others.
#[derive(Default)]
pub struct StreamReader {
    /// Positions in the draft, by the provider's index and ID.
    calls_by_index: BTreeMap<u64, usize>,
    calls_by_id: HashMap<String, usize>,
    first_and_last_call: Option<(usize, usize)>,
    /// By index, without the first.
    seen_choices: BTreeSet<u64>,
    finished_choices: BTreeSet<u64>,
}

impl StreamReader {
    pub fn read(&mut self, json: &str, draft: &mut Draft) -> Result<Step, ProviderError> {
        let chunk: Completion = serde_json::from_str(json)?;
        let (was_finished, earlier_bytes) = (draft.finished && !self.has_open_choices(), draft.output_bytes);
        chunk.read_accounts(draft);
        for choice in chunk.choices() {
            let index = choice.index.count().unwrap_or(0);
            match &choice.delta {
                Some(delta) if index == 0 => self.read_delta(delta, draft),
                Some(delta) => draft.count(delta.output_bytes()),
                None => {}
            }
            chunk.check()?;
            match (index, choice.finish_reason()?) {
                (0, Some(reason)) => draft.finish(reason),
                (0, None) => {}
                (_, reason) => {
                    self.seen_choices.insert(index);
                    self.finished_choices.extend(reason.map(|_| index));
                }
            }
        }
        chunk.check()?;
        let adds_nothing =
            chunk.choices().is_empty() || (was_finished && draft.output_bytes == earlier_bytes);
        Ok(if chunk.usage.is_present() && adds_nothing { Step::UsageOnly } else { Step::Content })
    }

    pub fn has_open_choices(&self) -> bool {
        self.finished_choices.len() < self.seen_choices.len()
    }

    fn read_delta(&mut self, delta: &Delta, draft: &mut Draft) {
        let reasoning = Some(delta.reasoning_content.text()).filter(|text| !text.is_empty());
        let reasoning = reasoning.unwrap_or_else(|| delta.reasoning.text());
        draft.append(TextKind::Reasoning, &reasoning);
        for detail in delta.reasoning_details.parse::<Vec<_>>() {
            let Reasoning { text, signature } = read_detail(&detail, &mut Notes::default());
            // A detail's text repeats this chunk's reasoning or, beside a signature, the whole block.
            let repeats_block = signature.is_some() && draft.open_reasoning() == Some(&text);
            if reasoning.is_empty() && !repeats_block {
                draft.append(TextKind::Reasoning, &text);
            }
            draft.sign(signature);
        }
        draft.append(TextKind::Answer, &delta.content.text());
        draft.append(TextKind::Refusal, &delta.refusal.text());
        for listed in
            [delta.content, delta.images].into_iter().filter(|field| field.is_present() && !field.is_text())
        {
            for part in read_parts(Some(&listed.value()), &mut Notes::default()) {
                draft.push(part);
            }
        }
        for (kind, field) in [("annotations", delta.annotations), ("audio", delta.audio)] {
            if let Some(value) = Some(field.value()).filter(holds_something) {
                draft.push(named_other(kind, &value));
            }
        }
        for call in delta.tool_calls.iter().flatten() {
            self.read_call(call, draft);
        }
        if delta.function_call.is_some() {
            self.read_call(&CallDelta { function: delta.function_call, ..CallDelta::default() }, draft);
        }
        draft.sign(read_extra_content(&delta.extra_content.value()));
    }

    fn read_call(&mut self, delta: &CallDelta, draft: &mut Draft) {
        let Function { name, arguments } = delta.function.unwrap_or_default();
        let arguments =
            if arguments.is_text() { arguments.text() } else { arguments.json().unwrap_or("").into() };
        let piece = ToolCall {
            id: delta.id.text().into_owned(),
            name: name.text().into_owned(),
            arguments: arguments.into_owned(),
            signature: read_extra_content(&delta.extra_content.value()),
        };
        let index = delta.index.count();
        let position = self.continued_call(index, &piece, draft).unwrap_or_else(|| {
            let position = draft.start_call();
            self.first_and_last_call.get_or_insert((position, position)).1 = position;
            position
        });
        self.calls_by_index.extend(index.map(|index| (index, position)));
        if !piece.id.is_empty() {
            self.calls_by_id.insert(piece.id.clone(), position);
        }
        draft.extend_call(position, piece);
    }

    /// The call that a piece belongs to. Indexes and IDs can each be absent, empty or shared.
    fn continued_call(&self, index: Option<u64>, piece: &ToolCall, draft: &Draft) -> Option<usize> {
        let (first, last) = self.first_and_last_call?;
        let by_id = self.calls_by_id.get(&piece.id).copied();
        let position = match index {
            Some(index) => *self.calls_by_index.get(&index)?,
            // Among parallel calls, only the first is signed.
            None if piece.name.is_empty() && piece.arguments.is_empty() => by_id.unwrap_or(first),
            None => by_id.unwrap_or(last),
        };
        let known_name = &draft.call(position)?.name;
        let starts_another = !piece.name.is_empty()
            && !known_name.is_empty()
            && (piece.name != *known_name
                || (!piece.id.is_empty() && by_id.is_none())
                || (draft.has_whole_arguments(position) && !piece.arguments.is_empty()));
        (!starts_another).then_some(position)
    }
}
