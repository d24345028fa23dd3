//! A pipeline's name and versions, and what can be done with it.

use assay_model::tasks::{DeclarePipeline, DeletePipeline, Pipeline, StartVersion};
use leptos::prelude::*;

use crate::{
    api::{Query, Task},
    components::{
        Badge, Button, DeleteButton, Dialog, Emphasis, Form, FormActions, Glyph, LinkButton, PageHeader, Tab,
        TaskError, Tone,
    },
    location::use_address,
    tasks::links,
};

/// Which are open. Kept by the page, they outlive its refreshes during a run.
#[derive(Clone, Copy, Default)]
pub struct Dialogs {
    pub run: RwSignal<bool>,
    pub declare: RwSignal<bool>,
    delete: RwSignal<bool>,
}

#[component]
pub fn Header(pipeline: Pipeline, dialogs: Dialogs) -> impl IntoView {
    let Pipeline { id, version, latest_version, is_declared, spec, table, .. } = pipeline;
    let (address, task) = (use_address(), Task::new());
    let on_confirm = Callback::new(move |task: Task| {
        task.run(DeletePipeline { id }, move |()| address.go(links::HOME.to_owned()));
    });
    let start_version =
        move || task.run(StartVersion { id, from: version }, move |_| address.go(links::edit(id)));
    let changes = match is_declared {
        true => view! { <Button label="New version" glyph=Glyph::Plus on_click=start_version disabled=task.pending /> }
            .into_any(),
        false => view! {
            <LinkButton label="Edit" glyph=Glyph::Edit href=links::edit(id) />
            <Button label="Declare" on_click=move || dialogs.declare.set(true) />
        }
        .into_any(),
    };
    let tab = |number: u32| {
        let (label, href) = (format!("Version {number}"), links::pipeline(id, Some(number)));
        view! { <Tab label href current=number == version /> }
    };
    let versions = (latest_version > 1).then(|| {
        view! {
            <nav class="segments" aria-label="Versions">
                {(1..=latest_version).map(tab).collect_view()}
            </nav>
        }
    });
    let thing = format!("pipeline “{}”", spec.name);
    let key = spec.key.map_or("row numbers".to_owned(), |key| format!("“{key}”"));
    view! {
        <a class="way-back" href=links::HOME>
            "All pipelines"
        </a>
        <PageHeader title=spec.name>
            <DeleteButton
                thing
                consequence="All of its versions and runs go with it. Its table stays."
                on_confirm
                open=dialogs.delete
            />
            {changes}
            <Button
                label="Run"
                glyph=Glyph::Play
                emphasis=Emphasis::Primary
                on_click=move || dialogs.run.set(true)
            />
        </PageHeader>
        <TaskError task />
        <div class="row">
            <VersionBadge version is_declared />
            <p class="muted">
                "On " <a href=links::table(table.id)>{table.name}</a> {format!(", keyed by {key}")}
            </p>
        </div>
        {versions}
    }
    .into_any()
}

#[component]
pub fn VersionBadge(version: u32, is_declared: bool) -> impl IntoView {
    let (state, tone) = if is_declared { ("declared", Tone::Accent) } else { ("draft", Tone::Neutral) };
    view! { <Badge label=format!("Version {version}, {state}") tone /> }.into_any()
}

/// It declares the revision that was on show when it opened.
#[component]
pub fn DeclareDialog(query: Query<Pipeline>, open: RwSignal<bool>) -> impl IntoView {
    let Some(Pipeline { id, version, revision, .. }) = query.get() else { return ().into_any() };
    let task = Task::new();
    task.on_conflict(move || query.reload());
    let submit = move || {
        task.run(DeclarePipeline { id, revision }, move |_| {
            open.set(false);
            query.reload();
        });
    };
    view! {
        <Dialog title=format!("Declare version {version}?") open>
            <Form task on_submit=submit>
                <p>
                    "Declaring freezes its tasks, prompts and parameters for good. It can still be run, and a new version can start from it."
                </p>
                <FormActions submit="Declare" />
            </Form>
        </Dialog>
    }
    .into_any()
}
