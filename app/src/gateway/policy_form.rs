//! Editing one of the policy's models, or its rules.

use assay_model::{
    Error, Keyword,
    policy::{Capability, Policy, PolicyModel, Profile, TaskKind},
};
use leptos::prelude::*;

use super::policy::Editor;
use crate::{
    api::Task,
    components::{
        Checkbox, Dialog, Form, FormActions, Input, SelectField, TextField, choices, parsed, small_number,
        use_model_names, whole_number,
    },
    format::or_empty,
};

#[component]
pub fn ModelDialog(entry: Option<PolicyModel>, editor: Editor, open: RwSignal<bool>) -> impl IntoView {
    let (task, suggestions, old) = (Task::new(), use_model_names(), entry.as_ref());
    let title = old.map_or("Add a model".to_owned(), |old| format!("Edit {}", old.model));
    let place = editor
        .current()
        .and_then(|current| current.policy.models.iter().position(|other| Some(other) == old));
    let field = |read: &dyn Fn(&PolicyModel) -> Option<u32>| RwSignal::new(or_empty(old.and_then(read)));
    let model = RwSignal::new(or_empty(old.map(|old| &old.model)));
    let scores: [_; TaskKind::ALL.len()] = std::array::from_fn(|index| {
        (
            TaskKind::ALL[index],
            field(&|old| old.task_scores.get(&TaskKind::ALL[index]).map(|&score| score.into())),
        )
    });
    let has: [_; Capability::ALL.len()] = std::array::from_fn(|index| {
        (
            Capability::ALL[index],
            RwSignal::new(old.is_none_or(|old| !old.lacks.contains(&Capability::ALL[index]))),
        )
    });
    let (tier, window) = (field(&|old| Some(old.tier.into())), field(&|old| old.context_window));
    let (latency, speed) = (field(&|old| old.latency_ms), field(&|old| old.tokens_per_second));
    let position = RwSignal::new(or_empty(place.map(|place| place + 1)));
    let is_enabled = RwSignal::new(old.is_none_or(|old| !old.disabled));

    let change = move |policy: &mut Policy| {
        let mut new = PolicyModel::unscored(
            parsed(model, "models")?.ok_or_else(|| Error::invalid("name a model").at("models"))?,
        );
        for (task, score) in scores {
            new.task_scores.extend(small_number(score, task.as_str())?.map(|score| (task, score)));
        }
        new.lacks = has.iter().filter(|(_, has)| !has.get()).map(|(capability, _)| *capability).collect();
        (new.tier, new.disabled) = (small_number(tier, "tier")?.unwrap_or_default(), !is_enabled.get());
        new.context_window = whole_number(window, "context_window")?;
        (new.latency_ms, new.tokens_per_second) =
            (whole_number(latency, "latency_ms")?, whole_number(speed, "tokens_per_second")?);
        if let Some(place) = place.filter(|place| *place < policy.models.len()) {
            policy.models.remove(place);
        }
        let last = policy.models.len() + 1;
        let position = whole_number(position, "position")?.map_or(last, |position| position as usize);
        if !(1..=last).contains(&position) {
            return Err(Error::invalid(format!("give a position from 1 to {last}")).at("position"));
        }
        policy.models.insert(position - 1, new);
        Ok(())
    };
    view! {
        <Dialog title open>
            <Form task on_submit=move || editor.save(task, change, move || open.set(false))>
                <TextField
                    label="Model"
                    name="models"
                    value=model
                    input=Input::Code
                    placeholder="PROVIDER:MODEL"
                    suggestions
                    required=true
                />
                <div class="columns narrow-columns">
                    {scores.map(|(task, value)| number(task.label(), task.as_str(), value, ""))}
                </div>
                <p class="hint">
                    "Scores run from 0 to 100. Without one for a task, the model comes after those that have one."
                </p>
                <div class="columns">
                    {number(
                        "Tier",
                        "tier",
                        tier,
                        "Higher is stronger. Invalid answers go on to a higher tier.",
                    )}
                    {number(
                        "Context window",
                        "context_window",
                        window,
                        "In tokens. Longer requests go elsewhere.",
                    )} {number("Latency", "latency_ms", latency, "Milliseconds to the first token.")}
                    {number(
                        "Tokens a second",
                        "tokens_per_second",
                        speed,
                        "With the latency, it ranks the fast profile.",
                    )}
                </div>
                {number(
                    "Position",
                    "position",
                    position,
                    "1 is first, and empty is last. The balanced profile follows this order.",
                )}
                <fieldset class="choices">
                    <legend class="label">"It can take"</legend>
                    {has.map(|(capability, checked)| view! { <Checkbox label=capability.label() checked /> })}
                </fieldset>
                <Checkbox label="Enabled" checked=is_enabled />
                <FormActions submit="Save" />
            </Form>
        </Dialog>
    }
    .into_any()
}

#[component]
pub fn RulesDialog(editor: Editor, open: RwSignal<bool>) -> impl IntoView {
    let (task, old) = (Task::new(), editor.current().map(|current| current.policy).unwrap_or_default());
    let (profile, subscription_only) =
        (RwSignal::new(old.profile.to_string()), RwSignal::new(old.subscription_only));
    let [attempts, escalations, deadline] = [old.max_attempts, old.max_escalations, old.deadline_ms]
        .map(|figure| RwSignal::new(figure.to_string()));
    let change = move |policy: &mut Policy| {
        let usual = Policy::default();
        (policy.profile, policy.subscription_only) = (profile.get().parse()?, subscription_only.get());
        policy.max_attempts = whole_number(attempts, "max_attempts")?.unwrap_or(usual.max_attempts);
        policy.max_escalations =
            whole_number(escalations, "max_escalations")?.unwrap_or(usual.max_escalations);
        policy.deadline_ms = whole_number(deadline, "deadline_ms")?.unwrap_or(usual.deadline_ms);
        Ok(())
    };
    view! {
        <Dialog title="Edit the rules" open>
            <Form task on_submit=move || editor.save(task, change, move || open.set(false))>
                <SelectField
                    label="Order"
                    name="profile"
                    value=profile
                    choices={choices::<Profile>()}
                    hint="A request can ask for another."
                />
                <div class="columns">
                    {number("Attempts", "max_attempts", attempts, "From 1 to 8.")}
                    {number(
                        "Escalations",
                        "max_escalations",
                        escalations,
                        "After invalid JSON or tool calls. Each is billed.",
                    )}
                    {number(
                        "Deadline",
                        "deadline_ms",
                        deadline,
                        "In milliseconds. No attempt starts after it.",
                    )}
                </div>
                <Checkbox
                    label="Subscription only: pass over every metered model"
                    checked=subscription_only
                />
                <FormActions submit="Save" />
            </Form>
        </Dialog>
    }
    .into_any()
}

fn number(label: &'static str, name: &'static str, value: RwSignal<String>, hint: &'static str) -> AnyView {
    view! { <TextField label name value input=Input::Number hint /> }.into_any()
}
