use super::*;

fn refusal(file: &str) -> String {
    let error = parse_checks(file, "checks.json").and_then(|checks| compile(&checks)).unwrap_err();
    assert_eq!(error.field.unwrap().split('.').next(), Some("checks"));
    error.message
}

#[test]
fn a_refusal_points_at_the_check_at_fault() {
    let file = r#"[{"type": "is-json"}, {"type": "regex", "value": "("}]"#;
    let error = compile(&parse_checks(file, "checks.json").unwrap()).unwrap_err();
    assert_eq!(error.field.as_deref(), Some("checks.1"));
}

#[test]
fn a_file_holds_a_list_a_check_or_a_wrapped_list() {
    let check = r#"{"type": "contains", "value": 1.50}"#;
    for shape in ["[@]", "@", "\u{feff}[@]", r#"{"assert": [@]}"#, r#"{"description": "", "checks": [@]}"#] {
        let checks = parse_checks(&shape.replace('@', check), "checks.json").unwrap();
        assert_eq!(checks.iter().map(ToString::to_string).collect::<Vec<_>>(), ["Contains 1.50"]);
    }
}

#[test]
fn a_bad_file_is_refused() {
    for (file, cause) in [
        ("[\n{]", "line 2 column 2"),
        ("7", "there is no list of checks"),
        (r#"{"assert": [], "threshold": 0.5}"#, "`threshold` beside the list"),
        (r#"["contains"]"#, "check 1: it needs to be an object"),
    ] {
        assert!(refusal(file).contains(cause), "{}", refusal(file));
    }
}

#[test]
fn a_bad_check_is_named_by_number_and_type() {
    let schema = |schema: Value| json!({"type": "is-json", "value": schema});
    for (check, cause) in [
        (json!({"type": "not-javascript", "value": "1"}), "`javascript` is not a known check type"),
        (json!({"type": "contains", "value": "a", "weight": 2}), "`weight` is not supported"),
        (json!({"type": "contains"}), "needs a `value`"),
        (json!({"type": "contains", "value": ""}), "is empty"),
        (json!({"type": "contains", "value": ["a"]}), "must be a text or a number"),
        (json!({"type": "not-contains", "value": "file://words.txt"}), "references are not supported"),
        (json!({"type": "contains", "value": "a", "pointer": "/a"}), "does not use `pointer`"),
        (json!({"type": "contains-any", "value": " , "}), "empty list"),
        (json!({"type": "contains-any", "value": ["a", ""]}), "an item of `value` is empty"),
        (json!({"type": "contains-any", "value": "\"a, b"}), "do not pair up"),
        (json!({"type": "regex", "value": "("}), "not a valid regular expression"),
        (json!({"type": "json-pointer", "pointer": "a.b"}), "not a JSON Pointer"),
        (json!({"type": "tool-called", "arguments": [1]}), "must be an object"),
        (json!({"type": "finish-reason", "value": "done"}), "use one of: stop"),
        (json!({"type": "latency", "value": 100}), "takes only a `threshold`"),
        (json!({"type": "latency", "threshold": "100"}), "must be a number"),
        (json!({"type": "cost", "threshold": -1}), "zero or more"),
        (json!({"type": "llm-rubric", "value": " "}), "blank"),
        (json!({"type": "llm-rubric", "value": "a", "provider": "gpt"}), "write PROVIDER:MODEL"),
        (schema(json!({"type": "word"})), "not a valid JSON Schema"),
        (schema(json!(r#"{"maximum": 1e999}"#)), "beyond the limit"),
        (schema(json!({"items": {"$ref": "other.json"}})), "nothing is fetched"),
        (schema(json!({"anyOf": [{"$ref": "#/$defs/a"}], "$defs": {"a": {"$ref": "#"}}})), "form a loop"),
        (schema(json!({"items": {"$id": "urn:item", "$ref": "#"}})), "nested `$id`"),
    ] {
        let message = refusal(&json!([{"type": "is-json"}, check]).to_string());
        let name = format!("check 2 ({}): ", check["type"].as_str().unwrap());
        assert!(message.contains(&name) && message.contains(cause), "{message}");
    }
}
