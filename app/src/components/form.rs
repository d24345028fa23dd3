//! Forms: submitting one, and showing its error beside the field that the error names.

use assay_model::Error;
use leptos::{context::Provider, ev::SubmitEvent, html, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, HtmlFormElement};

use super::{Button, Emphasis, ErrorNotice, modal::Dismiss};
use crate::{api::Task, browser::use_hydrated, format::sentence};

#[derive(Clone, Copy)]
struct FormState {
    task: Task,
    /// The fields on show. An error that names none of them goes atop the form.
    names: RwSignal<Vec<String>>,
}

#[component]
pub fn Form(task: Task, #[prop(into)] on_submit: Callback<()>, children: Children) -> impl IntoView {
    let state = FormState { task, names: RwSignal::new(Vec::new()) };
    let form = NodeRef::<html::Form>::new();
    Effect::watch(
        move || task.failed.track(),
        move |(), _, _| {
            if let Some(form) = form.get_untracked() {
                request_animation_frame(move || reveal_error(&form).unwrap_or_default());
            }
        },
        false,
    );
    let unplaced = move || {
        // Fields withdraw their names as the form goes away, which runs this after the task has gone.
        let is_unplaced = |error: &Error| {
            state.names.try_with(|shown| shown.iter().any(|name| names(error, name))) == Some(false)
        };
        let error = task.error.try_get().flatten().filter(is_unplaced);
        error
            .map(|error| {
                view! {
                    <div class="form-error" tabindex="-1">
                        <ErrorNotice error />
                    </div>
                }
            })
            .into_any()
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        on_submit.run(());
    };
    view! {
        <form node_ref=form class="stack" method="post" on:submit=submit>
            {unplaced}
            <Provider value=state>{children()}</Provider>
        </form>
    }
    .into_any()
}

/// While it is disabled, as before hydration, Enter in a field does not submit the form either.
#[component]
pub fn Submit(
    label: &'static str,
    #[prop(default = Emphasis::Primary)] emphasis: Emphasis,
    #[prop(into, default = false.into())] disabled: Signal<bool>,
) -> impl IntoView {
    let hydrated = use_hydrated();
    let state = use_context::<FormState>();
    let pending = move || state.is_some_and(|state| state.task.pending.try_get() == Some(true));
    view! {
        <button
            type="submit"
            class=emphasis.class()
            aria-busy=move || pending().then_some("true")
            disabled=move || !hydrated.get() || pending() || disabled.get()
        >
            {label}
        </button>
    }
    .into_any()
}

/// The last row of a form. In a dialog it offers Cancel too.
#[component]
pub fn FormActions(
    submit: &'static str,
    #[prop(default = Emphasis::Primary)] emphasis: Emphasis,
    #[prop(into, default = false.into())] disabled: Signal<bool>,
) -> impl IntoView {
    let cancel = use_context().map(|Dismiss(on_click)| view! { <Button label="Cancel" on_click /> });
    view! { <div class="form-actions">{cancel} <Submit label=submit emphasis disabled /></div> }.into_any()
}

/// The place for errors about `name`, where that is a group of controls and not one field.
#[component]
pub fn FieldError(#[prop(into)] name: String) -> impl IntoView {
    error_message(claim_errors(name))
}

/// Takes the errors that name this field away from the top of its form.
pub(super) fn claim_errors(name: String) -> Signal<Option<String>> {
    let Some(state) = use_context::<FormState>() else { return None.into() };
    state.names.update(|names| names.push(name.clone()));
    let claimed = name.clone();
    on_cleanup(move || {
        state
            .names
            .try_update(|names| Some(names.swap_remove(names.iter().position(|name| *name == claimed)?)));
    });
    Signal::derive(move || {
        state.task.error.try_get()?.filter(|error| names(error, &name)).map(|error| sentence(&error.message))
    })
}

pub(super) fn error_message(error: Signal<Option<String>>) -> AnyView {
    let message = |text| {
        view! {
            <p class="field-error" role="alert" tabindex="-1">
                {text}
            </p>
        }
    };
    (move || error.get().map(message).into_any()).into_any()
}

/// A field of a nested input may be named with its path: `settings.base_url`.
fn names(error: &Error, name: &str) -> bool {
    let path = error.field.as_deref().and_then(|field| field.strip_suffix(name));
    path.is_some_and(|path| path.is_empty() || path.ends_with('.'))
}

fn reveal_error(form: &HtmlFormElement) -> Option<()> {
    let target = form.query_selector("[aria-invalid], .field-error, .form-error").ok()??;
    while let Some(closed) = target.closest("details:not([open])").ok()? {
        closed.set_attribute("open", "").ok()?;
    }
    target.dyn_into::<HtmlElement>().ok()?.focus().ok()
}
