//! `/gateway/policy`: the task scores behind `auto:intelligence`, and their versions.

use assay_model::{
    Keyword,
    policy::{GetPolicy, Policy, PolicyHistory, PolicyModel, PolicyVersion, SavePolicy, TaskKind},
};
use leptos::prelude::*;

use super::{
    policy_changes::changes,
    policy_form::{ModelDialog, RulesDialog},
};
use crate::{
    api::{Query, Task},
    components::{
        Badge, Button, DeleteButton, Disclosure, Emphasis, Empty, Fact, Glyph, IconButton, Loaded,
        PageHeader, SectionHeader, Table, TaskError, Tone, when,
    },
    format::{count, duration, number},
};

const COLUMNS: &[&str] = &["Model", "#Coding", "#Extraction", "#Writing", "#Reasoning", "#Chat", "#Tier", ""];

/// Saves the version after the one that the page shows.
#[derive(Clone, Copy)]
pub struct Editor(Query<PolicyHistory>);

impl Editor {
    pub fn current(self) -> Option<PolicyVersion> {
        self.0.get().map(|history| history.current)
    }

    pub fn save(
        self,
        task: Task,
        change: impl FnOnce(&mut Policy) -> assay_model::Result<()>,
        done: impl FnOnce() + 'static,
    ) {
        let Some(PolicyVersion { version, mut policy, .. }) = self.current() else { return };
        task.submit(change(&mut policy).map(|()| SavePolicy { version, policy }), move |_| {
            done();
            self.0.reload();
        });
    }
}

#[component]
pub fn PolicyPage() -> impl IntoView {
    let history = Query::new(|| GetPolicy {});
    let (editor, model_open, rules_open, edited) =
        (Editor(history), RwSignal::new(false), RwSignal::new(false), StoredValue::new(None));
    let edit = Callback::new(move |entry: Option<PolicyModel>| {
        edited.set_value(entry);
        model_open.set(true);
    });
    let page = move |PolicyHistory { current, earlier }| {
        let scores = match current.policy.models.is_empty() {
            true => view! {
                <Empty
                    title="No models yet"
                    about="Add the models that it may pick from, and score each at the tasks that you care about."
                />
            }.into_any(),
            false => view! { <Scores policy=current.policy.clone() actions=(editor, edit) /> }.into_any(),
        };
        let about =
            (current.version > 0).then(|| view! { <p class="muted">{describe(&current, &earlier)}</p> });
        let earlier = (!earlier.is_empty()).then(|| {
            let row = |version: &PolicyVersion| {
                view! { <Earlier summary=describe(version, &earlier) version=version.clone() editor /> }
            };
            view! {
                <SectionHeader
                    title="Earlier versions"
                    about="Restoring one saves it again, as the next version."
                />
                {earlier.iter().map(row).collect_view()}
            }
        });
        view! {
            <PageHeader
                title="Policy"
                about="auto:intelligence classifies each request, and picks the model with the best score for its task."
            >
                <Button label="Edit the rules" on_click=move || rules_open.set(true) />
                <Button
                    label="Add a model"
                    glyph=Glyph::Plus
                    emphasis=Emphasis::Primary
                    on_click=move || edit.run(None)
                />
            </PageHeader>
            {about}
            {scores}
            {rules(&current.policy)}
            {earlier}
        }
    };
    view! {
        <Loaded query=history essential=true children=page />
        {when(
            move || model_open.get(),
            move || view! { <ModelDialog entry=edited.get_value() editor open=model_open /> },
        )}
        {when(move || rules_open.get(), move || view! { <RulesDialog editor open=rules_open /> })}
    }
    .into_any()
}

#[component]
fn Scores(
    policy: Policy,
    #[prop(optional)] actions: Option<(Editor, Callback<Option<PolicyModel>>)>,
) -> impl IntoView {
    let enabled = || policy.models.iter().filter(|entry| !entry.disabled);
    let best: Vec<_> = TaskKind::ALL
        .iter()
        .map(|task| enabled().filter_map(|entry| entry.task_scores.get(task).copied()).max())
        .collect();
    let row = move |entry: PolicyModel| {
        let score = |(task, best): (&TaskKind, &Option<u8>)| {
            let score = entry.task_scores.get(task).copied();
            let text = score.map_or("–".to_owned(), |score| score.to_string());
            match score.is_some() && score == *best && !entry.disabled {
                true => view! {
                    <td class="numeric">
                        <Badge label=text tone=Tone::Good glyph=Glyph::Check />
                    </td>
                }
                .into_any(),
                false => view! { <td class="numeric">{text}</td> }.into_any(),
            }
        };
        let limits = entry.lacks.iter().map(|capability| format!("Lacks {capability}"));
        let limits =
            limits.chain(entry.context_window.map(|tokens| format!("Up to {} tokens", number(tokens))));
        let badges = entry.disabled.then(|| "Disabled".to_owned()).into_iter().chain(limits);
        view! {
            <tr>
                <td>
                    <span class="badges">
                        <span class="code name">{entry.model.to_string()}</span>
                        {badges.map(|label| view! { <Badge label /> }).collect_view()}
                    </span>
                </td>
                {TaskKind::ALL.iter().zip(&best).map(score).collect_view()}
                <td class="numeric">{entry.tier}</td>
                <td class="actions">
                    {actions.map(|(editor, edit)| row_actions(entry.clone(), editor, edit))}
                </td>
            </tr>
        }
        .into_any()
    };
    view! {
        <Table label="Task scores" columns=COLUMNS>
            {policy.models.into_iter().map(row).collect_view()}
        </Table>
    }
    .into_any()
}

fn row_actions(entry: PolicyModel, editor: Editor, edit: Callback<Option<PolicyModel>>) -> AnyView {
    let (name, model) = (entry.model.to_string(), entry.model.clone());
    let remove = Callback::new(move |task: Task| {
        let change = |policy: &mut Policy| {
            policy.models.retain(|other| other.model != model);
            Ok(())
        };
        editor.save(task, change, || ());
    });
    view! {
        <IconButton
            label=format!("Edit {name}")
            glyph=Glyph::Edit
            on_click=move || edit.run(Some(entry.clone()))
        />
        <DeleteButton
            verb="Remove"
            thing=name
            consequence="The next version of the policy leaves it out."
            is_final=false
            on_confirm=remove
        />
    }
    .into_any()
}

#[component]
fn Earlier(summary: String, version: PolicyVersion, editor: Editor) -> impl IntoView {
    let (task, policy) = (Task::new(), version.policy.clone());
    let restore = move || {
        let change = |current: &mut Policy| {
            current.clone_from(&policy);
            Ok(())
        };
        editor.save(task, change, || ());
    };
    view! {
        <Disclosure summary>
            {rules(&version.policy)} <Scores policy=version.policy /> <div>
                <Button label=format!("Restore version {}", version.version) on_click=restore />
            </div> <TaskError task />
        </Disclosure>
    }
    .into_any()
}

fn describe(saved: &PolicyVersion, earlier: &[PolicyVersion]) -> String {
    let PolicyVersion { version, policy, created_by, created_at } = saved;
    let changes = match earlier.iter().find(|other| other.version + 1 == *version) {
        Some(previous) => format!(": {}", changes(&previous.policy, policy)),
        None if *version == 1 => format!(": {}", changes(&Policy::default(), policy)),
        None => String::new(),
    };
    format!("Version {version}, saved by {created_by}, {created_at}{changes}")
}

fn rules(policy: &Policy) -> AnyView {
    let limits = format!(
        "{}, with {} after invalid JSON or tool calls. None starts after {}.",
        count(policy.max_attempts, "attempt"),
        count(policy.max_escalations, "escalation"),
        duration(policy.deadline_ms),
    );
    let billing = if policy.subscription_only { "Subscription only" } else { "Any model, metered or not" };
    view! {
        <dl class="facts">
            <Fact name="Order" value=policy.profile.label() />
            <Fact name="At most" value=limits />
            <Fact name="Billing" value=billing />
        </dl>
    }
    .into_any()
}
