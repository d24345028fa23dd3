//! An experiment's title, actions and tabs.

use assay_model::{
    ExperimentId, Keyword,
    experiments::{Experiment, RenameExperiment},
};
use leptos::prelude::*;

use super::{counts::SyntheticBadge, frame::use_opened, links, list::DeleteExperimentButton};
use crate::{
    api::Task,
    components::{
        Button, Dialog, Emphasis, Form, FormActions, Glyph, IconButton, LinkButton, PageTitle, Tab,
        TextField, when,
    },
    location::use_address,
};

#[component]
pub fn Header(experiment: Experiment) -> impl IntoView {
    let (address, opened) = (use_address(), use_opened());
    let Experiment { id, title, revision, synthetic, protocol, model, batches, .. } = experiment;
    let renaming = RwSignal::new(false);
    let rename = {
        let title = title.clone();
        move || view! { <RenameDialog id revision title=title.clone() open=renaming /> }
    };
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
                    <IconButton label="Rename" glyph=Glyph::Edit on_click=move || renaming.set(true) />
                    <DeleteExperimentButton
                        id
                        title
                        on_deleted=Callback::new(move |_| address.go("/".to_owned()))
                    />
                </div>
                <div class="row muted small">
                    {model.map(|model| view! { <span>{model}</span> })} <span>{protocol.label()}</span>
                    <span class="code">{id.to_string()}</span>
                </div>
            </div>
            <div class="row">
                <LinkButton label="New scenario" href=links::new_scenario(id) glyph=Glyph::Plus />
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
        </nav>
        {when(move || renaming.get(), rename)}
    }
    .into_any()
}

#[component]
fn RenameDialog(id: ExperimentId, revision: u32, title: String, open: RwSignal<bool>) -> impl IntoView {
    let (opened, task, title) = (use_opened(), Task::new(), RwSignal::new(title));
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
