//! The gateway's pages, for administrators.

mod connect;
mod model_rows;
mod overview;
mod policy;
mod policy_changes;
mod policy_form;
mod request;
mod requests;
mod route_form;
mod routes;
mod traffic;

use leptos::prelude::*;
pub use policy::PolicyPage;
pub use routes::RoutesPage;
pub use traffic::TrafficPage;

use crate::auth::AdminFrame;

const PAGES: &[(&str, &str)] =
    &[("Traffic", "/gateway/traffic"), ("Routes", "/gateway/routes"), ("Policy", "/gateway/policy")];

#[component]
pub fn GatewayFrame() -> impl IntoView {
    view! { <AdminFrame label="Gateway" pages=PAGES /> }.into_any()
}
