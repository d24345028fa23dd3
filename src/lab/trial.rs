//! One trial: a single streamed call, which ends when its reader leaves or its lab is stopped.

use std::time::{Duration, Instant};

use assay_model::{
    Error, KeyId, LabId, Money, Result,
    conversation::{FinishReason, Protocol},
    lab::{TrialEvent, TrialFigures, TrialState},
    operations::Access,
    providers::ModelRef,
    usage::Purpose,
};
use bytes::Bytes;
use futures::Stream;
use tokio::sync::watch;
use uuid::Uuid;

use super::store;
use crate::{
    Context, Engine,
    calls::{Call, Payer, Refusal, Trail},
    judging::Blind,
    protocol::Incoming,
    routing::{Answer, Errand, Plan},
    support::milliseconds,
};

/// `internal:lab`.
const KEY: KeyId = KeyId(Uuid::from_u128(0x0000_0000_0000_7000_8000_0000_0000_0002));
/// The lab's cap was checked as it started. Under any budget, a call is in the ledger before it is sent.
const AMPLE_BUDGET: Money = Money::dollars(1_000_000);
const STOP_POLL: Duration = Duration::from_millis(200);

struct Trial {
    lab: LabId,
    label: String,
    model: ModelRef,
    most_cost: Option<Money>,
    body: Bytes,
    blind: Blind,
    shown: watch::Sender<(String, TrialState)>,
}

/// Runs a trial that is waiting, unless another of its lab is running. Dropping the stream cancels it.
pub async fn run_trial(
    context: &Context,
    id: LabId,
    label: String,
) -> Result<impl Stream<Item = TrialEvent> + use<>> {
    Access::Admin.check(context.role())?;
    let lab = store::lab(context, id).await?;
    let model = lab
        .trials
        .iter()
        .find(|trial| trial.label == label)
        .map(|trial| (trial.model.clone(), trial.most_cost));
    let ((model, most_cost), request) =
        model.zip(lab.request).ok_or_else(|| Error::not_found("such a trial"))?;
    let blind = Blind::new(lab.trials.iter().map(|trial| &trial.model));
    let (shown, receiver) = watch::channel((String::new(), TrialState::Running));
    if !store::claim(&context.db, id, &label).await? {
        return Err(Error::conflict("each trial runs once, and one at a time"));
    }
    let trial = Trial { lab: id, label, model, most_cost, body: request.to_string().into(), blind, shown };
    let engine = context.engine.clone();
    context.tasks.spawn(async move { trial.run(&engine).await });

    Ok(futures::stream::unfold((receiver, String::new()), async |(mut receiver, sent)| {
        receiver.changed().await.ok()?;
        let (text, state) = receiver.borrow_and_update().clone();
        let keep = text
            .floor_char_boundary(text.bytes().zip(sent.bytes()).take_while(|(new, old)| new == old).count());
        Some((TrialEvent { keep, add: text[keep..].to_owned(), state }, (receiver, text)))
    }))
}

impl Trial {
    async fn run(self, engine: &Engine) {
        let stopped = async {
            while store::is_running(&engine.db, self.lab, &self.label).await.unwrap_or(true) {
                tokio::time::sleep(STOP_POLL).await;
            }
        };
        let mut figures = TrialFigures::default();
        let ending = tokio::select! {
            ending = Box::pin(self.call(engine, &mut figures)) => ending,
            () = stopped => Ok(TrialState::Cancelled),
            () = self.shown.closed() => Ok(TrialState::Cancelled),
            () = engine.closing.cancelled() => Ok(TrialState::Cancelled),
        };
        let state = ending.unwrap_or_else(|refusal| {
            figures.error = Some(refusal.summary);
            TrialState::Failed
        });
        if let Err(error) = store::finish(&engine.db, self.lab, &self.label, state, &figures).await {
            tracing::error!("a lab's trial was not recorded: {error}");
        }
        self.shown.send_modify(|shown| shown.1 = state);
    }

    async fn call(&self, engine: &Engine, figures: &mut TrialFigures) -> Result<TrialState, Refusal> {
        let route = engine.calls.catalog.route(&self.model).await?;
        let most_cost = Call::new(route, Protocol::Chat, &self.body, Purpose::Lab)?.most_cost();
        if self.most_cost.is_some_and(|confirmed| most_cost.is_none_or(|most| most > confirmed)) {
            figures.error = Some("its price rose after the lab was confirmed".to_owned());
            return Ok(TrialState::Cancelled);
        }
        let payer = Payer { key: KEY, daily: most_cost.map(|_| AMPLE_BUDGET), monthly: None };
        let mut trail = Trail::begin(&engine.calls, payer, Protocol::Chat, Purpose::Lab)?;
        // The list of requests would give the order of the models away.
        trail.leave_unrecorded();
        let (plan, request) = (Plan::pinned(&self.model), Incoming::parse(Protocol::Chat, &self.body)?);
        let answered = Errand::own(engine, &mut trail).walk(&plan, &request, Purpose::Lab).await;
        figures.cost_usd = trail.cost.filter(|_| answered.is_err());

        let mut output_span: Option<(Instant, Instant)> = None;
        let outcome = match answered?.answer {
            Answer::Whole(whole) => *whole.outcome,
            Answer::Flowing { mut stream, .. } => {
                while stream.next(false).await.is_some() {
                    let now = Instant::now();
                    output_span =
                        stream.has_output().then(|| (output_span.map_or(now, |(first, _)| first), now));
                    self.show(self.blind.show(&stream.reply().parts, false));
                }
                stream.finish().1
            }
        };
        (figures.duration_ms, figures.simulated) = (Some(milliseconds(trail.elapsed())), outcome.simulated);
        figures.cost_usd = outcome.cost.map(|cost| cost.usd);
        match &outcome.result {
            Ok(reply) => {
                self.show(self.blind.show(&reply.parts, true));
                figures.output_tokens = reply.usage.map(|usage| usage.output_tokens);
                let seconds = output_span
                    .map(|(first, last)| (last - first).as_secs_f64())
                    .filter(|seconds| *seconds >= 0.01);
                figures.tokens_per_second = figures
                    .output_tokens
                    .zip(seconds)
                    .map(|(tokens, seconds)| (tokens as f64 / seconds * 10.0).round() / 10.0);
                Ok(if reply.finish == FinishReason::Length {
                    TrialState::Interrupted
                } else {
                    TrialState::Completed
                })
            }
            Err(error) => {
                figures.error = Some(error.summary());
                Ok(if self.shown.borrow().0.trim().is_empty() {
                    TrialState::Failed
                } else {
                    TrialState::Interrupted
                })
            }
        }
    }

    fn show(&self, text: String) {
        self.shown.send_if_modified(|shown| std::mem::replace(&mut shown.0, text) != shown.0);
    }
}
