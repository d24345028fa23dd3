//! Streams: their framing, their deaths, and providers' deviations.

use super::*;

#[test]
fn character_split_between_writes_survives_every_split() {
    let reply = reply_of(vec![text("你好")]);
    for pairing in pairings() {
        let stream = write_stream(pairing.0, &reply, false).concat();
        let whole = relay(pairing, [&stream[..]]);
        assert_eq!(read_stream(pairing.1, &whole.0).as_ref(), Ok(&reply));
        assert_eq!(relay(pairing, stream.chunks(1)), whole);
    }
}

#[test]
fn dead_stream_never_looks_finished() {
    for pairing @ (provider, client) in pairings() {
        let stream = write_stream(provider, &reply_of(vec![text("one two")]), false).concat();
        let last_word = memchr::memmem::find(&stream, b"two").unwrap();
        for cut in [0, 5, last_word] {
            for ending in [&b""[..], b"data: [DONE]\n\n"] {
                let whole_frames = Framer::default().push(Bytes::copy_from_slice(&stream[..cut]));
                let received = if ending.is_empty() { &stream[..cut] } else { &whole_frames[..] };
                let (sent, outcome) = relay(pairing, [received, ending]);
                assert_eq!(outcome.unwrap_err().kind, Fault::Truncated);
                assert!(read_stream(client, &sent).unwrap_err().message.contains("ended before"), "{sent}");
                assert!(
                    !["[DONE]", "message_stop", "response.completed"].iter().any(|end| sent.contains(end))
                );
            }
        }
    }
}

#[test]
fn transport_failure_spoils_a_stream_only_before_its_last_frame() {
    for (ending, survives) in [("", false), ("data: [DONE]\n\n", true)] {
        let mut relay = Relay::new(Chat, Chat, false);
        relay
            .push((stream_of(&[chunk(json!({ "content": "Hello" })), finish_chunk("stop")]) + ending).into());
        assert_eq!((relay.output_bytes(), relay.is_over()), (5, survives));
        assert_eq!(relay.finish(Some(ProviderError::new(Fault::Failed, "reset"))).1.is_ok(), survives);
    }
}

#[test]
fn parallel_calls_get_their_own_indexes() {
    let stream = write_stream(
        Messages,
        &reply_of(vec![text("So"), call("a", "{}", None), call("b", "[]", None)]),
        false,
    );
    let (sent, _) = relay((Messages, Chat), [&stream.concat()[..]]);
    let calls = events_in(&sent)
        .into_iter()
        .filter_map(|mut event| event.pointer_mut("/choices/0/delta/tool_calls/0").map(Value::take));
    let calls: Value =
        calls.map(|call| json!([call["index"], call["id"], call["function"]["arguments"]])).collect();
    assert_eq!(calls, json!([[0, "a", ""], [0, null, "{}"], [1, "b", ""], [1, null, "[]"]]));
}

#[test]
fn responses_deltas_name_only_announced_items() {
    let stream = stream_of(&[
        chunk(json!({ "reasoning": "Hm" })),
        chunk(json!({ "content": "Hi" })),
        finish_chunk("stop"),
    ]);
    let events = events_in(&relay((Chat, Responses), [stream.as_bytes()]).0);
    let names: Vec<&str> =
        events.iter().map(|event| &event["type"].as_str().unwrap()["response.".len()..]).collect();
    let expected = "created in_progress output_item.added reasoning_summary_part.added reasoning_summary_text.delta \
        reasoning_summary_text.done reasoning_summary_part.done output_item.done output_item.added content_part.added \
        output_text.delta output_text.done content_part.done output_item.done completed";
    assert_eq!(names.join(" "), expected);
    assert_eq!((&events[10]["item_id"], &events[10]["output_index"]), (&events[8]["item"]["id"], &json!(1)));
    assert!(events.iter().enumerate().all(|(number, event)| event["sequence_number"] == number));
}

#[test]
fn usage_is_read_from_any_chunk_and_hidden_when_unasked() {
    let usage = |output: u64| json!({ "prompt_tokens": 7, "completion_tokens": output });
    let mut first = chunk(json!({ "content": "Hi" }));
    first["usage"] = usage(1);
    let shown = stream_of(&[first, finish_chunk("stop")]);
    for choices in [json!([]), json!([{ "index": 0, "delta": {} }]), finish_chunk("stop")["choices"].take()] {
        let mut relay = Relay::new(Chat, Chat, true);
        let last = stream_of(&[json!({ "choices": choices, "usage": usage(3) })]);
        assert_eq!(
            relay.push(format!("{shown}{last}data: [DONE]\n\n").into()),
            format!("{shown}data: [DONE]\n\n")
        );
        assert_eq!(relay.finish(None).1.unwrap().usage, reply_of(vec![]).usage);
    }
}

#[test]
fn whole_frames_are_forwarded_without_a_copy() {
    let frames = Bytes::from(format!(": comment\n\n{}", stream_of(&[chunk(json!({ "content": "Hi" }))])));
    assert_eq!(Relay::new(Chat, Chat, true).push(frames.clone()).as_ptr(), frames.as_ptr());
}

#[test]
fn tool_calls_are_told_apart_however_they_are_numbered() {
    let piece = |index: Value, id: Value, name: Value, arguments: &str| {
        chunk(
            json!({ "tool_calls": [{ "index": index, "id": id, "function": { "name": name, "arguments": arguments } }] }),
        )
    };
    let (one, two) = (r#"{"a":"}"}"#, r#"{"b":2}"#);
    let whole = |index: Value, ids: [Value; 2]| {
        ids.into_iter()
            .zip([one, two])
            .map(|(id, arguments)| piece(index.clone(), id, json!("f"), arguments))
            .collect()
    };
    let interleaved = vec![
        piece(json!(0), json!("a"), json!("f"), r#"{"a":"}"#),
        piece(json!(1), json!("a"), json!("f"), r#"{"b""#),
        piece(json!(0), json!("a"), json!("f"), r#""}"#),
        piece(json!(1), Value::Null, Value::Null, ":2}"),
    ];
    for pieces in [
        interleaved,
        whole(Value::Null, [json!(""), json!("")]),
        whole(json!(0), [json!("a"), json!("b")]),
        whole(json!(0), [Value::Null, Value::Null]),
    ] {
        let stream = stream_of(&pieces) + &stream_of(&[finish_chunk("stop")]);
        for client in Protocol::ALL {
            let reply = read_stream(*client, &relay((Chat, *client), [stream.as_bytes()]).0).unwrap();
            let calls: Vec<&ToolCall> = reply.tool_calls().collect();
            assert_eq!(calls.iter().map(|call| &call.arguments).collect::<Vec<_>>(), [one, two], "{stream}");
            assert!(
                !calls[0].id.is_empty()
                    && calls[0].id != calls[1].id
                    && reply.finish == FinishReason::ToolCalls
            );
        }
    }
}

#[test]
fn thought_signature_in_a_late_delta_reaches_the_first_call() {
    let whole =
        |id| chunk(json!({ "tool_calls": [{ "id": id, "function": { "name": "f", "arguments": "{}" } }] }));
    let late = chunk(
        json!({ "tool_calls": [{ "extra_content": { "google": { "thought_signature": "opaque+token/==" } } }] }),
    );
    let stream = stream_of(&[whole("a"), whole("b"), late, finish_chunk("stop")]);
    for client in Protocol::ALL {
        let reply = read_stream(*client, &relay((Chat, *client), [stream.as_bytes()]).0).unwrap();
        assert_eq!(reply.parts, [call("a", "{}", signature(SignatureKind::Gemini)), call("b", "{}", None)]);
    }
}

#[test]
fn error_in_a_stream_is_a_refusal_only_before_output() {
    let failed = json!({ "type": "response.failed", "response": { "error": { "code": "rate_limit_exceeded", "message": "no" } } });
    for (provider, error) in [
        (
            Chat,
            stream_of(&[json!({ "error": { "code": 429, "message": "no" }, "choices": [] })])
                + "data: [DONE]\n\n",
        ),
        (Chat, "error: {\"code\":429,\"message\":\"no\"}\n\ndata: [DONE]\n\n".to_owned()),
        (Chat, "{\"error\":\n\n{\"code\":429,\"message\":\"no\"}}".to_owned()),
        (Responses, stream_of(&[failed])),
        (Responses, stream_of(&[json!({ "type": "error", "code": "rate_limit_exceeded", "message": "no" })])),
        (
            Messages,
            "event: error\ndata: {\"error\":{\"type\":\"rate_limit_error\",\"message\":\"no\"}}\n\n"
                .to_owned(),
        ),
    ] {
        let frames = write_stream(provider, &reply_of(vec![text("Hi")]), false);
        let output = frames.iter().position(|frame| frame.windows(2).any(|pair| pair == b"Hi")).unwrap();
        for (frames, kind) in [(&frames[..output], Fault::RateLimited), (&frames[..=output], Fault::Failed)] {
            for client in Protocol::ALL {
                let (sent, outcome) = relay((provider, *client), [&frames.concat()[..], error.as_bytes()]);
                assert_eq!(outcome.unwrap_err().kind, kind, "{error}");
                assert_eq!(read_stream(*client, &sent).unwrap_err().message, "no");
            }
        }
    }
}

#[test]
fn finish_reasons_that_mean_failure_are_failures() {
    for (reason, kind) in
        [("error", Fault::Failed), ("insufficient_system_resource", Fault::Failed), ("", Fault::Truncated)]
    {
        assert_eq!(read_stream(Chat, &stream_of(&[finish_chunk(reason)])).unwrap_err().kind, kind);
    }
    let second_unfinished = json!({ "choices": [{ "index": 1, "delta": { "content": "Hi" } }] });
    assert!(read_stream(Chat, &stream_of(&[second_unfinished, finish_chunk("stop")])).is_err());
}

#[test]
fn wrong_types_in_fields_that_do_not_matter_are_ignored() {
    let odd = json!({ "id": 1, "model": [], "usage": 3, "error": null, "choices": [
        { "index": "0", "delta": { "content": "Hi", "tool_calls": null, "refusal": false }, "finish_reason": "stop" },
    ] });
    assert_eq!(read_stream(Chat, &stream_of(&[odd])).unwrap().text(), "Hi");
    let half_pair = r#"data: {"choices":[{"delta":{"content":"a\ud83d"},"finish_reason":"stop"}]}"#;
    assert!(read_stream(Chat, half_pair).unwrap().text().starts_with("a\u{fffd}"));
}

#[test]
fn provider_that_ignores_the_stream_flag_still_gives_a_stream() {
    let reply = reply_of(vec![text("Hi"), call("a", "{}", None)]);
    for pairing @ (provider, client) in pairings() {
        let (sent, _) = relay(pairing, [&write_response(provider, &reply).0[..]]);
        assert!(sent.contains("data: ") && read_stream(client, &sent) == Ok(reply.clone()));
    }
}

#[test]
fn final_copy_of_an_item_supplies_what_its_deltas_did_not() {
    let item = |event: &str, index: u8, item: Value| json!({ "type": format!("response.output_item.{event}"), "output_index": index, "item": item });
    let thought =
        |token| json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": token });
    let called =
        |arguments| json!({ "type": "function_call", "call_id": "a", "name": "f", "arguments": arguments });
    let stream = stream_of(&[
        item("added", 0, thought("opa")),
        item("done", 0, thought("opaque+token/==")),
        item("added", 1, called("")),
        item("done", 1, called("{}")),
        json!({ "type": "response.completed", "response": {} }),
    ]);
    let parts = read_stream(Responses, &stream).unwrap().parts;
    assert_eq!(parts, [reasoning("", signature(SignatureKind::OpenAi)), call("a", "{}", None)]);
}
