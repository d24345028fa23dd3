//! HAR and batch files, which hold bodies as they were sent.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::*;

fn visit(method: &str, path: &str, body: Option<String>, content: Value) -> Value {
    let request = json!({"method": method, "url": format!("https://a.invalid{path}"), "headers": []});
    let request = with(request, body.map_or(json!({}), |text| json!({"postData": {"text": text}})));
    json!({"startedDateTime": "2027-01-02T10:00:00Z", "request": request, "response": {"status": 200, "content": content}})
}

fn archive(entries: &[Value]) -> Value {
    json!({"log": {"version": "1.2", "pages": [{"title": "private"}], "entries": entries}})
}

#[test]
fn a_har_gives_its_model_call_and_nothing_else() {
    let chunk = json!({"choices": [{"delta": {"content": "Héllo"}, "finish_reason": "stop"}]});
    let stream = format!("data: {chunk}\n\ndata: [DONE]\n\n");
    let content = json!({"encoding": "base64", "text": BASE64_STANDARD.encode(&stream)});
    let unrelated = [
        visit("GET", "/private", None, json!({"text": "private"})),
        visit("OPTIONS", "/v1/chat/completions", None, json!({})),
        visit("POST", "/inbox", Some(r#"{"messages": [{"to": "private"}]}"#.into()), json!({})),
    ];
    let call = visit("POST", "/api/ask", Some(chat().to_string()), content);
    let imported = imported(&archive(&[&unrelated[..], &[call]].concat()));
    assert_eq!((imported.format, &imported.request), (ImportFormat::Har, &chat()));
    assert_eq!((imported.response.as_ref(), answer(&imported).as_str()), (Some(&stream), "Héllo"));
    assert!(!imported.original.contains("private"));
    assert_noted(&imported, "decoded from base64");
    assert_refused(archive(&unrelated), "holds no model call");
}

#[test]
fn a_har_says_which_bodies_it_lacks() {
    let binary = json!({"encoding": "base64", "text": BASE64_STANDARD.encode([0x1f, 0x8b, 0xff])});
    let imported = imported(&archive(&[visit("POST", "/v1/messages", Some(chat().to_string()), binary)]));
    assert_eq!((imported.protocol, &imported.response), (Protocol::Messages, &None));
    assert_noted(&imported, "not base64 of UTF-8 text");
    assert_refused(archive(&[visit("POST", "/v1/messages", None, json!({}))]), "without this request's body");
}

fn input(id: &str) -> String {
    json!({"custom_id": id, "method": "POST", "url": "/v1/chat/completions", "body": chat()}).to_string()
}

fn output(id: &str) -> String {
    let response = json!({"status_code": 200, "body": completion(&format!("For {id}"))});
    json!({"id": "batch_req_1", "custom_id": id, "response": response, "error": null}).to_string()
}

#[test]
fn a_batchs_output_is_joined_on_its_id_from_either_file() {
    let failed = json!({"custom_id": "c", "response": null, "error": {"message": "expired"}}).to_string();
    let inputs = ["a", "b", "c", "d"].map(input).join("\n");
    let outputs = [failed, output("b"), output("a")].join("\n");
    for (text, response) in [(format!("{outputs}\n{inputs}"), None), (inputs.clone(), Some(outputs.as_str()))]
    {
        let choose = |id| entry(&text, response, id).unwrap();
        assert_eq!((choose("a").format, choose("a").request), (ImportFormat::Batch, chat()));
        assert_eq!([answer(&choose("a")), answer(&choose("2"))], ["For a", "For b"]);
        assert!(!choose("a").original.contains("For b"));
        assert_eq!(choose("c").response.unwrap(), r#"{"error":{"message":"expired"}}"#);
        assert_eq!(choose("d").response, None);
        assert_noted(&choose("d"), "has no line with this `custom_id`");
    }
    assert_refused(outputs, "a batch's output, which does not repeat the requests");
}

#[test]
fn a_repeated_id_joins_nothing_and_a_plain_response_is_still_attached() {
    let twice = entry(&[input("a"), input("a"), output("a")].join("\n"), None, "1").unwrap();
    assert_eq!(twice.response, None);
    assert_noted(&twice, "Several lines share");
    assert_eq!(answer(&entry(&input("a"), Some(&completion("Plain").to_string()), "a").unwrap()), "Plain");
}
