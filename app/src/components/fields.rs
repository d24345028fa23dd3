//! Labelled form fields. `name` is what an error calls the field.

use assay_model::Keyword;
use leptos::{html, prelude::*};

use super::{
    controls::{bind_value, text_area_markup},
    form::{claim_errors, error_message},
};
use crate::browser::use_hydrated;

/// What a text field holds, which decides its keyboard, masking and autofill.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Input {
    #[default]
    Text,
    /// An identifier, an address or a pointer.
    Code,
    Number,
    UserName,
    Password,
    NewPassword,
    /// A key, which no password manager should fill.
    Secret,
}

/// An option of a select: its value, and its label.
pub type Choice = (String, String);

pub fn choices<K: Keyword>() -> Vec<Choice> {
    K::ALL.iter().map(|keyword| (keyword.as_str().to_owned(), keyword.label().to_owned())).collect()
}

#[component]
pub fn TextField(
    #[prop(into)] label: String,
    #[prop(into)] name: String,
    value: RwSignal<String>,
    #[prop(optional)] input: Input,
    #[prop(optional, into)] hint: String,
    #[prop(optional, into)] placeholder: String,
    #[prop(optional)] required: bool,
    /// Offered while typing. Any other text is accepted too.
    #[prop(optional, into)]
    suggestions: Option<Signal<Vec<String>>>,
) -> impl IntoView {
    let control = NodeRef::<html::Input>::new();
    bind_value(move || control.get().map(Into::into), value);
    let error = claim_errors(name.clone());
    let (kind, autocomplete) = match input {
        Input::Text | Input::Code | Input::Number => ("text", "off"),
        Input::UserName => ("text", "username"),
        Input::Password => ("password", "current-password"),
        Input::NewPassword => ("password", "new-password"),
        Input::Secret => ("password", "one-time-code"),
    };
    let list_id = suggestions.map(|_| format!("{name}-suggestions"));
    let list = suggestions.map(|suggestions| {
        let option = |value: String| view! { <option value=value></option> };
        let options = move || suggestions.get().into_iter().map(option).collect_view().into_any();
        view! { <datalist id=list_id.clone()>{options}</datalist> }
    });
    let control = view! {
        <input
            node_ref=control
            type=kind
            name=name
            class=(input == Input::Code).then_some("code")
            value=value.get_untracked()
            placeholder=placeholder
            required=required
            autocomplete=autocomplete
            autocapitalize=(input != Input::Text).then_some("none")
            spellcheck=(input != Input::Text).then_some("false")
            inputmode=(input == Input::Number).then_some("decimal")
            list=list_id
            aria-label=label.clone()
            aria-invalid=move || error.read().is_some().then_some("true")
            on:input=move |event| value.set(event_target_value(&event))
        />
        {list}
    };
    field(label, hint, error, control.into_any())
}

#[component]
pub fn TextArea(
    #[prop(into)] label: String,
    #[prop(into)] name: String,
    value: RwSignal<String>,
    #[prop(default = 3)] rows: u32,
    #[prop(optional)] input: Input,
    #[prop(optional, into)] hint: String,
    #[prop(optional, into)] placeholder: String,
) -> impl IntoView {
    let control = NodeRef::<html::Textarea>::new();
    bind_value(move || control.get().map(Into::into), value);
    let error = claim_errors(name.clone());
    let control = view! {
        <textarea
            node_ref=control
            name=name
            class=(input == Input::Code).then_some("code")
            rows=rows
            style=format!("--rows: {rows}")
            placeholder=placeholder
            spellcheck=(input != Input::Text).then_some("false")
            aria-label=label.clone()
            aria-invalid=move || error.read().is_some().then_some("true")
            on:input=move |event| value.set(event_target_value(&event))
            inner_html=text_area_markup(&value.read_untracked())
        ></textarea>
    };
    field(label, hint, error, control.into_any())
}

#[component]
pub fn SelectField(
    #[prop(into)] label: String,
    #[prop(into)] name: String,
    value: RwSignal<String>,
    choices: Vec<Choice>,
    #[prop(optional, into)] hint: String,
) -> impl IntoView {
    let control = NodeRef::<html::Select>::new();
    bind_value(move || control.get().map(Into::into), value);
    let error = claim_errors(name.clone());
    let control = view! {
        <select
            node_ref=control
            name=name
            aria-label=label.clone()
            aria-invalid=move || error.read().is_some().then_some("true")
            on:change=move |event| value.set(event_target_value(&event))
        >
            {options(choices, &value.get_untracked())}
        </select>
    };
    field(label, hint, error, control.into_any())
}

#[component]
pub fn Checkbox(#[prop(into)] label: String, checked: RwSignal<bool>) -> impl IntoView {
    tick(label, checked.into(), Callback::new(move |value| checked.set(value)))
}

pub(super) fn tick(label: String, checked: Signal<bool>, on_change: Callback<bool>) -> AnyView {
    let hydrated = use_hydrated();
    view! {
        <label class="checkbox">
            <input
                type="checkbox"
                checked=checked.get_untracked()
                prop:checked=move || checked.get()
                disabled=move || !hydrated.get()
                on:change=move |event| on_change.run(event_target_checked(&event))
            />
            <span>{label}</span>
        </label>
    }
    .into_any()
}

pub(super) fn options(choices: Vec<Choice>, selected: &str) -> AnyView {
    let option = |(value, label): Choice| {
        let selected = value == selected;
        view! {
            <option value=value selected=selected>
                {label}
            </option>
        }
    };
    choices.into_iter().map(option).collect_view().into_any()
}

pub(super) fn field(label: String, hint: String, error: Signal<Option<String>>, control: AnyView) -> AnyView {
    view! {
        <div class="field">
            <label>
                <span class="label">{label}</span>
                {control}
            </label>
            {error_message(error)}
            {(!hint.is_empty()).then(|| view! { <p class="hint">{hint}</p> })}
        </div>
    }
    .into_any()
}
