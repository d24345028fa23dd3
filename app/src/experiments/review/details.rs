//! The cards beside the diff: the rationale, the scenario's checks, the source and the plain request.

use std::ops::Range;

use assay_model::{
    ExperimentId, Operation,
    checks::{Check, CheckKind},
    conversation::Part,
    experiments::{
        Candidate, DeleteCandidate, DeleteScenario, EditableField, FieldGroup, GetSource, Scenario, Source,
    },
};
use leptos::prelude::*;

use crate::{
    api::{Query, Task},
    components::{
        Badge, Button, Card, DeleteButton, Emphasis, Fact, Glyph, LinkButton, Loaded, LongText, MessageView,
        Notice, Stepwise, Tone, when,
    },
    experiments::{frame::use_opened, links},
};

#[component]
pub fn CandidateCard(experiment: ExperimentId, candidate: Candidate) -> impl IntoView {
    let Candidate { id, label, rationale, rationale_html, created_by, created_at, .. } = candidate;
    let copy = links::new_candidate(experiment, Some(id));
    let actions = move || {
        actions(("Delete candidate", format!("candidate “{label}”")), id, copy, DeleteCandidate { id })
    };
    let body = match rationale.trim() {
        "" => view! { <p class="muted">"None was given."</p> }.into_any(),
        _ => view! { <div class="prose" inner_html=rationale_html></div> }.into_any(),
    };
    view! {
        <Card title="Rationale" aside=actions>
            {body}
            <p class="muted small">{format!("{created_by} · {created_at}")}</p>
        </Card>
    }
    .into_any()
}

#[component]
pub fn ScenarioCard(experiment: ExperimentId, scenario: Scenario) -> impl IntoView {
    let Scenario { id, label, checks, .. } = scenario;
    let (title, copy) = (format!("Checks of “{label}”"), links::new_scenario(experiment, Some(id)));
    let actions =
        move || actions(("Delete scenario", format!("scenario “{label}”")), id, copy, DeleteScenario { id });
    let check = |check: Check| {
        let is_judged = check.check_type.kind == CheckKind::LlmRubric;
        view! {
            <li>
                <LongText text=check.to_string() first=400 />
                " "
                {is_judged.then(|| view! { <Badge label="Judged by a model" tone=Tone::Accent /> })}
            </li>
        }
    };
    let body = match checks.is_empty() {
        true => view! { <p class="muted">"It has none, so its runs are unscored."</p> }.into_any(),
        false => view! { <ul class="bullets">{checks.into_iter().map(check).collect_view()}</ul> }.into_any(),
    };
    view! {
        <Card title aside=actions>
            {body}
        </Card>
    }
    .into_any()
}

#[component]
pub fn SourceCard(id: ExperimentId, format: &'static str, notes: Vec<String>) -> impl IntoView {
    let asked = RwSignal::new(false);
    let notes = match notes.is_empty() {
        true => view! { <p class="muted">"The request was taken as it was."</p> }.into_any(),
        false => {
            let note = |note| view! { <li>{note}</li> };
            view! { <ul class="bullets">{notes.into_iter().map(note).collect_view()}</ul> }.into_any()
        }
    };
    let offer = move || {
        view! {
            <div>
                <Button label="Show the original" on_click=move || asked.set(true) />
            </div>
        }
    };
    let texts = |source: Source| {
        view! {
            <h3>"Original"</h3>
            <pre>
                <LongText text=source.original />
            </pre>
            {source
                .response
                .map(|text| {
                    view! {
                        <h3>"Historical response"</h3>
                        <pre>
                            <LongText text />
                        </pre>
                    }
                })}
        }
    };
    let original = move || view! { <Loaded query=Query::new(move || GetSource { id }) children=texts /> };
    view! {
        <Card title="Import notes" aside=move || view! { <Badge label=format!("Format: {format}") /> }>
            {notes}
            {when(move || !asked.get(), offer)}
            {when(move || asked.get(), original)}
        </Card>
    }
    .into_any()
}

/// The imported request, for an experiment that has nothing to compare yet.
#[component]
pub fn RequestCard(fields: Vec<EditableField>) -> impl IntoView {
    let edit = use_opened().id.get_untracked().map(|id| links::new_candidate(id, None)).unwrap_or_default();
    let (settings, texts): (Vec<_>, Vec<_>) = fields
        .into_iter()
        .filter(|field| field.present)
        .partition(|field| field.group == FieldGroup::Settings);
    let total = texts.len();
    let render = Callback::new(move |range: Range<usize>| {
        let text = |field: &EditableField| {
            view! { <MessageView speaker=field.label.clone() parts=vec![Part::Text(field.text.clone())] /> }
        };
        texts[range].iter().map(text).collect_view().into_any()
    });
    let rest = || {
        view! {
            <a class="button quiet" href="?artifact=source">
                "Texts only; see the whole source"
            </a>
        }
    };
    let setting = |field: EditableField| view! { <Fact name=field.label value=field.text /> };
    view! {
        <Notice tone=Tone::Accent>
            <div class="row">
                <span class="grow">
                    "Nothing to compare yet. Change the prompt to make a candidate; the original stays as it is."
                </span>
                <LinkButton label="Edit prompt" href=edit glyph=Glyph::Edit />
            </div>
        </Notice>
        <Card title="Imported request" aside=rest>
            <div class="timeline">
                <Stepwise total first=12 step=100 noun="more text" render />
            </div>
            <dl class="facts">{settings.into_iter().map(setting).collect_view()}</dl>
        </Card>
    }
    .into_any()
}

/// What can be done with a candidate or a scenario, which is never changed in place.
fn actions(
    (caption, thing): (&'static str, String),
    id: impl ToString,
    copy: String,
    deletion: impl Operation<Output = ()>,
) -> AnyView {
    let opened = use_opened();
    let on_confirm =
        Callback::new(move |task: Task| task.run(deletion.clone(), move |()| opened.experiment.reload()));
    let open = opened.deleting(id);
    view! {
        <LinkButton label="Edit a copy" href=copy emphasis=Emphasis::Quiet />
        <DeleteButton open caption thing consequence="Its runs go with it." on_confirm />
    }
    .into_any()
}
