//! Badges and notices. Each tone has words or an icon as well as a colour.

use assay_model::Error;
use leptos::prelude::*;

use super::{Glyph, Icon};
use crate::{api::Task, format::sentence};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tone {
    #[default]
    Neutral,
    Accent,
    Good,
    Warning,
    Bad,
}

#[component]
pub fn Badge(
    #[prop(into)] label: String,
    #[prop(optional)] tone: Tone,
    #[prop(optional)] glyph: Option<Glyph>,
) -> impl IntoView {
    view! {
        <span class=format!(
            "badge {}",
            tone.class(),
        )>{glyph.map(|glyph| view! { <Icon glyph /> })} {label}</span>
    }
    .into_any()
}

/// Goes wherever a result does that may have come from the simulator.
#[component]
pub fn SimulatedBadge(simulated: bool) -> impl IntoView {
    simulated.then(|| view! { <Badge label="Simulated" tone=Tone::Accent glyph=Glyph::Flask /> }).into_any()
}

#[component]
pub fn Notice(#[prop(optional)] tone: Tone, children: Children) -> impl IntoView {
    let glyph = match tone {
        Tone::Neutral | Tone::Accent => Glyph::Info,
        Tone::Good => Glyph::Check,
        Tone::Warning | Tone::Bad => Glyph::Alert,
    };
    view! {
        <div class=format!("notice {}", tone.class()) role=if tone == Tone::Bad { "alert" } else { "status" }>
            <Icon glyph />
            <div>{children()}</div>
        </div>
    }
    .into_any()
}

#[component]
pub fn ErrorNotice(error: Error) -> impl IntoView {
    view! { <Notice tone=Tone::Bad>{sentence(&error.message)}</Notice> }.into_any()
}

/// The error of a task that has no form.
#[component]
pub fn TaskError(task: Task) -> impl IntoView {
    (move || task.error.get().map(|error| view! { <ErrorNotice error /> }).into_any()).into_any()
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Neutral => "neutral",
            Self::Accent => "accent",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
        }
    }
}
