//! Settings, for administrators. Each page's own query is what turns a member away.

mod keys;
mod log_credentials;
mod models;
mod observer_form;
mod observers;
mod pairs;
mod provider;
mod provider_form;
mod providers;
mod sources;
mod usage;
mod users;

use assay_model::auth::SignInState;
pub use keys::KeysPage;
use leptos::prelude::*;
use leptos_router::components::Outlet;
pub use provider::ProviderPage;
pub use providers::ProvidersPage;
pub use sources::SourcesPage;
pub use usage::UsagePage;
pub use users::UsersPage;

use crate::{
    auth::{is_admin, use_session},
    components::{Loaded, Tab},
    location::use_address,
};

const PAGES: &[(&str, &str)] = &[
    ("Providers", "/settings/providers"),
    ("Log sources", "/settings/sources"),
    ("Users", "/settings/users"),
    ("API keys", "/settings/keys"),
    ("Usage", "/settings/usage"),
];

#[component]
pub fn SettingsFrame() -> impl IntoView {
    let path = use_address().path;
    let tab = move |&(label, href): &(&'static str, &'static str)| {
        view! { <Tab label href current=Signal::derive(move || path.read().starts_with(href)) /> }
    };
    let tabs = move |state: SignInState| {
        is_admin(&state).then(|| {
            view! {
                <nav class="tabs" aria-label="Settings">
                    {PAGES.iter().map(tab).collect_view()}
                </nav>
            }
        })
    };
    view! {
        <div class="page">
            <Loaded query=use_session() children=tabs />
            <Outlet />
        </div>
    }
    .into_any()
}
