//! The fields of one task. One that a file filled in is shown even where it does not apply, so that it can be emptied.

use assay_model::{
    Keyword,
    tasks::{Operator, OperatorGuide},
};
use leptos::prelude::*;

use super::{
    draft::Draft, function::FunctionFields, parameters::SettingFields, schema::SchemaFields,
    task_draft::TaskDraft,
};
use crate::{
    components::{
        Badge, Card, Checklist, Disclosure, FieldError, Glyph, IconButton, Input, TextArea, TextField,
    },
    format::listed,
    tasks::fields::{ModelField, without},
};

#[component]
pub fn TaskForm(
    task: TaskDraft,
    draft: Draft,
    /// Those that it can read.
    columns: Signal<Vec<String>>,
    models: Signal<Vec<String>>,
    renaming: RwSignal<Option<TaskDraft>>,
) -> impl IntoView {
    let (kind, title) = (task.kind, task.id());
    let (about, example, answer_format, examples) = match draft.guide(kind) {
        Some(OperatorGuide { about, example_prompt, answer_format, functions, .. }) => {
            (about, example_prompt, answer_format, functions)
        }
        None => Default::default(),
    };
    let actions = move || {
        let id = task.id();
        view! {
            <Badge label=kind.label() />
            <IconButton
                label=format!("Rename {id}")
                glyph=Glyph::Edit
                on_click=move || renaming.set(Some(task))
            />
            <IconButton label=format!("Remove {id}") glyph=Glyph::Trash on_click=move || draft.remove(task) />
        }
    };
    let prompt = shown(kind.is_semantic(), task.prompt, || prompt(task, example, answer_format));
    let labels = shown(kind == Operator::SemClassify, task.labels, || {
        view! { <TextArea label="Labels" name=task.name("labels") value=task.labels hint="One a line." /> }
            .into_any()
    });
    let has_fields = kind == Operator::SemMap || !task.fields.items.read().is_empty();
    let offered = Signal::derive(move || without(columns.get(), &draft.key.read()));
    let function = shown(kind.function_role().is_some(), task.function.code, || {
        view! { <FunctionFields task examples columns=offered /> }.into_any()
    });
    view! {
        <div class="task-form" data-task=task.id()>
            <Card title aside=actions>
                <p class="muted">{about}</p>
                <FieldError name=task.name("id") />
                {inputs(task, draft, columns, offered)}
                {short_fields(task, models)}
                {prompt}
                {labels}
                {has_fields.then(|| view! { <SchemaFields task /> })}
                {function}
                <SettingFields task />
            </Card>
        </div>
    }
    .into_any()
}

fn shown(applies: bool, field: RwSignal<String>, show: impl FnOnce() -> AnyView) -> Option<AnyView> {
    (applies || !field.read().is_empty()).then(show)
}

fn inputs(
    task: TaskDraft,
    draft: Draft,
    columns: Signal<Vec<String>>,
    offered: Signal<Vec<String>>,
) -> AnyView {
    let others = Signal::derive(move || without(draft.ids(), &task.id()));
    let legend = match task.kind {
        Operator::Clean => Some("Columns to clean"),
        Operator::Select => Some("Columns to keep"),
        Operator::Contract => Some("Columns to compare"),
        Operator::Derive | Operator::Filter => (!task.columns.read().is_empty()).then_some("Columns"),
        _ => Some("Columns that the model sees"),
    };
    let columns = match legend {
        Some(legend) => view! {
            <Checklist
                legend
                name=task.name("columns")
                offered
                chosen=task.columns
                hint="With none ticked, all but the key."
            />
        }
        .into_any(),
        None => view! {
            <div>
                <span class="label">"Columns that a row has"</span>
                <p class="code">{move || listed(&columns.read())}</p>
            </div>
        }
        .into_any(),
    };
    view! {
        <div class="columns">
            <Checklist
                legend="Reads"
                name=task.name("after")
                offered=others
                chosen=task.after
                hint="With no task ticked, the table. Several tasks are joined by key."
            />
            {columns}
        </div>
    }
    .into_any()
}

fn short_fields(task: TaskDraft, models: Signal<Vec<String>>) -> AnyView {
    let model = shown(task.kind.is_semantic(), task.model, || {
        view! { <ModelField name=task.name("model") value=task.model models /> }.into_any()
    });
    let embedding_model = shown(task.kind.is_indexed(), task.embedding_model, || {
        view! {
            <TextField
                label="Embedding model"
                name=task.name("embedding_model")
                value=task.embedding_model
                input=Input::Code
                placeholder="Optional"
                hint="Also finds candidates that share no words."
                suggestions=models
            />
        }
        .into_any()
    });
    let default = task.kind.default_output();
    let output = shown(default.is_some(), task.output, || {
        let placeholder = default.unwrap_or_default();
        view! {
            <TextField
                label="New column"
                name=task.name("output")
                value=task.output
                input=Input::Code
                placeholder
            />
        }
        .into_any()
    });
    view! { <div class="columns">{model} {embedding_model} {output}</div> }.into_any()
}

fn prompt(task: TaskDraft, placeholder: String, answer_format: String) -> AnyView {
    view! {
        <TextArea label="Prompt" name=task.name("prompt") value=task.prompt placeholder />
        <Disclosure summary="The answer format, which follows the prompt" open=true>
            <pre class="muted">{answer_format}</pre>
        </Disclosure>
    }
    .into_any()
}
