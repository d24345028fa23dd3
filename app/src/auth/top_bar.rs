//! The bar above every page.

use assay_model::auth::{SignInState, SignOut};
use leptos::prelude::*;

use super::{is_admin, use_session};
use crate::{
    api::Task,
    components::{Button, Emphasis, Glyph, Icon, Loaded, Tab, TaskError, ThemeSwitch},
    location::{SIGN_IN, load_page, use_address},
};

struct Section {
    label: &'static str,
    home: &'static str,
    /// Its other pages start with one of these.
    prefixes: &'static [&'static str],
    admin_only: bool,
}

/// A workbench adds its line here.
const SECTIONS: &[Section] = &[
    Section { label: "Experiments", home: "/", prefixes: &["/experiments", "/import"], admin_only: false },
    Section { label: "Tasks", home: "/tasks", prefixes: &["/tasks"], admin_only: false },
    Section { label: "Gateway", home: "/gateway/traffic", prefixes: &["/gateway"], admin_only: true },
    Section { label: "Workbench", home: "/workbench/league", prefixes: &["/workbench"], admin_only: true },
    Section { label: "Settings", home: "/settings/providers", prefixes: &["/settings"], admin_only: true },
];

#[component]
pub fn TopBar() -> impl IntoView {
    view! {
        <header class="top-bar">
            <a class="skip-link" href="#content" rel="external">
                "Skip to the content"
            </a>
            <a class="brand" href="/">
                <Icon glyph=Glyph::Flask />
                "Assay"
            </a>
            <Loaded query=use_session() let:state>
                <Links state />
            </Loaded>
            <ThemeSwitch />
        </header>
    }
    .into_any()
}

#[component]
fn Links(state: SignInState) -> impl IntoView {
    let admin = is_admin(&state);
    let Some(viewer) = state.viewer else { return view! { <span class="grow"></span> }.into_any() };
    let path = use_address().path;
    let tab = move |section: &'static Section| {
        let current = Signal::derive(move || {
            let path = path.read();
            *path == section.home || section.prefixes.iter().any(|prefix| path.starts_with(prefix))
        });
        view! { <Tab label=section.label href=section.home current /> }
    };
    let task = Task::new();
    let sign_out = move || task.run(SignOut {}, |()| load_page(SIGN_IN));
    view! {
        <nav class="sections" aria-label="Workbenches">
            {SECTIONS.iter().filter(|section| admin || !section.admin_only).map(tab).collect_view()}
        </nav>
        <TaskError task />
        <a class="button quiet account" href="/account" title="Your account">
            <span>{viewer.name}</span>
        </a>
        <Button label="Sign out" emphasis=Emphasis::Quiet on_click=sign_out />
    }
    .into_any()
}
