//! Fits the earlier turns of an untranslated request to its provider, which may not have written them.

use assay_model::{
    Result,
    conversation::{Protocol, Signature, SignatureKind},
};
use memchr::memmem;
use serde_json::Value;

use super::{
    chat,
    notes::Notes,
    signature::{self, ENVELOPE},
    splice::Splice,
    target::{Dialect, Target},
};

/// Parses the turns only when a search of their bytes shows that something may need to change.
pub fn adapt(splice: &mut Splice, target: &Target, notes: &mut Notes) -> Result<()> {
    let field = if target.protocol == Protocol::Responses { "input" } else { "messages" };
    let json = splice.get(field)?.json().unwrap_or_default();
    let holds = |needle: &&str| memmem::find(json.as_bytes(), needle.as_bytes()).is_some();
    if !telltales(target).iter().any(holds) {
        return Ok(());
    }
    let Value::Array(original) = crate::json::parse(json, &format!("the request's `{field}`"))? else {
        return Ok(());
    };
    let mut turns = original.clone();
    turns.retain_mut(|turn| match target.protocol {
        Protocol::Chat => {
            adapt_chat_message(turn, target, notes);
            true
        }
        Protocol::Responses => unwrap_token(turn, "encrypted_content", target, notes),
        Protocol::Messages => {
            retain_entries(turn, "content", |block| unwrap_token(block, "signature", target, notes))
        }
    });
    if turns != original {
        splice.set(field, &turns.into());
    }
    Ok(())
}

fn telltales(target: &Target) -> &'static [&'static str] {
    match (target.protocol, target.dialect) {
        (Protocol::Chat, Dialect::Gemini | Dialect::DeepSeek) => {
            &["\"reasoning_details\"", "thought_signature\"", "\"tool_calls\""]
        }
        (Protocol::Chat, Dialect::OpenAi | Dialect::Ollama) => {
            &["\"reasoning_details\"", "thought_signature\""]
        }
        (Protocol::Chat, Dialect::Standard | Dialect::OpenRouter) => &[ENVELOPE, "thought_signature\""],
        _ => &[ENVELOPE],
    }
}

fn adapt_chat_message(message: &mut Value, target: &Target, notes: &mut Notes) {
    // A provider without a dialect may be one that issues these fields, so its own are left alone.
    let takes_details = matches!(target.dialect, Dialect::Standard | Dialect::OpenRouter);
    let keeps_some = retain_entries(message, "reasoning_details", |detail| {
        if !takes_details {
            notes.left_out("`reasoning_details` of a message", "this provider did not issue it");
        }
        takes_details && ["signature", "data"].iter().all(|key| unwrap_token(detail, key, target, notes))
    });
    if !keeps_some {
        remove(message, "reasoning_details");
    }
    if target.dialect == Dialect::OpenRouter
        && target.issues(SignatureKind::Gemini)
        && chat::move_call_signatures_to_details(message)
    {
        notes.add("moved a tool call's signature to `reasoning_details`, OpenRouter's spelling");
    }
    if target.dialect == Dialect::OpenRouter || !target.issues(SignatureKind::Gemini) {
        remove_thought_signature(message, notes);
        retain_entries(message, "tool_calls", |call| {
            remove_thought_signature(call, notes);
            true
        });
    }
    chat::complete_tool_turn(message, target.dialect, notes);
}

fn remove_thought_signature(holder: &mut Value, notes: &mut Notes) {
    if let Some(signature) = chat::read_thought_signature(holder) {
        signature::note_foreign(Some(signature.kind), notes);
        remove(holder, "extra_content");
        remove(holder, "thought_signature");
    }
}

/// Opens the envelope under `key`, if there is one. Returns whether `holder` may go to the provider.
fn unwrap_token(holder: &mut Value, key: &str, target: &Target, notes: &mut Notes) -> bool {
    let Some(token) = holder[key].as_str().filter(|token| token.starts_with(ENVELOPE)) else { return true };
    match signature::read(token, None, None) {
        Some(Signature { kind, data, id }) if target.issues(kind) => {
            holder[key] = data.into();
            if let Some(id) = id {
                holder["id"] = id.into();
            }
            notes.add("restored a reasoning signature to the form in which it was issued");
            return true;
        }
        Some(foreign) => signature::note_foreign(Some(foreign.kind), notes),
        None => signature::note_unsigned(notes),
    }
    false
}

/// Filters the list under `key`. Returns false if that emptied it.
fn retain_entries(holder: &mut Value, key: &str, keep: impl FnMut(&mut Value) -> bool) -> bool {
    let entries = holder.get_mut(key).and_then(Value::as_array_mut).filter(|entries| !entries.is_empty());
    entries.is_none_or(|entries| {
        entries.retain_mut(keep);
        !entries.is_empty()
    })
}

fn remove(holder: &mut Value, key: &str) {
    if let Some(members) = holder.as_object_mut() {
        members.shift_remove(key);
    }
}
