//! Patches to a request: the operations of RFC 6902, and anchored replacements inside a string.

mod anchors;
mod compose;
mod document;
mod operation;
mod path;
mod structure;
mod summary;
#[cfg(test)]
mod tests;
mod trace;

use assay_model::{Error, Result, checks::excerpt};
use serde_json::{Value, json};

use self::{
    document::Document,
    operation::Operation,
    structure::{Difference, differences},
};
pub use self::{summary::summarise, trace::trace};
use crate::diff::align::Aligner;

/// Combining two patches takes time in the product of their lengths.
const MAX_OPERATIONS: usize = 10_000;

/// Reads a JSON array of operations, or a single one. `name` reads as a noun: `patch.json`.
pub fn parse(text: &str, name: &str) -> Result<Vec<Value>> {
    let patch = match crate::json::parse(text, name).map_err(at_patch)? {
        Value::Array(operations) => operations,
        operation @ Value::Object(_) => vec![operation],
        _ => return Err(at_patch(Error::invalid(format!("{name} must be a JSON array of operations")))),
    };
    each_operation(&patch, |_| Ok(())).map_err(|error| at_patch(error.within(name)))?;
    Ok(patch)
}

/// Applies the operations in order, keeping key order and exact numbers.
pub fn apply(source: &Value, patch: &[Value]) -> Result<Value> {
    let mut document = Document::new(source);
    each_operation(patch, |operation| operation.run(&mut document, &mut |_, _, _| Ok(())))
        .and_then(|()| document.finish())
        .map_err(at_patch)
}

/// A small, readable patch that turns `source` into `target`.
pub fn derive(source: &Value, target: &Value) -> Vec<Value> {
    let mut aligner = Aligner::default();
    let mut finder = anchors::AnchorFinder::default();
    let mut patch = Vec::new();
    for (path, difference) in differences(&mut aligner, source, target) {
        let pointer = path.to_string();
        match difference {
            Difference::Added(value) => patch.push(json!({"op": "add", "path": pointer, "value": value})),
            Difference::Appended(value) => {
                patch.push(json!({"op": "add", "path": format!("{}/-", path.parent()), "value": value}));
            }
            Difference::Removed => patch.push(json!({"op": "remove", "path": pointer})),
            Difference::Replaced { old, new } => {
                let texts = old.as_str().zip(new.as_str());
                match texts.and_then(|(old, new)| finder.replacements(&mut aligner, old, new)) {
                    Some(replacements) => patch.extend(replacements.into_iter().map(|(find, replace)| {
                        json!({"op": "replace-text", "path": pointer, "find": find, "replace": replace})
                    })),
                    None => patch.push(json!({"op": "replace", "path": pointer, "value": new})),
                }
            }
        }
    }
    if patch.len() > MAX_OPERATIONS {
        return vec![json!({"op": "replace", "path": "", "value": target})];
    }
    patch
}

/// The request of one run. Both patches are written against `source`, and both take effect, or
/// else the error names the path at which they collide.
pub fn compose(source: &Value, scenario: &[Value], candidate: &[Value]) -> Result<Value> {
    match (scenario, candidate) {
        (_, []) => apply(source, scenario).map_err(|error| error.within("the scenario")),
        ([], _) => apply(source, candidate).map_err(|error| error.within("the candidate")),
        _ => compose::merge(source, scenario, candidate).map_err(at_patch),
    }
}

/// Reads and visits each operation, and puts its number, name and path in front of an error.
fn each_operation(patch: &[Value], mut visit: impl FnMut(Operation) -> Result<()>) -> Result<()> {
    if patch.len() > MAX_OPERATIONS {
        return Err(Error::invalid(format!(
            "the patch has {} operations, and the limit is {MAX_OPERATIONS}; replace larger pieces at once",
            patch.len()
        )));
    }
    for (number, written) in (1..).zip(patch) {
        Operation::read(written).and_then(&mut visit).map_err(|error| {
            let words = [&written["op"], &written["path"]].into_iter().filter_map(Value::as_str);
            match words.map(excerpt).collect::<Vec<_>>().join(" ").trim_end() {
                "" => error.within(format_args!("operation {number}")),
                words => error.within(format_args!("operation {number} ({words})")),
            }
        })?;
    }
    Ok(())
}

fn at_patch(error: Error) -> Error {
    error.at("patch")
}
