//! The list of requests.

use assay_model::{
    CallId,
    traffic::{CLIENT_LEFT, RequestPage, ServedRequest},
};
use leptos::{html, prelude::*};

use crate::{
    components::{Badge, Empty, Glyph, Pager, ParameterTabs, SectionHeader, SimulatedBadge, Table, Tone},
    format::{cost, count, duration, or_empty},
    location::{use_address, use_parameter},
};

const COLUMNS: &[&str] = &["Time", "Key", "Asked for", "Sent to", "Outcome", "#Latency", "#Cost"];

#[component]
pub fn Requests(page: RequestPage) -> impl IntoView {
    let (address, before) = (use_address(), use_parameter::<CallId>("before").get_untracked());
    let (only, top) = (use_parameter::<String>("only"), NodeRef::<html::Div>::new());
    let is_narrowed = before.is_some() || only.read_untracked().is_some();
    if page.requests.is_empty() && !is_narrowed {
        return ().into_any();
    }
    let turn_to = move |before: Option<CallId>| {
        Callback::new(move |()| {
            address.push(&[("before", &or_empty(before))]);
            if let Some(top) = top.get_untracked() {
                top.scroll_into_view();
            }
        })
    };
    let choices = [("", "All"), ("errors", "Errors"), ("kept", "With text")]
        .map(|(value, label)| (value.to_owned(), label.to_owned()));
    let rows = match page.requests.is_empty() {
        true => (move || no_requests(only.read().as_deref())).into_any(),
        false => view! {
            <Table label="Requests" stacks=true columns=COLUMNS>
                {page.requests.into_iter().map(|request| view! { <Row request /> }).collect_view()}
            </Table>
        }
        .into_any(),
    };
    view! {
        <div node_ref=top>
            <SectionHeader title="Requests">
                <ParameterTabs
                    label="Which requests"
                    parameter="only"
                    choices=choices.to_vec()
                    cursor="before"
                />
            </SectionHeader>
        </div>
        {rows}
        <Pager
            back=("Newest", before.map(|_| turn_to(None)))
            forward=("Older", page.next.map(Some).map(turn_to))
        />
    }
    .into_any()
}

#[component]
pub fn OutcomeBadge(status: u16) -> impl IntoView {
    let (label, tone, glyph) = match status {
        ..400 => ("Answered".to_owned(), Tone::Good, Glyph::Check),
        CLIENT_LEFT => ("Cancelled".to_owned(), Tone::Neutral, Glyph::Dash),
        _ => (format!("Error {status}"), Tone::Bad, Glyph::Alert),
    };
    view! { <Badge label tone glyph /> }.into_any()
}

#[component]
fn Row(request: ServedRequest) -> impl IntoView {
    let ServedRequest {
        id,
        created_at,
        key,
        asked,
        model,
        status,
        error,
        latency_ms,
        cost_usd,
        attempts,
        findings,
        ..
    } = request;
    let address = use_address();
    let calls = attempts.iter().filter_map(|attempt| attempt.call.as_ref());
    let (made, simulated) = (calls.clone().count() as u64, calls.clone().any(|call| call.simulated));
    let marks = [
        (made > 1).then(|| (count(made, "call"), Tone::Neutral)),
        findings.filter(|findings| findings.high > 0).map(|_| ("Secret".to_owned(), Tone::Warning)),
        request.text_expires_at.map(|_| ("Text".to_owned(), Tone::Neutral)),
    ];
    view! {
        <tr>
            <td class="nowrap">
                <a
                    class="row-link"
                    href=move || address.with(&[("request", &id.to_string())])
                    data-noscroll=""
                >
                    {created_at.rfc3339()[5..19].replace('T', " ")}
                </a>
            </td>
            <td>
                <span class="name">{key.label}</span>
            </td>
            <td>
                <span class="code name">{asked}</span>
            </td>
            <td data-label="Sent to">
                <span class="code name">{model.map_or("–".to_owned(), |model| model.to_string())}</span>
            </td>
            <td title=error>
                <span class="badges">
                    <OutcomeBadge status />
                    {marks
                        .into_iter()
                        .flatten()
                        .map(|(label, tone)| view! { <Badge label tone /> })
                        .collect_view()}
                    <SimulatedBadge simulated />
                </span>
            </td>
            <td class="numeric">{duration(latency_ms)}</td>
            <td class="numeric">{cost(cost_usd)}</td>
        </tr>
    }
    .into_any()
}

fn no_requests(only: Option<&str>) -> AnyView {
    let (title, about) = match only {
        Some("errors") => ("No errors", "No request that matches the filters ended in an error."),
        Some("kept") => ("No requests with text", "Text is kept only for keys that opt in."),
        _ => ("No such requests", "Widen the period, or clear a filter."),
    };
    view! { <Empty title about /> }.into_any()
}
