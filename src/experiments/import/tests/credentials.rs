use super::*;

/// Only its place says that this is a credential.
const PLAIN: &str = "opensesame0451plain";

fn shaped_key() -> String {
    format!("ghp_{}", "q7Zr".repeat(9))
}

#[test]
fn no_credential_survives_an_import() {
    let bearer = format!("Bearer {PLAIN}");
    let sent = |more: Value| json!({"request": with(json!({"body": chat()}), more)});
    let server = json!({"type": "mcp", "authorization": PLAIN, "server_url": format!("https://a.invalid/?key={PLAIN}")});
    for document in [
        sent(json!({"headers": {"Authorization": bearer, "X-Portkey-Virtual-Key": PLAIN}})),
        sent(json!({"headers": {"x-api-key": [PLAIN], "Set-Cookie": [format!("a={PLAIN}")]}})),
        sent(json!({"headers": [{"value": PLAIN, "name": "api-key"}, ["Cookie", PLAIN]]})),
        sent(json!({"rawHeaders": ["Host", "a.invalid", "Authorization", PLAIN]})),
        sent(json!({"headers": format!("Cookie: a=1; b={PLAIN}\r\nAuthorization: {bearer}")})),
        sent(json!({"cookies": [{"name": "session", "value": PLAIN}], "query": {"key": PLAIN}})),
        sent(json!({"url": format!("https://me:{PLAIN}@a.invalid/v1?alt=sse&key={PLAIN}")})),
        sent(json!({"command": format!("curl -H 'x-api-key: {PLAIN}'"), "comment": shaped_key()})),
        sent(json!({"body": with(chat(), json!({"api_key": PLAIN})).to_string()})),
        json!({"params": with(chat(), json!({"apiKey": PLAIN, "extra_headers": {"Authorization": bearer}}))}),
        json!({"input": "Hi", "tools": [server]}),
        json!({"request": chat(), "response": {"headers": {"set-cookie": PLAIN}, "error": shaped_key()}}),
        json!({"request": chat(), "response": format!("data: {}\n\n", json!({"api_key": PLAIN}))}),
    ] {
        let imported = imported(&document);
        let everything = format!("{imported:?}");
        assert!(!everything.contains(PLAIN) && !everything.contains(&shaped_key()), "{everything}");
        assert_noted(&imported, "were replaced with [REDACTED]: /");
    }
}

#[test]
fn only_the_credential_changes_in_the_original() {
    let text = "{ \"api\\u005fkey\" :\t\"@\", \"api_key\": \"@\",\r\n \"n\": 1.0, \"input\": \"\\u00e9\" }";
    let imported = read(&text.replace('@', PLAIN), None, &ImportOptions::default()).unwrap();
    assert_eq!(imported.original, text.replace('@', "[REDACTED]"));
    assert_eq!(imported.request.to_string(), r#"{"n":1.0,"input":"é"}"#);
    assert_noted(&imported, "`api_key` was left out");
}

#[test]
fn an_attached_response_loses_its_credentials() {
    let response = json!({"headers": {"Set-Cookie": PLAIN}, "choices": []}).to_string();
    let imported = read(&chat().to_string(), Some(&response), &ImportOptions::default()).unwrap();
    assert_eq!(imported.response, Some(response.replace(PLAIN, "[REDACTED]")));
}

#[test]
fn a_secret_in_the_prompt_is_kept_noted_and_left_out_of_the_title() {
    let prompt = format!("Why is {} refused?", shaped_key());
    let direct = imported(&json!({"messages": [{"role": "user", "content": prompt}]}));
    assert_eq!(direct.request["messages"][0]["content"], prompt);
    assert_eq!(direct.title, "Why is [REDACTED] refused?");
    assert_noted(&direct, "GitHub token at /messages/0/content");

    let from_log = mapped(&json!({"question": prompt}), json!({"fields": {"input": "/question"}})).unwrap();
    assert_eq!(from_log.request["input"], prompt);
}

#[test]
fn a_mapped_request_is_scrubbed_whatever_its_key() {
    let log = json!({"input": with(chat(), json!({"api_key": PLAIN})).to_string()});
    assert!(!mapped(&log, json!({"request_pointer": "/input"})).unwrap().original.contains(PLAIN));
}

#[test]
fn names_that_only_resemble_credentials_change_nothing() {
    let properties =
        json!({"api_key": {"type": "string"}, "cookies": {"type": "array"}, "headers": {"type": "object"}});
    let image = json!({"type": "image_url", "image_url": {"url": "https://a.invalid/get?key=cat1.png"}});
    let request = json!({
        "model": "m",
        "messages": [{"role": "user", "content": [image, {"type": "text", "text": "Authorization: Bearer abc123"}]}],
        "tools": [{"function": {"name": "f", "parameters": {"properties": properties, "required": ["api_key"]}}}],
        "prompt_cache_key": PLAIN,
        "metadata": {"topic": "the secret: practice"},
    });
    let imported = imported(&request);
    assert_eq!((imported.request, imported.notes), (request, vec![]));
}

#[test]
fn json_nested_deeply_inside_a_string_is_still_scrubbed() {
    let deep = format!("{}{}{}", "[".repeat(5000), json!({"api_key": PLAIN}), "]".repeat(5000));
    assert!(!imported(&json!({"request": chat(), "trace": deep})).original.contains(PLAIN));
}

#[test]
fn a_refused_key_is_removed_where_the_error_quotes_it_and_odd_headers_go_too() {
    let (key, url) = ("plain0key0CANARY", "https://example.com/v1/chat/completions");
    let error = json!({"error": {"message": format!("Received API Key = {key}")}});
    let headers = json!({"Authorization": format!("Bearer {key}"), "Authentication": "CANARY-one",
        "X-Session-Id": "CANARY-two", "X-Custom": "Bearer CANARY", "User-Agent": "kept"});
    let capture = json!({"request": {"url": format!("{url}?code=CANARY-three"), "headers": headers, "body": chat()},
        "response": {"body": error}});
    let request = json!({"method": "POST", "url": url, "postData": {"text": chat().to_string()},
        "headers": [{"name": "Authorization", "value": format!("Bearer {key}")}]});
    let har = json!({"log": {"entries": [{"request": request, "response": {"content": {"text": error.to_string()}}}]}});
    assert!(imported(&capture).original.contains("kept"));
    for document in [capture, har] {
        let stored = format!("{:?}", imported(&document));
        assert!(!stored.contains("CANARY") && stored.contains("Received API Key = [REDACTED]"), "{stored}");
    }
}
