use super::*;

fn asking(id: &str, question: &str) -> Value {
    json!({"id": id, "timestamp": 1_800_000_000, "request": {"model": "m", "input": question}})
}

#[test]
fn only_the_chosen_record_is_stored_whatever_holds_it() {
    let [first, second] = [asking("a", "One"), asking("b", "Two")];
    for text in [
        format!("[{first}, {second}]"),
        format!("{first}\r\n\r\n{second}\r\n"),
        format!(r#"{{"data": [{first}, {second}], "meta": {{}}}}"#),
    ] {
        let error = read(&text, None, &ImportOptions::default()).unwrap_err();
        assert!(error.message.contains("holds 2 requests") && error.message.contains("`--entry`"), "{error}");
        assert_eq!(error.field.as_deref(), Some("entry"));
        for choice in ["2", "#2", "b", "id:b"] {
            let imported = entry(&text, None, choice).unwrap();
            assert_eq!(imported.original, second.to_string());
            assert_noted(&imported, "entry 2 of 2");
        }
    }
}

#[test]
fn a_choice_that_fits_no_entry_or_several_is_refused() {
    let text = json!([asking("2", "One"), asking("twin", "Two"), asking("twin", "Three"), 7]).to_string();
    for (choice, cause) in [
        ("0", "from 1 to 4"),
        ("5", "no entry `5`"),
        ("2", "write `#2` or `id:2`"),
        ("twin", "the entries #2, #3 all have"),
        ("4", "entry 4: the import is a number"),
    ] {
        let error = entry(&text, None, choice).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
    assert_eq!(entry(&text, None, "id:2").unwrap().title, "One");
    assert_eq!(entry(&text, None, "#2").unwrap().title, "Two");
}

#[test]
fn a_listing_is_bounded_and_searchable() {
    let lines: Vec<String> =
        (1..=250).map(|n| asking(&format!("r{n}"), &format!("Order {}", n % 50)).to_string()).collect();
    let text = lines.join("\n");
    let all = listing(&text, json!({}));
    assert_eq!((all.total, all.matching, all.entries.len()), (250, 250, 100));
    assert_eq!(
        json!(all.entries[0]),
        json!({"number": 1, "id": "r1", "title": "Order 1", "model": "m", "time": "2027-01-15 08:00 UTC", "has_response": false, "problem": null})
    );
    let found = listing(&text, json!({"search": "49 ORDER", "offset": 1, "limit": 2}));
    assert_eq!(
        (found.matching, found.entries.iter().map(|entry| entry.number).collect()),
        (5, vec![99, 149])
    );
}

#[test]
fn a_mapping_applies_to_each_record_of_a_list() {
    let text = json!([{"sent": {"input": "One"}}, {"sent": {"input": "Two"}}]).to_string();
    let options =
        serde_json::from_value(json!({"mapping": {"request_pointer": "/sent"}, "entry": "2"})).unwrap();
    assert_eq!(read(&text, None, &options).unwrap().original, r#"{"sent":{"input":"Two"}}"#);
}

#[test]
fn a_requests_own_lists_are_not_taken_for_records() {
    let request =
        with(chat(), json!({"data": [{"a": 1}], "logs": [], "observations": [{"b": 2}], "trace_id": "t"}));
    assert_eq!(imported(&request).request, request);
}

#[test]
fn the_number_of_records_is_limited() {
    assert_refused("0\n".repeat(100_001), "limit of 100000 records");
}
