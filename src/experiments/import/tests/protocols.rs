use std::{fs, path::Path};

use Protocol::{Chat, Messages, Responses};

use super::*;

#[test]
fn one_clue_decides_between_chat_and_messages() {
    let block = |kind: &str| json!({"messages": [{"role": "user", "content": [{"type": kind}]}]});
    for (clue, expected) in [
        (json!({"system": "Be brief"}), Messages),
        (json!({"tools": [{"name": "f", "input_schema": {}}]}), Messages),
        (json!({"tool_choice": {"type": "any"}}), Messages),
        (block("tool_result"), Messages),
        (json!({"model": "claude-x", "messages": [{"role": "system", "content": ""}]}), Chat),
        (json!({"model": "claude-x", "tools": [{"type": "function", "function": {}}]}), Chat),
        (json!({"model": "claude-x", "response_format": {}}), Chat),
        (block("image_url"), Chat),
    ] {
        let imported = imported(&with(with(chat(), json!({"max_tokens": 9})), clue.clone()));
        assert_eq!((imported.protocol, imported.notes), (expected, vec![]), "{clue}");
    }
}

#[test]
fn a_request_that_is_valid_in_both_says_which_was_taken() {
    let both = |model: &str| with(chat(), json!({"model": model, "max_tokens": 9}));
    for (document, expected) in [
        (both("gpt-4o"), Chat),
        (both("claude-x"), Messages),
        (both("anthropic/claude-x"), Chat),
        (json!({"url": "https://a.invalid/v1/messages?beta=true", "body": both("m")}), Messages),
        (json!({"request": both("claude-x"), "response": {"choices": []}}), Chat),
        (json!({"request": both("m"), "response": "data: {\"type\": \"message_start\"}\n\n"}), Messages),
    ] {
        let imported = imported(&document);
        assert_eq!(imported.protocol, expected, "{document}");
        assert_noted(&imported, if expected == Chat { "--protocol messages" } else { "--protocol chat" });
    }
}

#[test]
fn a_given_protocol_is_taken_if_the_request_can_be_in_it() {
    let given = |protocol| {
        read(&chat().to_string(), None, &ImportOptions { protocol: Some(protocol), ..Default::default() })
    };
    assert_eq!(given(Messages).unwrap().protocol, Messages);
    assert!(given(Responses).unwrap_err().message.contains("needs `input`"));
}

#[test]
fn recorded_exchanges_import_with_nothing_lost() {
    let Some(data) = std::env::var_os("ASSAY_TEST_DATA") else { return };
    let folder = Path::new(&data).join("captures");
    let index = fs::read_to_string(folder.join("index.csv")).unwrap();
    assert!(index.lines().count() > 1);
    for row in index.lines().skip(1) {
        let [name, protocol, url, _, response, ..] = row.split(',').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let file = |file: &str| fs::read_to_string(folder.join(name).join(file)).unwrap();
        let (request, response) = (file("request.json"), file(response));
        let capture =
            json!({"request": {"url": url, "body": request}, "response": {"body": response}}).to_string();
        let compact = serde_json::from_str::<Value>(&request).unwrap().to_string();
        for (text, attached, kept) in [
            (&request, None, None),
            (&request, Some(&*response), Some(&response)),
            (&capture, None, Some(&response)),
        ] {
            let imported = read(text, attached, &ImportOptions::default()).unwrap();
            assert_eq!(imported.protocol, protocol.parse().unwrap(), "{name}");
            assert_eq!(imported.request.to_string(), compact, "{name}");
            assert_eq!((&imported.original, imported.response.as_ref()), (text, kept), "{name}");
            assert!(imported.notes.iter().all(|note| !note.contains("Secrets")), "{name}");
        }
    }
}
