//! Listing the requests of a file, and choosing one.

use assay_model::{
    Error, Result,
    checks::excerpt,
    experiments::{ImportEntries, ImportEntry, ListImportEntries, Mapping},
};
use serde_json::Value;

use super::{NAME, listed, record::Record, request, shapes, split::File, title};
use crate::{json, secrets, support::count};

pub fn list(file: File, input: &ListImportEntries) -> ImportEntries {
    let total = count(file.records.len());
    let (offset, limit) = (input.offset as usize, input.limit.unwrap_or(100) as usize);
    let records = (1..).zip(file.records);
    let describe = |(number, record)| describe(number, record, &input.options.mapping);
    let Some(search) = &input.search else {
        let entries = records.skip(offset).take(limit).map(describe).collect();
        return ImportEntries { total, matching: total, entries };
    };
    let found: Vec<ImportEntry> = records.map(describe).filter(|entry| entry.matches(search)).collect();
    let matching = count(found.len());
    ImportEntries { total, matching, entries: found.into_iter().skip(offset).take(limit).collect() }
}

/// The record that `choice` names, and its number.
pub fn choose<'a>(mut records: Vec<Record<'a>>, choice: Option<&str>) -> Result<(usize, Record<'a>)> {
    let number = number_of(&records, choice).map_err(|cause| Error::invalid(cause).at("entry"))?;
    Ok((number, records.swap_remove(number - 1)))
}

fn number_of(records: &[Record], choice: Option<&str>) -> Result<usize, String> {
    let total = records.len();
    let choice = match choice.map(str::trim) {
        Some(choice) => choice,
        None if total == 1 => return Ok(1),
        None => {
            return Err(format!(
                "the import holds {total} requests, and an experiment holds one; list them with `--list` \
                 (`list_import_entries`), then give a number or an ID with `--entry` (`options.entry`)"
            ));
        }
    };
    let number = choice.strip_prefix('#').unwrap_or(choice).parse().ok().filter(|n| (1..=total).contains(n));
    let id = choice.strip_prefix("id:").unwrap_or(choice);
    let has_id = |at: &usize| records[at - 1].id.as_deref().is_some_and(|own| own == id || own == choice);
    let with_id: Vec<usize> = (1..=total).filter(has_id).collect();
    let shown = excerpt(choice);
    match (number, with_id.as_slice()) {
        (Some(number), others) if choice.starts_with('#') || others.iter().all(|at| *at == number) => {
            Ok(number)
        }
        (Some(_), [other, ..]) => Err(format!(
            "`{shown}` is the number of one entry and the ID of entry {other}; write `#{shown}` or `id:{shown}`"
        )),
        (None, [only]) => Ok(*only),
        (_, []) => Err(format!(
            "the import has no entry `{shown}`; give a number from 1 to {total}, or an ID that `--list` shows"
        )),
        (None, several) => Err(format!(
            "the entries {} all have the ID `{shown}`; choose one by its number",
            listed(several.iter().map(|number| format!("#{number}")))
        )),
    }
}

fn describe(number: u32, record: Record, mapping: &Mapping) -> ImportEntry {
    let shown = |text: &str| excerpt(&secrets::redact_text(text));
    let mut entry = ImportEntry {
        number,
        id: record.id.as_deref().map(shown),
        title: String::new(),
        model: None,
        time: record.time.as_deref().map(shown),
        has_response: false,
        problem: None,
    };
    let outcome = record.text.and_then(|text| {
        let root: Value = json::parse(&text, NAME)?;
        entry.model = root["model"].as_str().map(shown);
        let exchange = shapes::extract(&root, record.format, mapping, &mut Vec::new())?;
        entry.model = exchange.request.get("model").and_then(Value::as_str).map(shown);
        let request = request::validate(exchange.request, &mut Vec::new())?;
        exchange.url.map_or(Ok(()), request::check_endpoint)?;
        entry.title = title::suggest(&request);
        entry.has_response = exchange.response.is_some_and(|response| !response.is_null());
        Ok(())
    });
    entry.problem = outcome.err().map(|error| secrets::redact_text(&error.message).into_owned());
    entry
}
