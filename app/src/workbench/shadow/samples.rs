//! `/workbench/samples`: what was sampled, without its text.

use assay_model::{
    CallId, Keyword,
    shadow::{ListSamples, Sample, SamplePage},
};
use leptos::prelude::*;

use super::sample::SampleDrawer;
use crate::{
    api::Query,
    browser::use_hydrated,
    components::{Empty, LinkButton, Loaded, PageHeader, Pager, Table},
    format::{number, or_empty},
    location::{use_address, use_parameter},
    workbench::cells::{figure, model_cell},
};

const COLUMNS: &[&str] = &["Time", "Key", "Route", "Task", "Answered by", "#Matches"];

#[component]
pub fn SamplesPage() -> impl IntoView {
    let (address, before, shown) =
        (use_address(), use_parameter("before"), use_parameter::<CallId>("sample"));
    let page = Query::new(move || ListSamples { before: before.get() });
    let turn_to =
        move |before: Option<CallId>| Callback::new(move |()| address.push(&[("before", &or_empty(before))]));
    let show = move |SamplePage { samples, next }| {
        let rows = match samples.is_empty() {
            true => view! {
                <Empty
                    title="No samples"
                    about="A key with a shadow evaluation rate keeps that share of its routed requests here, for the league to replay."
                >
                    <LinkButton label="Go to keys" href="/settings/users" />
                </Empty>
            }
            .into_any(),
            false => view! {
                <Table label="Samples" stacks=true columns=COLUMNS>
                    {samples.into_iter().map(|sample| view! { <Row sample /> }).collect_view()}
                </Table>
            }
            .into_any(),
        };
        view! {
            <PageHeader
                title="Samples"
                about="Requests kept for shadow evaluation. Their text is loaded only when you ask. Times are in UTC."
            />
            {rows}
            <Pager
                back=("Newest", before.get_untracked().map(|_| turn_to(None)))
                forward=("Older", next.map(Some).map(turn_to))
            />
        }
    };
    let (hydrated, on_change) = (use_hydrated(), Callback::new(move |()| page.reload()));
    let drawer = move || {
        let id = shown.get().filter(|_| hydrated.get());
        id.map(|id| untrack(|| view! { <SampleDrawer id on_change /> })).into_any()
    };
    view! {
        <Loaded query=page essential=true on_retry=on_change children=show />
        {drawer}
    }
    .into_any()
}

#[component]
fn Row(sample: Sample) -> impl IntoView {
    let Sample { id, created_at, key, route, task, model, simulated, matches, .. } = sample;
    let address = use_address();
    view! {
        <tr>
            <td class="nowrap">
                <a
                    class="row-link"
                    href=move || address.with(&[("sample", &id.to_string())])
                    data-noscroll=""
                >
                    {created_at.to_string()}
                </a>
            </td>
            <td>
                <span class="name">{key}</span>
            </td>
            <td>
                <span class="code name">{route}</span>
            </td>
            <td>{task.label()}</td>
            {model_cell(&model, simulated)}
            {figure("Matches", number(matches.len() as u64))}
        </tr>
    }
    .into_any()
}
