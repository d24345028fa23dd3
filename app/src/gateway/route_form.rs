//! Adding or editing a route or an alias.

use assay_model::{
    Error, Keyword, Result,
    routes::{
        Cascade, CascadeCheck, CascadeJudge, INTELLIGENCE, NamedRoute, RouteList, RoutePlan, SaveRoute, Tier,
    },
};
use leptos::prelude::*;

use super::model_rows::{ModelFields, ModelRows};
use crate::{
    api::{Query, Task},
    components::{
        Checkbox, Dialog, FieldError, Form, FormActions, Input, SelectField, TextField, parsed, small_number,
        use_model_names, when,
    },
    format::or_empty,
};

/// Each kind, with what it does.
const KINDS: [(&str, &str); 4] = [
    ("auto", "Fallback: the first model that does not refuse"),
    ("cascade", "Cascade: cheap models first, while their answers pass checks"),
    ("free", "Free pool: only models that cost nothing"),
    ("alias", "Alias: another name for a route or a model"),
];

#[derive(Clone, Copy)]
struct Draft {
    kind: RwSignal<String>,
    name: RwSignal<String>,
    target: RwSignal<String>,
    models: ModelRows,
    checks: [RwSignal<bool>; CascadeCheck::ALL.len()],
    judge: RwSignal<String>,
    min_score: RwSignal<String>,
    subscription_only: RwSignal<bool>,
}

#[component]
pub fn RouteDialog(
    route: Option<NamedRoute>,
    routes: Query<RouteList>,
    open: RwSignal<bool>,
) -> impl IntoView {
    let (task, draft, models) = (Task::new(), Draft::of(route.as_ref()), use_model_names());
    let title = route.as_ref().map_or("Add a route".to_owned(), |route| format!("Edit {}", route.name));
    let revision = route.as_ref().map_or(0, |route| route.revision);
    task.on_conflict(move || routes.reload());
    let submit = move || {
        task.submit(draft.read(revision), move |_| {
            open.set(false);
            routes.reload();
        });
    };
    let targets = Signal::derive(move || {
        let named = routes
            .get()
            .into_iter()
            .flat_map(|list| list.routes)
            .filter(|route| !matches!(route.plan, RoutePlan::Alias(_)));
        named.map(|route| route.name).chain([INTELLIGENCE.to_owned()]).chain(models.get()).collect::<Vec<_>>()
    });
    let is_new = route.is_none();
    let fields = move || {
        let kind = draft.kind.get();
        untrack(|| {
            let hint = match kind.as_str() {
                "alias" => "Whatever clients send, such as gpt-4o. * stands for any text.".to_owned(),
                kind => format!("Clients send {kind}:NAME as the model."),
            };
            let name = is_new.then(|| view! { <TextField label="Name" name="name" value=draft.name input=Input::Code hint required=true /> });
            let rest = match kind.as_str() {
                "alias" => view! {
                    <TextField
                        label="Stands for"
                        name="target"
                        value=draft.target
                        input=Input::Code
                        suggestions=targets
                        required=true
                    />
                }.into_any(),
                kind => view! { <ModelFields models=draft.models has_limits={kind == "cascade"} suggestions=models /> }.into_any(),
            };
            (name, rest, (kind == "cascade").then(|| view! { <Checks draft models /> })).into_any()
        })
    };
    let choices = KINDS.map(|(value, label)| (value.to_owned(), label.to_owned())).to_vec();
    view! {
        <Dialog title open>
            <Form task on_submit=submit>
                {is_new.then(|| view! { <SelectField label="Kind" name="kind" value=draft.kind choices /> })}
                {fields}
                <Checkbox
                    label="Subscription only: pass over every metered model"
                    checked=draft.subscription_only
                />
                <FormActions submit="Save" />
            </Form>
        </Dialog>
    }
    .into_any()
}

#[component]
fn Checks(draft: Draft, models: Signal<Vec<String>>) -> impl IntoView {
    let boxes = CascadeCheck::ALL
        .iter()
        .zip(draft.checks)
        .map(|(check, checked)| view! { <Checkbox label=check.label() checked /> });
    let judge = move || {
        view! {
            <div class="columns">
                <TextField
                    label="Judge"
                    name="judge"
                    value=draft.judge
                    input=Input::Code
                    placeholder="PROVIDER:MODEL"
                    suggestions=models
                />
                <TextField
                    label="Lowest passing score"
                    name="min_score"
                    value=draft.min_score
                    input=Input::Number
                    hint="From 0 to 10."
                />
            </div>
        }
    };
    view! {
        <fieldset class="choices">
            <legend class="label">"Checks on every tier but the last"</legend>
            {boxes.collect_view()}
        </fieldset>
        <FieldError name="checks" />
        {when(move || draft.checks().contains(&CascadeCheck::Judge), judge)}
    }
    .into_any()
}

impl Draft {
    fn of(route: Option<&NamedRoute>) -> Self {
        let plan = route.map_or(RoutePlan::Auto(Vec::new()), |route| route.plan.clone());
        let tiers =
            plan.models().into_iter().map(|model| Tier { model: model.clone(), max_output_tokens: None });
        let plain = Cascade { tiers: tiers.collect(), checks: Cascade::DEFAULT_CHECKS.to_vec(), judge: None };
        let (kind, target, cascade) = match plan {
            RoutePlan::Auto(_) => ("auto", String::new(), plain),
            RoutePlan::Free(_) => ("free", String::new(), plain),
            RoutePlan::Alias(target) => ("alias", target, plain),
            RoutePlan::Cascade(cascade) => ("cascade", String::new(), cascade),
        };
        let min_score =
            cascade.judge.as_ref().map_or(CascadeJudge::DEFAULT_MIN_SCORE, |judge| judge.min_score);
        Self {
            kind: RwSignal::new(kind.to_owned()),
            name: RwSignal::new(or_empty(route.map(|route| &route.name))),
            target: RwSignal::new(target),
            checks: std::array::from_fn(|index| {
                RwSignal::new(cascade.checks.contains(&CascadeCheck::ALL[index]))
            }),
            models: ModelRows::of(cascade.tiers),
            judge: RwSignal::new(or_empty(cascade.judge.map(|judge| judge.model))),
            min_score: RwSignal::new(min_score.to_string()),
            subscription_only: RwSignal::new(route.is_some_and(|route| route.subscription_only)),
        }
    }

    fn checks(self) -> Vec<CascadeCheck> {
        CascadeCheck::ALL
            .iter()
            .zip(self.checks)
            .filter(|(_, checked)| checked.get())
            .map(|(check, _)| *check)
            .collect()
    }

    fn read(self, revision: u32) -> Result<SaveRoute> {
        let (kind, name) = (self.kind.get(), self.name.get().trim().to_owned());
        let models = || Ok::<_, Error>(self.models.read()?.into_iter().map(|tier| tier.model).collect());
        let plan = match kind.as_str() {
            "alias" => RoutePlan::Alias(self.target.get()),
            "auto" => RoutePlan::Auto(models()?),
            "free" => RoutePlan::Free(models()?),
            _ => {
                let checks = self.checks();
                let model =
                    if checks.contains(&CascadeCheck::Judge) { parsed(self.judge, "judge")? } else { None };
                let min_score =
                    small_number(self.min_score, "min_score")?.unwrap_or(CascadeJudge::DEFAULT_MIN_SCORE);
                RoutePlan::Cascade(Cascade {
                    tiers: self.models.read()?,
                    checks,
                    judge: model.map(|model| CascadeJudge { model, min_score }),
                })
            }
        };
        let name = if kind == "alias" || name.contains(':') { name } else { format!("{kind}:{name}") };
        Ok(SaveRoute { name, revision, plan, subscription_only: self.subscription_only.get() })
    }
}
