//! A request as a form: its texts and settings as fields, and edits to them.

mod conversation;
mod line_endings;
mod settings;
#[cfg(test)]
mod tests;
mod tools;

use std::collections::{HashMap, HashSet};

use assay_model::{
    Error, Result,
    conversation::Protocol,
    experiments::{EditableField, FieldEdit, FieldGroup},
};
use serde_json::Value;

/// The fields of a request, group by group, and in the request's order within a group.
pub fn list(protocol: Protocol, request: &Value) -> Vec<EditableField> {
    let mut fields: Vec<_> = slots(protocol, request).into_iter().map(|slot| slot.field).collect();
    fields.sort_by_key(|field| field.group);
    fields
}

/// Every key names a field of `request` as it is, whatever the other edits add or remove.
pub fn apply(protocol: Protocol, request: &Value, edits: &[FieldEdit]) -> Result<Value> {
    let slots = slots(protocol, request);
    let texts = texts_by_key(&slots, edits)?;
    let mut edited = request.clone();
    let (mut emptied, mut additions) = (Vec::new(), Vec::new());
    for Slot { field, target } in &slots {
        let typed = texts.get(field.key.as_str());
        let Some(text) = typed.and_then(|typed| line_endings::restore(&field.text, typed)) else { continue };
        let is_blank = text.trim().is_empty();
        match target {
            Target::Text(owner) if is_blank => emptied.push((&field.key, owner)),
            Target::Text(_) => set(&mut edited, &field.key, text.into()),
            Target::Description if is_blank && field.present => remove(&mut edited, &field.key),
            Target::Description | Target::New(_) if is_blank => {}
            Target::Description => set(&mut edited, &field.key, text.into()),
            Target::New(addition) => additions.push((addition, text)),
            Target::Setting(kind) => settings::write(&mut edited, &field.key, *kind, text.trim())
                .map_err(|error| error.within(&field.label).at(&field.key))?,
        }
    }
    // From the back, and additions last, so that no step shifts the indexes of a later one.
    for (pointer, owner) in emptied.into_iter().rev() {
        conversation::empty(&mut edited, pointer, owner);
    }
    for (addition, text) in additions {
        conversation::add(protocol, &mut edited, *addition, text);
    }
    Ok(edited)
}

/// A field with the way to write it. Its key is its JSON Pointer, unless it is an addition.
struct Slot {
    field: EditableField,
    target: Target,
}

enum Target {
    Text(conversation::Owner),
    New(conversation::Addition),
    Description,
    Setting(settings::Kind),
}

impl Slot {
    fn new(group: FieldGroup, key: String, label: String, text: Option<&str>, target: Target) -> Self {
        let (present, text) = (text.is_some(), text.unwrap_or_default().to_owned());
        Self { field: EditableField { key, label, group, text, present }, target }
    }
}

fn slots(protocol: Protocol, request: &Value) -> Vec<Slot> {
    if !request.is_object() {
        return Vec::new();
    }
    let mut slots = conversation::slots(protocol, request);
    slots.extend(tools::slots(request));
    slots.extend(settings::slots(protocol, request));
    slots
}

fn texts_by_key<'a>(slots: &[Slot], edits: &'a [FieldEdit]) -> Result<HashMap<&'a str, &'a str>> {
    let known: HashSet<&str> = slots.iter().map(|slot| slot.field.key.as_str()).collect();
    let mut texts = HashMap::new();
    for FieldEdit { key, text } in edits {
        if !known.contains(key.as_str()) {
            let message = format!("the request has no editable field `{key}`; load its fields again");
            return Err(Error::invalid(message).at(key));
        }
        if texts.insert(key.as_str(), text.as_str()).is_some() {
            return Err(Error::invalid(format!("the field `{key}` is edited twice; send one text")).at(key));
        }
    }
    Ok(texts)
}

/// A pointer's parent and its last token. Fields end in an index or in a key that needs no escape.
fn split_pointer(pointer: &str) -> (&str, &str) {
    pointer.rsplit_once('/').unwrap_or_default()
}

fn set(request: &mut Value, pointer: &str, value: Value) {
    let (parent, key) = split_pointer(pointer);
    if let Some(Value::Object(members)) = request.pointer_mut(parent) {
        members.insert(key.to_owned(), value);
    }
}

fn remove(request: &mut Value, pointer: &str) {
    let (parent, token) = split_pointer(pointer);
    match (request.pointer_mut(parent), token.parse::<usize>()) {
        (Some(Value::Array(items)), Ok(index)) if index < items.len() => drop(items.remove(index)),
        (Some(Value::Object(members)), _) => drop(members.shift_remove(token)),
        _ => {}
    }
}
