//! Deletion, which always asks first.

use leptos::prelude::*;

use super::{Button, Dialog, Emphasis, Form, FormActions, Glyph, IconButton, when};
use crate::api::Task;

#[component]
pub fn DeleteButton(
    #[prop(default = "Delete")] verb: &'static str,
    /// What goes, as a noun: `candidate “Shorter”`.
    #[prop(into)]
    thing: String,
    /// Words on the button, where an icon would leave in doubt what it deletes.
    #[prop(optional)]
    caption: Option<&'static str>,
    /// What goes with it.
    consequence: &'static str,
    /// Whether there is no way back.
    #[prop(default = true)]
    is_final: bool,
    /// Runs the deletion on the given task, whose error the dialog shows.
    on_confirm: Callback<Task>,
    /// Whether it is asking. Give this where the button may be built anew in the meantime.
    #[prop(optional)]
    open: RwSignal<bool>,
) -> impl IntoView {
    let label = format!("{verb} {thing}");
    let title = format!("{label}?");
    let task = Task::new();
    let close_when_done = move |pending: &bool, _: Option<&bool>, _| {
        if !pending && task.error.read_untracked().is_none() {
            open.set(false);
        }
    };
    Effect::watch(move || task.pending.get(), close_when_done, false);
    let ask = move || {
        task.error.set(None);
        open.set(true);
    };
    let dialog = move || {
        view! {
            <Dialog title=title.clone() open>
                <Form task on_submit=move || on_confirm.run(task)>
                    <p>{consequence} {is_final.then_some(" This cannot be undone.")}</p>
                    <FormActions submit=verb emphasis=Emphasis::Danger />
                </Form>
            </Dialog>
        }
    };
    let button = match caption {
        Some(label) => view! { <Button label emphasis=Emphasis::Quiet on_click=ask /> }.into_any(),
        None => view! { <IconButton label glyph=Glyph::Trash on_click=ask /> }.into_any(),
    };
    view! {
        {button}
        {when(move || open.get(), dialog)}
    }
    .into_any()
}
