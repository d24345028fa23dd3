//! The tabs around a section for administrators. Each page's own query is what turns a member away.

use assay_model::auth::SignInState;
use leptos::prelude::*;
use leptos_router::components::Outlet;

use super::{is_admin, use_session};
use crate::{
    components::{Loaded, Tab},
    location::use_address,
};

/// `pages` are labels with their paths.
#[component]
pub fn AdminFrame(label: &'static str, pages: &'static [(&'static str, &'static str)]) -> impl IntoView {
    let path = use_address().path;
    let tab = move |&(label, href): &(&'static str, &'static str)| {
        view! { <Tab label href current=Signal::derive(move || path.read().starts_with(href)) /> }
    };
    let tabs = move |state: SignInState| {
        is_admin(&state).then(|| {
            view! {
                <nav class="tabs" aria-label=label>
                    {pages.iter().map(tab).collect_view()}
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
