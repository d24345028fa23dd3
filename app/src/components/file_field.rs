//! A field that takes a file, by choosing or by dropping.

use assay_model::{Error, Result};
use leptos::{html, prelude::*};
use web_sys::{File, FormData};

use super::{Glyph, Icon, fields::field, form::claim_errors};

/// The file in a [`FileField`]. It is read from the control itself, so one chosen before hydration counts.
#[derive(Clone, Copy, Default)]
pub struct ChosenFile(NodeRef<html::Input>);

#[component]
pub fn FileField(
    label: &'static str,
    name: &'static str,
    file: ChosenFile,
    #[prop(optional, into)] hint: String,
) -> impl IntoView {
    let error = claim_errors(name.to_owned());
    let chosen = RwSignal::new(None);
    let dragging = RwSignal::new(false);
    let show_name = move || chosen.set(file.get().map(|file| file.name()));
    Effect::new(show_name);
    // The control is stretched, unseen, over the whole zone, so the browser itself accepts a drop.
    let control = view! {
        <span class="drop-zone" class:dragging=move || dragging.get()>
            <Icon glyph=Glyph::Upload />
            <span>
                {move || {
                    chosen.get().unwrap_or_else(|| "Drop a file here, or click to choose one".to_owned())
                }}
            </span>
            <input
                node_ref=file.0
                type="file"
                name=name
                aria-label=label
                aria-invalid=move || error.read().is_some().then_some("true")
                on:change=move |_| show_name()
                on:dragenter=move |_| dragging.set(true)
                on:dragleave=move |_| dragging.set(false)
                on:drop=move |_| dragging.set(false)
            />
        </span>
    };
    field(label.to_owned(), hint, error, control.into_any())
}

impl ChosenFile {
    pub fn get(self) -> Option<File> {
        self.0.get()?.files()?.get(0)
    }

    /// An error points at the field `name`, and `missing` is its message when there is no file.
    pub fn checked(self, name: &str, missing: &str, limit_bytes: usize) -> Result<File> {
        let file = self.get().ok_or_else(|| Error::invalid(missing).at(name))?;
        if file.size() > limit_bytes as f64 {
            return Err(Error::too_large("this file", limit_bytes).at(name));
        }
        Ok(file)
    }

    /// An upload whose one part, `file`, is the [`checked`](Self::checked) file.
    pub fn parts(self, name: &str, missing: &str, limit_bytes: usize) -> Result<FormData> {
        let file = self.checked(name, missing, limit_bytes)?;
        let parts = FormData::new().and_then(|parts| parts.append_with_blob("file", &file).map(|()| parts));
        parts.map_err(|_| Error::internal("the browser could not prepare the upload"))
    }
}
