//! OpenAI's batch files. Output comes in any order and without its requests, so it is joined on `custom_id`.

use std::collections::HashMap;

use assay_model::{Result, experiments::ImportFormat};
use serde_json::Value;

use super::has_any;
use crate::{
    experiments::import::{
        admit,
        raw::{self, Raw},
        record::Record,
    },
    json,
};

pub fn is_line(record: &Value) -> bool {
    record["custom_id"].is_string() && (record.get("body").is_some() || is_output(record))
}

/// Output lines by their `custom_id`.
#[derive(Default)]
pub struct Outputs<'a>(HashMap<String, Vec<&'a str>>);

impl<'a> Outputs<'a> {
    /// Whether the line was an output line. `line` is `text`, parsed.
    pub fn add(&mut self, text: &'a str, line: &Value) -> bool {
        let id = line["custom_id"].as_str().filter(|_| is_output(line));
        id.map(|id| self.0.entry(id.to_owned()).or_default().push(text)).is_some()
    }

    /// Whether the attached response was an output file.
    pub fn add_file(&mut self, text: &'a str) -> Result<bool> {
        const NAME: &str = "the response";
        let mut is_output_file = false;
        for value in json::values(admit(text, NAME)?, NAME) {
            let lines = match value.map(|value| (value, Raw::parse(value))) {
                Ok((_, Raw::Array(items))) => items,
                Ok((line, _)) => vec![line],
                Err(error) if is_output_file => return Err(error),
                Err(_) => break,
            };
            for line in lines {
                is_output_file |= self.add(line, &json::parse(line, NAME)?);
            }
        }
        Ok(is_output_file)
    }

    pub fn join(&self, records: &mut [Record]) {
        if self.0.is_empty() {
            return;
        }
        let mut inputs = HashMap::<Option<String>, usize>::new();
        records.iter().for_each(|record| *inputs.entry(record.id.clone()).or_default() += 1);
        for record in records.iter_mut().filter(|record| record.format == Some(ImportFormat::Batch)) {
            let outputs = record.id.as_ref().and_then(|id| self.0.get(id)).map_or(&[][..], Vec::as_slice);
            let note = match (&mut record.text, outputs, inputs.get(&record.id)) {
                (_, [], _) => {
                    "The batch's output has no line with this `custom_id`, so there is no response."
                }
                (Ok(input), [output], Some(1)) => {
                    *input = joined(input, output).into();
                    "The response is from the batch's output line with the same `custom_id`."
                }
                _ => "Several lines share this `custom_id`, so no response was taken.",
            };
            record.notes.push(note.to_owned());
        }
    }
}

fn is_output(line: &Value) -> bool {
    !has_any(line, &["body", "request", "params", "messages", "input"])
        && has_any(line, &["response", "error"])
}

/// The input line with the output's `response`, or else with its `error` as one.
fn joined(input: &str, output: &str) -> String {
    let Raw::Object(members) = Raw::parse(output) else { return input.to_owned() };
    let given = |key| raw::member(&members, key).filter(|value| *value != "null");
    let response = match (given("response"), given("error")) {
        (Some(response), _) => response.to_owned(),
        (None, Some(error)) => format!(r#"{{"error":{error}}}"#),
        (None, None) => "null".to_owned(),
    };
    format!(r#"{},"response":{response}}}"#, input.trim_end().strip_suffix('}').unwrap_or(input))
}
