//! Content that is too large to render at once.

use std::{ops::Range, sync::Arc};

use leptos::prelude::*;

use super::{Glyph, Icon};
use crate::{browser::use_hydrated, format};

const FIRST_BYTES: usize = 4000;
const STEP_BYTES: usize = 100_000;

/// Renders the first `first` of `total` items, and `step` more on each click. The rest cost nothing.
#[component]
pub fn Stepwise(
    total: usize,
    first: usize,
    step: usize,
    /// What an item is called on the button: `line`.
    noun: &'static str,
    render: Callback<Range<usize>, AnyView>,
) -> impl IntoView {
    if total <= first {
        return render.run(0..total);
    }
    let steps = RwSignal::new(0);
    let end_of = move |steps: usize| (first + steps * step).min(total);
    let range_of = move |index: usize| index.checked_sub(1).map_or(0, end_of)..end_of(index);
    let more = move || {
        let left = total - end_of(steps.get());
        (left > 0).then(|| more_button(left, step, noun, move || *steps.write() += 1)).into_any()
    };
    view! {
        <For
            each=move || 0..=steps.get()
            key=|index| *index
            children=move |index| render.run(range_of(index))
        />
        {more}
    }
    .into_any()
}

/// Text of any length. A huge one shows its start, and the rest on request.
#[component]
pub fn LongText(#[prop(into)] text: String, #[prop(default = FIRST_BYTES)] first: usize) -> impl IntoView {
    if text.len() <= first {
        return text.into_any();
    }
    let text: Arc<str> = text.into();
    let total = text.len();
    let render = Callback::new(move |range: Range<usize>| {
        text[text.floor_char_boundary(range.start)..text.floor_char_boundary(range.end)].to_owned().into_any()
    });
    view! { <Stepwise total first step=STEP_BYTES noun="more byte" render /> }.into_any()
}

/// Offers the next `step` of the items that are `left`.
pub(super) fn more_button(left: usize, step: usize, noun: &str, on_click: impl Fn() + 'static) -> AnyView {
    let (hydrated, all) = (use_hydrated(), format::count(left as u64, noun));
    let label = if left > step {
        format!("Show {} of {all}", format::number(step as u64))
    } else {
        format!("Show {all}")
    };
    view! {
        <button type="button" class="more" disabled=move || !hydrated.get() on:click=move |_| on_click()>
            <Icon glyph=Glyph::Unfold />
            {label}
        </button>
    }
    .into_any()
}
