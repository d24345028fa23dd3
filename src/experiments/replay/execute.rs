//! Running a batch's pending runs, and saving each result as it comes.

use std::{collections::HashMap, sync::Arc};

use assay_model::{
    Error, Result, ScenarioId, checks::Check, conversation::Reply, experiments::RunState, usage::Purpose,
};
use bytes::Bytes;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, mpsc};

use super::{
    grade::{self, Judging, Verdict},
    record::{MAX_UNSAVED_RUNS, record},
    store::{
        self, BatchSettings, Pending,
        saving::{self, Left, Standing, Update},
    },
};
use crate::{
    Engine,
    calls::{Call, Completion, Denied, Outcome},
    experiments::{
        observers::{Tracked, Tracker},
        store as experiments,
    },
    jobs::Running,
    judging::{self, CompiledCheck, Observed},
    protocol,
    support::count,
};

/// A wrong key or a provider that is down refuses everything, so the rest is kept for Resume.
const MAX_REFUSALS_IN_A_ROW: u32 = 10;

struct Executor<'a> {
    engine: &'a Engine,
    job: &'a Running,
    settings: &'a BatchSettings,
    tracker: &'a Tracker,
    refusals: Mutex<Refusals>,
    updates: mpsc::Sender<Update>,
}

#[derive(Default)]
struct Refusals {
    in_a_row: u32,
    last: Option<String>,
}

/// What one scenario's runs share. It lives only while they run, which bounds memory.
struct Case {
    checks: Result<Vec<CompiledCheck>>,
    bodies: HashMap<String, OnceCell<Bytes>>,
}

pub async fn run(engine: &Engine, job: &Running) -> Result<()> {
    let settings = store::settings(&engine.db, job.id).await?;
    let pending = store::pending(&engine.db, job.id).await?;
    let scenarios = experiments::scenarios(&engine.db, settings.experiment).await?;
    let checks: HashMap<ScenarioId, Vec<Check>> =
        scenarios.into_iter().map(|one| (one.id, one.checks)).collect();
    let snapshot = store::observers(&engine.db, job.id).await?;
    let tracker =
        &Tracker::new(engine, &settings.model.provider, settings.experiment, job.id, &snapshot).await?;

    let (updates, unsaved) = mpsc::channel(MAX_UNSAVED_RUNS);
    let executor =
        Executor { engine, job, settings: &settings, tracker, refusals: Mutex::default(), updates };
    tokio::join!(
        job.abort.run_until_cancelled(executor.run_all(&pending, &checks)),
        record(engine, job, tracker, unsaved)
    );
    Ok(())
}

impl Executor<'_> {
    async fn run_all(self, pending: &[Pending], checks: &HashMap<ScenarioId, Vec<Check>>) {
        let mut current: Option<(Option<ScenarioId>, Arc<Case>)> = None;
        let runs = (0..pending.len()).take_while(|_| !self.job.halt.is_cancelled()).map(|index| {
            let scenario = pending[index].scenario;
            let (_, case) = current.take().filter(|(id, _)| *id == scenario).unwrap_or_else(|| {
                let runs = pending[index..].iter().take_while(|run| run.scenario == scenario);
                let checks =
                    judging::compile(scenario.and_then(|id| checks.get(&id)).map_or(&[], Vec::as_slice));
                (
                    scenario,
                    Arc::new(Case {
                        checks,
                        bodies: runs.map(|run| (run.request_hash.clone(), OnceCell::new())).collect(),
                    }),
                )
            });
            current = Some((scenario, case.clone()));
            (index, case)
        });
        let executor = &self;
        let run_one = |(index, case): (usize, Arc<Case>)| async move {
            if let Err(denied) = executor.run_one(&pending[index], &case).await {
                executor.job.stop(denied);
            }
        };
        stream::iter(runs).for_each_concurrent(self.settings.concurrency as usize, run_one).await;
        if let Some(cause) = self.refusals.lock().last.as_ref().filter(|_| !self.job.halt.is_cancelled()) {
            self.job.stop(refused(cause));
        }
    }

    async fn run_one(&self, run: &Pending, case: &Case) -> Result<(), Denied> {
        let checks = case.checks.as_ref().map_err(Error::clone)?;
        let load = || store::request_body(&self.engine.db, self.job.id, &run.request_hash);
        let body = case.bodies[&run.request_hash].get_or_try_init(load).await?;
        let unjudged = match run.next_rubric {
            Some(_) => Some(saving::unjudged(&self.engine.db, run.id).await?),
            None => self.call_model(run, body, checks).await?,
        };
        let Some((mut standing, reply)) = unjudged else { return Ok(()) };

        let input = protocol::read_messages(
            self.settings.protocol,
            &serde_json::from_slice(body).unwrap_or_default(),
        );
        let Self { engine, job, settings, .. } = *self;
        let is_resumed = run.next_rubric.is_some();
        let judging = Judging {
            engine,
            job,
            run: run.id,
            default_judge: &settings.judge,
            input: &input,
            reply: &reply,
            is_resumed,
        };
        while let Left::Rubrics(index) = standing.left
            && let Some(rubric) = checks[index as usize].rubric()
        {
            let Verdict { result, outcome } = judging.ask(index, rubric).await?;
            let is_deferred = outcome.as_ref().is_some_and(|outcome| self.is_deferred(outcome));
            standing.checks[index as usize] = result;
            standing.state = judging::run_state(&standing.checks);
            standing.simulated |= outcome.is_some_and(|outcome| outcome.simulated);
            standing.left = rubrics_from(checks, index + u32::from(!is_deferred));
            self.save(standing.clone(), None).await;
            if is_deferred {
                break;
            }
        }
        Ok(())
    }

    /// Saves the result before any judge is asked, so that a reply that was paid for survives a crash.
    /// Returns the run if it needs judges.
    async fn call_model(
        &self,
        run: &Pending,
        body: &Bytes,
        checks: &[CompiledCheck],
    ) -> Result<Option<(Standing, Reply)>, Denied> {
        let Self { engine, job, settings, .. } = *self;
        let call = Call::new(settings.route(engine).await?, settings.protocol, body, Purpose::Replay)?;
        let call = Call { subject: Some(run.id.to_string()), headers: self.tracker.headers(run.id)?, ..call };
        let completion = engine.calls.complete(&call, Some(&job.budget), &job.halt).await?;

        let outcome = &completion.outcome;
        let (state, results, left) = match (&outcome.result, self.is_deferred(outcome)) {
            (Ok(reply), _) => {
                let observed = Observed { reply, latency_ms: outcome.latency_ms, cost: outcome.cost };
                let results = grade::without_judges(checks, &observed, &settings.judge);
                (judging::run_state(&results), results, rubrics_from(checks, 0))
            }
            (Err(_), true) => (RunState::Error, Vec::new(), Left::TheCall),
            (Err(_), false) => (RunState::Error, Vec::new(), Left::Nothing),
        };
        let standing = Standing { id: run.id, state, simulated: outcome.simulated, checks: results, left };
        let reply = outcome.result.as_ref().ok().filter(|_| left != Left::Nothing);
        let unjudged = reply.map(|reply| (standing.clone(), reply.clone()));
        let tracked = self.tracker.track(run.id, call.headers, &completion, &call.route.endpoint);
        self.save(standing, Some((completion, tracked))).await;
        Ok(unjudged)
    }

    async fn save(&self, standing: Standing, call: Option<(Completion, Tracked)>) {
        self.job.advance(u32::from(standing.left == Left::Nothing));
        // The receiver outlives every sender.
        let _ = self.updates.send(Update { standing, call }).await;
    }

    /// Whether the call is left for Resume. Too many of those in a row stop the batch.
    fn is_deferred(&self, outcome: &Outcome) -> bool {
        let mut refusals = self.refusals.lock();
        let Some(error) = outcome.result.as_ref().err().filter(|_| outcome.may_succeed_later()) else {
            refusals.in_a_row = 0;
            return false;
        };
        refusals.in_a_row += 1;
        refusals.last = Some(error.message.clone());
        if refusals.in_a_row >= MAX_REFUSALS_IN_A_ROW {
            self.job.stop(refused(&error.message));
        }
        true
    }
}

fn rubrics_from(checks: &[CompiledCheck], start: u32) -> Left {
    let mut indexes = start..count(checks.len());
    indexes.find(|&index| checks[index as usize].rubric().is_some()).map_or(Left::Nothing, Left::Rubrics)
}

fn refused(cause: &str) -> Denied {
    Denied::Error(Error::upstream(format!(
        "calls were refused at no cost, and Resume tries them again: {cause}"
    )))
}
