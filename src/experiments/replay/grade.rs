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
    calls::{self, Call, Denied, Outcome, catalog::Route},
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
    /// An earlier process may have asked already.
    pub is_resumed: bool,
}

pub struct Verdict {
    pub result: CheckResult,
    /// `None` when no call was made now.
    pub outcome: Option<Outcome>,
}

/// Every check that needs no model. A rubric reads as an error until its judge has answered.
pub fn without_judges(
    checks: &[CompiledCheck],
    observed: &Observed,
    default_judge: &ModelRef,
) -> Vec<CheckResult> {
    let results = checks.iter().map(|check| match check.evaluate(observed) {
        Step::Decided(result) => result,
        Step::AskJudge(rubric) => rubric.conclude(
            rubric.judge().unwrap_or(default_judge),
            Err("it has not answered; if the replay has stopped, Resume asks it"),
        ),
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
    /// Asks the judge of the check at `index`. An error means that it was not asked, and can be later.
    pub async fn ask(&self, index: u32, rubric: &Rubric) -> Result<Verdict, Denied> {
        let Self { engine: Engine { calls, db, .. }, job, .. } = self;
        let judge = rubric.judge().unwrap_or(self.default_judge);
        let subject = format!("{}/{index}", self.run);
        if self.is_resumed && calls::may_have_reached_a_model(db, job.id, &subject).await? {
            let cause = "it was interrupted and may have been billed, so it is not made again";
            return Ok(Verdict { result: rubric.conclude(judge, Err(cause)), outcome: None });
        }
        let call = judge_call(calls.catalog.route(judge).await?, rubric.request(self.input, self.reply))?;
        // A halted job still grades the replies that it has paid for.
        let outcome = calls
            .complete(&Call { subject: Some(subject), ..call }, Some(&job.budget), &job.abort)
            .await?
            .outcome;
        let result = rubric.conclude(judge, outcome.result.as_ref().map_err(|error| error.message.as_str()));
        Ok(Verdict { result, outcome: Some(outcome) })
    }
}
