//! The review page's diffs.

use assay_model::{
    ExperimentId, Keyword, Result,
    checks::CheckResult,
    conversation::{FinishReason, Part, Reply},
    experiments::{Artifact, CandidateRef, Comparison, GetDiff, ScenarioRef, Side},
};
use serde_json::Value;

use super::{
    origin, patch,
    replay::{self, Answer},
    store::{self, Base},
};
use crate::{Context, db::Db, diff, protocol, support::blocking};

const BASELINE: &str = "Baseline";
const ORIGINAL: &str = "Original";

/// A candidate or a scenario, or the unchanged source in its place.
struct Change {
    label: Option<String>,
    patch: Vec<Value>,
}

pub async fn get_diff(context: &Context, input: GetDiff) -> Result<Comparison> {
    let GetDiff { experiment, candidate, scenario, artifact, .. } = input;
    let db = &context.db;
    let base = store::base(db, experiment).await?;
    let changed = load_candidate(db, experiment, candidate).await?;
    let scenario = match scenario {
        Some(scenario) => scenario,
        None if matches!(artifact, Artifact::Prompt | Artifact::Source) => ScenarioRef::Original,
        None => replay::latest_scenario(db, experiment, candidate).await?,
    };
    let inputs = load_scenario(db, experiment, scenario).await?;

    match artifact {
        Artifact::Prompt => compare_requests(artifact, base, Change::NONE, changed).await,
        Artifact::Input => compare_requests(artifact, base, inputs, Change::NONE).await,
        Artifact::Request => compare_requests(artifact, base, inputs, changed).await,
        Artifact::Source => compare_source(db, experiment).await,
        Artifact::Response | Artifact::Checks => {
            let right = replay::latest_answer(db, experiment, candidate, scenario, None).await?;
            let left = match candidate {
                CandidateRef::Baseline => None,
                CandidateRef::Id(_) => {
                    let like = right.as_ref().map(|answer| &answer.run);
                    replay::latest_answer(db, experiment, CandidateRef::Baseline, scenario, like).await?
                }
            };
            let error = match right {
                Some(_) => None,
                None => replay::latest_error(db, experiment, candidate, scenario).await?,
            };
            // The recorded response answers the original input, and is real: never set it beside a simulated one.
            let is_comparable =
                inputs.patch.is_empty() && !right.as_ref().is_some_and(|answer| answer.run.simulated);
            blocking(move || {
                let historical = (artifact == Artifact::Response && is_comparable).then_some(&base);
                let (left, left_text) = match (left, historical.and_then(historical_side)) {
                    (None, Some(side)) => side,
                    (None, None) if candidate == CandidateRef::Baseline => {
                        missing("Historical response", "None was imported for this input")
                    }
                    (left, _) => answer_side(artifact, BASELINE, left),
                };
                let label = changed.label.as_deref().unwrap_or(BASELINE);
                let (right, right_text) = match error {
                    Some(error) => missing(label, &format!("No reply: {error}")),
                    None => answer_side(artifact, label, right),
                };
                Ok(Comparison {
                    candidate,
                    scenario,
                    digest: String::new(),
                    groups: vec![],
                    artifact,
                    left,
                    right,
                    diff: diff::text(&left_text, &right_text),
                })
            })
            .await
        }
    }
}

impl Change {
    const NONE: Self = Self { label: None, patch: Vec::new() };
}

async fn load_candidate(db: &Db, experiment: ExperimentId, candidate: CandidateRef) -> Result<Change> {
    let Some(id) = candidate.id() else { return Ok(Change::NONE) };
    let candidate = store::candidate(db, experiment, id).await?;
    Ok(Change { label: Some(candidate.label), patch: candidate.patch })
}

async fn load_scenario(db: &Db, experiment: ExperimentId, scenario: ScenarioRef) -> Result<Change> {
    let Some(id) = scenario.id() else { return Ok(Change::NONE) };
    let scenario = store::scenario(db, experiment, id).await?;
    Ok(Change { label: Some(scenario.label), patch: scenario.patch })
}

async fn compare_requests(
    artifact: Artifact,
    base: Base,
    scenario: Change,
    candidate: Change,
) -> Result<Comparison> {
    blocking(move || {
        let changed = patch::compose(&base.request, &scenario.patch, &candidate.patch)?;
        let labels: Vec<String> = [candidate.label, scenario.label].into_iter().flatten().collect();
        let right = side(&if labels.is_empty() { ORIGINAL.to_owned() } else { labels.join(" · ") });
        Ok(Comparison {
            candidate: CandidateRef::Baseline,
            scenario: ScenarioRef::Original,
            digest: String::new(),
            groups: vec![],
            artifact,
            left: side(ORIGINAL),
            right,
            diff: diff::json(Some(&base.request), Some(&changed)),
        })
    })
    .await
}

async fn compare_source(db: &Db, experiment: ExperimentId) -> Result<Comparison> {
    let source = store::source(db, experiment).await?;
    blocking(move || {
        let document =
            serde_json::from_str(&source.original).unwrap_or_else(|_| Value::from(source.original));
        let (pointer, imported) = origin::of(&source.request, document);
        let diff = diff::json(Some(&imported), Some(&source.request));
        let place = if pointer.is_empty() { String::new() } else { format!(", at {pointer}") };
        Ok(Comparison {
            candidate: CandidateRef::Baseline,
            scenario: ScenarioRef::Original,
            digest: String::new(),
            groups: vec![],
            artifact: Artifact::Source,
            left: side(&format!("Imported document{place}")),
            right: side("Request to replay"),
            diff,
        })
    })
    .await
}

fn side(label: &str) -> Side {
    Side { label: label.to_owned(), missing: None, run: None }
}

fn missing(label: &str, why: &str) -> (Side, String) {
    (Side { missing: Some(why.to_owned()), ..side(label) }, String::new())
}

fn historical_side(base: &Base) -> Option<(Side, String)> {
    let text = match protocol::read_recorded(base.protocol, base.response.as_deref()?) {
        Ok(reply) => reply_text(&reply),
        Err(error) => format!("[Error] {}", error.message),
    };
    Some((side("Historical response"), text))
}

fn answer_side(artifact: Artifact, label: &str, answer: Option<Answer>) -> (Side, String) {
    let Some(Answer { run, reply, checks }) = answer else { return missing(label, "No completed run yet") };
    let (side, text) = match artifact {
        Artifact::Checks if checks.is_empty() => missing(label, "Unscored: this scenario has no checks"),
        Artifact::Checks => (side(label), checks_text(&checks)),
        _ => (side(label), reply_text(&reply)),
    };
    (Side { run: Some(run), ..side }, text)
}

/// What the model said and did, without the IDs and reasoning that differ on every run.
fn reply_text(reply: &Reply) -> String {
    let text = reply.text();
    let mut blocks = Vec::from_iter((!text.is_empty()).then_some(text));
    for part in &reply.parts {
        match part {
            Part::ToolCall(call) => {
                let arguments = serde_json::from_str::<Value>(&call.arguments);
                let arguments =
                    arguments.map_or_else(|_| call.arguments.clone(), |value| format!("{value:#}"));
                blocks.push(format!("[Tool call] {}\n{arguments}", call.name));
            }
            Part::Image(_) => blocks.push("[Image]".to_owned()),
            Part::Other { kind, .. } => blocks.push(format!("[{kind}]")),
            _ => {}
        }
    }
    if !matches!(reply.finish, FinishReason::Stop | FinishReason::ToolCalls) {
        blocks.push(format!("[{}]", reply.finish.label()));
    }
    if blocks.is_empty() { "[Empty reply]".to_owned() } else { blocks.join("\n\n") }
}

fn checks_text(checks: &[CheckResult]) -> String {
    let lines = checks.iter().map(|check| {
        let judge = check.judge.as_ref().map(|judge| format!(" (judged by the model {})", judge.model));
        format!(
            "{}: {}{}\n    {}",
            check.outcome.label(),
            check.description,
            judge.unwrap_or_default(),
            check.reason
        )
    });
    lines.collect::<Vec<_>>().join("\n")
}
