//! `/import`: a request from a file, the clipboard or a log source.

mod fields;
mod picker;
mod shape;

use assay_model::{
    Result,
    experiments::{Experiment, ImportEntries, ListLogSourceChoices, LogSourceChoice, MAX_IMPORT_ENTRIES},
};
use leptos::prelude::*;

use self::{
    fields::{Fields, Way},
    picker::Picker,
    shape::Shape,
};
use super::links;
use crate::{
    api::{Query, Task, upload},
    components::{
        Disclosure, Emphasis, FileField, Form, FormActions, Input, LinkButton, Loaded, PageHeader,
        ParameterTabs, SelectField, TextArea, TextField, when,
    },
    location::{use_address, use_parameter},
};

#[component]
pub fn ImportPage() -> impl IntoView {
    let sources = Query::new(|| ListLogSourceChoices {});
    let (address, task, fields) = (use_address(), Task::new(), Fields::default());
    let by = use_parameter::<String>("by");
    let way = move || if by.read().as_deref() == Some("paste") { Way::Paste } else { Way::Upload };
    let offered = RwSignal::new(None);
    let done = move |outcome| match outcome {
        Outcome::Imported(experiment) => address.go(links::experiment(experiment.id)),
        Outcome::Many(entries) => offered.set(Some(entries)),
    };
    let submit = move || task.spawn(send(fields, way(), None), done);
    let choose =
        Callback::new(move |(task, number): (Task, u32)| task.spawn(send(fields, way(), Some(number)), done));
    let picker = move || {
        let picker = |ImportEntries { entries, .. }| {
            view! { <Picker entries on_choose=choose on_close=Callback::new(move |()| offered.set(None)) /> }
        };
        offered.get().map(picker).into_any()
    };
    let ways = vec![(String::new(), "Upload a file".to_owned()), ("paste".to_owned(), "Paste".to_owned())];
    view! {
        <div class="page narrow">
            <PageHeader title="Import a request" about=ABOUT />
            <Form task on_submit=submit>
                <div class="row import-ways">
                    <ParameterTabs label="Way to import" parameter="by" choices=ways />
                    <LinkButton label="Import a bundle" href="/import/bundle" emphasis=Emphasis::Quiet />
                </div>
                {when(move || way() == Way::Upload, move || view! { <Files fields /> })}
                {when(move || way() == Way::Paste, move || view! { <Texts fields /> })}
                <Loaded query=sources let:sources>
                    <Sources fields sources />
                </Loaded>
                <TextField
                    label="Title"
                    name="title"
                    value=fields.title
                    placeholder="Taken from the request"
                />
                <Shape fields />
                <FormActions submit="Import" />
            </Form>
            {picker}
        </div>
    }
    .into_any()
}

const ABOUT: &str = "A request body, a curl command, a HAR, an OpenAI batch, or a log from Langfuse, LiteLLM, \
                     Bifrost or OpenTelemetry. Credentials are dropped before anything is stored.";

enum Outcome {
    Imported(Box<Experiment>),
    Many(ImportEntries),
}

/// Every entry is fetched at once, so that filtering does not upload the file again.
async fn send(fields: Fields, way: Way, entry: Option<u32>) -> Result<Outcome> {
    let parts = untrack(|| fields.parts(way, entry))?;
    match upload("/upload/experiment", parts.clone()).await {
        Err(error) if entry.is_none() && error.field.as_deref() == Some("entry") => {
            upload(&format!("/upload/entries?limit={MAX_IMPORT_ENTRIES}"), parts).await.map(Outcome::Many)
        }
        outcome => outcome.map(Outcome::Imported),
    }
}

const RESPONSE_HINT: &str =
    "What the model answered at the time: JSON, the text of a stream, or a batch's output.";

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
        <TextArea
            label="Request or curl command"
            name="text"
            value=fields.text
            rows=12
            input=Input::Code
            placeholder
        />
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
fn Sources(fields: Fields, sources: Vec<LogSourceChoice>) -> impl IntoView {
    if sources.is_empty() {
        return ().into_any();
    }
    let named = sources.iter().map(|source| (source.name.clone(), source.name.clone()));
    let choices = [(String::new(), "None".to_owned())].into_iter().chain(named).collect::<Vec<_>>();
    let can_fetch =
        move || sources.iter().any(|source| source.can_fetch && source.name == *fields.source.read());
    let reference = move || {
        // A reference that is no longer on show must not be fetched.
        on_cleanup(move || _ = fields.reference.try_set(String::new()));
        view! {
            <TextField
                label="Record ID or URL"
                name="reference"
                value=fields.reference
                input=Input::Code
                hint="Fetched from the source, in place of a file or pasted text."
            />
        }
    };
    view! {
        <div class="columns">
            <SelectField
                label="Log source"
                name="source"
                value=fields.source
                choices
                hint="Its mapping says where the request is in a record."
            />
            {when(can_fetch, reference)}
        </div>
    }
    .into_any()
}
