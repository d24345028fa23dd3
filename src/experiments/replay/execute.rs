//! Running a batch's pending runs, and saving each result as it comes.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use assay_model::{
    Error, Result, ScenarioId,
    checks::Check,
    experiments::RunState,
    usage::{CallState, Purpose},
};
use bytes::Bytes;
use futures::{StreamExt, stream};
use tokio::sync::{OnceCell, mpsc};

use super::{
    grade::{self, Judging},
    store::{self, BatchSettings, Finished, Pending},
};
use crate::{
    Engine,
    calls::{Call, Completion, Denied, Outcome},
    experiments::store as experiments,
    jobs::Running,
    judging::{self, CompiledCheck, Observed},
    protocol,
};

/// A wrong key or a provider that is down refuses everything, so the rest is kept for Resume.
const MAX_REFUSALS_IN_A_ROW: u32 = 10;
const MAX_UNSAVED_RUNS: usize = 256;

struct Executor<'a> {
    engine: &'a Engine,
    job: &'a Running,
    settings: &'a BatchSettings,
    refusals_in_a_row: AtomicU32,
    results: mpsc::Sender<Finished>,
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

    let (results, unsaved) = mpsc::channel(MAX_UNSAVED_RUNS);
    let executor =
        Executor { engine, job, settings: &settings, refusals_in_a_row: AtomicU32::new(0), results };
    tokio::join!(
        job.abort.run_until_cancelled(executor.run_all(&pending, &checks)),
        save(engine, job, unsaved)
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
    }

    async fn run_one(&self, run: &Pending, case: &Case) -> Result<(), Denied> {
        let Self { engine, job, settings, .. } = *self;
        let checks = case.checks.as_ref().map_err(Error::clone)?;
        let load = || store::request_body(&engine.db, job.id, &run.request_hash);
        let body = case.bodies[&run.request_hash].get_or_try_init(load).await?;
        let call = Call::new(settings.route(engine).await?, settings.protocol, body, Purpose::Replay)?;
        let call = Call { subject: Some(run.id.to_string()), ..call };

        let Completion { outcome, response } = engine.calls.complete(&call, &job.budget, &job.halt).await?;
        self.watch_refusals(&outcome);
        let (state, results) = match &outcome.result {
            Ok(reply) => {
                let observed = Observed { reply, latency_ms: outcome.latency_ms, cost: outcome.cost };
                let results = grade::without_judges(checks, &observed, &settings.judge);
                (judging::run_state(&results), results)
            }
            Err(_) => (RunState::Error, Vec::new()),
        };
        let simulated = outcome.simulated;
        let mut finished = Finished {
            id: run.id,
            state,
            simulated,
            checks: results,
            completion: Arc::new(Completion { outcome, response }),
        };
        // Saved before any judge is asked, so that a reply that was paid for survives a crash.
        self.save(&finished).await;
        job.advance(1);

        let completion = finished.completion.clone();
        let Ok(reply) = &completion.outcome.result else { return Ok(()) };
        let mut input = None;
        for (index, check) in checks.iter().enumerate() {
            let Some(rubric) = check.rubric() else { continue };
            let input = input.get_or_insert_with(|| {
                protocol::read_messages(settings.protocol, &serde_json::from_slice(body).unwrap_or_default())
            });
            let judging = Judging { engine, job, run: run.id, default_judge: &settings.judge, input, reply };
            let (verdict, simulated) = judging.ask(rubric).await;
            finished.checks[index] = verdict;
            finished.simulated |= simulated;
            finished.state = judging::run_state(&finished.checks);
            self.save(&finished).await;
        }
        Ok(())
    }

    async fn save(&self, finished: &Finished) {
        // The receiver outlives every sender.
        let _ = self.results.send(finished.clone()).await;
    }

    fn watch_refusals(&self, outcome: &Outcome) {
        let (CallState::Refused, Err(error)) = (outcome.state, &outcome.result) else {
            return self.refusals_in_a_row.store(0, Ordering::Relaxed);
        };
        if self.refusals_in_a_row.fetch_add(1, Ordering::Relaxed) + 1 >= MAX_REFUSALS_IN_A_ROW {
            let message =
                format!("{MAX_REFUSALS_IN_A_ROW} calls in a row were refused; the last: {}", error.message);
            self.job.stop(Denied::Error(Error::upstream(message)));
        }
    }
}

/// Commits whatever has finished as one transaction. Replies cost money, so it tries for a while.
async fn save(engine: &Engine, job: &Running, mut unsaved: mpsc::Receiver<Finished>) {
    let mut group = Vec::new();
    while unsaved.recv_many(&mut group, MAX_UNSAVED_RUNS).await > 0 {
        let latest: BTreeMap<_, _> = group.drain(..).map(|run| (run.id, run)).collect();
        let runs: Vec<Finished> = latest.into_values().collect();
        for tries_left in (0..10).rev() {
            match store::save_runs(&engine.db, &runs).await {
                Ok(()) => break,
                Err(error) if tries_left == 0 => job.stop(Denied::Error(error)),
                Err(_) => tokio::time::sleep(Duration::from_millis(500)).await,
            }
        }
    }
}
