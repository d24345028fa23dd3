//! Signatures on their way from a provider, through a client, and back.

use super::*;

/// The request in which a client sends a reply back as history.
pub fn next_request(client: Protocol, reply: &Reply) -> Value {
    let written: Value = serde_json::from_slice(&write_response(client, reply).0).unwrap();
    let user = json!({ "role": "user", "content": "Hi" });
    match client {
        Chat => json!({ "messages": [user, written["choices"][0]["message"]] }),
        Responses => json!({ "input": ([&[user][..], written["output"].as_array().unwrap()].concat()) }),
        Messages => json!({ "messages": [user, { "role": "assistant", "content": written["content"] }] }),
    }
}

fn signed_parts(kind: SignatureKind) -> Vec<Part> {
    match kind {
        SignatureKind::Gemini => vec![call("a", "{}", signature(kind))],
        SignatureKind::AnthropicRedacted => vec![reasoning("", signature(kind)), call("a", "{}", None)],
        _ => vec![reasoning("Hm.", signature(kind)), call("a", "{}", None)],
    }
}

#[test]
fn signature_reaches_its_issuer_and_no_one_else() {
    use SignatureKind::{Anthropic, AnthropicRedacted, Gemini, OpenAi};
    let providers: [(Target, &[SignatureKind]); 9] = [
        (standard(Messages), &[Anthropic, AnthropicRedacted]),
        (standard(Responses), &[OpenAi]),
        (target(Chat, Dialect::Gemini, "m"), &[Gemini]),
        (target(Chat, Dialect::OpenRouter, "anthropic/claude-sonnet-4.5"), &[Anthropic, AnthropicRedacted]),
        (target(Chat, Dialect::OpenRouter, "openai/gpt-5"), &[OpenAi]),
        (target(Chat, Dialect::OpenRouter, "google/gemini-3-pro"), &[Gemini]),
        (target(Chat, Dialect::OpenAi, "gpt-5"), &[]),
        (target(Chat, Dialect::DeepSeek, "m"), &[]),
        (standard(Chat), &[]),
    ];
    for (provider, issued) in providers {
        for (client, kind) in Protocol::ALL
            .iter()
            .flat_map(|client| SignatureKind::ALL.iter().map(move |kind| (*client, *kind)))
        {
            let (sent, notes) = send(client, &next_request(client, &reply_of(signed_parts(kind))), &provider);
            let context = format!("{kind} through {client} to {provider:?}: {sent}");
            assert!(!sent.to_string().contains("assay-signature"), "{context}");
            if issued.contains(&kind) {
                assert_eq!(read_messages(provider.protocol, &sent)[1].parts, signed_parts(kind), "{context}");
            } else {
                assert!(!sent.to_string().contains("opaque") && notes.contains("did not issue"), "{context}");
            }
        }
    }
}

#[test]
fn unsigned_reasoning_is_not_passed_off_as_a_providers_own() {
    let reply = reply_of(vec![reasoning("Hm.", None), text("Yes.")]);
    for (client, provider) in pairings().filter(|(_, provider)| *provider != Chat) {
        let (sent, notes) = send(client, &next_request(client, &reply), &standard(provider));
        assert_eq!(read_messages(provider, &sent)[1].parts, [text("Yes.")]);
        assert!(notes.contains("earlier reasoning"));
    }
}

#[test]
fn tool_turns_get_what_gemini_and_deepseek_demand() {
    for client in Protocol::ALL.iter().copied() {
        let turn = |parts, dialect| {
            send(client, &next_request(client, &reply_of(parts)), &target(Chat, dialect, "m")).0["messages"]
                [1]
            .take()
        };
        let calls = vec![call("a", "{}", None), call("b", "{}", None)];
        let gemini = turn(calls.clone(), Dialect::Gemini);
        assert_eq!(
            gemini["tool_calls"][0]["extra_content"]["google"]["thought_signature"],
            "skip_thought_signature_validator"
        );
        assert!(gemini["tool_calls"][1]["extra_content"].is_null());
        assert_eq!(turn(calls, Dialect::DeepSeek)["reasoning_content"], "");
        assert_eq!(
            turn(vec![reasoning("Hm.", None), call("a", "{}", None)], Dialect::DeepSeek)["reasoning_content"],
            "Hm."
        );
    }
}
