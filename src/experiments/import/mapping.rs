//! Follows a mapping's JSON Pointers. One that finds nothing is an error, never an invented value.

use assay_model::{Error, Result};
use serde_json::Value;

use super::described;

/// `purpose` reads as a noun: `the request pointer`.
pub fn resolve<'a>(root: &'a Value, pointer: &str, purpose: &str) -> Result<&'a Value> {
    let fail = |cause: String| Error::invalid(format!("{purpose}, `{pointer}`, {cause}")).at("mapping");
    crate::json::check_pointer(pointer).map_err(|error| error.within(purpose).at("mapping"))?;
    let mut value = root;
    let mut walked = 0;
    for token in pointer.split('/').skip(1) {
        let end = walked + 1 + token.len();
        value = value.pointer(&pointer[walked..end]).ok_or_else(|| {
            let parent = if walked == 0 { "the import" } else { &pointer[..walked] };
            fail(format!("finds nothing: there is no `{token}` in {parent}, which is {}", described(value)))
        })?;
        walked = end;
    }
    Ok(value)
}
