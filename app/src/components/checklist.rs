//! A choice of any number of names.

use leptos::prelude::*;

use super::{FieldError, fields::tick};

/// A chosen name that is not on offer is listed too, so that it can be unticked.
#[component]
pub fn Checklist(
    legend: &'static str,
    #[prop(into)] name: String,
    offered: Signal<Vec<String>>,
    chosen: RwSignal<Vec<String>>,
    hint: &'static str,
) -> impl IntoView {
    let listed = move || {
        let mut listed = offered.get();
        for name in chosen.get() {
            if !listed.contains(&name) {
                listed.push(name);
            }
        }
        listed
    };
    let item = move |label: String| {
        let name = StoredValue::new(label.clone());
        let checked = Signal::derive(move || chosen.read().contains(&name.read_value()));
        let on_change = Callback::new(move |checked: bool| {
            chosen.update(|chosen| {
                chosen.retain(|other| *other != *name.read_value());
                chosen.extend(checked.then(|| name.get_value()));
            });
        });
        tick(label, checked, on_change)
    };
    view! {
        <fieldset class="field">
            <legend class="label">{legend}</legend>
            <div class="ticks checklist">
                <For each=listed key=String::clone children=item />
            </div>
            <FieldError name />
            <p class="hint">{hint}</p>
        </fieldset>
    }
    .into_any()
}
