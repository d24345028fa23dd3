//! Custom and namespaced tools, at a provider that has neither.

use super::*;

fn request() -> Value {
    json!({
        "tools": [
            {"type": "custom", "name": "patch", "format": {"type": "grammar", "definition": "start: /.+/"}},
            {"type": "namespace", "name": "docs", "tools": [{"type": "function", "name": "find"}]},
        ],
        "input": [
            {"role": "user", "content": "Fix it."},
            {"type": "custom_tool_call", "call_id": "a", "name": "patch", "input": "-old\n+new"},
            {"type": "function_call", "call_id": "b", "namespace": "docs", "name": "find", "arguments": "{}"},
            {"type": "custom_tool_call_output", "call_id": "a", "output": "Done."},
            {"type": "function_call_output", "call_id": "b", "output": "None."},
        ],
    })
}

#[test]
fn they_go_as_functions_and_their_calls_come_back_as_they_were() {
    for provider in [Chat, Messages] {
        let outgoing = prepare(Responses, &request().to_string().into(), &standard(provider)).unwrap();
        let sent: Value = serde_json::from_slice(&outgoing.body).unwrap();
        assert!(sent["tools"][0].to_string().contains("start: /.+/"));
        assert!(sent["tools"][1].to_string().contains("docs__find"));
        let turns = read_messages(provider, &sent);
        assert_eq!(turns.iter().flat_map(|turn| &turn.parts).count(), 5);

        // The model makes the same calls again.
        let reply = reply_of(turns[1].parts.clone());
        let whole: Value = serde_json::from_slice(&outgoing.write_response(Responses, &reply).0).unwrap();
        let mut relay = outgoing.relay(provider, Responses);
        let frames = write_stream(provider, &reply, false);
        let mut streamed: Vec<u8> = frames.into_iter().flat_map(|frame| relay.push(frame)).collect();
        streamed.extend(relay.finish(None).0);
        let events = events_in(&String::from_utf8(streamed).unwrap());
        assert_eq!(events.last().unwrap()["response"]["output"], whole["output"]);
        let delta = events.iter().find(|event| event["type"] == "response.custom_tool_call_input.delta");
        assert_eq!(delta.unwrap()["delta"], "-old\n+new");
        for index in 0..2 {
            assert!(
                crate::json::includes(&whole["output"][index], &request()["input"][index + 1]),
                "{whole}"
            );
        }
    }
}
