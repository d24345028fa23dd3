//! Reads Responses replies, whole or an event at a time.

use std::collections::BTreeMap;

use assay_model::conversation::{FinishReason, Part, Protocol};
use serde::Deserialize;
use serde_json::Value;

use super::item::{PARAGRAPH_BREAK, read_item};
use crate::protocol::{
    content::excerpt,
    draft::{Draft, Step, TextKind},
    error::{Fault, ProviderError},
    lenient::Lenient,
    notes::Notes,
    usage,
};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Response<'a> {
    id: Lenient<'a>,
    model: Lenient<'a>,
    status: Lenient<'a>,
    incomplete_details: Lenient<'a>,
    output: Lenient<'a>,
    usage: Lenient<'a>,
    error: Lenient<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Event<'a> {
    r#type: Lenient<'a>,
    output_index: Lenient<'a>,
    item_id: Lenient<'a>,
    delta: Lenient<'a>,
    item: Lenient<'a>,
    response: Lenient<'a>,
    error: Lenient<'a>,
}

pub fn read_reply(json: &str, draft: &mut Draft) -> Result<(), ProviderError> {
    let response: Response = serde_json::from_str(json)?;
    response.read_accounts(draft);
    let has_output = response.read_output(draft)?;
    ProviderError::check(response.error)?;
    if has_output {
        draft.finish(response.finish_reason(&response.status.text())?);
    }
    Ok(())
}

#[derive(Default)]
pub struct StreamReader {
    /// Positions in the draft of calls, by output index and by item ID.
    calls: BTreeMap<u64, usize>,
    calls_by_id: BTreeMap<String, usize>,
    /// Whether the latest item of each type came as deltas, so that its final copy is a repeat.
    /// Some servers finish a reasoning item only after the message that follows it.
    streamed_message: bool,
    streamed_reasoning: bool,
}

impl StreamReader {
    pub fn read(&mut self, json: &str, draft: &mut Draft) -> Result<Step, ProviderError> {
        let event: Event = serde_json::from_str(json)?;
        ProviderError::check(event.error)?;
        let kind = event.r#type.text();
        match kind.strip_prefix("response.").unwrap_or(&kind) {
            "output_text.delta" => self.append(TextKind::Answer, &event, draft),
            "refusal.delta" => self.append(TextKind::Refusal, &event, draft),
            "reasoning_summary_text.delta" | "reasoning_text.delta" => {
                self.append(TextKind::Reasoning, &event, draft)
            }
            "reasoning_summary_part.added" if draft.open_reasoning().is_some() => {
                draft.append(TextKind::Reasoning, PARAGRAPH_BREAK);
            }
            "function_call_arguments.delta" => {
                if let Some(position) = self.find_call(&event, &event.item_id.text()) {
                    draft.append_arguments(position, &event.delta.text());
                }
            }
            "output_item.added" => self.start_item(&event, draft)?,
            "output_item.done" => self.finish_item(&event, draft)?,
            "created" | "in_progress" | "queued" => event.response.parse::<Response>().read_accounts(draft),
            status @ ("completed" | "incomplete" | "failed") => {
                let response: Response = event.response.parse();
                response.read_accounts(draft);
                if draft.reply.parts.is_empty() {
                    response.read_output(draft)?;
                }
                ProviderError::check(response.error)?;
                draft.finish(response.finish_reason(status)?);
                return Ok(Step::End);
            }
            "error" => return Err(ProviderError::read(None, &serde_json::from_str(json)?)),
            _ => {}
        }
        Ok(Step::Content)
    }

    fn append(&mut self, kind: TextKind, event: &Event, draft: &mut Draft) {
        let text = event.delta.text();
        match kind {
            TextKind::Reasoning => self.streamed_reasoning |= !text.is_empty(),
            TextKind::Answer | TextKind::Refusal => self.streamed_message |= !text.is_empty(),
        }
        draft.append(kind, &text);
    }

    fn find_call(&self, event: &Event, item_id: &str) -> Option<usize> {
        let by_index = || self.calls.get(&event.output_index.count()?);
        self.calls_by_id.get(item_id).or_else(by_index).copied()
    }

    fn start_item(&mut self, event: &Event, draft: &mut Draft) -> Result<(), ProviderError> {
        let item = event.item.required_value()?;
        draft.close();
        draft.has_output |= item["type"] != "message";
        if let Some(call @ Part::ToolCall(_)) = read_parts(&item).pop() {
            let position = draft.push(call);
            self.calls.extend(event.output_index.count().map(|index| (index, position)));
            self.calls_by_id.extend(item_key(&item).map(|id| (id.to_owned(), position)));
        }
        Ok(())
    }

    /// Takes what the deltas left out. Only here is `encrypted_content` sure to be whole.
    fn finish_item(&mut self, event: &Event, draft: &mut Draft) -> Result<(), ProviderError> {
        let item = event.item.required_value()?;
        let started_call = self.find_call(event, item_key(&item).unwrap_or_default());
        let was_streamed = match item["type"].as_str() {
            Some("reasoning") => std::mem::take(&mut self.streamed_reasoning),
            Some("message") => std::mem::take(&mut self.streamed_message),
            _ => false,
        };
        for part in read_parts(&item) {
            match (part, started_call) {
                (Part::ToolCall(call), Some(position)) => {
                    let streamed = draft.call(position).map_or("", |call| &call.arguments);
                    draft.append_arguments(
                        position,
                        call.arguments.strip_prefix(streamed).unwrap_or_default(),
                    );
                }
                (Part::Reasoning(reasoning), _) if was_streamed => draft.sign(reasoning.signature),
                (Part::Text(_) | Part::Refusal(_), _) if was_streamed => {}
                (part, _) => _ = draft.push(part),
            }
        }
        Ok(())
    }
}

impl Response<'_> {
    fn read_accounts(&self, draft: &mut Draft) {
        draft.identify(self.id, self.model);
        usage::read(Protocol::Responses, self.usage, &mut draft.reply);
    }

    /// Returns whether there was a list of output to read.
    fn read_output(&self, draft: &mut Draft) -> Result<bool, ProviderError> {
        let Value::Array(items) = self.output.required_value()? else { return Ok(false) };
        for part in items.iter().flat_map(read_parts) {
            draft.push(part);
        }
        Ok(true)
    }

    fn finish_reason(&self, status: &str) -> Result<FinishReason, ProviderError> {
        match (status, self.incomplete_details.value()["reason"].as_str()) {
            ("completed" | "incomplete" | "", Some("max_output_tokens" | "max_tokens")) => {
                Ok(FinishReason::Length)
            }
            ("completed" | "incomplete" | "", Some("content_filter")) => Ok(FinishReason::ContentFilter),
            ("completed" | "", _) => Ok(FinishReason::Stop),
            ("incomplete", _) => Ok(FinishReason::Other),
            _ => {
                let status = excerpt(status, 40);
                Err(ProviderError::new(
                    Fault::Failed,
                    format_args!("the provider's response has the status `{status}`"),
                ))
            }
        }
    }
}

fn read_parts(item: &Value) -> Vec<Part> {
    read_item(item, &mut Notes::default()).parts
}

fn item_key(item: &Value) -> Option<&str> {
    item["id"].as_str().or(item["call_id"].as_str()).filter(|id| !id.is_empty())
}
