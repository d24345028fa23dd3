//! Trying a plan's models in turn. Only a refusal or a failed check leads on to the next.

use std::{
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use assay_model::{
    conversation::{Protocol, Reply},
    providers::ModelRef,
    usage::{CallState, Purpose},
};
use bytes::Bytes;
use serde_json::Value;

use super::{
    answer::{Answer, Hold},
    plan::{Candidate, Plan, Style},
};
use crate::{
    Engine,
    calls::{Call, Outcome, Refusal, Ticket, Trail},
    protocol::{Fault, Incoming},
};

/// One client's request, on its way through a plan.
pub struct Errand<'a> {
    pub engine: &'a Engine,
    pub trail: &'a mut Trail,
    /// The client's own, for providers of its protocol.
    pub headers: BTreeMap<String, String>,
    /// Its key may call only some models, or spend only so much.
    pub is_confined: bool,
}

pub struct Answered {
    /// A whole one is a success.
    pub answer: Answer,
    pub call: Call,
    pub reason: String,
}

/// What has happened on a walk so far.
#[derive(Default)]
struct Progress {
    attempts: u32,
    escalations: u32,
    /// The tier of the latest answer that failed a check.
    failed_tier: Option<usize>,
    rate_limited_providers: HashSet<String>,
    /// Of the refusals that may pass, the one to tell the client, so that it comes back in time.
    soonest_to_pass: Option<Refusal>,
    /// What a model said, which tells the client more than why one was passed over.
    latest_refusal: Option<Refusal>,
    passed_over: Option<Refusal>,
}

impl<'a> Errand<'a> {
    /// For a request of Assay's own.
    pub fn own(engine: &'a Engine, trail: &'a mut Trail) -> Self {
        Self { engine, trail, headers: BTreeMap::new(), is_confined: true }
    }

    pub async fn walk(
        &mut self,
        plan: &Plan,
        request: &Incoming<'_>,
        purpose: Purpose,
    ) -> Result<Answered, Refusal> {
        let in_json_mode =
            (plan.demands_json && request.json_format().is_none()).then(|| request.with_json_mode());
        let edited = in_json_mode.as_ref().map(|body| Incoming::parse(request.protocol, body)).transpose()?;
        let request = edited.as_ref().unwrap_or(request);

        let mut progress = Progress::default();
        for (index, candidate) in plan.candidates.iter().enumerate() {
            if progress.attempts >= plan.max_attempts
                || (progress.attempts > 0 && self.trail.elapsed() > plan.deadline)
            {
                break;
            }
            if progress.failed_tier.is_some_and(|tier| candidate.tier <= tier) {
                continue;
            }
            let model = &candidate.model;
            let (call, ticket) = match self.admitted(plan, candidate, request, purpose).await {
                Ok(admitted) => admitted,
                Err(refusal) if plan.style == Style::Direct => return Err(refusal),
                Err(refusal) => {
                    self.trail.pass_over(model, refusal.summary.clone());
                    progress.pass_over(refusal);
                    continue;
                }
            };

            progress.attempts += 1;
            let (number, hold) = (self.trail.calls() - 1, progress.hold(plan, index));
            let reason = || plan.reason(index, hold == Hold::Everything);
            let mut whole = match self.send(&call, ticket, hold).await? {
                Answer::Whole(whole) => whole,
                answer => return Ok(Answered { answer, call, reason: reason() }),
            };
            if let Err(error) = &whole.outcome.result {
                self.trail.note_call(number, model, error.summary());
                let refusal = Refusal::of_provider(&model.provider, error, &whole.outcome);
                if !leads_on(plan.style, &whole.outcome) {
                    return Err(refusal);
                }
                // Two of a provider's free models in a row show that the limit is on the account.
                let is_free_limit = plan.style == Style::Free && error.kind == Fault::RateLimited;
                if is_free_limit && !progress.rate_limited_providers.insert(model.provider.clone()) {
                    call.route.endpoint.cooldowns.pause_free_models(error, refusal.retry_after);
                }
                progress.note_retry(&refusal);
                progress.latest_refusal = Some(refusal);
            } else if hold == Hold::Everything
                && let Some(fault) = Box::pin(self.fault_of(plan, request, &call, &mut whole)).await
            {
                let message = format!("no model gave an acceptable answer; the last, {model}, {fault}");
                self.trail.note_call(number, model, fault);
                (progress.failed_tier, progress.escalations) =
                    (Some(candidate.tier), progress.escalations + 1);
                progress.latest_refusal = Some(Refusal::new(502, "invalid_answer", message));
            } else {
                return Ok(Answered { answer: Answer::Whole(whole), call, reason: reason() });
            }
        }
        let nothing = || Refusal::new(400, "no_eligible_model", "the route has no model for this request");
        let soonest = progress.soonest_to_pass.filter(|_| !self.trail.is_billed);
        Err(soonest.or(progress.latest_refusal).or(progress.passed_over).unwrap_or_else(nothing))
    }

    async fn admitted(
        &mut self,
        plan: &Plan,
        candidate: &Candidate,
        request: &Incoming<'_>,
        purpose: Purpose,
    ) -> Result<(Call, Ticket), Refusal> {
        let call = self.call_for(plan, candidate, request, purpose).await?;
        let ticket = self.trail.admit(&self.engine.calls, &call, plan.deadline).await?;
        Ok((call, ticket))
    }

    /// A call of Assay's own that the request needs, paid for by its key. `request` is for Chat Completions.
    pub async fn consult(
        &mut self,
        model: &ModelRef,
        request: &Value,
        purpose: Purpose,
        within: &Plan,
    ) -> Result<Reply, Refusal> {
        // It keeps to the plan's own promises about billing.
        let style = if within.style == Style::Free { Style::Free } else { Style::Auto };
        let plan =
            Plan { subscription_only: within.subscription_only, ..Plan::listing(style, [model.clone()]) };
        let body = Bytes::from(request.to_string());
        let call = self
            .call_for(&plan, &plan.candidates[0], &Incoming::parse(Protocol::Chat, &body)?, purpose)
            .await?;
        self.reply_to(&Call { headers: BTreeMap::new(), ..call }).await
    }

    pub(super) async fn reply_to(&mut self, call: &Call) -> Result<Reply, Refusal> {
        let (number, model) = (self.trail.calls(), &call.route.model.id);
        let ticket = self.trail.admit(&self.engine.calls, call, Duration::MAX).await?;
        let Answer::Whole(whole) = self.send(call, ticket, Hold::Everything).await? else {
            return Err(assay_model::Error::internal("a stream was released early").into());
        };
        whole.outcome.result.clone().map_err(|error| {
            self.trail.note_call(number, model, error.summary());
            Refusal::of_provider(&model.provider, &error, &whole.outcome)
        })
    }

    async fn send(&mut self, call: &Call, ticket: Ticket, hold: Hold) -> Result<Answer, Refusal> {
        let answer = Answer::read(self.engine.calls.dispatch(call, ticket).await?, call, hold).await;
        if let Answer::Whole(whole) = &answer {
            self.trail.settled(&whole.outcome);
        }
        Ok(answer)
    }
}

impl Progress {
    /// An answer is checked only where a failure would lead somewhere, or must not reach the client.
    fn hold(&self, plan: &Plan, index: usize) -> Hold {
        let (own, later) = (plan.candidates[index].tier, &plan.candidates[index + 1..]);
        let has_next = !later.is_empty() && self.attempts < plan.max_attempts;
        let can_escalate =
            has_next && self.escalations < plan.max_escalations && later.iter().any(|other| other.tier > own);
        if !plan.checks.is_empty() && (can_escalate || plan.style == Style::Free) {
            Hold::Everything
        } else if has_next {
            Hold::UntilOutput
        } else {
            Hold::Nothing
        }
    }

    fn pass_over(&mut self, refusal: Refusal) {
        self.note_retry(&refusal);
        self.passed_over.get_or_insert(refusal);
    }

    fn note_retry(&mut self, refusal: &Refusal) {
        let is_sooner = |earlier: &Refusal| refusal.retry_after <= earlier.retry_after;
        if refusal.may_retry && self.soonest_to_pass.as_ref().is_none_or(is_sooner) {
            self.soonest_to_pass = Some(refusal.clone());
        }
    }
}

/// A call that may have been billed never does. In a cascade or a pool, whose models are unlike each other,
/// one's objection to the request says little about the next.
fn leads_on(style: Style, outcome: &Outcome) -> bool {
    outcome.may_succeed_later()
        || (outcome.state == CallState::Refused && matches!(style, Style::Cascade | Style::Free))
}
