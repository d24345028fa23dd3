//! Validates checks, so that a mistake is refused before any model is called.

use assay_model::{
    Error, Money, Result,
    checks::{Check, CheckKind},
    conversation::FinishReason,
};
use serde_json::Value;

use super::{
    Claim, CompiledCheck, Decider, Rubric,
    conditions::{Case, Condition, Quantity},
    file::label,
    schema::Schema,
};
use crate::json;

pub fn compile(checks: &[Check]) -> Result<Vec<CompiledCheck>> {
    let compiled = checks.iter().enumerate().map(|(index, check)| {
        let name = || label(index, Some(&check.check_type.to_string()));
        decider(check).map(CompiledCheck).map_err(|error| error.within(name()).at(&format!("checks.{index}")))
    });
    compiled.collect()
}

fn decider(check: &Check) -> Result<Decider> {
    refuse_stray_fields(check)?;
    let claim = Claim { description: check.to_string(), negated: check.check_type.negated };
    let contains = |needles, quantity, case| Condition::Contains { needles, quantity, case };
    let condition = match check.check_type.kind {
        CheckKind::Equals => match value(check)? {
            Value::String(text) => Condition::EqualsText(text.clone()),
            json => Condition::EqualsJson(json.clone()),
        },
        CheckKind::Contains => contains(vec![text(check)?], Quantity::All, Case::Exact),
        CheckKind::IContains => contains(vec![text(check)?], Quantity::All, Case::Any),
        CheckKind::ContainsAll => contains(texts(check)?, Quantity::All, Case::Exact),
        CheckKind::ContainsAny => contains(texts(check)?, Quantity::Any, Case::Exact),
        CheckKind::IContainsAll => contains(texts(check)?, Quantity::All, Case::Any),
        CheckKind::IContainsAny => contains(texts(check)?, Quantity::Any, Case::Any),
        CheckKind::StartsWith => Condition::StartsWith(text(check)?),
        CheckKind::Regex => Condition::Matches(regex(&text(check)?)?),
        CheckKind::IsJson => Condition::IsJson(optional_value(check).map(Schema::compile).transpose()?),
        CheckKind::JsonPointer => {
            Condition::HasPointer { pointer: pointer(check)?, value: check.value.clone() }
        }
        CheckKind::ToolCalled => Condition::CallsTool {
            name: optional_value(check).map(|_| text(check)).transpose()?,
            arguments: arguments(check)?,
        },
        CheckKind::FinishReason => Condition::Finishes(finish_reason(&text(check)?)?),
        CheckKind::Latency => Condition::TakesAtMost { milliseconds: threshold(check, "milliseconds")? },
        CheckKind::Cost => Condition::CostsAtMost(dollars(threshold(check, "dollars")?)?),
        CheckKind::LlmRubric => {
            return Rubric::new(claim, text(check)?, check.provider.clone()).map(Decider::Judge);
        }
    };
    Ok(Decider::Code(claim, condition))
}

fn refuse_stray_fields(check: &Check) -> Result<()> {
    let kind = check.check_type.kind;
    let is_limit = matches!(kind, CheckKind::Latency | CheckKind::Cost);
    let strays = [
        ("value", check.value.is_some() && is_limit),
        ("threshold", check.threshold.is_some() && !is_limit),
        ("pointer", check.pointer.is_some() && kind != CheckKind::JsonPointer),
        ("arguments", check.arguments.is_some() && kind != CheckKind::ToolCalled),
        ("provider", check.provider.is_some() && kind != CheckKind::LlmRubric),
    ];
    let advice = if is_limit { "it takes only a `threshold`" } else { "remove it" };
    match strays.iter().find(|(_, is_stray)| *is_stray) {
        Some((field, _)) => {
            Err(Error::invalid(format!("this type of check does not use `{field}`; {advice}")))
        }
        None => Ok(()),
    }
}

fn value(check: &Check) -> Result<&Value> {
    let value = check.value.as_ref().ok_or_else(|| Error::invalid("it needs a `value`"))?;
    // promptfoo would load the file. Taken literally, a `not-` check would always pass.
    if value.as_str().and_then(|text| text.strip_prefix("file://")).is_some_and(|path| !path.is_empty()) {
        return Err(Error::invalid(
            "`file://` references are not supported; put the file's content in `value`",
        ));
    }
    Ok(value)
}

fn optional_value(check: &Check) -> Option<&Value> {
    check.value.as_ref().filter(|value| !value.is_null() && *value != "")
}

fn text(check: &Check) -> Result<String> {
    needle(value(check)?, "`value`")
}

fn texts(check: &Check) -> Result<Vec<String>> {
    let needles = match value(check)? {
        Value::String(list) => split_at_commas(list)?,
        Value::Array(items) => {
            items.iter().map(|item| needle(item, "an item of `value`")).collect::<Result<_>>()?
        }
        other => vec![needle(other, "`value`")?],
    };
    if needles.is_empty() {
        return Err(Error::invalid("`value` is an empty list; give at least one text"));
    }
    Ok(needles)
}

fn needle(value: &Value, name: &str) -> Result<String> {
    match value {
        Value::String(text) if text.is_empty() => {
            Err(Error::invalid(format!("{name} is empty; give a text")))
        }
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(Error::invalid(format!("{name} must be a text or a number"))),
    }
}

/// `a, "b, c"` is two items. Inside quotes, `\"` and `""` are a quote.
fn split_at_commas(list: &str) -> Result<Vec<String>> {
    let malformed =
        || Error::invalid("the quotes in `value` do not pair up; write it as a JSON array of texts");
    let mut items = Vec::new();
    let mut characters = list.chars().peekable();
    while let Some(first) = characters.find(|character| !character.is_whitespace() && *character != ',') {
        if first != '"' {
            let rest = characters.by_ref().take_while(|character| *character != ',');
            items.push(std::iter::once(first).chain(rest).collect::<String>().trim_end().to_owned());
            continue;
        }
        let mut item = String::new();
        loop {
            item.push(match characters.next().ok_or_else(malformed)? {
                '"' if characters.next_if_eq(&'"').is_none() => break,
                '\\' => characters.next_if(|next| matches!(next, '"' | '\\')).unwrap_or('\\'),
                other => other,
            });
        }
        if characters.find(|character| !character.is_whitespace()).is_some_and(|next| next != ',') {
            return Err(malformed());
        }
        items.push(needle(&Value::String(item), "an item of `value`")?);
    }
    Ok(items)
}

fn regex(pattern: &str) -> Result<fancy_regex::Regex> {
    fancy_regex::Regex::new(pattern)
        .map_err(|error| Error::invalid(format!("`value` is not a valid regular expression: {error}")))
}

fn pointer(check: &Check) -> Result<String> {
    let pointer =
        check.pointer.clone().ok_or_else(|| Error::invalid("it needs a `pointer`, such as /status"))?;
    json::check_pointer(&pointer)?;
    Ok(pointer)
}

fn arguments(check: &Check) -> Result<Option<Value>> {
    let arguments = match &check.arguments {
        None => return Ok(None),
        Some(Value::String(text)) => json::parse(text, "`arguments`")?,
        Some(other) => other.clone(),
    };
    if !arguments.is_object() {
        return Err(Error::invalid(r#"`arguments` must be an object, such as {"city": "Paris"}"#));
    }
    Ok(Some(arguments))
}

/// Takes each protocol's spelling.
fn finish_reason(name: &str) -> Result<FinishReason> {
    match name.trim().to_ascii_lowercase().replace('-', "_").as_str() {
        "end_turn" | "stop_sequence" => Ok(FinishReason::Stop),
        "tool_use" | "function_call" => Ok(FinishReason::ToolCalls),
        "max_tokens" | "max_output_tokens" | "model_context_window_exceeded" => Ok(FinishReason::Length),
        "refusal" => Ok(FinishReason::ContentFilter),
        other => other.parse(),
    }
}

fn threshold(check: &Check, unit: &str) -> Result<f64> {
    let limit = check.threshold.as_ref().and_then(serde_json::Number::as_f64).filter(|limit| *limit >= 0.0);
    limit.ok_or_else(|| Error::invalid(format!("it needs a `threshold`: a number of {unit}, zero or more")))
}

fn dollars(limit: f64) -> Result<Money> {
    limit.to_string().parse()
}
