//! An unsaved change to the request: edited texts, or a JSON patch.

use assay_model::{
    Error, Result,
    experiments::{FieldEdit, PreviewChange},
};
use leptos::prelude::*;
use serde_json::Value;

use crate::{components::json_in, experiments::frame::use_opened, location::use_parameter};

#[derive(Clone, Copy)]
pub struct Draft {
    /// The patch that the texts start from. Empty for the original.
    pub base: Memo<Vec<Value>>,
    /// Only the fields whose text differs from where it started.
    pub edits: RwSignal<Vec<FieldEdit>>,
    pub raw_patch: RwSignal<String>,
    mode: Memo<Option<String>>,
    experiment: Memo<Option<assay_model::ExperimentId>>,
}

impl Draft {
    pub fn new(base: impl Fn() -> Vec<Value> + Send + Sync + 'static) -> Self {
        let draft = Self {
            base: Memo::new(move |_| base()),
            edits: RwSignal::default(),
            raw_patch: RwSignal::default(),
            mode: use_parameter("mode"),
            experiment: use_opened().id,
        };
        Effect::new(move |first: Option<()>| {
            let base = draft.raw_base();
            if !base.is_empty() || first.is_some() {
                draft.raw_patch.set(base);
            }
        });
        draft
    }

    pub fn is_raw(self) -> bool {
        self.mode.read().as_deref() == Some("patch")
    }

    pub fn is_edited(self) -> bool {
        !self.edits.read().is_empty() || *self.raw_patch.read() != self.raw_base()
    }

    /// Only the way of editing that is on show counts.
    pub fn change(self) -> Result<PreviewChange> {
        let experiment = self.experiment.get().ok_or_else(|| Error::not_found("this experiment"))?;
        if !self.is_raw() {
            return Ok(PreviewChange { experiment, patch: self.base.get(), edits: self.edits.get() });
        }
        let patch = match json_in(self.raw_patch, "patch")? {
            None => Vec::new(),
            Some(Value::Array(operations)) => operations,
            Some(_) => {
                return Err(Error::invalid("a patch is a list of operations; put them in [ ]").at("patch"));
            }
        };
        Ok(PreviewChange { experiment, patch, edits: Vec::new() })
    }

    fn raw_base(self) -> String {
        let base = self.base.get();
        if base.is_empty() { String::new() } else { format!("{:#}", Value::Array(base)) }
    }
}
