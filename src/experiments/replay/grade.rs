//! Applying a scenario's checks to a reply, asking a judge where a check needs one.

use std::sync::Arc;

use assay_model::{
    Result, RunId,
    checks::CheckResult,
    conversation::{FinishReason, Message, Protocol, Reply},
    providers::ModelRef,
    usage::Purpose,
};
use bytes::Bytes;
use serde_json::Value;

use crate::{
    Engine,
    calls::{Call, Denied, Outcome, catalog::Route},
    jobs::Running,
    judging::{CompiledCheck, Observed, Rubric, Step},
};

/// A verdict is short, but a reasoning model's thinking counts against the limit too.
const MAX_JUDGE_TOKENS: u32 = 4_096;

pub struct Judging<'a> {
    pub engine: &'a Engine,
    pub job: &'a Running,
    pub run: RunId,
    pub default_judge: &'a ModelRef,
    pub input: &'a [Message],
    pub reply: &'a Reply,
}

/// Every check that needs no model. A rubric reads as an error until its judge has answered.
pub fn without_judges(
    checks: &[CompiledCheck],
    observed: &Observed,
    default_judge: &ModelRef,
) -> Vec<CheckResult> {
    let results = checks.iter().map(|check| match check.evaluate(observed) {
        Step::Decided(result) => result,
        Step::AskJudge(rubric) => rubric
            .conclude(rubric.judge().unwrap_or(default_judge), Err("no answer from the judge was recorded")),
    });
    results.collect()
}

/// A judge's call before there is anything to judge, for pricing.
pub fn stand_in_call(judge: Arc<Route>, rubric: &Rubric) -> Result<Call> {
    let reply = Reply {
        id: None,
        model: None,
        parts: Vec::new(),
        finish: FinishReason::Stop,
        usage: None,
        reported_cost_usd: None,
    };
    judge_call(judge, rubric.request(&[], &reply))
}

fn judge_call(judge: Arc<Route>, mut request: Value) -> Result<Call> {
    request["max_tokens"] = judge.model.max_output_tokens.unwrap_or(u32::MAX).min(MAX_JUDGE_TOKENS).into();
    Call::new(judge, Protocol::Chat, &Bytes::from(request.to_string()), Purpose::Judge)
}

impl Judging<'_> {
    /// The verdict, and whether a simulator gave it.
    pub async fn ask(&self, rubric: &Rubric) -> (CheckResult, bool) {
        let judge = rubric.judge().unwrap_or(self.default_judge);
        let why_not = match self.call(judge, rubric).await {
            Ok(Outcome { result, simulated, .. }) => {
                return (
                    rubric.conclude(judge, result.as_ref().map_err(|error| error.message.as_str())),
                    simulated,
                );
            }
            Err(denied) => {
                self.job.stop(denied.clone());
                match denied {
                    Denied::CapReached(_) => "the cap was reached before the judge was asked".to_owned(),
                    Denied::Halted => "the replay stopped before the judge was asked".to_owned(),
                    Denied::Error(error) => error.message,
                }
            }
        };
        (rubric.conclude(judge, Err(&why_not)), false)
    }

    async fn call(&self, judge: &ModelRef, rubric: &Rubric) -> Result<Outcome, Denied> {
        let calls = &self.engine.calls;
        let call = judge_call(calls.catalog.route(judge).await?, rubric.request(self.input, self.reply))?;
        let call = Call { subject: Some(self.run.to_string()), ..call };
        // A halted job still grades the replies that it has paid for.
        Ok(calls.complete(&call, &self.job.budget, &self.job.abort).await?.outcome)
    }
}
