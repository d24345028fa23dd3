//! A conversation as plain text, for another model to read.

use assay_model::conversation::{Message, Part};

/// Without reasoning. Images and files are only mentioned.
pub fn transcript(messages: &[Message]) -> String {
    let turns = messages.iter().map(|message| format!("{}: {}", message.speaker, words(&message.parts)));
    turns.collect::<Vec<_>>().join("\n\n")
}

pub fn words(parts: &[Part]) -> String {
    let texts = parts.iter().filter_map(|part| match part {
        Part::Text(text) | Part::Refusal(text) => Some(text.clone()),
        Part::ToolCall(call) => Some(format!("[calls {}({})]", call.name, call.arguments)),
        Part::ToolResult(result) => Some(words(&result.parts)),
        Part::Image(_) => Some("[image]".to_owned()),
        Part::Other { kind, .. } => Some(format!("[{kind}]")),
        Part::Reasoning(_) => None,
    });
    texts.collect::<Vec<_>>().join("\n")
}
