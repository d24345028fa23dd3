//! Buttons. Each is disabled until hydration, so that no click is lost.

use leptos::prelude::*;

use super::{Glyph, Icon};
use crate::browser::use_hydrated;

#[derive(Clone, Copy, Default)]
pub enum Emphasis {
    #[default]
    Normal,
    /// The one next step of a view.
    Primary,
    Danger,
    Quiet,
}

#[component]
pub fn Button(
    #[prop(into)] label: Signal<String>,
    #[prop(into)] on_click: Callback<()>,
    #[prop(optional)] emphasis: Emphasis,
    #[prop(optional)] glyph: Option<Glyph>,
    #[prop(into, default = false.into())] disabled: Signal<bool>,
) -> impl IntoView {
    let hydrated = use_hydrated();
    view! {
        <button
            type="button"
            class=emphasis.class()
            disabled=move || !hydrated.get() || disabled.get()
            on:click=move |_| on_click.run(())
        >
            {glyph.map(|glyph| view! { <Icon glyph /> })}
            {label}
        </button>
    }
    .into_any()
}

/// A button whose label is a tooltip.
#[component]
pub fn IconButton(
    #[prop(into)] label: String,
    glyph: Glyph,
    #[prop(into)] on_click: Callback<()>,
) -> impl IntoView {
    let hydrated = use_hydrated();
    view! {
        <button
            type="button"
            class="button quiet icon-only"
            title=label.clone()
            aria-label=label
            disabled=move || !hydrated.get()
            on:click=move |_| on_click.run(())
        >
            <Icon glyph />
        </button>
    }
    .into_any()
}

#[component]
pub fn LinkButton(
    label: &'static str,
    #[prop(into)] href: Signal<String>,
    #[prop(optional)] emphasis: Emphasis,
    #[prop(optional)] glyph: Option<Glyph>,
) -> impl IntoView {
    view! {
        <a class=emphasis.class() href=href>
            {glyph.map(|glyph| view! { <Icon glyph /> })}
            {label}
        </a>
    }
    .into_any()
}

impl Emphasis {
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Normal => "button",
            Self::Primary => "button primary",
            Self::Danger => "button danger",
            Self::Quiet => "button quiet",
        }
    }
}
