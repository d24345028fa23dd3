//! Turns a file into the request that an experiment replays: split, choose, scrub, extract, check.

mod entries;
mod formats;
mod mapping;
mod protocol;
mod raw;
mod rebuild;
mod record;
mod request;
mod response;
mod scrub;
mod shapes;
mod split;
#[cfg(test)]
mod tests;
mod title;

use std::borrow::Cow;

use assay_model::{
    Error, MAX_IMPORT_BYTES, Result,
    conversation::Protocol,
    experiments::{ImportEntries, ImportFormat, ImportOptions, ListImportEntries, Mapping},
};
use serde_json::Value;

pub use self::request::has_prompt;
use self::{record::Record, split::File};
use crate::json;

#[derive(Debug, Clone, PartialEq)]
pub struct Imported {
    pub title: String,
    pub format: ImportFormat,
    pub protocol: Protocol,
    /// The chosen record, without its credentials.
    pub original: String,
    pub request: Value,
    /// The historical response: JSON, or the text of a stream.
    pub response: Option<String>,
    /// What the import changed, rebuilt or noticed.
    pub notes: Vec<String>,
}

/// An error points at the form field `text`, `response`, `mapping` or `entry`.
pub fn read(text: &str, response: Option<&str>, options: &ImportOptions) -> Result<Imported> {
    import(text, response, options).map_err(at_text)
}

pub fn list(input: &ListImportEntries) -> Result<ImportEntries> {
    let ListImportEntries { text, response, options, .. } = input;
    Ok(entries::list(split::read(text, response.as_deref(), options).map_err(at_text)?, input))
}

/// The request in a stored original as an observability tool logged it, before it was rebuilt.
pub fn as_logged(original: &Value) -> Option<Value> {
    let call = shapes::logged_call(original, formats::recognise(original)?, &mut Vec::new())?;
    Some(call.ok()?.request.into())
}

fn import(text: &str, supplied_response: Option<&str>, options: &ImportOptions) -> Result<Imported> {
    let File { records, response } = split::read(text, supplied_response, options)?;
    let total = records.len();
    let (number, mut record) = entries::choose(records, options.entry.as_deref())?;
    if total == 1 {
        return import_record(record, response, options);
    }
    record
        .notes
        .insert(0, format!("This is entry {number} of {total}. The rest of the file was not stored."));
    import_record(record, response, options).map_err(|error| error.within(format!("entry {number}")))
}

fn import_record(
    record: Record,
    supplied_response: Option<&str>,
    options: &ImportOptions,
) -> Result<Imported> {
    let Record { text, format, mut notes, .. } = record;
    // Everything below is read from the scrubbed text, so no credential can reach it.
    let (original, root) = scrubbed(&text?, format, &options.mapping, &mut notes)?;
    let exchange = shapes::extract(&root, format, &options.mapping, &mut notes)?;
    let request = request::validate(exchange.request, &mut notes)?;
    exchange.url.map_or(Ok(()), request::check_endpoint)?;
    let response = response::choose(supplied_response, exchange.response.as_ref(), &mut notes)
        .map_err(|error| error.at("response"))?;
    let protocol = match options.protocol {
        Some(protocol) => protocol::confirm(protocol, &request)?,
        None => protocol::recognise(&request, exchange.url, response.as_deref(), &mut notes),
    };
    let given_title = options.title.as_deref().map(str::trim).filter(|title| !title.is_empty());
    let title = given_title.map_or_else(|| title::suggest(&request), str::to_owned);
    Ok(Imported { title, format: exchange.format, protocol, original, request, response, notes })
}

/// The text without its credentials, and that text parsed.
fn scrubbed(
    text: &str,
    format: Option<ImportFormat>,
    mapping: &Mapping,
    notes: &mut Vec<String>,
) -> Result<(String, Value)> {
    let root = json::parse(text, NAME)?;
    match scrub::scrub(text, &formats::layout(&root, format, mapping), NAME, notes) {
        Cow::Borrowed(text) => Ok((text.to_owned(), root)),
        Cow::Owned(scrubbed) => {
            drop(root);
            json::parse(&scrubbed, NAME).map(|root| (scrubbed, root))
        }
    }
}

const NAME: &str = "the import";

fn at_text(error: Error) -> Error {
    if error.field.is_some() { error } else { error.at("text") }
}

/// Applies the size limit, and drops the byte-order mark that pasted text may start with.
fn admit<'a>(text: &'a str, name: &str) -> Result<&'a str> {
    if text.len() > MAX_IMPORT_BYTES {
        return Err(Error::too_large(name, MAX_IMPORT_BYTES));
    }
    Ok(text.trim_start_matches('\u{feff}'))
}

/// How many keys or places a message names.
const MAX_LISTED: usize = 12;

/// `a, b, c and 4 more`.
fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let first: Vec<String> =
        items.by_ref().take(MAX_LISTED).map(|item| assay_model::checks::excerpt(item.as_ref())).collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// What a value is, for someone who expected something else there.
fn described(value: &Value) -> String {
    match value {
        Value::Object(members) if members.is_empty() => "an empty object".to_owned(),
        Value::Object(members) => format!("an object with the keys {}", listed(members.keys())),
        Value::Array(items) if items.len() == 1 => "an array of 1 item".to_owned(),
        Value::Array(items) => format!("an array of {} items", items.len()),
        Value::String(_) => "a string".to_owned(),
        Value::Number(_) => "a number".to_owned(),
        Value::Bool(_) | Value::Null => value.to_string(),
    }
}
