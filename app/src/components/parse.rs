//! Reads typed values from form fields. An empty field is `None`, and an error names its field.

use std::str::FromStr;

use assay_model::{Error, Result};
use leptos::prelude::*;
use serde_json::Value;

pub fn optional_text(field: RwSignal<String>) -> Option<String> {
    Some(field.read().trim().to_owned()).filter(|text| !text.is_empty())
}

/// For Assay's own types: amounts, models and keywords.
pub fn parsed<T: FromStr<Err = Error>>(field: RwSignal<String>, name: &str) -> Result<Option<T>> {
    optional_text(field).map(|text| text.parse().map_err(|error: Error| error.at(name))).transpose()
}

pub fn whole_number(field: RwSignal<String>, name: &str) -> Result<Option<u32>> {
    let invalid = |text| Error::invalid(format!("`{text}` is not a whole number; write it like 3")).at(name);
    optional_text(field).map(|text| ungrouped(&text).parse().map_err(|_| invalid(text))).transpose()
}

/// For a score or a rank. The engine states the exact range.
pub fn small_number(field: RwSignal<String>, name: &str) -> Result<Option<u8>> {
    Ok(whole_number(field, name)?.map(|number| number.try_into().unwrap_or(u8::MAX)))
}

pub fn json_in(field: RwSignal<String>, name: &str) -> Result<Option<Value>> {
    let invalid = |cause| Error::invalid(format!("this is not valid JSON: {cause}")).at(name);
    // The text is parsed untrimmed, so that the line and column in an error are the field's.
    optional_text(field).map(|_| serde_json::from_str(&field.read()).map_err(invalid)).transpose()
}

/// Drops the commas of `128,000`. Any others stay, since `1,5` may be a fraction.
fn ungrouped(text: &str) -> String {
    let mut groups = text.split(',');
    let leads = groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
    if leads && groups.all(|group| group.len() == 3) { text.replace(',', "") } else { text.to_owned() }
}
