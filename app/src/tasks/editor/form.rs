//! The form of a whole pipeline. It is checked as it is typed.

use std::collections::BTreeMap;

use assay_model::{
    PipelineId,
    tasks::{
        CheckPipeline, CreatePipeline, DataTable, MAX_TASKS, Operator, OperatorGuide, Pipeline, PipelineSpec,
        SavePipeline, WritePipelineFile,
    },
};
use leptos::prelude::*;

use super::{
    describe_group,
    dialogs::{RenameDialog, TomlDialog},
    draft::Draft,
    task_draft::TaskDraft,
    task_form::TaskForm,
};
use crate::{
    api::{Task, preview},
    browser::focus_soon,
    components::{
        Button, FieldError, Form, Glyph, IconButton, SelectField, Submit, TextField, choices, confirm_leaving,
    },
    location::use_address,
    tasks::{
        fields::{KeyField, remember_model},
        links,
    },
};

#[component]
pub fn PipelineForm(
    spec: PipelineSpec,
    table: DataTable,
    saved: Option<(PipelineId, u32)>,
    guides: Vec<OperatorGuide>,
    models: Signal<Vec<String>>,
    on_stored: Option<Callback<()>>,
) -> impl IntoView {
    let (address, task, draft) = (use_address(), Task::new(), Draft::new(table.id, guides, spec));
    let (renaming, toml) = (RwSignal::new(None), RwSignal::new(None));
    let stored = StoredValue::new(saved.map(|_| draft.read()));
    confirm_leaving(move || stored.get_value() != Some(draft.read()));
    let readable = check(draft, task);
    let all = StoredValue::new(table.columns.clone());
    let input_of =
        move |task: TaskDraft| readable.read().get(&task.id()).cloned().unwrap_or_else(|| all.get_value());
    let last_columns = Signal::derive(move || match draft.tasks.items.read().last().copied() {
        Some(last) if last.kind == Operator::Select => last.columns.get(),
        Some(last) => input_of(last),
        None => all.get_value(),
    });
    let card = move |task: TaskDraft| {
        let columns = Signal::derive(move || input_of(task));
        untrack(|| view! { <TaskForm task draft columns models renaming /> }.into_any())
    };
    let done = move |pipeline: Pipeline| {
        if let Some(model) = pipeline.spec.tasks.iter().find_map(|task| task.model.as_ref()) {
            remember_model(&model.to_string());
        }
        if let Some(on_stored) = on_stored {
            on_stored.run(());
        }
        address.go(links::pipeline(pipeline.id, None));
    };
    let submit = move || match saved {
        Some((id, revision)) => {
            task.submit(draft.read().map(|spec| SavePipeline { id, revision, spec }), done)
        }
        None => task.submit(draft.read().map(|spec| CreatePipeline { spec }), done),
    };
    let write = move || {
        let operation =
            draft.read().map(|spec| WritePipelineFile { spec: PipelineSpec { table: None, ..spec } });
        task.submit(operation, move |text| toml.set(Some(text)));
    };
    view! {
        <Form task on_submit=submit>
            <div class="columns">
                <TextField label="Name" name="name" value=draft.name />
                <KeyField columns=table.columns value=draft.key />
            </div>
            <FieldError name="table" />
            <For each=move || draft.tasks.items.get() key=|task| task.identity children=card />
            <FieldError name="tasks" />
            <AddTask draft columns=last_columns />
            {move || groups(draft)}
            <FieldError name="groups" />
            <div class="form-actions editor-actions">
                <Button label="Edit as TOML" on_click=write disabled=task.pending />
                <Submit label=if saved.is_some() { "Save draft" } else { "Create pipeline" } />
            </div>
        </Form>
        <RenameDialog draft renaming />
        <TomlDialog draft toml />
    }
    .into_any()
}

/// Shows the draft's first problem in the form of `task`, and gives the columns that each task can read.
fn check(draft: Draft, task: Task) -> RwSignal<BTreeMap<String, Vec<String>>> {
    let (answer, _) = preview(Memo::new(move |_| Ok(Some(CheckPipeline { spec: draft.read()? }))), task);
    let columns = RwSignal::default();
    Effect::new(move || {
        if let Some(check) = answer.get() {
            columns.set(check.columns);
            task.error.set(check.problem);
        }
    });
    columns
}

#[component]
fn AddTask(draft: Draft, columns: Signal<Vec<String>>) -> impl IntoView {
    let value = RwSignal::new(Operator::Clean.to_string());
    let kind = move || value.read().parse().unwrap_or(Operator::Clean);
    let about = move || draft.guide(kind()).map(|guide| guide.about);
    let add = move || focus_soon(format!("[data-task='{}'] input", draft.add(kind(), columns.get())));
    let disabled = Signal::derive(move || draft.tasks.items.read().len() >= MAX_TASKS);
    view! {
        <div>
            <div class="add-task">
                <SelectField label="Next task" name="next" value choices={choices::<Operator>()} />
                <Button label="Add task" glyph=Glyph::Plus on_click=add disabled />
            </div>
            <p class="hint">{about}</p>
        </div>
    }
    .into_any()
}

fn groups(draft: Draft) -> AnyView {
    let groups = draft.groups.get();
    if groups.is_empty() {
        return ().into_any();
    }
    let items = groups.into_iter().map(|group| {
        let (label, text) = (format!("Remove the group {}", group.name), describe_group(&group));
        let on_click = move || draft.groups.write().retain(|other| *other != group);
        view! {
            <li>
                <span>{text}</span>
                <IconButton label glyph=Glyph::Close on_click />
            </li>
        }
    });
    view! {
        <div>
            <span class="label">"Groups"</span>
            <ul class="list" aria-label="Groups">
                {items.collect_view()}
            </ul>
            <p class="hint">"Each is a semantic task, with the tasks that only prepare its rows."</p>
        </div>
    }
    .into_any()
}
