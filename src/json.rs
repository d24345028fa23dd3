//! Reading users' files and JSON, with errors that say where the fault is.

use assay_model::{Error, Result};
use serde::{Serialize, de::DeserializeOwned};

/// Turns a file into text. `name` reads as a noun: `request.json`, `the upload`.
pub fn decode(bytes: &[u8], name: &str) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => {
            Err(Error::invalid(format!("{name} is not UTF-8 text; save it as UTF-8 and try again")))
        }
    }
}

/// Parses JSON that a user supplied. The error names the line and column.
pub fn parse<T: DeserializeOwned>(text: &str, name: &str) -> Result<T> {
    if text.trim().is_empty() {
        return Err(Error::invalid(format!("{name} is empty")));
    }
    serde_json::from_str(text).map_err(|error| {
        let message = error
            .to_string()
            .replace("recursion limit exceeded", "it nests deeper than the limit of 128 levels");
        if error.is_data() {
            Error::invalid(format!("{name}: {message}"))
        } else {
            Error::invalid(format!("{name} is not valid JSON: {message}"))
        }
    })
}

/// Compact JSON of one of Assay's own values.
pub fn to_text<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

/// Escapes an object's key for use in a JSON Pointer.
pub fn pointer_token(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}
