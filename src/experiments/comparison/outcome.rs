//! The two sides of a response or checks diff: which runs they are, and their text.

use assay_model::{
    ExperimentId, Keyword, Result, RunId,
    checks::CheckResult,
    conversation::{FinishReason, Part, Reply},
    experiments::{Artifact, CandidateRef, ScenarioRef, ShownRuns, Side},
};
use serde_json::Value;

use super::{BASELINE, Subject, side};
use crate::{
    db::Db,
    experiments::{
        replay::{self, Answer},
        store,
    },
    protocol,
    support::blocking,
};

/// The given runs, or else the latest that have a reply.
pub async fn sides(db: &Db, subject: &Subject, runs: Option<ShownRuns>) -> Result<[(Side, String); 2]> {
    let Subject { experiment, artifact, .. } = *subject;
    let (candidate, scenario) = subject.references();
    let (left, right) = match runs {
        Some(ShownRuns { left, right }) => (
            given(db, experiment, CandidateRef::Baseline, scenario, left).await?,
            given(db, experiment, candidate, scenario, right).await?,
        ),
        None => latest(db, experiment, candidate, scenario).await?,
    };
    // The recorded response answers the original input, and is real: never set it beside a simulated one.
    let is_comparable = artifact == Artifact::Response
        && subject.scenario.as_ref().is_none_or(|scenario| scenario.patch.is_empty())
        && !right.as_ref().is_some_and(|answer| answer.run.simulated);
    let historical =
        if left.is_none() && is_comparable { historical_side(db, experiment).await? } else { None };
    let left = match (left, historical) {
        (_, Some(side)) => side,
        (None, None) if candidate == CandidateRef::Baseline => {
            missing("Historical response", "None was imported for this input")
        }
        (left, None) => answer_side(artifact, BASELINE, left),
    };
    let error = match right {
        Some(_) => None,
        None => replay::latest_error(db, experiment, candidate, scenario).await?,
    };
    let right = match error {
        Some(error) => missing(subject.candidate_label(), &format!("No reply: {error}")),
        None => answer_side(artifact, subject.candidate_label(), right),
    };
    Ok([left, right])
}

async fn latest(
    db: &Db,
    experiment: ExperimentId,
    candidate: CandidateRef,
    scenario: ScenarioRef,
) -> Result<(Option<Answer>, Option<Answer>)> {
    let right = replay::latest_answer(db, experiment, candidate, scenario, None).await?;
    if candidate == CandidateRef::Baseline {
        return Ok((None, right));
    }
    let like = right.as_ref().map(|answer| &answer.run);
    Ok((replay::latest_answer(db, experiment, CandidateRef::Baseline, scenario, like).await?, right))
}

async fn given(
    db: &Db,
    experiment: ExperimentId,
    candidate: CandidateRef,
    scenario: ScenarioRef,
    run: Option<RunId>,
) -> Result<Option<Answer>> {
    let Some(run) = run else { return Ok(None) };
    let answer = replay::answer(db, experiment, candidate, scenario, run).await?;
    answer.map(Some).ok_or_else(|| store::not_in_experiment("reply on this side from the run", run))
}

fn missing(label: &str, why: &str) -> (Side, String) {
    (Side { missing: Some(why.to_owned()), ..side(label) }, String::new())
}

async fn historical_side(db: &Db, experiment: ExperimentId) -> Result<Option<(Side, String)>> {
    let Some((protocol, response)) = store::historical_response(db, experiment).await? else {
        return Ok(None);
    };
    blocking(move || {
        let text = match protocol::read_recorded(protocol, &response) {
            Ok(reply) => reply_text(&reply),
            Err(error) => format!("[Error] {}", error.message),
        };
        Ok(Some((side("Historical response"), text)))
    })
    .await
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
