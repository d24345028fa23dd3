//! `/import`: a request from a file or the clipboard.

use std::collections::BTreeMap;

use assay_model::{
    Error, MAX_IMPORT_BYTES, Result,
    conversation::Protocol,
    experiments::{Experiment, ImportFormat, ImportOptions, Mapping},
};
use leptos::prelude::*;
use web_sys::{Blob, FormData};

use super::links;
use crate::{
    api::{Task, upload},
    components::{
        Choice, ChosenFile, Disclosure, FieldError, FileField, Form, FormActions, Input, PageHeader,
        ParameterTabs, SelectField, TextArea, TextField, choices, optional_text, parsed, when,
    },
    location::{use_address, use_parameter},
};

#[derive(Clone, Copy, Default)]
struct Fields {
    file: ChosenFile,
    response_file: ChosenFile,
    text: RwSignal<String>,
    response_text: RwSignal<String>,
    title: RwSignal<String>,
    format: RwSignal<String>,
    protocol: RwSignal<String>,
    request_pointer: RwSignal<String>,
    response_pointer: RwSignal<String>,
    field_pointers: RwSignal<String>,
}

#[component]
pub fn ImportPage() -> impl IntoView {
    let (address, task, fields) = (use_address(), Task::new(), Fields::default());
    let by = use_parameter::<String>("by");
    let pasting = move || by.read().as_deref() == Some("paste");
    let submit = move || {
        let parts = fields.parts(pasting());
        let send = async { upload::<Experiment>("/upload/experiment", parts?).await };
        task.spawn(send, move |experiment| address.go(links::experiment(experiment.id)));
    };
    let ways =
        vec![(String::new(), "Upload a file".to_owned()), ("paste".to_owned(), "Paste JSON".to_owned())];
    view! {
        <div class="page narrow">
            <PageHeader
                title="Import a request"
                about="A Chat Completions, Responses or Messages request, on its own or inside a capture or a log record."
            />
            <Form task on_submit=submit>
                <ParameterTabs label="Way to import" parameter="by" choices=ways />
                {when(move || !pasting(), move || view! { <Files fields /> })}
                {when(pasting, move || view! { <Texts fields /> })}
                <TextField
                    label="Title"
                    name="title"
                    value=fields.title
                    placeholder="Taken from the request"
                />
                <Shape fields />
                <FormActions submit="Import" />
            </Form>
        </div>
    }
    .into_any()
}

const RESPONSE_HINT: &str = "What the model answered at the time: JSON, or the text of a stream.";

#[component]
fn Files(fields: Fields) -> impl IntoView {
    view! {
        <FileField label="Request file" name="text" file=fields.file />
        <Disclosure summary="Add the historical response">
            <FileField label="Response file" name="response" file=fields.response_file hint=RESPONSE_HINT />
        </Disclosure>
    }
    .into_any()
}

#[component]
fn Texts(fields: Fields) -> impl IntoView {
    let placeholder = r#"{"model": "…", "messages": [{"role": "user", "content": "…"}]}"#;
    view! {
        <TextArea label="Request JSON" name="text" value=fields.text rows=12 input=Input::Code placeholder />
        <Disclosure summary="Add the historical response">
            <TextArea
                label="Response"
                name="response"
                value=fields.response_text
                rows=6
                input=Input::Code
                hint=RESPONSE_HINT
            />
        </Disclosure>
    }
    .into_any()
}

#[component]
fn Shape(fields: Fields) -> impl IntoView {
    let or_recognised =
        |known: Vec<Choice>| [vec![(String::new(), "Recognise by shape".to_owned())], known].concat();
    view! {
        <Disclosure summary="Format and field mappings">
            <div class="columns">
                <SelectField
                    label="Format"
                    name="format"
                    value=fields.format
                    choices=or_recognised(choices::<ImportFormat>())
                />
                <SelectField
                    label="Protocol"
                    name="protocol"
                    value=fields.protocol
                    choices=or_recognised(choices::<Protocol>())
                />
            </div>
            <p class="muted">
                "For another shape, say where things are with JSON Pointers from the root of the document."
            </p>
            <div class="columns">
                <TextField
                    label="Pointer to the request"
                    name="request_pointer"
                    value=fields.request_pointer
                    input=Input::Code
                    placeholder="/payload/request"
                />
                <TextField
                    label="Pointer to the response"
                    name="response_pointer"
                    value=fields.response_pointer
                    input=Input::Code
                    placeholder="/payload/response"
                />
            </div>
            <TextArea
                label="Pointers to single fields"
                name="fields"
                value=fields.field_pointers
                rows=2
                input=Input::Code
                placeholder="model = /metadata/model"
                hint="One a line. Each sets that top-level field of the request."
            />
            <FieldError name="mapping" />
        </Disclosure>
    }
    .into_any()
}

impl Fields {
    /// Pasted text is uploaded like a file, so that both have the same size limit.
    fn parts(self, pasting: bool) -> Result<FormData> {
        let (request, response) = match pasting {
            true => (pasted(self.text), pasted(self.response_text)),
            false => (self.file.get().map(Blob::from), self.response_file.get().map(Blob::from)),
        };
        let missing = if pasting { "paste the request's JSON" } else { "choose a file to import" };
        let request = request.ok_or_else(|| Error::invalid(missing).at("text"))?;
        let options = serde_json::to_string(&self.options()?).map_err(Error::internal)?;

        let refused = |_| Error::internal("the browser could not prepare the upload");
        let parts = FormData::new().map_err(refused)?;
        parts.append_with_str("options", &options).map_err(refused)?;
        for (part, field, content) in [("file", "text", Some(request)), ("response", "response", response)] {
            let Some(content) = content else { continue };
            if content.size() > MAX_IMPORT_BYTES as f64 {
                return Err(Error::too_large("this file", MAX_IMPORT_BYTES).at(field));
            }
            parts.append_with_blob(part, &content).map_err(refused)?;
        }
        Ok(parts)
    }

    fn options(self) -> Result<ImportOptions> {
        Ok(ImportOptions {
            source: None,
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
