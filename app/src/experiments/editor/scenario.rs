//! `/experiments/:id/scenarios/new`.

use assay_model::{
    Result,
    experiments::{CreateScenario, FieldGroup, GetEditableFields, PreviewChange, ScenarioRef},
};
use leptos::prelude::*;

use super::{
    checks::{Checks, ChecksBuilder},
    draft::Draft,
    preview::{Preview, preview_of},
    texts::Editor,
};
use crate::{
    api::{Query, Task},
    components::{Form, FormActions, TextField},
    experiments::{frame::use_opened, links},
    location::use_address,
};

#[component]
pub fn ScenarioPage() -> impl IntoView {
    let (address, opened, draft) = (use_address(), use_opened(), Draft::new(Vec::new));
    let fields = Query::after(opened.experiment, |experiment| {
        Some(GetEditableFields { experiment: experiment.id, patch: Vec::new() })
    });
    let diff = preview_of(draft);
    let (task, label, checks) = (Task::new(), RwSignal::new(String::new()), Checks::default());
    let operation = move || -> Result<CreateScenario> {
        let PreviewChange { experiment, patch, edits } = draft.change()?;
        Ok(CreateScenario { experiment, label: label.get(), patch, edits, checks: checks.read()? })
    };
    let submit = move || {
        task.submit(operation(), move |scenario| {
            opened.experiment.reload();
            if let Some(id) = opened.id.get() {
                address.go(links::review(id, None, Some(ScenarioRef::Id(scenario.id))));
            }
        });
    };
    view! {
        <div class="editor">
            <Form task on_submit=submit>
                <div>
                    <h2>"New scenario"</h2>
                    <p class="muted">
                        "An input for every candidate, and what a good answer to it looks like. Leave the texts alone to check the original input."
                    </p>
                </div>
                <TextField
                    label="Label"
                    name="label"
                    value=label
                    placeholder="The case that it covers"
                    required=true
                />
                <Editor draft fields focus=FieldGroup::Conversation />
                <ChecksBuilder checks />
                <FormActions submit="Save scenario" />
            </Form>
            <Preview diff />
        </div>
    }
    .into_any()
}
