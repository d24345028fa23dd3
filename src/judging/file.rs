//! Reads a file of checks.

use assay_model::{
    Error, Result,
    checks::{Check, CheckType},
};
use serde_json::Value;

use crate::json;

/// Reads a JSON array of checks, a single check, or an array under `assert` or `checks`.
pub fn parse_checks(text: &str, name: &str) -> Result<Vec<Check>> {
    let read = || {
        let items = items(json::parse(text.trim_start_matches('\u{feff}'), name)?)
            .map_err(|error| error.within(name))?;
        let checks = items.into_iter().enumerate().map(|(index, item)| {
            let label = label(index, item["type"].as_str());
            parse_check(item).map_err(|error| error.within(label).within(name))
        });
        checks.collect::<Result<_>>()
    };
    read().map_err(|error| error.at("checks"))
}

/// How an error names a check: `check 2 (regex)`.
pub(super) fn label(index: usize, check_type: Option<&str>) -> String {
    let number = index + 1;
    check_type
        .map_or_else(|| format!("check {number}"), |check_type| format!("check {number} ({check_type})"))
}

const EXAMPLE: &str = r#"{"type": "icontains", "value": "refund"}"#;
const FIELDS: [&str; 7] = ["type", "value", "threshold", "pointer", "arguments", "provider", "metric"];

fn items(file: Value) -> Result<Vec<Value>> {
    let list = match file {
        Value::Object(check) if check.contains_key("type") => return Ok(vec![Value::Object(check)]),
        Value::Object(mut wrapper) => {
            let list = wrapper.shift_remove("assert").or_else(|| wrapper.shift_remove("checks"));
            // A test's `threshold` or `vars` would change what its checks mean.
            if let (Some(_), Some(stray)) = (&list, wrapper.keys().find(|key| *key != "description")) {
                return Err(Error::invalid(format!(
                    "`{stray}` beside the list of checks is not supported; remove it"
                )));
            }
            list
        }
        other => Some(other),
    };
    match list {
        Some(Value::Array(items)) => Ok(items),
        _ => Err(Error::invalid(format!("there is no list of checks; write one like [{EXAMPLE}]"))),
    }
}

fn parse_check(item: Value) -> Result<Check> {
    let (Some(fields), Some(check_type)) = (item.as_object(), item["type"].as_str()) else {
        return Err(Error::invalid(format!("it needs to be an object with a `type`, like {EXAMPLE}")));
    };
    check_type.parse::<CheckType>()?;
    if let Some(stray) = fields.keys().find(|key| !FIELDS.contains(&key.as_str())) {
        return Err(Error::invalid(format!(
            "the field `{stray}` is not supported; a check can have: {}",
            FIELDS.join(", ")
        )));
    }
    for (field, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        match field.as_str() {
            "threshold" if !value.is_number() => return Err(Error::invalid("`threshold` must be a number")),
            "pointer" | "provider" | "metric" if !value.is_string() => {
                return Err(Error::invalid(format!("`{field}` must be a string")));
            }
            _ => {}
        }
    }
    // Through text, because `from_value` respells numbers and a value of 1.50 is also the text "1.50".
    serde_json::from_str(&item.to_string()).map_err(|error| {
        let message = error.to_string();
        Error::invalid(message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause))
    })
}
