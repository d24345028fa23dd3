//! The fields for sampling, the output limit and reasoning effort. Ranges are the provider's to judge.

use assay_model::{Error, Result, conversation::Protocol, experiments::FieldGroup};
use serde_json::{Map, Value};

use super::{Slot, Target, remove, set, split_pointer};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    Limit,
    RequiredLimit,
    Effort,
}

pub fn slots(protocol: Protocol, request: &Value) -> Vec<Slot> {
    let (limit_kind, limits, efforts): (_, &[&str], &[&str]) = match protocol {
        Protocol::Chat => (
            Kind::Limit,
            &["/max_completion_tokens", "/max_tokens"],
            &["/reasoning_effort", "/reasoning/effort"],
        ),
        Protocol::Responses => (Kind::Limit, &["/max_output_tokens"], &["/reasoning/effort"]),
        Protocol::Messages => (Kind::RequiredLimit, &["/max_tokens"], &["/output_config/effort"]),
    };
    let settings: [(_, _, &[&str]); 4] = [
        ("Temperature", Kind::Number, &["/temperature"]),
        ("Top p", Kind::Number, &["/top_p"]),
        ("Output limit", limit_kind, limits),
        ("Reasoning effort", Kind::Effort, efforts),
    ];
    let value_at = |pointer| request.pointer(pointer).filter(|value| !value.is_null());
    let slot = |(label, kind, spellings): (&str, Kind, &[&'static str])| {
        // The spelling that the request uses, or else the protocol's current one.
        let pointer = spellings.iter().find(|pointer| value_at(**pointer).is_some()).unwrap_or(&spellings[0]);
        let text = value_at(*pointer).map(|value| match value {
            Value::String(word) if kind == Kind::Effort && is_bare_word(word) => word.clone(),
            other => other.to_string(),
        });
        Slot::new(
            FieldGroup::Settings,
            (*pointer).into(),
            label.into(),
            text.as_deref(),
            Target::Setting(kind),
        )
    };
    settings.map(slot).into()
}

/// Empty text removes the setting, and the object around it if nothing else is in there.
pub fn write(request: &mut Value, pointer: &str, kind: Kind, text: &str) -> Result<()> {
    let (parent, _) = split_pointer(pointer);
    if kind == Kind::RequiredLimit && matches!(text, "" | "null") {
        return Err(Error::invalid("the Messages protocol requires one; enter a whole number, such as 1024"));
    }
    if text.is_empty() {
        if request.pointer(pointer).is_some_and(|value| !value.is_null()) {
            remove(request, pointer);
            if request.pointer(parent).and_then(Value::as_object).is_some_and(Map::is_empty) {
                remove(request, parent);
            }
        }
        return Ok(());
    }
    let value = read(kind, text)?;
    match request.pointer(parent) {
        Some(Value::Object(_)) => {}
        None | Some(Value::Null) => set(request, parent, Map::new().into()),
        Some(_) => return Err(Error::invalid(format!("{parent} is not an object; change it with a patch"))),
    }
    set(request, pointer, value);
    Ok(())
}

fn read(kind: Kind, text: &str) -> Result<Value> {
    let expected = match (kind, serde_json::from_str(text)) {
        (_, Ok(Value::Null)) => return Ok(Value::Null),
        (Kind::Number, Ok(number @ Value::Number(_))) => return Ok(number),
        (Kind::Limit | Kind::RequiredLimit, Ok(count)) if count.is_u64() => return Ok(count),
        (Kind::Effort, Ok(word @ Value::String(_))) => return Ok(word),
        (Kind::Effort, _) if is_bare_word(text) => return Ok(text.into()),
        (Kind::Number, _) => "a number, such as 0.7",
        (Kind::Limit | Kind::RequiredLimit, _) => "a whole number, such as 1024",
        (Kind::Effort, _) => "one word, such as low, medium or high",
    };
    Err(Error::invalid(format!("enter {expected}")))
}

fn is_bare_word(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '-' | '_'))
}
