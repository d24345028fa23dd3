//! Applying, reading and deriving patches.

use assay_model::ErrorKind;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{apply, derive, parse};
use crate::diff::samples::{arbitrary_json, arbitrary_text, seeded};

const SOURCE: &str = r#"{"a":1.50,"b":[1,2],"c/~":"ha ha ha","d":{"e":10000000000000000000001}}"#;

fn applied(patch: &str) -> assay_model::Result<String> {
    let source = serde_json::from_str(SOURCE).unwrap();
    Ok(apply(&source, &parse(patch, "patch.json")?)?.to_string())
}

/// The derived operations on a text, as `find → replace`, once they are known to work.
fn text_edits(old: &str, new: &str) -> Vec<String> {
    let (source, target) = (json!({"text": old}), json!({"text": new}));
    let patch = derive(&source, &target);
    assert!(apply(&source, &patch).unwrap() == target);
    let describe = |operation: &Value| match (operation["find"].as_str(), operation["replace"].as_str()) {
        (Some(find), Some(replace)) => format!("{find} → {replace}"),
        _ => operation["op"].as_str().unwrap().to_owned(),
    };
    patch.iter().map(describe).collect()
}

#[test]
fn operations_keep_key_order_and_exact_numbers() {
    for (patch, before, after) in [
        (r#"{"op":"add","path":"/b/1","value":9}"#, "[1,2]", "[1,9,2]"),
        (r#"{"op":"add","path":"/b/-","value":9}"#, "[1,2]", "[1,2,9]"),
        (r#"{"op":"add","path":"/a","value":null}"#, "1.50", "null"),
        (r#"{"op":"add","path":"/0","value":0.10,"note":"ignored"}"#, "}}", r#"},"0":0.10}"#),
        (r#"{"op":"remove","path":"/a"}"#, r#""a":1.50,"#, ""),
        (r#"{"op":"replace","path":"/c~1~0","value":"x"}"#, "ha ha ha", "x"),
        (r#"{"op":"replace","path":"","value":{}}"#, SOURCE, "{}"),
        (r#"{"op":"move","from":"/b/0","path":"/b/1"}"#, "[1,2]", "[2,1]"),
        (r#"{"op":"move","from":"/a","path":"/b"}"#, r#""a":1.50,"b":[1,2]"#, r#""b":1.50"#),
        (r#"{"op":"move","from":"/a","path":"/a"}"#, "", ""),
        (r#"{"op":"copy","from":"/b","path":"/b/0"}"#, "[1,2]", "[[1,2],1,2]"),
        (r#"{"op":"test","path":"/a","value":15e-1}"#, "", ""),
        (r#"{"op":"test","path":"/b","value":[1.0,0.2E+1]}"#, "", ""),
        (r#"{"op":"replace-text","path":"/c~1~0","find":" ha ","replace":"-"}"#, "ha ha ha", "ha-ha"),
    ] {
        assert_eq!(applied(patch).unwrap(), SOURCE.replacen(before, after, 1), "{patch}");
    }
}

#[test]
fn a_failure_names_its_operation_and_cause() {
    for (operation, expected) in [
        (r#"{"op":"remove","path":"/x/y"}"#, "operation 2 (remove /x/y): /x does not exist"),
        (r#"{"op":"add","path":"/b/3","value":1}"#, "the array's last index is 1"),
        (r#"{"op":"remove","path":"/b/-"}"#, "/b/2 does not exist"),
        (r#"{"op":"remove","path":"/b/01"}"#, "`01` is not an index"),
        (r#"{"op":"add","path":"/a/x","value":1}"#, "/a is a number"),
        (r#"{"op":"remove","path":"a"}"#, "start it with `/`"),
        (r#"{"op":"remove","path":"/~2"}"#, "write `~` as `~0`"),
        (r#"{"op":"remove","path":""}"#, "the whole request cannot be removed"),
        (r#"{"op":"add","path":"/a"}"#, "patch.json: operation 2 (add /a): `value` is missing"),
        (r#"{"op":"set","path":"/a"}"#, "`op` must be one of"),
        ("7", "operation 2: it must be an object"),
        (r#"{"op":"move","from":"/d","path":"/d/e"}"#, "cannot move into itself"),
        (r#"{"op":"test","path":"/d/e","value":1e22}"#, "the value is 10000000000000000000001, not"),
        (r#"{"op":"test","path":"/a","value":-1.5}"#, "the value is 1.50, not -1.5"),
        (r#"{"op":"replace","path":"","value":[]}"#, "it must be a JSON object"),
        (r#"{"op":"replace-text","path":"/c~1~0","find":"ha ha","replace":""}"#, "found 2 times"),
        (r#"{"op":"replace-text","path":"/c~1~0","find":"Ha","replace":""}"#, "\"Ha\" was not found"),
        (r#"{"op":"replace-text","path":"/c~1~0","find":"","replace":""}"#, "`find` is empty"),
        (r#"{"op":"replace-text","path":"/b","find":"1","replace":""}"#, "/b is an array"),
        ("{", "line 1 column"),
    ] {
        let error =
            applied(&format!(r#"[{{"op":"test","path":"/a","value":1.5}},{operation}]"#)).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
        assert_eq!(error.field.as_deref(), Some("patch"));
    }
}

#[test]
fn repeated_copies_stop_at_the_size_limit() {
    let patch = vec![json!({"op": "copy", "from": "/a", "path": "/a/-"}); 60];
    let error = apply(&json!({"a": ["x".repeat(1 << 20)]}), &patch).unwrap_err();
    assert_eq!(error.kind, ErrorKind::TooLarge);
    assert!(error.message.starts_with("operation 6 "), "{error}");
}

#[test]
fn the_deepest_result_is_the_deepest_that_parses() {
    let deepen = |levels: usize| {
        let add = |level| json!({"op": "add", "path": "/a".repeat(level), "value": {}});
        apply(&json!({}), &(1..levels).map(add).collect::<Vec<_>>())
    };
    let deepest = deepen(127).unwrap().to_string();
    assert!(serde_json::from_str::<Value>(&deepest).is_ok());
    assert!(serde_json::from_str::<Value>(&format!("[{deepest}]")).is_err());
    assert!(deepen(128).unwrap_err().message.contains("nest deeper"));
}

#[test]
fn text_edits_become_short_anchors() {
    let cases: [(_, _, &[&str]); 7] = [
        (
            "Answer in three bullets. Cite every source that you use.",
            "Answer in five bullets. Cite every page that you use.",
            &["in three bullets → in five bullets", "every source that → every page that"],
        ),
        (
            "Say it once. Now say it once more.",
            "Say it once. Now say it twice more.",
            &["it once more → it twice more"],
        ),
        ("你是助手。请用三句话回答问题。", "你是助手。请用五句话回答问题。", &["用三句 → 用五句"]),
        ("Be brief. Be kind.", "Be brief. Be kind.\nCite.", &["kind. → kind.\nCite."]),
        ("Answer in three bullets.", "Write a long poem instead.", &["replace"]),
        ("model-4-mini", "model-5-mini", &["replace"]),
        ("", "Something", &["replace"]),
    ];
    for (old, new, expected) in cases {
        assert_eq!(text_edits(old, new), expected);
    }
}

#[test]
fn a_long_prompt_gets_one_operation_for_each_edit() {
    let rule = |number, word| format!("Rule {number}: answer from the {word} that you were given.\n");
    let old: String = (0..4000).map(|number| rule(number, "evidence")).collect();
    let new: String = (0..4000).map(|n| rule(n, if n % 40 == 0 { "sources" } else { "evidence" })).collect();
    let edits = text_edits(&old, &new);
    assert_eq!(edits.len(), 100);
    assert!(edits.iter().all(|edit| edit.len() < 200));
}

#[test]
fn text_too_repetitive_to_anchor_is_replaced() {
    let half = "again and ".repeat(5000);
    assert_eq!(text_edits(&format!("{half}{half}"), &format!("{half}yet {half}")), ["replace"]);
}

#[test]
fn array_items_are_added_and_removed_in_place() {
    let message = |role, text| json!({"role": role, "content": text});
    let (system, last) = (message("system", "Be brief."), message("user", "Thanks"));
    let source = json!({"messages": [message("user", "How tall is it?"), message("assistant", "Very")]});
    let target = json!({"messages": [system, message("user", "How old is it?"), last]});
    assert_eq!(
        derive(&source, &target),
        [
            json!({"op": "add", "path": "/messages/0", "value": system}),
            json!({"op": "replace-text", "path": "/messages/1/content", "find": "How tall is", "replace": "How old is"}),
            json!({"op": "remove", "path": "/messages/2"}),
            json!({"op": "add", "path": "/messages/-", "value": last}),
        ]
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_derived_patch_gives_its_target(old in arbitrary_json(), new in arbitrary_json()) {
        let (source, target) = (json!({"a": [old, 1]}), json!({"a": [new, old]}));
        prop_assert_eq!(&apply(&source, &derive(&source, &target)).unwrap(), &target);
        prop_assert!(derive(&target, &target).is_empty());
    }

    #[test]
    fn derived_anchors_give_the_edited_text(
        pieces in prop::collection::vec((arbitrary_text(40), arbitrary_text(3), arbitrary_text(3)), 1..8),
    ) {
        let old: String = pieces.iter().flat_map(|(kept, old, _)| [kept.as_str(), old]).collect();
        let new: String = pieces.iter().flat_map(|(kept, _, new)| [kept.as_str(), new]).collect();
        prop_assert_eq!(text_edits(&old, &new).is_empty(), old == new);
    }
}
