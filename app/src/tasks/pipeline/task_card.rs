//! One task of a pipeline: what it does, and how its latest run went.

use assay_model::{
    Keyword,
    tasks::{Pipeline, PromptRevision, TaskSpec, TaskStatus},
};
use leptos::prelude::*;

use crate::{
    components::{Badge, Card, Disclosure, Fact, Glyph, LongText, Notice, SimulatedBadge, Tone},
    format::{listed, sentence},
    tasks::{
        links,
        run::{StepBadge, row_counts},
    },
};

pub fn task_card(pipeline: &Pipeline, status: &TaskStatus) -> Option<AnyView> {
    let task = pipeline.spec.task(&status.id)?;
    let (kind, latest) = (task.kind.label(), latest(status));
    let outdated = status.outdated.as_ref().map(|reason| {
        let text = sentence(reason);
        view! { <Notice tone=Tone::Warning>{text}</Notice> }
    });
    let facts = facts(task).into_iter().map(|(name, value)| view! { <Fact name value /> }).collect_view();
    let prompts = prompts(pipeline, status);
    let function = task.function.as_ref().map(|function| {
        let label = task.kind.function_role().map_or("Function", Keyword::label);
        folded(label.to_owned(), function.code.clone())
    });
    let title = task.id.clone();
    let card = view! {
        <Card title aside=move || view! { <Badge label=kind /> }>
            {latest}
            {outdated}
            <dl class="facts">{facts}</dl>
            {prompts}
            {function}
        </Card>
    };
    Some(card.into_any())
}

fn latest(status: &TaskStatus) -> AnyView {
    let Some((run, step)) = &status.latest else {
        return view! { <p class="muted">"Not run yet"</p> }.into_any();
    };
    let (state, simulated) = (step.state, step.spending.simulated);
    let outdated = status
        .outdated
        .as_ref()
        .map(|_| view! { <Badge label="Outdated" tone=Tone::Warning glyph=Glyph::Alert /> });
    view! {
        <div class="row">
            <StepBadge state />
            {outdated}
            <SimulatedBadge simulated />
            <span class="grow">{row_counts(step)}</span>
            <a href=links::step(*run, &step.task)>"Results"</a>
        </div>
    }
    .into_any()
}

fn facts(task: &TaskSpec) -> Vec<(&'static str, String)> {
    let fields: Vec<_> = task.fields.iter().map(|field| format!("{} ({})", field.name, field.kind)).collect();
    let mut settings = task.parameters.clone();
    for parameter in task.function.iter().flat_map(|function| &function.parameters) {
        settings.entry(parameter.name.clone()).or_insert_with(|| parameter.default.clone());
    }
    let settings: Vec<_> = settings.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    let facts = [
        ("Reads", if task.after.is_empty() { "The table".to_owned() } else { listed(&task.after) }),
        ("Columns", listed(&task.columns)),
        ("Model", listed(task.model.as_slice())),
        ("Embedding model", listed(task.embedding_model.as_slice())),
        ("Labels", listed(&task.labels)),
        ("Fields", listed(&fields)),
        ("Adds the column", listed(task.output.as_deref().or(task.kind.default_output()).as_slice())),
        ("Parameters", listed(&settings)),
    ];
    facts.into_iter().filter(|(_, value)| !value.is_empty()).collect()
}

/// The prompt in use, and then its other revisions, newest first.
fn prompts(pipeline: &Pipeline, status: &TaskStatus) -> AnyView {
    let mut revisions: Vec<_> = pipeline.prompts.iter().filter(|prompt| prompt.task == status.id).collect();
    revisions.sort_by_key(|prompt| std::cmp::Reverse(prompt.revision));
    let (current, others): (Vec<_>, Vec<_>) =
        revisions.into_iter().partition(|prompt| Some(prompt.revision) == status.prompt_revision);
    let current = current.first().map(|prompt| {
        let text = prompt.text.clone();
        view! {
            <h3>{format!("Prompt, revision {}", prompt.revision)}</h3>
            <pre>
                <LongText text />
            </pre>
        }
    });
    let other = |prompt: &PromptRevision| {
        folded(format!("Revision {}, of {}", prompt.revision, prompt.created_at), prompt.text.clone())
    };
    view! {
        {current}
        {others.into_iter().map(other).collect_view()}
    }
    .into_any()
}

fn folded(summary: String, text: String) -> AnyView {
    view! {
        <Disclosure summary>
            <pre>
                <LongText text />
            </pre>
        </Disclosure>
    }
    .into_any()
}
