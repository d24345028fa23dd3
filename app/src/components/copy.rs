//! Copying to the clipboard.

use assay_model::Error;
use leptos::prelude::*;

use super::{Button, Glyph, TaskError};
use crate::api::Task;

#[component]
pub fn CopyButton(
    text: String,
    /// Also copies as soon as it appears.
    #[prop(optional)]
    at_once: bool,
) -> impl IntoView {
    let task = Task::new();
    let copied = RwSignal::new(false);
    let copy = move || {
        let text = text.clone();
        let write = async move {
            let refused = || Error::invalid("the browser did not allow copying; select the text and copy it");
            // A page that is not served over HTTPS or from this machine has no clipboard.
            if !window().is_secure_context() {
                return Err(refused());
            }
            window().navigator().clipboard().write_text(&text).await.map_err(|_| refused())
        };
        task.spawn(write, move |_| copied.set(true));
    };
    if at_once {
        Effect::new(copy.clone());
    }
    let label = Signal::derive(move || if copied.get() { "Copied" } else { "Copy" }.to_owned());
    view! {
        <Button label glyph=Glyph::Copy on_click=copy />
        <TaskError task />
    }
    .into_any()
}
