//! The compact view of a conversation that a judge gets, within its limits.

use assay_model::{
    conversation::{Message, Protocol, Reply, Speaker},
    shadow::ShadowLimits,
};
use serde_json::{Value, json};

use crate::{judging::without_thinking, protocol};

pub struct View {
    context: Value,
    answers: [Value; 2],
}

impl View {
    /// `request` is for Chat Completions. `None` if what must stay whole does not fit.
    pub fn new(request: &Value, answers: [&Reply; 2], limits: &ShadowLimits) -> Option<Self> {
        let is_instruction =
            |message: &Message| matches!(message.speaker, Speaker::System | Speaker::Developer);
        let (system, others): (Vec<_>, Vec<_>) =
            protocol::read_messages(Protocol::Chat, request).into_iter().partition(is_instruction);
        let system =
            system.iter().map(|message| protocol::words(&message.parts)).collect::<Vec<_>>().join("\n\n");
        let context = json!({
            "system": system[..system.floor_char_boundary(bytes(limits.judge_system_kib))],
            "messages": newest(&others, limits),
            "tools": tools(request, answers),
            "response_format": request["response_format"],
        });
        let mut view = Self { context, answers: answers.map(answer) };
        while view.payload(false).len() > bytes(limits.judge_payload_kib) {
            // Without the message that they answer, the answers cannot be judged.
            view.context["messages"].as_array_mut().filter(|messages| messages.len() > 1)?.remove(0);
        }
        Some(view)
    }

    pub fn payload(&self, swapped: bool) -> String {
        let mut payload = self.context.clone();
        payload["answer_a"] = self.answers[usize::from(swapped)].clone();
        payload["answer_b"] = self.answers[usize::from(!swapped)].clone();
        payload.to_string()
    }
}

fn bytes(kib: u32) -> usize {
    kib as usize * 1024
}

/// Whole messages from the end, in their order. If the last alone is too long, its start and its end stay.
fn newest(messages: &[Message], limits: &ShadowLimits) -> Vec<Value> {
    const GAP: &str = "\n[…]\n";
    let (mut room, mut kept) = (bytes(limits.judge_messages_kib), Vec::new());
    for message in messages.iter().rev().take(limits.judge_messages as usize) {
        let mut text = protocol::words(&message.parts);
        if text.len() > room {
            if !kept.is_empty() {
                break;
            }
            let half = (room - GAP.len()) / 2;
            text.replace_range(
                text.floor_char_boundary(half)..text.ceil_char_boundary(text.len() - half),
                GAP,
            );
        }
        room -= text.len();
        kept.insert(0, json!({ "role": message.speaker, "content": text }));
    }
    kept
}

/// Each with its name and description, and its schema only if either answer called it.
fn tools(request: &Value, answers: [&Reply; 2]) -> Vec<Value> {
    let offered = request["tools"].as_array().into_iter().flatten().map(|tool| &tool["function"]);
    let brief = |tool: &Value| {
        let mut brief = json!({ "name": tool["name"], "description": tool["description"] });
        if answers.iter().flat_map(|answer| answer.tool_calls()).any(|call| tool["name"] == call.name) {
            brief["parameters"] = tool["parameters"].clone();
        }
        brief
    };
    offered.map(brief).collect()
}

/// What a user would have got. Reasoning and IDs would only tell the models apart.
fn answer(reply: &Reply) -> Value {
    let text = reply.text();
    let calls = reply.tool_calls().map(|call| json!({ "name": call.name, "arguments": call.arguments }));
    json!({ "text": without_thinking(&text), "tool_calls": Value::from_iter(calls) })
}
