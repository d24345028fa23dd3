//! `/experiments/:id/runs`: every replay, a row for each batch.

mod checks;
mod drawer;
mod evidence;
mod run;

use assay_model::{
    JobId,
    experiments::{Batch, BatchPage, DeleteBatch, ListBatches},
};
use leptos::prelude::*;

use self::{drawer::RunDrawer, evidence::BatchLinks};
use super::{counts::Counts, frame::use_opened};
use crate::{
    api::{Query, Task},
    browser::use_hydrated,
    components::{
        Button, DeleteButton, Empty, Glyph, JobStateBadge, Loaded, Pager, ResumeButton, SimulatedBadge, Table,
    },
    format::{self, or_empty},
    location::{use_address, use_parameter},
};

#[component]
pub fn HistoryPage() -> impl IntoView {
    let (address, opened, hydrated) = (use_address(), use_opened(), use_hydrated());
    let (before, batch) = (use_parameter::<JobId>("before"), use_parameter::<JobId>("batch"));
    let batches = Query::after(opened.experiment, move |experiment| {
        Some(ListBatches { experiment: experiment.id, before: before.get() })
    });
    let turn_to =
        move |before: Option<JobId>| Callback::new(move |()| address.set(&[("before", &or_empty(before))]));
    let content = move |page: BatchPage| {
        if page.batches.is_empty() && before.get().is_none() {
            return view! {
                <Empty
                    title="No replays yet"
                    about="Each replay is kept here, with the request, response and checks of every run."
                >
                    <Button
                        label="Plan a replay"
                        glyph=Glyph::Play
                        on_click=move || opened.replay_open.set(true)
                    />
                </Empty>
            }
            .into_any();
        }
        view! {
            <Table
                label="Replays"
                stacks=true
                columns=&["Started", "State", "Results", "Model", "Size", "#Spent", ""]
            >
                {page.batches.into_iter().map(|batch| view! { <Row batch /> }).collect_view()}
            </Table>
            <Pager
                back=("Newest", before.get().map(|_| turn_to(None)))
                forward=("Older", page.next.map(Some).map(turn_to))
            />
        }
        .into_any()
    };
    let drawer =
        move || batch.get().filter(|_| hydrated.get()).map(|batch| view! { <RunDrawer batch /> }).into_any();
    view! {
        <Loaded query=batches children=content />
        {drawer}
    }
    .into_any()
}

#[component]
fn Row(batch: Batch) -> impl IntoView {
    let Batch { job, model, simulated, candidates, scenarios, repeats, counts, logs, .. } = batch;
    let (address, id, experiment) = (use_address(), job.id, use_opened().experiment);
    let size = [(candidates, "version"), (scenarios, "scenario"), (repeats, "repeat")];
    let reload = Callback::new(move |()| experiment.reload());
    let delete = Callback::new(move |task: Task| task.run(DeleteBatch { id }, move |()| experiment.reload()));
    view! {
        <tr>
            <td class="nowrap">
                <a class="row-link" href=move || address.with(&[("batch", &id.to_string())]) data-noscroll="">
                    {job.created_at.to_string()}
                </a>
            </td>
            <td>
                <JobStateBadge state=job.state />
            </td>
            <td>
                <Counts counts job_is_active=job.state.is_active() />
            </td>
            <td>
                <span class="row tight">
                    <span>{model.to_string()}</span>
                    <SimulatedBadge simulated />
                </span>
                <BatchLinks logs />
            </td>
            <td class="muted">{size.map(|(value, noun)| format::count(value, noun)).join(" × ")}</td>
            <td class="numeric">{format::spend(Some(job.spent_usd), job.unpriced_calls.into())}</td>
            <td class="actions">
                <ResumeButton job on_resumed=reload />
                <DeleteButton
                    open=use_opened().deleting(id)
                    thing="this replay"
                    consequence="Its runs go with it; what they cost stays in Usage."
                    on_confirm=delete
                />
            </td>
        </tr>
    }
    .into_any()
}
