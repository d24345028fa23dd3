//! An experiment's title, actions and tabs.

use assay_model::{
    Keyword,
    experiments::{Experiment, RenameExperiment},
};
use leptos::prelude::*;

use super::{counts::SyntheticBadge, frame::use_opened, links, list::DeleteExperimentButton};
use crate::{
    api::Task,
    components::{
        Badge, Button, Dialog, Emphasis, Form, FormActions, Glyph, IconButton, LinkButton, PageTitle, Tab,
        TextField, Tone,
    },
    format,
    location::use_address,
};

#[component]
pub fn Header(experiment: Experiment) -> impl IntoView {
    let (address, opened) = (use_address(), use_opened());
    let Experiment { id, title, synthetic, protocol, model, batches, provenance, notes, .. } = experiment;
    let notes = (!notes.is_empty()).then(|| {
        let href = format!("{}?artifact=source", links::experiment(id));
        view! { <a href=href>{format::count(notes.len() as u64, "import note")}</a> }
    });
    let export = format!("{}/export", links::experiment(id));
    let origin = provenance.last().map(|trip| {
        let title = format!(
            "It was the experiment {}. Imported by {}, {}",
            trip.experiment, trip.imported_by, trip.imported_at
        );
        view! {
            <span title=title>
                {format!("From a bundle that {} exported, {}", trip.exported_by, trip.exported_at)}
            </span>
        }
    });
    let is_at = move |href: String| Signal::derive(move || *address.path.read() == href);
    let (edit, replay) = match experiment.candidates.is_empty() {
        true => (Emphasis::Primary, Emphasis::Normal),
        false => (Emphasis::Normal, Emphasis::Primary),
    };
    let toggle_sidebar = move || opened.sidebar_open.update(|open| *open = !*open);
    view! {
        <PageTitle text=title.clone() />
        <header class="page-header experiment-header">
            <IconButton
                label="Show or hide the list of experiments"
                glyph=Glyph::Sidebar
                on_click=toggle_sidebar
            />
            <div class="grow">
                <div class="row tight">
                    <h1>{title.clone()}</h1>
                    <SyntheticBadge synthetic />
                    {experiment
                        .admin_only
                        .then(|| view! { <Badge label="Administrators only" tone=Tone::Warning /> })}
                    <IconButton
                        label="Rename"
                        glyph=Glyph::Edit
                        on_click=move || opened.rename_open.set(true)
                    />
                    <DeleteExperimentButton
                        id
                        title
                        open=opened.deleting(id)
                        on_deleted=Callback::new(move |_| address.go("/".to_owned()))
                    />
                </div>
                <div class="row muted small">
                    {model.map(|model| view! { <span>{model}</span> })} <span>{protocol.label()}</span>
                    <span class="code">{id.to_string()}</span> {notes} {origin}
                </div>
            </div>
            <div class="row">
                <LinkButton label="New scenario" href=links::new_scenario(id, None) glyph=Glyph::Plus />
                <LinkButton
                    label="Edit prompt"
                    href=links::new_candidate(id, None)
                    glyph=Glyph::Edit
                    emphasis=edit
                />
                <Button
                    label="Replay"
                    glyph=Glyph::Play
                    emphasis=replay
                    on_click=move || opened.replay_open.set(true)
                />
            </div>
        </header>
        <nav class="tabs" aria-label="Experiment">
            <Tab label="Changes" href=links::experiment(id) current=is_at(links::experiment(id)) />
            <Tab
                label="Run history"
                href=links::history(id)
                current=is_at(links::history(id))
                count=batches
            />
            <Tab label="Export" href=export.clone() current=is_at(export) />
        </nav>
    }
    .into_any()
}

#[component]
pub fn RenameDialog() -> impl IntoView {
    let opened = use_opened();
    let Some(Experiment { id, revision, title, .. }) = opened.experiment.get() else { return ().into_any() };
    let (open, task, title) = (opened.rename_open, Task::new(), RwSignal::new(title));
    let submit = move || {
        task.run(RenameExperiment { id, revision, title: title.get() }, move |()| {
            open.set(false);
            opened.experiment.reload();
        });
    };
    view! {
        <Dialog title="Rename the experiment" open>
            <Form task on_submit=submit>
                <TextField label="Title" name="title" value=title required=true />
                <FormActions submit="Save" />
            </Form>
        </Dialog>
    }
    .into_any()
}
