//! Says in words what each operation of a patch does.

use assay_model::{Result, experiments::EditSummary};
use serde_json::Value;

use super::{
    document::{Document, Edit, Payload},
    each_operation,
};
use crate::diff::{place::Places, quote::around_difference};

const EXCERPT_BYTES: usize = 200;

pub fn summarise(source: &Value, patch: &[Value]) -> Result<Vec<EditSummary>> {
    let mut document = Document::new(source);
    let mut summaries = Vec::new();
    each_operation(patch, |operation| {
        let (mut before, mut after) = (String::new(), String::new());
        let mut pointer = patch[summaries.len()]["path"].as_str().unwrap_or_default().to_owned();
        operation.run(&mut document, &mut |root, path, edit| {
            let present = || path.get(root).map(plain).unwrap_or_default();
            let new = |payload| match payload {
                Payload::New(value) => plain(value),
                Payload::Lifted => "Moved here".to_owned(),
            };
            match edit {
                Edit::Insert(payload) => after = new(payload),
                Edit::Replace(payload) => (before, after) = (present(), new(payload)),
                Edit::Remove | Edit::Lift => before = present(),
                Edit::Text { find, replace } => (before, after) = (find.to_owned(), replace.to_owned()),
            }
            pointer = path.to_string();
            Ok(())
        })?;
        // What was removed is no longer there to be named.
        let place =
            if after.is_empty() { pointer } else { Places::new(Some(document.root())).describe(&pointer) };
        let [before, after] = around_difference(&before, &after, EXCERPT_BYTES);
        summaries.push(EditSummary { place, before, after });
        Ok(())
    })?;
    Ok(summaries)
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
