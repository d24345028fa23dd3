//! Tabs, selectors, search and paging.

use leptos::{html, prelude::*};

use super::{Button, Choice, Glyph, Icon, controls::bind_value, fields::options, optional_text};
use crate::{
    browser::{after_typing, use_hydrated},
    location::{Address, use_address},
};

/// A link in a `<nav class="tabs">` or a `<nav class="segments">`.
#[component]
pub fn Tab(
    #[prop(into)] label: String,
    #[prop(into)] href: Signal<String>,
    #[prop(into)] current: Signal<bool>,
    #[prop(optional)] count: Option<u32>,
) -> impl IntoView {
    view! {
        <a href=href aria-current=move || current.get().then_some("page") data-noscroll="">
            {label}
            {count.map(|count| view! { <span class="count">{count}</span> })}
        </a>
    }
    .into_any()
}

/// A switch between the values of one query parameter. The first choice is its default.
#[component]
pub fn ParameterTabs(
    label: &'static str,
    parameter: &'static str,
    choices: Vec<Choice>,
    /// The paging parameter of the list that it filters, which a choice clears.
    #[prop(optional)]
    cursor: Option<&'static str>,
) -> impl IntoView {
    let address = use_address();
    let value = crate::location::use_parameter::<String>(parameter);
    let values: Vec<String> = choices.iter().map(|(value, _)| value.clone()).collect();
    let current = Memo::new(move |_| values.iter().position(|known| Some(known) == value.read().as_ref()));
    let tab = move |(index, (value, label)): (usize, Choice)| {
        let href = Signal::derive(move || address.with(&changes(parameter, &value, cursor)));
        let current = Signal::derive(move || current.get().unwrap_or_default() == index);
        view! { <Tab label href current /> }
    };
    view! {
        <nav class="segments" aria-label=label>
            {choices.into_iter().enumerate().map(tab).collect_view()}
        </nav>
    }
    .into_any()
}

/// A select that sets one query parameter.
#[component]
pub fn ParameterSelect(
    label: &'static str,
    parameter: &'static str,
    choices: Vec<Choice>,
    #[prop(into)] selected: Signal<String>,
    /// Asked at each choice. A refusal puts the selection back.
    #[prop(optional)]
    may_change: Option<Callback<(), bool>>,
    /// The paging parameter of the list that it filters. A choice clears it, and Back undoes the choice.
    #[prop(optional)]
    cursor: Option<&'static str>,
) -> impl IntoView {
    let (address, hydrated) = (use_address(), use_hydrated());
    let control = NodeRef::<html::Select>::new();
    Effect::new(move || {
        if let Some(control) = control.get() {
            control.set_value(&selected.get());
        }
    });
    let choose = move |event: web_sys::Event| {
        if may_change.is_none_or(|may_change| may_change.run(())) {
            let go = if cursor.is_some() { Address::push } else { Address::set };
            go(address, &changes(parameter, &event_target_value(&event), cursor));
        } else if let Some(control) = control.get_untracked() {
            control.set_value(&selected.get_untracked());
        }
    };
    view! {
        <label class="inline-field">
            <span>{label}</span>
            <select node_ref=control aria-label=label disabled=move || !hydrated.get() on:change=choose>
                {options(choices, &selected.get_untracked())}
            </select>
        </label>
    }
    .into_any()
}

#[component]
pub fn SearchBox(label: &'static str, value: RwSignal<String>) -> impl IntoView {
    let control = NodeRef::<html::Input>::new();
    bind_value(move || control.get().map(Into::into), value);
    view! {
        <label class="search">
            <Icon glyph=Glyph::Search />
            <input
                node_ref=control
                type="search"
                aria-label=label
                placeholder=label
                value=value.get_untracked()
                on:input=move |event| value.set(event_target_value(&event))
            />
        </label>
    }
    .into_any()
}

/// A search that is applied once typing pauses.
#[component]
pub fn AppliedSearch(
    label: &'static str,
    applied: Memo<Option<String>>,
    apply: Callback<Option<String>>,
) -> impl IntoView {
    let text = RwSignal::new(applied.get_untracked().unwrap_or_default());
    let apply = move || {
        if optional_text(text) != applied.get() {
            apply.run(optional_text(text));
        }
    };
    after_typing(move || text.track(), apply);
    // A link to the plain list clears the search.
    Effect::watch(
        move || applied.get(),
        move |search, _, _| search.is_none().then(|| text.set(String::new())),
        false,
    );
    view! { <SearchBox label value=text /> }.into_any()
}

/// The way back and forward in a paged list. A direction without a callback is at its end.
#[component]
pub fn Pager(
    back: (&'static str, Option<Callback<()>>),
    forward: (&'static str, Option<Callback<()>>),
) -> impl IntoView {
    let button = |(label, action): (&'static str, Option<Callback<()>>)| {
        let on_click = move || action.map_or((), |action| action.run(()));
        view! { <Button label on_click disabled=action.is_none() /> }
    };
    let is_paged = back.1.is_some() || forward.1.is_some();
    is_paged
        .then(|| {
            view! {
                <nav class="pager" aria-label="Pages">
                    {button(back)}
                    {button(forward)}
                </nav>
            }
        })
        .into_any()
}

fn changes<'a>(parameter: &'a str, value: &'a str, cursor: Option<&'a str>) -> Vec<(&'a str, &'a str)> {
    [(parameter, value)].into_iter().chain(cursor.map(|cursor| (cursor, ""))).collect()
}
