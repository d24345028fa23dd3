//! `/`: the experiments, or the first steps when there are none.

use assay_model::experiments::{ExperimentPage, ListExperiments, LoadDemo};
use leptos::prelude::*;

use super::{
    links,
    list::{ExperimentList, ExperimentSearch, Filter},
};
use crate::{
    api::{Query, Task},
    components::{Button, Emphasis, Glyph, LinkButton, Loaded, PageHeader, TaskError},
    format::or_empty,
    location::{use_address, use_parameter},
};

#[component]
pub fn HomePage() -> impl IntoView {
    let (address, search, before) = (use_address(), use_parameter("search"), use_parameter("before"));
    let filter = Filter {
        value: Signal::derive(move || ListExperiments { search: search.get(), before: before.get() }),
        set: Callback::new(move |wanted: ListExperiments| {
            address.set(&[("search", &or_empty(wanted.search)), ("before", &or_empty(wanted.before))]);
        }),
    };
    let experiments = Query::new(move || filter.value.get());
    let on_deleted = Callback::new(move |_| experiments.reload());
    let content = move |page: ExperimentPage| {
        if page.experiments.is_empty() && filter.value.get() == ListExperiments::default() {
            view! { <FirstSteps /> }.into_any()
        } else {
            view! { <ExperimentList page filter on_deleted /> }.into_any()
        }
    };
    view! {
        <div class="page home">
            <PageHeader title="Experiments">
                <ExperimentSearch filter />
                <LinkButton
                    label="Import a request"
                    href="/import"
                    emphasis=Emphasis::Primary
                    glyph=Glyph::Plus
                />
            </PageHeader>
            <Loaded query=experiments essential=true children=content />
        </div>
    }
    .into_any()
}

#[component]
fn FirstSteps() -> impl IntoView {
    let (address, task) = (use_address(), Task::new());
    let load_demo = move || task.run(LoadDemo {}, move |demo| address.go(links::experiment(demo.id)));
    view! {
        <section class="first-steps">
            <h2>"Find out whether a change to a prompt is better"</h2>
            <p class="muted">
                "Import a real request, edit its prompt and replay both versions. "
                "Assay shows what you changed, what it did to the answer, and what it costs."
            </p>
            <ol>
                <li>
                    <h3>"Connect a model"</h3>
                    <p class="muted">
                        "A hosted provider, or a server on your own machine. An administrator adds it once, for everyone."
                    </p>
                    <LinkButton label="Add a provider" href="/settings/providers" />
                </li>
                <li>
                    <h3>"Bring a request"</h3>
                    <p class="muted">
                        "A request body, a curl command, a HAR file, or a record from your logs."
                    </p>
                    <LinkButton label="Import a request" href="/import" emphasis=Emphasis::Primary />
                </li>
                <li>
                    <h3>"Or look around first"</h3>
                    <p class="muted">
                        "A synthetic experiment on the built-in simulator. It needs no key and costs nothing."
                    </p>
                    <Button label="Load the demo" on_click=load_demo disabled=task.pending />
                </li>
            </ol>
            <TaskError task />
        </section>
    }
    .into_any()
}
