//! How to point an application at the gateway.

use leptos::prelude::*;

use crate::{
    browser::use_hydrated,
    components::{Emphasis, Empty, LinkButton},
};

#[component]
pub fn Connect(title: &'static str) -> impl IntoView {
    let hydrated = use_hydrated();
    let example = move || {
        let origin = hydrated.get().then(|| window().location().origin().ok()).flatten().unwrap_or_default();
        format!(
            "client = OpenAI(base_url=\"{origin}/v1\", api_key=KEY)\n\
             client = Anthropic(base_url=\"{origin}\", api_key=KEY)\n\n\
             # The model is PROVIDER:MODEL, a route or an alias.\n\
             # simulator:echo answers at no cost, with no provider."
        )
    };
    view! {
        <Empty title about="Point an SDK at Assay with one of its keys, and its requests appear here.">
            <div class="stack connect">
                <pre>{example}</pre>
                <div class="row">
                    <LinkButton label="Create a key" href="/settings/users" emphasis=Emphasis::Primary />
                    <LinkButton label="Add a provider" href="/settings/providers" />
                </div>
            </div>
        </Empty>
    }
    .into_any()
}
