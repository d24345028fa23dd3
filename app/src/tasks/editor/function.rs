//! A task's Python function, and the parameters that it registers.

use std::collections::BTreeMap;

use assay_model::{
    Keyword, Result,
    tasks::{Function, FunctionRole, NamedFunction, Parameter, ParameterType, Setting},
};
use leptos::prelude::*;

use super::{
    parameters::{changed_setting, read_number, read_setting},
    rows::Rows,
    task_draft::TaskDraft,
};
use crate::{
    components::{
        Button, Disclosure, FieldError, Glyph, Input, SelectField, TextArea, TextField, choices,
        confirm_discarding, optional_text,
    },
    format::{listed, or_empty},
};

#[derive(Clone, Copy)]
pub struct FunctionDraft {
    pub code: RwSignal<String>,
    registered: Rows<Registered>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Registered {
    name: RwSignal<String>,
    kind: RwSignal<String>,
    default: RwSignal<String>,
    /// Empty for the default.
    value: RwSignal<String>,
    unit: RwSignal<String>,
    min: RwSignal<String>,
    max: RwSignal<String>,
    suggested: RwSignal<String>,
    about: RwSignal<String>,
}

#[component]
pub fn FunctionFields(
    task: TaskDraft,
    examples: Vec<NamedFunction>,
    /// Those that it can read, without the key.
    columns: Signal<Vec<String>>,
) -> impl IntoView {
    let (role, FunctionDraft { code, registered }) = (task.kind.function_role(), task.function);
    let (label, is_gate) = (role.map_or("Function", Keyword::label), role == Some(FunctionRole::Gate));
    let hint = match role {
        Some(FunctionRole::Gate) => "Whether a candidate pair goes to the model. Without a gate, any may.",
        Some(FunctionRole::Filter) => "Whether a row stays.",
        Some(FunctionRole::Derive) => "A row's value in the new column.",
        None => "This kind of task has no function, so empty it.",
    };
    let hint = format!("{hint} One typed Python function, with no imports and no I/O.");
    let known =
        StoredValue::new(Vec::from_iter(examples.iter().map(|example| example.function.code.clone())));
    let example = move |NamedFunction { name, function }| {
        let on_click = move || {
            if optional_text(code).is_none()
                || known.read_value().contains(&code.get())
                || confirm_discarding()
            {
                let function = fitted(function.clone(), &columns.read());
                code.set(function.code.clone());
                registered
                    .replace(|| function.parameters.iter().map(|one| Registered::of(one, None)).collect());
            }
        };
        view! { <Button label=name on_click /> }
    };
    let examples = (!examples.is_empty()).then(|| {
        view! {
            <div class="row examples" role="group" aria-label="Start from">
                <span class="muted">"Start from"</span>
                {examples.into_iter().map(example).collect_view()}
            </div>
        }
    });
    let add = move || registered.add(Registered::new);
    view! {
        <Disclosure summary=label open=!is_gate || optional_text(code).is_some()>
            {examples}
            <div class="code-box">
                <TextArea
                    label=format!("{label} code")
                    name=task.name("function")
                    value=code
                    rows=5
                    input=Input::Code
                    hint
                />
            </div>
            <For
                each=move || registered.items.get()
                key=|one| *one
                children=move |one| fields(one, registered)
            />
            <FieldError name=task.name("registered") />
            <div>
                <Button label="Register a parameter" glyph=Glyph::Plus on_click=add />
            </div>
        </Disclosure>
    }
    .into_any()
}

/// A built-in function, whose `column` is made one of `columns`.
pub fn fitted(mut function: Function, columns: &[String]) -> Function {
    if let Some(parameter) = function.parameters.iter_mut().find(|parameter| parameter.name == "column")
        && !columns.contains(&parameter.default.to_string())
        && let Some(first) = columns.first()
    {
        parameter.default = Setting::Text(first.clone());
    }
    function
}

fn fields(one: Registered, all: Rows<Registered>) -> AnyView {
    let text = |label: &'static str, value: RwSignal<String>, placeholder: &'static str| {
        view! { <TextField label name="registration" value input=Input::Code placeholder /> }.into_any()
    };
    view! {
        <fieldset class="registered" aria-label="Registered parameter">
            <div class="columns">
                {text("Parameter name", one.name, "As in the code")}
                <SelectField
                    label="Type"
                    name="registration"
                    value=one.kind
                    choices={choices::<ParameterType>()}
                /> {text("Default", one.default, "")} {text("Value", one.value, "The default")}
                {text("Unit", one.unit, "")} {text("Least", one.min, "")} {text("Most", one.max, "")}
                {text("Suggested values", one.suggested, "0.3, 0.5")}
            </div>
            <TextField label="What it means" name="registration" value=one.about />
            <div>
                <Button label="Remove this parameter" glyph=Glyph::Close on_click=move || all.remove(one) />
            </div>
        </fieldset>
    }
    .into_any()
}

impl FunctionDraft {
    /// Takes the values of its own parameters out of `values`.
    pub fn of(function: Function, values: &mut BTreeMap<String, Setting>) -> Self {
        let registered = function.parameters.iter().map(|one| Registered::of(one, values.remove(&one.name)));
        Self { registered: Rows::of(registered.collect()), code: RwSignal::new(function.code) }
    }

    /// Puts the values that differ from their defaults into `values`. Without code there is no function.
    pub fn read(self, values: &mut BTreeMap<String, Setting>) -> Result<Option<Function>> {
        if optional_text(self.code).is_none() {
            return Ok(None);
        }
        let mut parameters = Vec::new();
        for one in self.registered.items.get() {
            let Some(parameter) = one.read()? else { continue };
            if !one.value.read().is_empty() {
                values.extend(changed_setting(&parameter, &one.value.read())?);
            }
            parameters.push(parameter);
        }
        Ok(Some(Function { code: self.code.get(), parameters }))
    }
}

impl Registered {
    fn new() -> Self {
        Self {
            kind: RwSignal::new(ParameterType::Number.to_string()),
            default: RwSignal::new("0".to_owned()),
            ..Self::default()
        }
    }

    fn of(parameter: &Parameter, value: Option<Setting>) -> Self {
        Self {
            name: RwSignal::new(parameter.name.clone()),
            kind: RwSignal::new(parameter.kind.to_string()),
            default: RwSignal::new(parameter.default.to_string()),
            value: RwSignal::new(or_empty(value)),
            unit: RwSignal::new(or_empty(parameter.unit.as_ref())),
            min: RwSignal::new(or_empty(parameter.min)),
            max: RwSignal::new(or_empty(parameter.max)),
            suggested: RwSignal::new(listed(&parameter.suggested)),
            about: RwSignal::new(parameter.about.clone()),
        }
    }

    /// `None` until it has a name.
    fn read(self) -> Result<Option<Parameter>> {
        let Some(name) = optional_text(self.name) else { return Ok(None) };
        let kind = self.kind.read().parse()?;
        let bound = |field| optional_text(field).map(|text| read_number(&text)).transpose();
        let suggested = self.suggested.get();
        let suggested = suggested.split(',').map(str::trim).filter(|text| !text.is_empty());
        let parameter = Parameter {
            name,
            kind,
            default: read_setting(kind, &self.default.read()),
            about: self.about.get(),
            unit: optional_text(self.unit),
            min: bound(self.min)?,
            max: bound(self.max)?,
            suggested: suggested.map(|text| read_setting(kind, text)).collect(),
        };
        parameter.check(&parameter.default).map_err(|error| error.within("the default"))?;
        Ok(Some(parameter))
    }
}
