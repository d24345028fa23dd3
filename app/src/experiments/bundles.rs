//! `/experiments/:id/export` and `/import/bundle`: moving an experiment between workspaces.

use assay_model::{
    MAX_BUNDLE_BYTES,
    experiments::{CheckExport, Experiment, ExportCheck},
};
use leptos::prelude::*;

use super::{frame::use_opened, links};
use crate::{
    api::{Query, Task, upload},
    components::{Card, ChosenFile, FileField, Form, FormActions, Loaded, Notice, PageHeader, Tone},
    format,
    location::use_address,
};

#[component]
pub fn ExportPage() -> impl IntoView {
    let opened = use_opened();
    let check = Query::after(opened.experiment, |experiment| Some(CheckExport { experiment: experiment.id }));
    let is_busy = Memo::new(move |_| opened.activity.get().is_some_and(|activity| activity.is_busy));
    Effect::watch(move || is_busy.get(), move |_, _, _| check.reload(), false);
    let offer = move |ExportCheck { bytes, warnings, drafts }: ExportCheck| {
        let label = if warnings.is_empty() { "Download the bundle" } else { "Download it anyway" };
        let href = opened.id.get_untracked().map(|id| format!("/download/bundles/{id}"));
        let warning = |warning: String| view! { <Notice tone=Tone::Warning>{warning}</Notice> };
        let drafts =
            (drafts > 0).then(|| format!(" · without {}", format::count(drafts, "unfinished comment")));
        view! {
            {warnings.into_iter().map(warning).collect_view()}
            <div class="row">
                <a class="button primary" href=href download>
                    {label}
                </a>
                <span class="muted">{format!("{} kB", format::number(bytes.div_ceil(1000)))} {drafts}</span>
            </div>
        }
    };
    view! {
        <Card title="Export">
            <p>
                "A bundle is one file with this experiment's source, candidates, scenarios, runs and reviews. "
                "It holds the prompts and the responses in full, so read it before you share it."
            </p>
            <p class="muted">"It holds no provider, log source, observer to run, or agent command."</p>
            <Loaded query=check children=offer />
        </Card>
    }
    .into_any()
}

#[component]
pub fn ImportBundlePage() -> impl IntoView {
    let (address, task, file) = (use_address(), Task::new(), ChosenFile::default());
    let submit = move || {
        let parts = file.parts("text", "choose a bundle to import", MAX_BUNDLE_BYTES);
        let send = async { upload::<Experiment>("/upload/bundle", parts?).await };
        task.spawn(send, move |experiment| address.go(links::experiment(experiment.id)));
    };
    let hint = "A file that Assay exported. It becomes a new experiment, and nothing in it is run.";
    view! {
        <div class="page narrow">
            <PageHeader title="Import a bundle" />
            <Form task on_submit=submit>
                <FileField label="Bundle" name="text" file hint />
                <FormActions submit="Import" />
            </Form>
        </div>
    }
    .into_any()
}
