//! The values of an operator's parameters.

use assay_model::{
    Error, Result,
    tasks::{Parameter, ParameterType, Setting},
};
use leptos::prelude::*;

use super::task_draft::TaskDraft;
use crate::{
    components::{Button, Disclosure, FieldError, Input, SelectField, TextField},
    format::listed,
};

#[component]
pub fn SettingFields(task: TaskDraft) -> impl IntoView {
    let settings = task.settings.get_value();
    let has_settings = !settings.is_empty();
    let open = settings.iter().any(|(parameter, text)| changed_setting(parameter, &text.read()) != Ok(None));
    let fields =
        move || settings.into_iter().map(|(parameter, value)| field(task, parameter, value)).collect_view();
    let strays = move || {
        let names: Vec<_> = task.strays.get().into_keys().collect();
        let text = format!("This task has no parameter called {}.", listed(&names));
        let line = || {
            view! {
                <div class="row">
                    <span>{text}</span>
                    <Button label="Drop their values" on_click=move || task.strays.write().clear() />
                </div>
            }
        };
        (!names.is_empty()).then(line).into_any()
    };
    let settings = has_settings.then(|| {
        view! {
            <Disclosure summary="Parameters" open>
                <div class="columns">{fields()}</div>
            </Disclosure>
        }
    });
    view! {
        {settings}
        {strays}
        <FieldError name=task.name("parameters") />
    }
    .into_any()
}

/// The value in `text` with its parameter's name, unless that is the default. An empty number is the default.
pub fn changed_setting(parameter: &Parameter, text: &str) -> Result<Option<(String, Setting)>> {
    if parameter.kind != ParameterType::Text && text.trim().is_empty() {
        return Ok(None);
    }
    let value = parameter.check(&read_setting(parameter.kind, text))?;
    Ok((parameter.check(&parameter.default).as_ref() != Ok(&value)).then(|| (parameter.name.clone(), value)))
}

/// What does not read as `kind` stays a text, for [`Parameter::check`] to refuse.
pub fn read_setting(kind: ParameterType, text: &str) -> Setting {
    let trimmed = text.trim();
    let setting = match kind {
        ParameterType::Text => None,
        ParameterType::Boolean => trimmed.to_ascii_lowercase().parse().ok().map(Setting::Boolean),
        ParameterType::Integer => trimmed.parse().ok().map(Setting::Integer),
        ParameterType::Number => read_number(trimmed).ok().map(Setting::Number),
    };
    setting.unwrap_or_else(|| Setting::Text(text.to_owned()))
}

pub fn read_number(text: &str) -> Result<f64> {
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
    number.ok_or_else(|| Error::invalid(format!("`{text}` is not a number; write it like 0.5")))
}

fn field(task: TaskDraft, parameter: Parameter, value: RwSignal<String>) -> AnyView {
    let (name, hint) = (task.setting_name(&parameter), hint(&parameter));
    let Parameter { name: label, kind, default, suggested, .. } = parameter;
    if kind == ParameterType::Boolean {
        let choices =
            [("true", "Yes"), ("false", "No")].map(|(value, label)| (value.to_owned(), label.to_owned()));
        return view! { <SelectField label name value choices=choices.to_vec() hint /> }.into_any();
    }
    let (input, placeholder) = match kind {
        ParameterType::Text => (Input::Code, String::new()),
        _ => (Input::Number, default.to_string()),
    };
    let suggestions: Vec<String> = suggested.iter().map(Setting::to_string).collect();
    view! { <TextField label name value input placeholder hint suggestions /> }.into_any()
}

fn hint(Parameter { about, unit, min, max, default, suggested, .. }: &Parameter) -> String {
    let mut parts = Vec::from_iter(unit.iter().map(|unit| format!("Unit: {unit}")));
    parts.extend(match (min, max) {
        (Some(min), Some(max)) => Some(format!("From {min} to {max}")),
        (Some(min), None) => Some(format!("At least {min}")),
        (None, Some(max)) => Some(format!("At most {max}")),
        (None, None) => None,
    });
    parts.push(match default {
        Setting::Boolean(true) => "Default: yes".to_owned(),
        Setting::Boolean(false) => "Default: no".to_owned(),
        Setting::Text(text) => format!("Default: “{text}”"),
        number => format!("Default: {number}"),
    });
    parts.extend((!suggested.is_empty()).then(|| format!("Worth trying: {}", listed(suggested))));
    format!("{about} {}.", parts.join(". "))
}
