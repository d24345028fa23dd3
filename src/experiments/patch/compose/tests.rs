//! A scenario and a candidate together.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{
    diff::samples::seeded,
    experiments::patch::{apply, compose},
};

/// The role is the first word, so that a conversation can be written as a list of texts.
fn message(text: &str) -> Value {
    json!({"role": text.split(' ').next(), "content": text})
}

fn conversation(texts: &[&str]) -> Value {
    texts.iter().copied().map(message).collect()
}

fn add(index: &str, text: &str) -> Value {
    json!({"op": "add", "path": format!("/messages/{index}"), "value": message(text)})
}

fn remove(index: usize) -> Value {
    json!({"op": "remove", "path": format!("/messages/{index}")})
}

fn relocate(from: usize, to: usize) -> Value {
    json!({"op": "move", "from": format!("/messages/{from}"), "path": format!("/messages/{to}")})
}

fn rewrite(index: usize, text: &str) -> Value {
    json!({"op": "replace", "path": format!("/messages/{index}/content"), "value": text})
}

fn edit(index: usize, find: &str, replace: &str) -> Value {
    json!({"op": "replace-text", "path": format!("/messages/{index}/content"), "find": find, "replace": replace})
}

fn replace_all(texts: &[&str]) -> Value {
    json!({"op": "replace", "path": "/messages", "value": conversation(texts)})
}

fn source() -> Value {
    json!({"messages": conversation(&["system rules", "user question"])})
}

#[test]
fn each_edit_lands_on_the_item_that_it_meant() {
    let cases: &[(&[Value], &[Value], &[&str])] = &[
        (
            &[rewrite(1, "user other")],
            &[add("0", "system new")],
            &["system new", "system rules", "user other"],
        ),
        (
            &[add("1", "user early")],
            &[edit(1, "question", "query")],
            &["system rules", "user early", "user query"],
        ),
        (&[remove(0)], &[rewrite(1, "user query")], &["user query"]),
        (&[remove(0)], &[remove(0), edit(0, "question", "query")], &["user query"]),
        (&[relocate(0, 1)], &[edit(0, "rules", "laws")], &["user question", "system laws"]),
        (&[edit(0, "rules", "laws")], &[relocate(0, 1)], &["user question", "system laws"]),
        (
            &[add("0", "user early")],
            &[add("0", "system new"), edit(0, "new", "top"), edit(2, "question", "query")],
            &["system top", "user early", "system rules", "user query"],
        ),
        (
            &[add("-", "user more")],
            &[add("2", "assistant prefill")],
            &["system rules", "user question", "user more", "assistant prefill"],
        ),
        (
            &[rewrite(0, "system new rules")],
            &[edit(0, "rules", "laws")],
            &["system new laws", "user question"],
        ),
        (&[rewrite(1, "user same")], &[rewrite(1, "user same")], &["system rules", "user same"]),
        (
            &[replace_all(&["developer note", "system rules", "user other"])],
            &[rewrite(0, "system laws")],
            &["developer note", "system laws", "user other"],
        ),
        (&[replace_all(&["user other"])], &[add("0", "system new")], &["system new", "user other"]),
        (
            &[rewrite(1, "user other")],
            &[json!({"op": "test", "path": "/messages/1/content", "value": "user question"})],
            &["system rules", "user other"],
        ),
    ];
    for (scenario, candidate, expected) in cases {
        assert_eq!(compose(&source(), scenario, candidate).unwrap()["messages"], conversation(expected));
    }
}

#[test]
fn a_change_that_would_wipe_out_the_other_is_refused() {
    let temperature = |value| json!({"op": "add", "path": "/temperature", "value": value});
    for (scenario, candidate, expected) in [
        (rewrite(1, "user a"), rewrite(1, "user b"), "also changes /messages/1/content"),
        (edit(1, "question", "query"), rewrite(1, "user b"), "also changes /messages/1/content"),
        (rewrite(1, "user a"), remove(1), "changes /messages/1,"),
        (remove(1), rewrite(1, "user b"), "removes or replaces /messages/1/content"),
        (add("-", "user a"), replace_all(&["user b"]), "also changes /messages,"),
        (replace_all(&["user a"]), edit(0, "rules", "laws"), "removes or replaces /messages/0/content"),
        (relocate(0, 1), relocate(0, 1), "moves /messages/0"),
        (temperature(0), temperature(1), "also sets /temperature"),
        (rewrite(0, "system"), edit(0, "rules", "laws"), "after the scenario's change: the anchor \"rules\""),
        (remove(2), remove(0), "the scenario: operation 1 (remove /messages/2)"),
        (add("-", "user a"), remove(2), "the candidate: operation 1 (remove /messages/2)"),
    ] {
        let error = compose(&source(), &[scenario], &[candidate]).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
        assert_eq!(error.field.as_deref(), Some("patch"));
    }
}

/// A valid patch for five messages. Its edits append `mark` to a message's `marks`.
fn random_patch(mark: &'static str) -> impl Strategy<Value = Vec<Value>> {
    prop::collection::vec((0..5, 0..100usize, 0..100usize), 1..5).prop_map(move |choices| {
        let mut length = 5;
        let operation = |(number, (verb, first, second))| match verb {
            0 => {
                length += 1;
                let value = json!({"id": format!("{mark}{number}"), "marks": "$"});
                json!({"op": "add", "path": format!("/messages/{}", first % length), "value": value})
            }
            1 => {
                length -= 1;
                remove(first % (length + 1))
            }
            2 => relocate(first % length, second % length),
            _ => {
                let path = format!("/messages/{}/marks", first % length);
                json!({"op": "replace-text", "path": path, "find": "$", "replace": format!("{mark}$")})
            }
        };
        choices.into_iter().enumerate().map(operation).collect()
    })
}

fn marks_by_id(request: &Value) -> std::collections::BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().unwrap().replace('$', "");
    request["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| (text(&item["id"]), text(&item["marks"])))
        .collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn both_patches_take_full_effect_or_are_refused(scenario in random_patch("s"), candidate in random_patch("c")) {
        let source = json!({"messages": Value::from_iter((0..5).map(|id| json!({"id": id.to_string(), "marks": "$"})))});
        let [by_scenario, by_candidate] = [&scenario, &candidate].map(|patch| marks_by_id(&apply(&source, patch).unwrap()));
        let original = marks_by_id(&source);
        let mut expected = by_scenario.clone();
        for (id, marks) in &by_candidate {
            expected.entry(id.clone()).or_default().push_str(marks);
        }
        expected.retain(|id, _| !original.contains_key(id) || (by_scenario.contains_key(id) && by_candidate.contains_key(id)));

        match compose(&source, &scenario, &candidate) {
            Ok(request) => prop_assert_eq!(marks_by_id(&request), expected),
            Err(error) => {
                prop_assert!(error.message.contains("wipe out"), "{}", error);
                prop_assert!(scenario.iter().chain(&candidate).any(|operation| operation["op"] == "remove" || operation["op"] == "move"));
            }
        }
    }
}
