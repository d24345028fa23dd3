//! Reasoning in Chat Completions: OpenRouter's `reasoning_details` and Gemini's thought signatures.

use assay_model::conversation::{Reasoning, Signature, SignatureKind};
use serde_json::{Value, json};

use crate::protocol::{content::without_nulls, notes::Notes, signature};

/// Reads an entry of `reasoning_details`.
pub fn read_detail(detail: &Value, notes: &mut Notes) -> Reasoning {
    let text = detail["text"].as_str().or(detail["summary"].as_str()).unwrap_or_default().to_owned();
    let token = detail["signature"].as_str().or(detail["data"].as_str()).unwrap_or_default();
    let vendor = detail["format"].as_str().and_then(|format| format.split('-').next());
    let kind = match vendor {
        Some("anthropic") if detail["type"] == "reasoning.encrypted" => {
            Some(SignatureKind::AnthropicRedacted)
        }
        Some("anthropic") => Some(SignatureKind::Anthropic),
        Some("openai") => Some(SignatureKind::OpenAi),
        Some("google") => Some(SignatureKind::Gemini),
        _ => None,
    };
    let signature = signature::read(token, kind, detail["id"].as_str());
    if signature.is_none() && !token.is_empty() {
        notes.untranslated("a reasoning signature of an unknown format");
    }
    Reasoning { text, signature }
}

/// Writes an entry of `reasoning_details`. `token` is the signature, bare or in its envelope.
pub fn write_detail(text: &str, signature: &Signature, token: &str, index: usize) -> Value {
    let format = match signature.kind {
        SignatureKind::Anthropic | SignatureKind::AnthropicRedacted => "anthropic-claude-v1",
        SignatureKind::OpenAi => "openai-responses-v1",
        SignatureKind::Gemini => "google-gemini-v1",
    };
    let (kind, token_key, text) = match signature.kind {
        SignatureKind::Anthropic => ("reasoning.text", "signature", Some(text)),
        _ => ("reasoning.encrypted", "data", Some(text).filter(|text| !text.is_empty())),
    };
    without_nulls(json!({
        "type": kind,
        "text": text,
        token_key: token,
        "id": signature.id,
        "format": format,
        "index": index,
    }))
}

/// OpenRouter takes a call's signature as a detail, under the call's ID. Returns whether there was one.
pub fn move_call_signatures_to_details(message: &mut Value) -> bool {
    let mut details = message["reasoning_details"].as_array().cloned().unwrap_or_default();
    let earlier = details.len();
    for call in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        if let (Some(signature), Some(members)) = (read_thought_signature(call), call.as_object_mut()) {
            members.shift_remove("extra_content");
            let signature = Signature { id: call["id"].as_str().map(str::to_owned), ..signature };
            details.push(write_detail("", &signature, &signature.data, details.len()));
        }
    }
    let moved = details.len() > earlier;
    if moved {
        message["reasoning_details"] = details.into();
    }
    moved
}

/// Reads the signature on a message or a tool call.
pub fn read_thought_signature(holder: &Value) -> Option<Signature> {
    read_extra_content(&holder["extra_content"])
}

pub fn read_extra_content(extra_content: &Value) -> Option<Signature> {
    signature::read(extra_content["google"]["thought_signature"].as_str()?, Some(SignatureKind::Gemini), None)
}

pub fn write_extra_content(thought_signature: &str) -> Value {
    json!({ "google": { "thought_signature": thought_signature } })
}
