//! `/experiments/:id/candidates/new`.

use assay_model::{
    CandidateId,
    experiments::{CandidateRef, CreateCandidate, Experiment, FieldGroup, GetEditableFields, PreviewChange},
};
use leptos::prelude::*;
use serde_json::Value;

use super::{
    draft::Draft,
    preview::{Preview, preview_of},
    texts::Editor,
};
use crate::{
    api::{Query, Task},
    components::{
        Form, FormActions, Loaded, ParameterSelect, TextArea, TextField, confirm_discarding, confirm_leaving,
    },
    experiments::{frame::use_opened, links},
    format::or_empty,
    location::{use_address, use_parameter},
};

#[component]
pub fn CandidatePage() -> impl IntoView {
    let (address, opened, from) = (use_address(), use_opened(), use_parameter::<CandidateId>("from"));
    let draft = Draft::new(move || {
        opened.experiment.get().map(|found| patch_of(found, from.get())).unwrap_or_default()
    });
    let fields = Query::after(opened.experiment, move |experiment| {
        Some(GetEditableFields { experiment: experiment.id, patch: patch_of(experiment, from.get()) })
    });
    let diff = preview_of(draft);
    let (task, label, rationale) = (Task::new(), RwSignal::new(String::new()), RwSignal::new(String::new()));
    confirm_leaving(move || draft.is_edited() || !label.read().is_empty() || !rationale.read().is_empty());
    let may_change = Callback::new(move |()| !draft.is_edited() || confirm_discarding());
    let submit = move || {
        let operation = draft.change().map(|PreviewChange { experiment, patch, edits }| CreateCandidate {
            experiment,
            label: label.get(),
            rationale: rationale.get(),
            patch,
            edits,
            groups: Vec::new(),
        });
        task.submit(operation, move |candidate| {
            opened.experiment.reload();
            if let Some(id) = opened.id.get() {
                address.go(links::review(id, Some(CandidateRef::Id(candidate.id)), None));
            }
        });
    };
    let starting_point = move |experiment: Experiment| {
        let candidates =
            experiment.candidates.into_iter().map(|candidate| (candidate.id.to_string(), candidate.label));
        let choices: Vec<_> =
            [(String::new(), "The original".to_owned())].into_iter().chain(candidates).collect();
        let selected = Signal::derive(move || or_empty(from.get()));
        (choices.len() > 1).then(
            || view! { <ParameterSelect label="Start from" parameter="from" choices selected may_change /> },
        )
    };
    view! {
        <div class="editor">
            <Form task on_submit=submit>
                <div class="row">
                    <h2 class="grow">"New candidate"</h2>
                    <Loaded query=opened.experiment children=starting_point />
                </div>
                <Editor draft fields focus=FieldGroup::Instructions />
                <TextField
                    label="Label"
                    name="label"
                    value=label
                    placeholder="What it changes, in a few words"
                    required=true
                />
                <TextArea
                    label="Rationale"
                    name="rationale"
                    value=rationale
                    hint="Why the change helps, where it belongs and what it affects. Markdown, with links to the source."
                />
                <FormActions submit="Save candidate" />
            </Form>
            <Preview diff />
        </div>
    }
    .into_any()
}

fn patch_of(experiment: Experiment, id: Option<CandidateId>) -> Vec<Value> {
    let candidate = experiment.candidates.into_iter().find(|candidate| Some(candidate.id) == id);
    candidate.map(|candidate| candidate.patch).unwrap_or_default()
}
