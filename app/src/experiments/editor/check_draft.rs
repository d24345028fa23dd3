//! One check while it is being written, and how its fields become a [`Check`].

use assay_model::{
    Error, Keyword, Money, Result,
    checks::{Check, CheckKind},
    conversation::FinishReason,
};
use leptos::prelude::*;
use serde_json::{Number, Value};

use crate::{
    components::{json_in, optional_text, parsed, whole_number},
    format::or_empty,
};

#[derive(Clone, Copy, Default)]
pub struct CheckDraft {
    /// Tells its fields from those of the other checks.
    pub key: u32,
    pub kind: RwSignal<String>,
    pub negated: RwSignal<bool>,
    /// The main field of every kind but `finish-reason`.
    pub value: RwSignal<String>,
    pub as_json: RwSignal<bool>,
    pub finish: RwSignal<String>,
    pub pointer: RwSignal<String>,
    pub arguments: RwSignal<String>,
    pub judge: RwSignal<String>,
    copied: StoredValue<Option<Copied>>,
}

/// A stored check can say more than the form can, so its copy stays exact until it is edited.
#[derive(Clone)]
struct Copied {
    check: Check,
    unedited: Result<Check>,
}

impl CheckDraft {
    pub fn new(key: u32) -> Self {
        let draft = Self { key, ..Self::default() };
        draft.kind.set(CheckKind::IContains.as_str().to_owned());
        draft.finish.set(FinishReason::Stop.as_str().to_owned());
        draft
    }

    pub fn copy_of(check: &Check, key: u32) -> Self {
        use CheckKind::*;
        let (draft, kind) = (Self::new(key), check.check_type.kind);
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let is_list = matches!(kind, ContainsAll | ContainsAny | IContainsAll | IContainsAny);
        let value = match (kind, &check.value) {
            (_, None) => or_empty(check.threshold.as_ref()),
            (JsonPointer, Some(value)) => value.to_string(),
            (IsJson | ToolCalled, Some(Value::Null)) => String::new(),
            (_, Some(Value::Array(items))) if is_list => Vec::from_iter(items.iter().map(text)).join("\n"),
            (_, Some(Value::String(list))) if is_list => {
                Vec::from_iter(list.split(',').map(str::trim)).join("\n")
            }
            (_, Some(value)) => text(value),
        };
        let main_field = if kind == FinishReason { draft.finish } else { draft.value };
        main_field.set(value);
        draft.kind.set(kind.as_str().to_owned());
        draft.negated.set(check.check_type.negated);
        draft.as_json.set(kind == Equals && !check.value.as_ref().is_some_and(Value::is_string));
        draft.pointer.set(or_empty(check.pointer.as_ref()));
        draft.arguments.set(or_empty(check.arguments.as_ref().map(text)));
        draft.judge.set(or_empty(check.provider.as_ref()));
        draft.copied.set_value(Some(Copied { check: check.clone(), unedited: draft.read_fields() }));
        draft
    }

    pub fn kind(self) -> CheckKind {
        self.kind.read().parse().unwrap_or(CheckKind::IContains)
    }

    /// The name of one of its fields, for errors.
    pub fn name(self, field: &str) -> String {
        format!("check-{}-{field}", self.key)
    }

    pub fn read(self) -> Result<Check> {
        let written = self.read_fields();
        match self.copied.get_value() {
            None => written,
            Some(copied) if copied.unedited == written => Ok(copied.check),
            Some(copied) => Ok(Check { metric: copied.check.metric, ..written? }),
        }
    }

    fn read_fields(self) -> Result<Check> {
        use CheckKind::*;
        let mut check = Check::new(self.kind(), self.negated.get());
        let name = self.name("value");
        let missing = || Error::invalid("this check needs a value").at(&name);
        // Spaces can be what a check is about, so texts are not trimmed.
        let text = || Some(self.value.get()).filter(|text| !text.is_empty()).ok_or_else(missing);
        match self.kind() {
            Equals if self.as_json.get() => {
                check.value = Some(json_in(self.value, &name)?.ok_or_else(missing)?)
            }
            Equals => check.value = Some(self.value.get().into()),
            Contains | IContains | StartsWith | Regex => check.value = Some(text()?.into()),
            ContainsAll | ContainsAny | IContainsAll | IContainsAny => {
                check.value = Some(text()?.lines().filter(|line| !line.is_empty()).collect::<Value>());
            }
            IsJson => check.value = json_in(self.value, &name)?,
            JsonPointer => {
                check.pointer = Some(self.pointer.get());
                check.value = json_in(self.value, &name)?;
            }
            ToolCalled => {
                check.value = optional_text(self.value).map(Value::String);
                check.arguments = json_in(self.arguments, &self.name("arguments"))?;
            }
            FinishReason => check.value = Some(self.finish.get().into()),
            Latency => check.threshold = Some(whole_number(self.value, &name)?.ok_or_else(missing)?.into()),
            Cost => {
                let dollars = parsed::<Money>(self.value, &name)?.ok_or_else(missing)?;
                check.threshold = Some(dollars.exact().parse::<Number>().map_err(Error::internal)?);
            }
            LlmRubric => {
                check.value = Some(text()?.into());
                check.provider = parsed(self.judge, &self.name("judge"))?;
            }
        }
        Ok(check)
    }
}
