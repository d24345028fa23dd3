//! What the import form holds, and the upload that it makes.

use std::collections::BTreeMap;

use assay_model::{
    Error, MAX_IMPORT_BYTES, Result,
    experiments::{ImportOptions, Mapping},
};
use leptos::prelude::*;
use web_sys::{Blob, FormData};

use crate::components::{ChosenFile, optional_text, parsed};

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Upload,
    Paste,
}

#[derive(Clone, Copy, Default)]
pub struct Fields {
    pub file: ChosenFile,
    pub response_file: ChosenFile,
    pub text: RwSignal<String>,
    pub response_text: RwSignal<String>,
    pub source: RwSignal<String>,
    pub reference: RwSignal<String>,
    pub title: RwSignal<String>,
    pub format: RwSignal<String>,
    pub protocol: RwSignal<String>,
    pub request_pointer: RwSignal<String>,
    pub response_pointer: RwSignal<String>,
    pub field_pointers: RwSignal<String>,
}

impl Fields {
    /// Pasted text is uploaded like a file, so that both have the same size limit.
    pub fn parts(self, way: Way, entry: Option<u32>) -> Result<FormData> {
        let (request, response, missing) = match way {
            Way::Paste => {
                (pasted(self.text), pasted(self.response_text), "paste a request or a curl command")
            }
            Way::Upload => (
                self.file.get().map(Blob::from),
                self.response_file.get().map(Blob::from),
                "choose a file to import",
            ),
        };
        let options = serde_json::to_string(&self.options(entry)?).map_err(Error::internal)?;

        let refused = |_| Error::internal("the browser could not prepare the upload");
        let parts = FormData::new().map_err(refused)?;
        parts.append_with_str("options", &options).map_err(refused)?;
        let request = match optional_text(self.reference) {
            Some(reference) => {
                parts.append_with_str("reference", &reference).map(|()| None).map_err(refused)?
            }
            None => Some(request.ok_or_else(|| Error::invalid(missing).at("text"))?),
        };
        for (part, field, content) in [("file", "text", request), ("response", "response", response)] {
            let Some(content) = content else { continue };
            if content.size() > MAX_IMPORT_BYTES as f64 {
                return Err(Error::too_large("this file", MAX_IMPORT_BYTES).at(field));
            }
            parts.append_with_blob(part, &content).map_err(refused)?;
        }
        Ok(parts)
    }

    fn options(self, entry: Option<u32>) -> Result<ImportOptions> {
        Ok(ImportOptions {
            source: optional_text(self.source),
            entry: entry.map(|number| format!("#{number}")),
            title: optional_text(self.title),
            format: parsed(self.format, "format")?,
            protocol: parsed(self.protocol, "protocol")?,
            mapping: Mapping {
                request_pointer: optional_text(self.request_pointer),
                response_pointer: optional_text(self.response_pointer),
                fields: field_pointers(&self.field_pointers.read())?,
            },
        })
    }
}

fn pasted(field: RwSignal<String>) -> Option<Blob> {
    optional_text(field)?;
    Blob::new_with_str_sequence(&js_sys::Array::of1(&field.get().into())).ok()
}

fn field_pointers(text: &str) -> Result<BTreeMap<String, String>> {
    let mut pointers = BTreeMap::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let invalid = |cause| Error::invalid(format!("`{line}` {cause}")).at("fields");
        let (field, pointer) = line
            .split_once('=')
            .ok_or_else(|| invalid("has no `=`; write it like model = /metadata/model"))?;
        if pointers.insert(field.trim().to_owned(), pointer.trim().to_owned()).is_some() {
            return Err(invalid("sets a field that an earlier line sets; keep one of them"));
        }
    }
    Ok(pointers)
}
