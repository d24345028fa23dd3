//! What is concluded from a response or a lookup's answer.

use std::collections::BTreeMap;

use assay_model::experiments::{EvidenceStatus::*, ExternalEvidence, Lookup};
use serde_json::{Value, json};

use super::{
    check_imported_evidence, evidence::Facts, lookup::only_match, response::Response, tracker::observe,
};

fn evidence(mut observer: Value, body: &str) -> ExternalEvidence {
    observer["name"] = "Logs".into();
    let facts = Facts { run_id: "run".into(), batch_id: "batch".into(), ..Facts::default() };
    let headers = BTreeMap::from([("x-log".to_owned(), "a/b c".to_owned())]);
    observe(&serde_json::from_value(observer).unwrap(), facts, &Response::new(&headers, body)).1
}

#[test]
fn only_what_a_service_said_is_available() {
    let (record, search) = ("https://l.example/{record_id}", "https://l.example/?q={run_id}");
    let batch = "https://l.example/?q={batch_id}";
    for (observer, status, url) in [
        (json!({"record_id_header": "X-LOG", "url_template": record}), Available, Some("a%2Fb%20c")),
        (
            json!({"record_id_header": "x-no", "record_id_pointer": "/n", "url_template": record}),
            Available,
            Some("12345678901234567890123"),
        ),
        (json!({"url_pointer": "/url", "url_template": search}), Available, Some("own")),
        (json!({"record_id_pointer": "/n"}), Available, None),
        (json!({"url_template": search}), Linked, Some("?q=run")),
        (json!({"record_id_pointer": "/no", "url_template": search}), Linked, Some("?q=run")),
        (json!({"batch_url_template": batch}), Linked, None),
        (
            json!({"record_id_pointer": "/no", "url_template": record, "batch_url_template": batch}),
            Unavailable,
            None,
        ),
        (json!({"request_id_header": "x-log"}), Unavailable, None),
        (json!({"record_id_pointer": ""}), Unavailable, None),
    ] {
        let found =
            evidence(observer.clone(), r#"{"n": 12345678901234567890123, "url": "https://l.example/own"}"#);
        let url = url.map(|url| format!("https://l.example/{url}"));
        assert_eq!((found.status, &found.url), (status, &url), "{observer}");
        assert_eq!(found.error.is_some(), status == Unavailable, "{observer}");
        check_imported_evidence(&[found], None).unwrap();
    }
}

#[test]
fn a_pointer_finds_its_value_in_a_stream_of_any_protocol() {
    for stream in [
        "data: {\"log\": null}\n\n: ping\n\ndata: {\"log\": \"7\"}\n\ndata: [DONE]\n\n",
        "event: response.created\r\ndata: {\"response\": {\"log\": \"7\"}}\r\n\r\n",
        "event: message_start\ndata: {\"message\": {\"log\": 7}}",
    ] {
        assert_eq!(
            evidence(json!({"record_id_pointer": "/log"}), stream).record_id.unwrap(),
            "7",
            "{stream}"
        );
    }
}

#[test]
fn an_unsafe_link_is_neither_kept_nor_imported() {
    for url in [
        "javascript:alert(1)",
        "data:text/html,x",
        "//l.example/1",
        "/records/1",
        "https://me:word@l.example/1",
        "https://l.example/1?access%5Ftoken=word",
        "https://l.example/#/1?token=word",
    ] {
        let found = evidence(json!({"url_pointer": "/url"}), &json!({"url": url}).to_string());
        assert_eq!((found.status, &found.url), (Unavailable, &None), "{url}");
        assert!(found.error.as_ref().is_some_and(|error| error.contains("dropped") && !error.contains(url)));
        assert!(
            check_imported_evidence(&[ExternalEvidence { batch_url: Some(url.into()), ..found }], None)
                .is_err()
        );
    }
}

#[test]
fn a_lookup_takes_exactly_one_exact_match() {
    let lookup = Lookup {
        records_pointer: Some("/logs".into()),
        match_pointer: "/run".into(),
        record_id_pointer: Some("/id".into()),
        ..Lookup::default()
    };
    let find = |logs: Value| {
        let found = only_match(&lookup, &json!({"logs": logs}).to_string(), "12");
        found.map(|record| record.and_then(|record| record.id)).map_err(|error| error.message)
    };
    assert_eq!(find(json!([{"run": "123", "id": "a"}, {"run": 12, "id": "b"}, 5])), Ok(Some("b".into())));
    assert_eq!(find(json!({"run": "12", "id": "a"})), Ok(Some("a".into())));
    assert_eq!(find(json!([{"run": " 12", "id": "a"}])), Ok(None));
    assert_eq!(find(Value::Null), Ok(None));
    assert!(find(json!([{"run": "12"}, {"run": "12"}])).unwrap_err().contains("2 records match"));
    assert!(find(json!([{"run": "12"}])).unwrap_err().contains("nothing at `/id`"));
    assert!(find(json!("none")).unwrap_err().contains("no list of records"));
}
