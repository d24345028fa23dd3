//! Settings, for administrators.

mod key_form;
mod keys;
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

use leptos::prelude::*;
pub use provider::ProviderPage;
pub use providers::ProvidersPage;
pub use sources::SourcesPage;
pub use usage::UsagePage;
pub use users::UsersPage;

use crate::auth::AdminFrame;

const PAGES: &[(&str, &str)] = &[
    ("Providers", "/settings/providers"),
    ("Log sources", "/settings/sources"),
    ("Users and keys", "/settings/users"),
    ("Usage", "/settings/usage"),
];

#[component]
pub fn SettingsFrame() -> impl IntoView {
    view! { <AdminFrame label="Settings" pages=PAGES /> }.into_any()
}
