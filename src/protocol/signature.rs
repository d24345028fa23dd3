//! Carries a provider's reasoning signatures through a client of another protocol.
//!
//! A foreign signature travels in the client protocol's own opaque field, in an envelope that names
//! its kind. The envelope is opened when the client sends the turn back, and never reaches a provider.

use std::collections::HashMap;

use assay_model::{
    Keyword,
    conversation::{Part, Reasoning, Signature, SignatureKind},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};

use super::{notes::Notes, target::Target};

pub const ENVELOPE: &str = "assay-signature:";

/// Reasoning without a signature gets an envelope too, which marks it as not the next provider's own.
pub fn wrap(signature: Option<&Signature>) -> String {
    match signature {
        Some(Signature { kind, data, id }) => {
            format!("{ENVELOPE}{kind}:{}:{data}", BASE64.encode(id.as_deref().unwrap_or_default()))
        }
        None => format!("{ENVELOPE}none"),
    }
}

/// Reads an envelope, or else a bare token of the kind that is `native` to where it was found.
pub fn read(token: &str, native: Option<SignatureKind>, id: Option<&str>) -> Option<Signature> {
    let (kind, id, data) = match token.strip_prefix(ENVELOPE) {
        Some(wrapped) => {
            let (kind, rest) = wrapped.split_once(':')?;
            let (id, data) = rest.split_once(':')?;
            (kind.parse().ok()?, String::from_utf8(BASE64.decode(id).ok()?).ok()?, data)
        }
        None => (native?, id.unwrap_or_default().to_owned(), token),
    };
    let id = Some(id).filter(|id| !id.is_empty());
    (!data.is_empty()).then(|| Signature { kind, data: data.to_owned(), id })
}

/// Tool calls' signatures as reasoning parts, for protocols whose calls have no field for them.
pub fn detach_from_calls(parts: &[Part]) -> impl Iterator<Item = Part> {
    parts.iter().filter_map(|part| {
        let Part::ToolCall(call) = part else { return None };
        let signature = Signature { id: Some(call.id.clone()), ..call.signature.clone()? };
        Some(Part::Reasoning(Reasoning { text: String::new(), signature: Some(signature) }))
    })
}

/// Gives each call the signature that names it, which undoes [`detach_from_calls`].
pub fn attach_to_calls(parts: &mut Vec<Part>) {
    let calls = parts.iter().enumerate().filter_map(|(position, part)| match part {
        Part::ToolCall(call) => Some((call.id.clone(), position)),
        _ => None,
    });
    let calls: HashMap<String, usize> = calls.collect();
    for position in 0..parts.len() {
        let Part::Reasoning(Reasoning { signature, .. }) = &mut parts[position] else { continue };
        let Some(&owner) = signature.as_ref().and_then(|signature| calls.get(signature.id.as_ref()?)) else {
            continue;
        };
        let signature = signature.take().map(|signature| Signature { id: None, ..signature });
        if let Part::ToolCall(call) = &mut parts[owner] {
            call.signature = signature;
        }
    }
    parts.retain(|part| !matches!(part, Part::Reasoning(reasoning) if *reasoning == Reasoning::default()));
}

/// Removes the signatures that `target` did not issue.
pub fn keep_issued(parts: &mut [Part], target: &Target, notes: &mut Notes) {
    for part in parts {
        let signature = match part {
            Part::Reasoning(reasoning) => &mut reasoning.signature,
            Part::ToolCall(call) => &mut call.signature,
            _ => continue,
        };
        if let Some(foreign) = signature.take_if(|signature| !target.issues(signature.kind)) {
            note_foreign(Some(foreign.kind), notes);
        }
    }
}

pub fn note_foreign(kind: Option<SignatureKind>, notes: &mut Notes) {
    let kind = kind.map(|kind| format!(" ({})", kind.label())).unwrap_or_default();
    notes.left_out(format_args!("a reasoning signature{kind}"), "this provider did not issue it");
}

pub fn note_unsigned(notes: &mut Notes) {
    notes.left_out("earlier reasoning", "this provider takes back only reasoning that it signed");
}
