//! Reading an answer by its contract. What breaks the contract is invalid, and never guessed at.

use assay_model::{
    Keyword,
    checks::excerpt,
    conversation::{FinishReason, Reply},
    tasks::{FieldSpec, FieldType, Finding},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::Value;

use super::Form;
use crate::{json, judging::after_thinking};

/// Why an answer is invalid. It reads on from "the answer".
type Reading<T> = Result<T, String>;

/// The JSON that a reply holds, without reasoning or a code fence around it.
pub fn json_in(reply: &Reply) -> Reading<Value> {
    if reply.finish == FinishReason::Length {
        return Err("was cut off at the output limit; raise `max_output_tokens`".to_owned());
    }
    let text = reply.text();
    let text = after_thinking(&text);
    // Without structured output, models like to put words or a fence around their one object.
    let object = text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
    json::parse(object.unwrap_or(text), "it").map_err(|_| "is not JSON".to_owned())
}

impl Form {
    pub fn read(&self, answer: &Value, rows: usize) -> Reading<Vec<Finding>> {
        let place = |id: &Value| {
            let number = id.as_str().and_then(|id| id.parse().ok()).or(id.as_u64());
            let known = number.filter(|number| (1..=rows as u64).contains(number));
            known
                .map(|number| number as u32 - 1)
                .ok_or_else(|| format!("has the unknown id {}", excerpt(&id.to_string())))
        };
        let places =
            |holder: &Value, key| list(holder, key)?.iter().map(place).collect::<Reading<Vec<u32>>>();
        let each = |key, read: &dyn Fn(&Value) -> Reading<Finding>| {
            list(answer, key)?.iter().map(read).collect::<Reading<Vec<_>>>()
        };
        let mut findings = match self {
            Self::Groups => each("groups", &|group| finding(group, places(group, "ids")?, None))?,
            Self::Relations => {
                each("relations", &|pair| match [place(&pair["narrower"])?, place(&pair["broader"])?] {
                    [one, other] if one == other => Err(format!("puts the id \"{}\" under itself", one + 1)),
                    rows => finding(pair, rows.into(), None),
                })?
            }
            Self::Ranking => vec![finding(answer, places(answer, "ranking")?, None)?],
            _ => each("rows", &|row| {
                finding(row, vec![place(&row["id"])?], Some(self.value(&row[self.name()])?))
            })?,
        };
        findings.retain(|finding| !finding.rows.is_empty());

        let mut mentions = vec![0; rows];
        findings.iter().flat_map(|finding| &finding.rows).for_each(|&place| mentions[place as usize] += 1);
        let first_with =
            |is_wrong: fn(&i32) -> bool| mentions.iter().position(is_wrong).map(|place| place + 1);
        match (self, first_with(|&times| times > 1), first_with(|&times| times == 0)) {
            (Self::Relations, ..) | (Self::Groups, None, _) | (_, None, None) => Ok(findings),
            (_, Some(id), _) => Err(format!("repeats the id \"{id}\"")),
            (_, _, Some(id)) => Err(format!("leaves out the id \"{id}\"")),
        }
    }

    fn value(&self, given: &Value) -> Reading<Value> {
        let wrong = |need: &str| {
            format!("has {} as `{}`, which is not {need}", excerpt(&given.to_string()), self.name())
        };
        match (self, given) {
            (Self::Labels(labels), _) => {
                let label = labels.iter().find(|label| {
                    given.as_str().is_some_and(|given| given.trim().eq_ignore_ascii_case(label))
                });
                label.map(|label| label.as_str().into()).ok_or_else(|| wrong("one of the labels"))
            }
            (Self::Fields(fields), Value::Object(_)) => {
                fields.iter().map(|field| Ok((field.name.clone(), field_value(field, given)?))).collect()
            }
            (Self::Fields(_), _) => Err(wrong("an object")),
            (_, Value::Bool(_)) => Ok(given.clone()),
            _ => Err(wrong("true or false")),
        }
    }
}

/// Each row's vector, as little-endian `f32` in base64.
pub fn read_embeddings(body: &str, rows: usize) -> Reading<Vec<Finding>> {
    #[derive(Deserialize)]
    struct List {
        data: Vec<Entry>,
    }
    #[derive(Deserialize)]
    struct Entry {
        /// Gemini leaves out a zero.
        #[serde(default)]
        index: usize,
        embedding: Vec<f32>,
    }

    let List { mut data } = serde_json::from_str(body).map_err(|_| "is not a list of embeddings")?;
    data.sort_by_key(|entry| entry.index);
    let is_sound = |entry: &Entry| {
        entry.embedding.len() == data[0].embedding.len()
            && entry.embedding.iter().all(|number| number.is_finite())
    };
    if data.len() != rows || !data.iter().all(is_sound) || data.iter().any(|entry| entry.embedding.is_empty())
    {
        return Err(format!("does not hold {rows} embeddings of one length"));
    }
    let finding = |(row, entry): (u32, &Entry)| {
        let bytes: Vec<u8> = entry.embedding.iter().flat_map(|number| number.to_le_bytes()).collect();
        Finding {
            rows: vec![row],
            value: Some(BASE64_STANDARD.encode(bytes).into()),
            confidence: 1.0,
            reason: String::new(),
        }
    };
    Ok((0..).zip(&data).map(finding).collect())
}

/// Empty where there is none.
pub fn vector(finding: Option<Finding>) -> Vec<f32> {
    let bytes =
        finding.and_then(|finding| BASE64_STANDARD.decode(finding.value?.as_str()?).ok()).unwrap_or_default();
    bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}

fn list<'a>(holder: &'a Value, key: &str) -> Reading<&'a Vec<Value>> {
    holder[key].as_array().ok_or_else(|| format!("has no list `{key}`"))
}

fn finding(holder: &Value, rows: Vec<u32>, value: Option<Value>) -> Reading<Finding> {
    let confidence = holder["confidence"].as_f64().filter(|confidence| (0.0..=1.0).contains(confidence));
    let confidence = confidence.ok_or("has no `confidence` from 0 to 1")? as f32;
    Ok(Finding { rows, value, confidence, reason: holder["reason"].as_str().unwrap_or_default().to_owned() })
}

fn field_value(field: &FieldSpec, fields: &Value) -> Reading<Value> {
    let value = &fields[&field.name];
    let fits = match field.kind {
        FieldType::Text => value.is_string(),
        FieldType::Number => value.is_number(),
        FieldType::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        FieldType::Boolean => value.is_boolean(),
        FieldType::List => value.as_array().is_some_and(|list| list.iter().all(Value::is_string)),
    };
    match fields.get(&field.name) {
        None => Err(format!("lacks the field `{}`", field.name)),
        Some(value) if fits || value.is_null() => Ok(value.clone()),
        Some(value) => Err(format!(
            "has {} as `{}`, whose type is {}",
            excerpt(&value.to_string()),
            field.name,
            field.kind.as_str()
        )),
    }
}

#[cfg(test)]
#[test]
fn an_answer_that_breaks_its_contract_is_invalid_and_says_how() {
    use serde_json::json;
    let group = |ids: Value| json!({"ids": ids, "confidence": 0.9, "reason": "Alike"});
    let row = |id: &str, label: &str| json!({"id": id, "label": label, "confidence": 1, "reason": ""});
    let labels = Form::Labels(vec!["Refund".to_owned()]);
    for (form, answer, fault) in [
        (&Form::Groups, json!({"groups": [group(json!(["1", "3"]))]}), "has the unknown id \"3\""),
        (
            &Form::Groups,
            json!({"groups": [group(json!(["1", "2"])), group(json!(["2"]))]}),
            "repeats the id \"2\"",
        ),
        (
            &Form::Groups,
            json!({"groups": [{"ids": ["1", "2"], "confidence": 90}]}),
            "has no `confidence` from 0 to 1",
        ),
        (&Form::Groups, json!({}), "has no list `groups`"),
        (&Form::Ranking, json!({"ranking": ["2"], "confidence": 1}), "leaves out the id \"1\""),
        (
            &Form::Relations,
            json!({"relations": [{"narrower": "1", "broader": "1"}]}),
            "puts the id \"1\" under itself",
        ),
        (
            &labels,
            json!({"rows": [row("1", "Refund"), row("2", "Other")]}),
            "has \"Other\" as `label`, which is not one of the labels",
        ),
    ] {
        assert_eq!(form.read(&answer, 2), Err(fault.to_owned()));
    }
    assert_eq!(Form::Groups.read(&json!({"groups": [group(json!([2, "1"]))]}), 3).unwrap()[0].rows, [1, 0]);
    assert_eq!(
        labels.read(&json!({"rows": [row("1", " refund")]}), 1).unwrap()[0].value,
        Some("Refund".into())
    );
}
