//! Asking a round's hands at once, and saving each judgment as it comes.

use std::collections::HashMap;

use assay_model::{
    Error, Money, Result,
    conversation::Usage,
    tasks::{JudgmentState, Step},
    usage::{CallState, Purpose},
};
use futures::{StreamExt, stream};
use serde_json::json;
use tokio::sync::mpsc;

use super::{
    super::{Asker, Form, chat_request, json_in, reading::read_embeddings},
    Dealer, Order, Table,
};
use crate::{
    calls::{Completion, Denied},
    support::new_id,
    tasks::store::{
        judgments::{self, New, Saved},
        runs,
    },
};

/// A wrong key or a provider that is down refuses everything, so the rest is kept for Resume.
const MAX_REFUSALS_IN_A_ROW: usize = 10;
/// A model that cannot keep the contract should not use up the cap.
const MAX_FAILURES_IN_A_ROW: u32 = 20;
const MAX_UNSAVED: usize = 256;
const MAX_EMBEDDED_CHARACTERS: usize = 2_000;

enum Outcome {
    Judged(Box<New>, Usage),
    /// At no cost, for a cause that may pass.
    Refused(String),
}

impl<'a> Dealer<'a> {
    pub(super) fn asker(&self) -> Asker<'a> {
        let purpose =
            if matches!(self.setting.form, Form::Embeddings) { Purpose::Embedding } else { Purpose::Task };
        Asker::new(self.engine, self.setting.route.clone(), purpose, self.output_tokens)
    }

    /// `reached`: the calls of this job that may have reached a model before it last stopped, with their costs.
    pub(super) async fn buy(
        &mut self,
        table: &mut Table,
        asker: &Asker<'_>,
        reached: &HashMap<String, Option<Money>>,
    ) -> Result<()> {
        let (mut orders, mut step, this) = (std::mem::take(&mut table.to_buy), self.step.clone(), &*self);
        // The ledger has an index by subject, which is far cheaper to fill in order.
        orders.sort_by_cached_key(|order| this.subject(&order.hand));
        let (job, patience) = (this.job, MAX_REFUSALS_IN_A_ROW.min(2 * orders.len()));
        let (outcomes, mut unsaved) = mpsc::channel(MAX_UNSAVED);
        let ask_all = async move {
            let outcomes = &outcomes;
            let orders = orders.into_iter().take_while(|_| !job.halt.is_cancelled());
            let ask_one = |order: Order| async move {
                match this.ask(&order, asker, reached).await {
                    Ok(outcome) => _ = outcomes.send((order, outcome)).await,
                    Err(denied) => job.stop(denied),
                }
            };
            stream::iter(orders).for_each_concurrent(this.concurrency, ask_one).await;
        };
        let record = async {
            let mut batch = Vec::new();
            while unsaved.recv_many(&mut batch, MAX_UNSAVED).await > 0 {
                if let Err(error) = this.record(table, &mut step, std::mem::take(&mut batch), patience).await
                {
                    job.stop(Denied::Error(error));
                }
            }
        };
        tokio::join!(job.abort.run_until_cancelled(ask_all), record);
        *self.step = step;
        Ok(())
    }

    async fn ask(
        &self,
        order: &Order,
        asker: &Asker<'_>,
        reached: &HashMap<String, Option<Money>>,
    ) -> Result<Outcome, Denied> {
        let (hand, form, subject) = (&order.hand, &self.setting.form, self.subject(&order.hand));
        let saved = Saved {
            id: new_id(),
            hand: self.units.digests(hand),
            state: JudgmentState::Interrupted,
            findings: Vec::new(),
            simulated: false,
            is_own: true,
        };
        let mut new =
            Box::new(New { saved, message: self.units.message(hand), error: None, raw: None, cost: None });
        if let Some(&cost) = reached.get(&subject) {
            (new.cost, new.error) = (cost, Some("the run stopped before the answer was saved".to_owned()));
            return Ok(Outcome::Judged(new, Usage::default()));
        }
        let model = &self.setting.route.model.id.model;
        let (request, schema) = match form {
            Form::Embeddings => {
                let text = |&unit| {
                    Vec::from_iter(self.units.values(self.units.row(unit)))
                        .join("\n")
                        .chars()
                        .take(MAX_EMBEDDED_CHARACTERS)
                        .collect()
                };
                (json!({ "model": model, "input": hand.iter().map(text).collect::<Vec<String>>() }), None)
            }
            _ => (
                chat_request(model, &self.setting.system, &new.message),
                Some(form.schema(hand.len(), self.setting.route.endpoint.protocol)),
            ),
        };
        let asking =
            asker.ask(request, schema.as_ref(), Some(subject), Some(&self.job.budget), &self.job.halt);
        let Completion { outcome, response } = asking.await?;
        (new.cost, new.saved.simulated) = (outcome.cost.map(|cost| cost.usd), outcome.simulated);
        match &outcome.result {
            Err(error) if outcome.may_succeed_later() => return Ok(Outcome::Refused(error.message.clone())),
            // A request that was turned away for what it holds cost nothing, and its halves may get through.
            Err(error) if outcome.state == CallState::Refused => {
                (new.saved.state, new.error) = (JudgmentState::Invalid, Some(error.message.clone()))
            }
            Err(error) => (new.saved.state, new.error) = (JudgmentState::Failed, Some(error.message.clone())),
            Ok(reply) => match match form {
                Form::Embeddings => read_embeddings(&response.unwrap_or_default(), hand.len()),
                _ => json_in(reply).and_then(|answer| form.read(&answer, hand.len())),
            } {
                Ok(findings) => (new.saved.state, new.saved.findings) = (JudgmentState::Answered, findings),
                Err(fault) => {
                    (new.saved.state, new.error, new.raw) =
                        (JudgmentState::Invalid, Some(format!("the answer {fault}")), Some(reply.text()))
                }
            },
        }
        Ok(Outcome::Judged(new, outcome.result.ok().and_then(|reply| reply.usage).unwrap_or_default()))
    }

    async fn record(
        &self,
        table: &mut Table,
        step: &mut Step,
        batch: Vec<(Order, Outcome)>,
        patience: usize,
    ) -> Result<()> {
        let stop = |message: String| self.job.stop(Denied::Error(Error::upstream(message)));
        let (mut orders, mut judged) = (Vec::new(), Vec::new());
        for (order, outcome) in batch {
            let (new, usage) = match outcome {
                Outcome::Judged(new, usage) => (*new, usage),
                Outcome::Refused(cause) => {
                    table.to_buy.push(order);
                    table.refusals += 1;
                    if table.refusals >= patience {
                        stop(format!("calls were refused at no cost, and Resume tries them again: {cause}"));
                    }
                    continue;
                }
            };
            let (spending, is_interrupted) =
                (&mut step.spending, new.saved.state == JudgmentState::Interrupted);
            spending.calls += 1;
            spending.incomplete_calls += u32::from(new.error.is_some());
            spending.cost_usd = spending.cost_usd + new.cost.unwrap_or_default();
            spending.unpriced_calls += u32::from(new.cost.is_none());
            spending.input_tokens += usage.input_tokens;
            spending.output_tokens += usage.output_tokens;
            spending.simulated |= new.saved.simulated;
            (table.refusals, table.failures) =
                (0, if new.error.is_some() && !is_interrupted { table.failures + 1 } else { 0 });
            if let Some(error) = new.error.as_ref().filter(|_| table.failures >= MAX_FAILURES_IN_A_ROW) {
                stop(format!(
                    "{MAX_FAILURES_IN_A_ROW} calls in a row gave no valid answer; of the last, {error}"
                ));
            }
            orders.push(order);
            judged.push(new);
        }
        let links = Vec::from_iter(judged.iter().map(|new| self.link(&new.saved)));
        let mut tx = self.engine.db.begin().await?;
        judgments::insert(&mut tx, &self.setting, &judged).await?;
        judgments::link(&mut tx, self.job.id, &step.task, &links, false).await?;
        runs::save_step((&mut tx).into(), self.job.id, step).await?;
        tx.commit().await?;
        orders.into_iter().zip(judged).for_each(|(order, new)| self.take(table, order, new.saved));
        Ok(())
    }
}
