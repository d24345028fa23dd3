//! The settings of shadow evaluation, as a form.

use assay_model::{
    Error, Keyword, Money, Result,
    policy::TaskKind,
    providers::ModelRef,
    shadow::{EvaluationPlan, PlanEvaluation, SaveEvaluation, ShadowLimits, ShadowSettings},
};
use leptos::prelude::*;

use super::consent::Consent;
use crate::{
    api::Task,
    browser::focus_soon,
    components::{
        Checkbox, Dialog, Disclosure, FieldError, Form, FormActions, Input, TextField, parsed,
        use_model_names, whole_number,
    },
    format::{listed, number, or_empty},
};

#[derive(Clone, Copy)]
struct Draft {
    enabled: RwSignal<bool>,
    candidates: StoredValue<Vec<(TaskKind, RwSignal<String>)>>,
    judge: RwSignal<String>,
    daily: RwSignal<String>,
    monthly: RwSignal<String>,
    /// In the order of `ShadowLimits::fields`.
    limits: StoredValue<Vec<RwSignal<String>>>,
}

#[component]
pub fn SettingsDialog(
    settings: ShadowSettings,
    revision: u32,
    open: RwSignal<bool>,
    on_change: Callback<()>,
) -> impl IntoView {
    let (draft, task, suggestions) = (Draft::of(settings), Task::new(), use_model_names());
    let planned = RwSignal::new(None::<(ShadowSettings, EvaluationPlan)>);
    task.on_conflict(move || on_change.run(()));
    let save = Callback::new(move |settings: Result<ShadowSettings>| {
        task.submit(settings.map(|settings| SaveEvaluation { revision, settings }), move |()| {
            on_change.run(());
            open.set(false);
        })
    });
    let submit = move || match draft.read() {
        Ok(settings) if settings.enabled => {
            task.run(PlanEvaluation { settings: settings.clone() }, move |plan| {
                planned.set(Some((settings, plan)));
                focus_soon("dialog input".to_owned());
            })
        }
        settings => save.run(settings),
    };
    let back = Callback::new(move |()| {
        task.error.set(None);
        planned.set(None);
        focus_soon("dialog input".to_owned());
    });
    let step = move || match planned.get() {
        Some((settings, plan)) => untrack(|| view! { <Consent settings plan task save back /> }.into_any()),
        None => untrack(|| {
            view! {
                <Form task on_submit=submit>
                    <Fields draft suggestions />
                    <FormActions submit="Save" />
                </Form>
            }
            .into_any()
        }),
    };
    view! {
        <Dialog title="Evaluation settings" open>
            {step}
        </Dialog>
    }
    .into_any()
}

#[component]
fn Fields(draft: Draft, suggestions: Signal<Vec<String>>) -> impl IntoView {
    let candidates = move |(task, value): (TaskKind, RwSignal<String>)| {
        view! {
            <TextField
                label=task.label()
                name=task.as_str()
                value
                input=Input::Code
                placeholder="None"
                suggestions
            />
        }
    };
    let mut defaults = ShadowLimits::default();
    let limits = defaults.fields().into_iter().zip(draft.limits.get_value());
    let limits = limits.map(|((name, label, most, default), value)| {
        let (placeholder, hint) = (default.to_string(), format!("Up to {}.", number(most)));
        view! { <TextField label name value input=Input::Number placeholder hint /> }.into_any()
    });
    let limits = limits.collect_view();
    view! {
        <Checkbox label="Enable evaluation" checked=draft.enabled />
        <fieldset class="choices">
            <legend class="label">"Candidates for each task"</legend>
            <p class="hint">"Up to 8 each, written PROVIDER:MODEL, with commas between them."</p>
            {draft.candidates.get_value().into_iter().map(candidates).collect_view()}
            <FieldError name="candidates" />
        </fieldset>
        <TextField
            label="Judge"
            name="judge"
            value=draft.judge
            input=Input::Code
            required=true
            hint="A model, an alias, or an auto or free route. A model never judges its own match."
            suggestions
        />
        <div class="columns">
            <TextField
                label="Daily budget"
                name="daily_budget_usd"
                value=draft.daily
                input=Input::Number
                placeholder="No limit"
                hint="Dollars for a day in UTC."
            />
            <TextField
                label="Monthly budget"
                name="monthly_budget_usd"
                value=draft.monthly
                input=Input::Number
                placeholder="No limit"
                hint="Dollars for a calendar month."
            />
        </div>
        <Disclosure summary="Limits">
            <div class="columns">{limits}</div>
        </Disclosure>
    }
    .into_any()
}

impl Draft {
    fn of(mut settings: ShadowSettings) -> Self {
        let amount = |amount: Option<Money>| RwSignal::new(or_empty(amount.map(Money::exact)));
        let candidates = TaskKind::ALL.iter().map(|task| {
            (*task, RwSignal::new(or_empty(settings.candidates.get(task).map(|models| listed(models)))))
        });
        let limits = settings.limits.fields().into_iter().map(|(.., value)| RwSignal::new(value.to_string()));
        Self {
            enabled: RwSignal::new(settings.enabled),
            candidates: StoredValue::new(candidates.collect()),
            limits: StoredValue::new(limits.collect()),
            judge: RwSignal::new(settings.judge),
            daily: amount(settings.daily_budget_usd),
            monthly: amount(settings.monthly_budget_usd),
        }
    }

    /// It names no recipients: they are confirmed in the next step. An empty limit is its default.
    fn read(self) -> Result<ShadowSettings> {
        let mut settings = ShadowSettings {
            enabled: self.enabled.get(),
            judge: self.judge.read().trim().to_owned(),
            daily_budget_usd: parsed(self.daily, "daily_budget_usd")?,
            monthly_budget_usd: parsed(self.monthly, "monthly_budget_usd")?,
            ..ShadowSettings::default()
        };
        for (task, field) in self.candidates.get_value() {
            let text = field.get();
            let names = text.split([',', ' ']).filter(|name| !name.is_empty());
            let models: Result<Vec<ModelRef>> = names.map(str::parse).collect();
            let models = models.map_err(|error: Error| error.at(task.as_str()))?;
            if !models.is_empty() {
                settings.candidates.insert(task, models);
            }
        }
        for ((name, _, _, limit), field) in settings.limits.fields().into_iter().zip(self.limits.get_value())
        {
            *limit = whole_number(field, name)?.unwrap_or(*limit);
        }
        Ok(settings)
    }
}
