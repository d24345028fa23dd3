//! `/gateway/traffic`. Its filters are in its URL.

use std::time::Duration;

use assay_model::{
    CallId, Keyword,
    traffic::{Breakdown, Facet, GetTraffic, ListRequests, RequestPage, Traffic, TrafficFilter, Window},
    usage::Purpose,
};
use leptos::prelude::*;

use super::{connect::Connect, overview::Overview, request::RequestDrawer, requests::Requests};
use crate::{
    api::Query,
    browser::{pause_polling, run_while_shown, use_hydrated},
    components::{Button, Choice, Empty, Loaded, PageHeader, ParameterSelect, choices},
    format::or_empty,
    location::use_parameter,
};

/// An empty page waits for its first request. A full one keeps still until it is asked.
const WAITING_PAUSE: Duration = Duration::from_secs(3);

#[component]
pub fn TrafficPage() -> impl IntoView {
    let (window, key, model) = (use_parameter("last"), use_parameter("key"), use_parameter("model"));
    let (purpose, by) = (use_parameter("purpose"), use_parameter("by"));
    let (only, before, shown) =
        (use_parameter::<String>("only"), use_parameter("before"), use_parameter::<CallId>("request"));
    let filter = move || TrafficFilter {
        window: window.get().unwrap_or_default(),
        key: key.get(),
        model: model.get(),
        purpose: purpose.get(),
    };
    let asked = Signal::derive(move || GetTraffic { filter: filter(), by: by.get().unwrap_or_default() });
    let traffic = Query::new(move || asked.get());
    let requests = Query::new(move || {
        let is = |choice: &str| only.read().as_deref() == Some(choice);
        ListRequests {
            filter: filter(),
            errors_only: is("errors"),
            kept_only: is("kept"),
            before: before.get(),
        }
    });
    let refresh = move || {
        traffic.reload();
        requests.reload();
    };
    Effect::new(move || {
        if traffic.get().is_some_and(|traffic| traffic.breakdown.is_empty()) {
            run_while_shown(async move {
                loop {
                    pause_polling(WAITING_PAUSE).await;
                    refresh();
                }
            });
        }
    });

    let overview = move |mut traffic: Traffic| {
        let GetTraffic { filter, by } = asked.get_untracked();
        tell_keys_apart(&mut traffic);
        let is_filtered = filter != TrafficFilter { window: filter.window, ..TrafficFilter::default() };
        let toolbar = view! { <Toolbar keys=traffic.keys.clone() models=traffic.models.clone() asked /> };
        let content = match (traffic.breakdown.is_empty(), is_filtered) {
            (true, false) => view! { <Connect title="No traffic in this period" /> }.into_any(),
            (true, true) => {
                view! { <Empty title="Nothing matches" about="Widen the period, or clear a filter." /> }
                    .into_any()
            }
            (false, _) => view! { <Overview traffic by /> }.into_any(),
        };
        view! {
            <PageHeader
                title="Traffic"
                about="What applications asked of the gateway, and the calls that Assay made by itself. Times are in UTC."
            >
                <Button label="Refresh" on_click=refresh />
            </PageHeader>
            {toolbar}
            {content}
        }
    };
    let hydrated = use_hydrated();
    let drawer = move || {
        let id = shown.get().filter(|_| hydrated.get());
        id.map(|id| untrack(|| view! { <RequestDrawer id on_change=move || requests.reload() /> })).into_any()
    };
    view! {
        <Loaded query=traffic essential=true on_retry=refresh children=overview />
        <Loaded query=requests children=move |page: RequestPage| view! { <Requests page /> } />
        {drawer}
    }
    .into_any()
}

#[component]
fn Toolbar(keys: Vec<Facet>, models: Vec<Facet>, asked: Signal<GetTraffic>) -> impl IntoView {
    let select = move |label, parameter, mut choices: Vec<Choice>, read: fn(GetTraffic) -> String| {
        let selected = Signal::derive(move || read(asked.get()));
        let current = selected.get_untracked();
        if choices.iter().all(|(value, _)| *value != current) {
            choices.push((current.clone(), current));
        }
        view! { <ParameterSelect label parameter choices selected cursor="before" /> }.into_any()
    };
    let with_all = |choices: Vec<Choice>| [vec![(String::new(), "All".to_owned())], choices].concat();
    let of =
        |facets: Vec<Facet>| with_all(facets.into_iter().map(|facet| (facet.value, facet.label)).collect());
    view! {
        <div class="toolbar traffic-filters">
            {select("Period", "last", choices::<Window>(), |asked| asked.filter.window.to_string())}
            {select("Key", "key", of(keys), |asked| or_empty(asked.filter.key))}
            {select("Model", "model", of(models), |asked| or_empty(asked.filter.model))}
            {select(
                "Purpose",
                "purpose",
                with_all(choices::<Purpose>()),
                |asked| or_empty(asked.filter.purpose),
            )} {select("Split by", "by", choices::<Breakdown>(), |asked| asked.by.as_str().to_owned())}
        </div>
    }
    .into_any()
}

/// Keys that share a name get the end of their ID, which is its random part. `keys` is in order of name.
fn tell_keys_apart(Traffic { keys, series, breakdown, .. }: &mut Traffic) {
    let namesakes = keys.chunk_by(|one, next| one.label == next.label).filter(|keys| keys.len() > 1);
    let namesakes: Vec<Facet> = namesakes.flatten().cloned().collect();
    let facets = keys.iter_mut().chain(series.iter_mut().map(|series| &mut series.facet));
    for facet in facets.chain(breakdown.iter_mut().map(|(facet, _)| facet)) {
        if namesakes.contains(facet) {
            let end = facet.value.get(facet.value.len().saturating_sub(6)..).unwrap_or_default();
            facet.label = format!("{} (…{end})", facet.label);
        }
    }
}
