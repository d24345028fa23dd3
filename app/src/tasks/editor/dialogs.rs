//! The editor's dialogs. They sit outside its form, since forms do not nest.

use assay_model::tasks::ReadPipelineFile;
use leptos::prelude::*;

use super::{draft::Draft, task_draft::TaskDraft};
use crate::{
    api::Task,
    components::{
        Form, FormActions, Input, Modal, TextArea, TextField, confirm_discarding, optional_text, when,
    },
};

#[component]
pub fn RenameDialog(draft: Draft, renaming: RwSignal<Option<TaskDraft>>) -> impl IntoView {
    let dialog = move || {
        let renamed = renaming.get()?;
        let (task, value) = (Task::new(), RwSignal::new(renamed.id()));
        let submit = move || match draft.rename(renamed, optional_text(value).unwrap_or_default()) {
            Ok(()) => renaming.set(None),
            Err(error) => task.error.set(Some(error)),
        };
        let hint = "The tasks that read it, and its group, follow the new ID.";
        Some(view! {
            <Modal title=format!("Rename {}", renamed.id()) on_close=move || renaming.set(None)>
                <Form task on_submit=submit>
                    <TextField label="ID" name="id" value input=Input::Code hint />
                    <FormActions submit="Rename" />
                </Form>
            </Modal>
        })
    };
    when(move || renaming.read().is_some(), dialog)
}

/// Open while `toml` holds the draft's text.
#[component]
pub fn TomlDialog(draft: Draft, toml: RwSignal<Option<String>>) -> impl IntoView {
    let dialog = move || {
        let (task, value) = (Task::new(), RwSignal::new(toml.get().unwrap_or_default()));
        let submit = move || {
            task.run(ReadPipelineFile { toml: value.get() }, move |spec| {
                draft.load(spec);
                toml.set(None);
            });
        };
        let may_close = Callback::new(move |()| toml.get() == Some(value.get()) || confirm_discarding());
        let hint = "Apply puts it into the form, and stores nothing.";
        view! {
            <Modal title="Edit as TOML" on_close=move || toml.set(None) may_close>
                <Form task on_submit=submit>
                    <TextArea label="TOML" name="toml" value rows=12 input=Input::Code hint />
                    <FormActions submit="Apply" />
                </Form>
            </Modal>
        }
    };
    when(move || toml.read().is_some(), dialog)
}
