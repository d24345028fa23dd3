//! `/experiments/:id/scenarios/new`.

use assay_model::{
    Result, ScenarioId,
    experiments::{
        CreateScenario, Experiment, FieldGroup, GetEditableFields, PreviewChange, Scenario, ScenarioRef,
    },
};
use leptos::prelude::*;

use super::{
    checks::{Checks, ChecksBuilder},
    draft::Draft,
    preview::{Preview, preview_of},
    texts::Editor,
};
use crate::{
    api::{Query, Task, call},
    components::{Form, FormActions, TextField, confirm_leaving},
    experiments::{frame::use_opened, links},
    location::{use_address, use_parameter},
};

#[component]
pub fn ScenarioPage() -> impl IntoView {
    let (address, opened, from) = (use_address(), use_opened(), use_parameter::<ScenarioId>("from"));
    let copied_from = move |experiment: Experiment| -> Option<Scenario> {
        let from = from.get()?;
        experiment.scenarios.into_iter().find(|scenario| scenario.id == from)
    };
    let copied = move || opened.experiment.get().and_then(copied_from);
    let patch_of = |scenario: Option<Scenario>| scenario.map(|scenario| scenario.patch).unwrap_or_default();
    let draft = Draft::new(move || patch_of(copied()));
    let fields = Query::after(opened.experiment, move |experiment| {
        Some(GetEditableFields { experiment: experiment.id, patch: patch_of(copied_from(experiment)) })
    });
    let diff = preview_of(draft);
    let (task, label) = (Task::new(), RwSignal::new(String::new()));
    let checks = Checks::new(move || copied().map(|scenario| scenario.checks).unwrap_or_default());
    confirm_leaving(move || draft.is_edited() || checks.are_edited() || !label.read().is_empty());
    let operation = move || -> Result<CreateScenario> {
        let PreviewChange { experiment, patch, edits } = draft.change()?;
        Ok(CreateScenario { experiment, label: label.get(), patch, edits, checks: checks.read()? })
    };
    let submit = move || {
        let (operation, place_error) = (operation(), checks.error_placer());
        task.spawn(async move { call(operation?).await.map_err(place_error) }, move |scenario| {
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
