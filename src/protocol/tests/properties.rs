//! What holds for any reply, any split and any JSON.

use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};

use super::*;

const TEXT: &str = r#"([a-z "\\\n{}:]|你|😀|data: |\[DONE\]){1,12}"#;

/// In the order that Chat Completions can express: reasoning, then text, then calls.
fn any_reply() -> impl Strategy<Value = Reply> {
    let signed = (select(SignatureKind::ALL), option::of(TEXT)).prop_map(|(kind, text)| {
        reasoning(
            &text.filter(|_| kind != SignatureKind::AnthropicRedacted).unwrap_or_default(),
            signature(kind),
        )
    });
    let thoughts = prop_oneof![vec(signed, 0..3), TEXT.prop_map(|text| vec![reasoning(&text, None)])];
    let finish = select(&[FinishReason::Stop, FinishReason::Length, FinishReason::ContentFilter][..]);
    let counts = option::of([1..999_u64, 0..99, 0..99, 1..999, 0..99]);
    (thoughts, option::of(TEXT), vec((TEXT, any::<bool>()), 0..3), finish, counts).prop_map(
        |(mut parts, answer, calls, finish, counts)| {
            parts.extend(answer.map(Part::Text));
            parts.extend(calls.iter().enumerate().map(|(index, (value, signed))| {
                let signature = signature(SignatureKind::Gemini).filter(|_| *signed);
                call(&format!("c{index}"), &json!({ "x": value }).to_string(), signature)
            }));
            let usage = counts.map(|[plain, read, written, output, reasoning]| Usage {
                hour_cache_write_tokens: 0,
                input_tokens: plain + read + written,
                output_tokens: output + reasoning,
                cache_read_tokens: read,
                cache_write_tokens: written,
                reasoning_tokens: reasoning,
            });
            let reply = reply_of(parts);
            Reply { usage, finish: if finish == FinishReason::Stop { reply.finish } else { finish }, ..reply }
        },
    )
}

/// Replaces some of a valid document's values with others of any type.
fn damage(value: &mut Value, dice: &mut impl Iterator<Item = u8>) {
    let odd = [
        Value::Null,
        json!(-1),
        json!(u64::MAX),
        json!(""),
        json!("assay-signature:gemini::x"),
        json!([]),
        json!([7]),
        json!({}),
        json!(true),
    ];
    match (odd.get(usize::from(dice.next().unwrap_or(u8::MAX))), value) {
        (Some(odd), value) => *value = odd.clone(),
        (None, Value::Array(entries)) => entries.iter_mut().for_each(|entry| damage(entry, dice)),
        (None, Value::Object(members)) => members.values_mut().for_each(|member| damage(member, dice)),
        _ => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whole_reply_survives_every_pairing(reply in any_reply()) {
        for (provider, client) in pairings() {
            let read = read_response(provider, 200, &write_response(provider, &reply).0).unwrap();
            prop_assert_eq!(&read_response(client, 200, &write_response(client, &read).0).unwrap(), &reply);
        }
    }

    #[test]
    fn streamed_reply_survives_every_pairing_at_any_split(reply in any_reply(), size in 1..400_usize) {
        for pairing @ (provider, client) in pairings() {
            let stream = write_stream(provider, &reply, false).concat();
            let (sent, outcome) = relay(pairing, stream.chunks(size));
            prop_assert_eq!(&outcome.unwrap(), &reply);
            prop_assert_eq!(&read_stream(client, &sent).unwrap(), &reply);
            prop_assert_eq!(&sent, &relay(pairing, [&stream[..]]).0);
            prop_assert!(provider != client || sent.as_bytes() == stream);
        }
    }

    #[test]
    fn damaged_reply_gives_the_client_the_same_outcome(reply in any_reply(), dice in vec(0..120_u8, 199)) {
        let dice = &mut dice.into_iter().cycle();
        for pairing @ (provider, client) in pairings() {
            let mut whole: Value = serde_json::from_slice(&write_response(provider, &reply).0).unwrap();
            damage(&mut whole, dice);
            let mut events = events_in(str::from_utf8(&write_stream(provider, &reply, false).concat()).unwrap());
            events.iter_mut().for_each(|event| damage(event, dice));
            for body in [whole.to_string(), stream_of(&events)] {
                let (sent, outcome) = relay(pairing, [body.as_bytes()]);
                prop_assert_eq!(outcome.is_ok(), read_stream(client, &sent).is_ok(), "{}", body);
            }
        }
    }

    #[test]
    fn damaged_request_gives_an_error_or_valid_json(reply in any_reply(), dice in vec(0..120_u8, 199)) {
        let dice = &mut dice.into_iter().cycle();
        for (from, to) in pairings() {
            for mut request in [super::translation::spelling(from), super::signatures::next_request(from, &reply)] {
                damage(&mut request, dice);
                for dialect in [Dialect::OpenAi, Dialect::Gemini, Dialect::OpenRouter, Dialect::DeepSeek] {
                    match prepare(from, &request.to_string().into(), &target(to, dialect, "gemini")) {
                        Ok(sent) => prop_assert_eq!(&serde_json::from_slice::<Value>(&sent.body).unwrap()["model"], "gemini"),
                        Err(error) => prop_assert_eq!(error.kind, assay_model::ErrorKind::Invalid),
                    }
                }
            }
        }
    }
}
