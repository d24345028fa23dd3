//! One task, with its columns and settings resolved.

use std::{collections::BTreeMap, fmt::Display};

use assay_model::{
    Error, Keyword, Result,
    checks::excerpt,
    tasks::{FunctionRole, Operator, Parameter, Setting, TaskSpec},
};

use super::{Faults, find_column};
use crate::{
    script::Setup,
    support::short_text,
    tasks::{frame::unused_name, guide},
};

const MAX_PROMPT_BYTES: usize = 100_000;
const MAX_LABELS: usize = 500;
const MAX_FIELDS: usize = 50;

#[derive(Clone)]
pub struct Task {
    pub spec: TaskSpec,
    pub input: Vec<String>,
    /// The places in `input` that it works on.
    pub chosen: Vec<usize>,
    pub key: Option<usize>,
    /// What it adds comes last.
    pub output: Vec<String>,
    settings: BTreeMap<String, Setting>,
}

impl Task {
    /// `taken` holds every column's name in the whole pipeline, so that joined branches never clash.
    pub(super) fn new(
        spec: &TaskSpec,
        input: Vec<String>,
        key: Option<&str>,
        taken: &mut Vec<String>,
        faults: &mut Faults,
    ) -> Self {
        faults.note(check_fields(spec));
        let chosen = faults
            .note(choose(spec, &input, key).map_err(|error| fault(spec, "columns", error)))
            .unwrap_or_default();
        let settings = faults.note(settings(spec)).unwrap_or_default();
        let is_kept = |place: &usize| {
            spec.kind != Operator::Select || chosen.contains(place) || Some(input[*place].as_str()) == key
        };
        let mut output: Vec<String> =
            (0..input.len()).filter(is_kept).map(|place| input[place].clone()).collect();
        let own = spec
            .kind
            .default_output()
            .map(|name| ("output", spec.output.clone().unwrap_or_else(|| unused_name(name, taken))));
        for (field, name) in
            own.into_iter().chain(spec.fields.iter().map(|field| ("fields", field.name.clone())))
        {
            faults.note(short_text(&name, "column's name").map_err(|error| fault(spec, field, error)));
            if unused_name(&name, taken) != name {
                faults.note::<()>(Err(fault(
                    spec,
                    field,
                    format_args!("there is a column `{}` already; choose another name", excerpt(&name)),
                )));
            }
            taken.push(name.clone());
            output.push(name);
        }
        Self {
            spec: spec.clone(),
            key: input.iter().position(|column| Some(column.as_str()) == key),
            input,
            chosen,
            output,
            settings,
        }
    }

    /// 0 for a parameter that its operator lacks.
    pub fn number(&self, name: &str) -> f64 {
        self.settings.get(name).and_then(Setting::number).unwrap_or_default()
    }

    pub fn whole(&self, name: &str) -> usize {
        self.number(name) as usize
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.settings.get(name) == Some(&Setting::Boolean(true))
    }

    pub fn script(&self) -> Option<Setup> {
        let (function, role) = self.spec.function.clone().zip(self.spec.kind.function_role())?;
        let mut settings = self.settings.clone();
        settings.retain(|name, _| function.parameters.iter().any(|parameter| parameter.name == *name));
        Some(Setup { function, role, settings, columns: self.input.clone() })
    }
}

pub fn fault(task: &TaskSpec, field: &str, message: impl Display) -> Error {
    Error::invalid(message).at(&format!("tasks.{}.{field}", task.id))
}

fn check_fields(spec: &TaskSpec) -> Result<()> {
    let (kind, role) = (spec.kind, spec.kind.function_role());
    let is_rule = role.is_some_and(|role| role != FunctionRole::Gate);
    // Each field: whether it is given, allowed and needed.
    let fields = [
        ("model", spec.model.is_some(), kind.is_semantic(), kind.is_semantic()),
        ("prompt", !spec.prompt.trim().is_empty(), kind.is_semantic(), kind.is_semantic()),
        ("embedding_model", spec.embedding_model.is_some(), kind.is_indexed(), false),
        ("function", spec.function.is_some(), role.is_some(), is_rule),
        ("columns", !spec.columns.is_empty(), !is_rule, kind == Operator::Select),
        ("output", spec.output.is_some(), kind.default_output().is_some(), false),
        ("labels", !spec.labels.is_empty(), kind == Operator::SemClassify, kind == Operator::SemClassify),
        ("fields", !spec.fields.is_empty(), kind == Operator::SemMap, kind == Operator::SemMap),
    ];
    for (field, is_given, is_allowed, is_needed) in fields {
        match (is_given, is_allowed, is_needed) {
            (true, false, _) => {
                return Err(fault(spec, field, format_args!("{} takes no `{field}`", kind.label())));
            }
            (false, _, true) => return Err(fault(spec, field, format_args!("the {field} cannot be empty"))),
            _ => {}
        }
    }
    let sizes = [
        ("prompt", spec.prompt.len(), MAX_PROMPT_BYTES, "bytes"),
        ("labels", spec.labels.len(), MAX_LABELS, "labels"),
        ("fields", spec.fields.len(), MAX_FIELDS, "fields"),
    ];
    if let Some((field, _, most, noun)) = sizes.into_iter().find(|size| size.1 > size.2) {
        return Err(fault(spec, field, format_args!("there are more than the limit of {most} {noun}")));
    }
    for (place, label) in spec.labels.iter().enumerate() {
        short_text(label, "label").map_err(|error| fault(spec, "labels", error))?;
        if unused_name(label, &spec.labels[..place]) != *label {
            return Err(fault(spec, "labels", format_args!("the label `{label}` is there twice")));
        }
    }
    Ok(())
}

fn choose(spec: &TaskSpec, input: &[String], key: Option<&str>) -> Result<Vec<usize>> {
    let is_key = |place: &usize| Some(input[*place].as_str()) == key;
    let named: Vec<usize> =
        spec.columns.iter().map(|name| find_column(input, name)).collect::<Result<_>>()?;
    if spec.kind != Operator::Select && named.iter().any(is_key) {
        return Err(Error::invalid(
            "the key column only names the rows; leave it out, or choose another key",
        ));
    }
    let chosen: Vec<usize> = (0..input.len())
        .filter(|place| !is_key(place) && (named.is_empty() || named.contains(place)))
        .collect();
    if chosen.is_empty() {
        Err(Error::invalid("there is no column besides the key; choose no key"))
    } else {
        Ok(chosen)
    }
}

fn settings(spec: &TaskSpec) -> Result<BTreeMap<String, Setting>> {
    let mut registered = guide::parameters(spec.kind);
    for own in spec.function.iter().flat_map(|function| &function.parameters) {
        check_own(own, &registered).map_err(|error| fault(spec, "function", error))?;
        registered.push(own.clone());
    }
    if let Some(unknown) =
        spec.parameters.keys().find(|name| registered.iter().all(|known| known.name != **name))
    {
        let known = Vec::from_iter(registered.iter().map(|known| known.name.as_str())).join(", ");
        let known = if known.is_empty() { "none" } else { &known };
        return Err(fault(
            spec,
            "parameters",
            format_args!("`{}` is not a registered parameter; there are: {known}", excerpt(unknown)),
        ));
    }
    let value = |parameter: Parameter| {
        let value = parameter.check(spec.parameters.get(&parameter.name).unwrap_or(&parameter.default));
        Ok((parameter.name, value.map_err(|error| fault(spec, "parameters", error))?))
    };
    registered.into_iter().map(value).collect()
}

fn check_own(parameter: &Parameter, others: &[Parameter]) -> Result<()> {
    if others.iter().any(|other| other.name == parameter.name) {
        return Err(Error::invalid(format!(
            "the task has a parameter `{}` already",
            excerpt(&parameter.name)
        )));
    }
    if [parameter.min, parameter.max].into_iter().flatten().any(|bound| !bound.is_finite()) {
        return Err(Error::invalid("a bound must be a finite number; leave it out if there is none"));
    }
    parameter
        .suggested
        .iter()
        .chain([&parameter.default])
        .try_for_each(|value| parameter.check(value).map(drop))
}
