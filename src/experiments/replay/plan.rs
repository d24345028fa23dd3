//! Deciding what a replay sends. Its requests are fixed here, so what is announced is what runs.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use assay_model::{
    Error, ErrorKind, Result,
    experiments::{
        Batch, CandidateRef, DEFAULT_CONCURRENCY, GetBatch, MAX_BATCH_RUNS, MAX_CONCURRENCY, PlanReplay,
        Replay, ReplayPlan, ScenarioRef, StartReplay,
    },
    jobs::JobKind,
    providers::ModelRef,
    usage::Purpose,
};
use bytes::Bytes;
use serde_json::Value;

use super::{
    allowance::Allowance,
    estimate, grade, history,
    selection::{
        Chosen, ScenarioWithChecks, check_simulator, choose_candidates, choose_model, choose_scenarios,
    },
    store::{self, BatchSettings, results},
};
use crate::{
    Context,
    calls::{Call, Cap, catalog::Route},
    experiments::{
        patch,
        store::{self as experiments, Base},
    },
    jobs, json,
    support::{blocking, count},
};

/// The different requests of one replay are held in memory while it is planned.
const MAX_PLANNED_BYTES: usize = 1 << 30;

/// One scenario: its request under each candidate, and a stand-in for each call to a judge.
pub struct Case {
    pub scenario: ScenarioRef,
    pub calls: Vec<(CandidateRef, Call)>,
    pub judge_calls: Vec<Call>,
}

struct Prepared {
    plan: ReplayPlan,
    settings: BatchSettings,
    cap: Cap,
    cases: Vec<Case>,
}

pub async fn plan_replay(context: &Context, PlanReplay(replay): PlanReplay) -> Result<ReplayPlan> {
    Ok(prepare(context, replay).await?.plan)
}

pub async fn start_replay(context: &Context, StartReplay(replay): StartReplay) -> Result<Batch> {
    context.allow_changes_to(replay.experiment)?;
    let asked = replay.max_cost_usd;
    let Prepared { plan, settings, mut cap, cases } = prepare(context, replay).await?;
    let mut tx = experiments::begin_on(&context.db, settings.experiment).await?;
    if context.mandate.is_some() {
        // Again, under the lock: another replay may have taken its share since this one was planned.
        let now = Allowance::of((&mut tx).into(), context.mandate, asked).await?;
        now.check(&cases, settings.repeats)?;
        cap = now.cap;
    }
    let job = jobs::insert(&mut tx, JobKind::Replay, plan.runs, cap, &context.author()).await?;
    store::insert_batch(&mut tx, job.id, &settings, &cases, plan.simulated).await?;
    if let Some(mandate) = context.mandate {
        store::allowance::charge(&mut tx, job.id, mandate.id).await?;
    }
    tx.commit().await?;
    context.jobs.submit(job.id).await?;
    history::get_batch(context, GetBatch { id: job.id }).await
}

async fn prepare(context: &Context, replay: Replay) -> Result<Prepared> {
    let (db, experiment) = (&context.db, replay.experiment);
    let repeats = within(replay.repeats.unwrap_or(1), MAX_BATCH_RUNS, "repeats")?;
    let concurrency =
        within(replay.concurrency.unwrap_or(DEFAULT_CONCURRENCY), MAX_CONCURRENCY, "concurrency")?;
    let base = experiments::base(db, experiment).await?;
    let candidates = choose_candidates(experiments::candidates(db, experiment).await?, &replay)?;
    let scenarios = choose_scenarios(experiments::scenarios(db, experiment).await?, &replay)?;
    let runs = count(candidates.len().saturating_mul(scenarios.len())).saturating_mul(repeats);
    if runs > MAX_BATCH_RUNS {
        return Err(Error::invalid(format!("this replay has more than the limit of {MAX_BATCH_RUNS} runs"))
            .at("repeats"));
    }

    let model = choose_model(context, &base, &replay).await?;
    let judge = replay.judge.unwrap_or_else(|| model.clone());
    let judges = scenarios.iter().flat_map(|(_, checks)| checks).filter_map(|check| check.rubric());
    let models: BTreeSet<&ModelRef> =
        judges.map(|rubric| rubric.judge().unwrap_or(&judge)).chain([&model]).collect();
    let mut routes = HashMap::new();
    for id in models {
        check_simulator(base.synthetic, id)?;
        let of_judge = |error: Error| {
            if *id == model { error } else { Error::invalid(format!("the judge {id}: {error}")) }
        };
        routes.insert(id.clone(), context.calls.catalog.route(id).await.map_err(of_judge)?);
    }

    let protocol = routes[&model].endpoint.protocol;
    let settings = BatchSettings { experiment, model, protocol, judge, repeats, concurrency };
    let allowance = Allowance::of(db.into(), context.mandate, replay.max_cost_usd).await?;
    let cap = allowance.cap;
    let seen = results::output_range(db, experiment, &settings.model).await?;
    blocking(move || {
        let cases = build_cases(&base, &candidates, &scenarios, &settings, &routes)?;
        allowance.check(&cases, repeats)?;
        let plan = ReplayPlan {
            model: settings.model.clone(),
            simulated: base.synthetic,
            runs,
            judge_calls: cases
                .iter()
                .map(|case| count(case.calls.len() * case.judge_calls.len()) * repeats)
                .sum(),
            estimate: estimate::cost(&cases, repeats, estimate::Outputs::choose(seen, &base)),
            cap_usd: cap.amount,
            notes: estimate::notes(&cases),
        };
        Ok(Prepared { plan, settings, cap, cases })
    })
    .await
}

fn within(value: u32, limit: u32, field: &str) -> Result<u32> {
    if (1..=limit).contains(&value) {
        Ok(value)
    } else {
        Err(Error::invalid(format!("{field} must be from 1 to {limit}")).at(field))
    }
}

fn build_cases(
    base: &Base,
    candidates: &[Chosen<CandidateRef>],
    scenarios: &[ScenarioWithChecks],
    settings: &BatchSettings,
    routes: &HashMap<ModelRef, Arc<Route>>,
) -> Result<Vec<Case>> {
    let call = |request: Value| {
        let body = Bytes::from(json::to_text(&request)?);
        Call::new(routes[&settings.model].clone(), base.protocol, &body, Purpose::Replay)
    };
    let mut planned_bytes = 0;
    let mut cases = Vec::new();
    for (scenario, checks) in scenarios {
        let mut case = Case { scenario: scenario.id, calls: Vec::new(), judge_calls: Vec::new() };
        for candidate in candidates {
            let place =
                || format!("the candidate \"{}\" in the scenario \"{}\"", candidate.label, scenario.label);
            let request = patch::compose(&base.request, &scenario.patch, &candidate.patch);
            let planned = request.and_then(call);
            let planned = planned.map_err(|error| Error::new(ErrorKind::Invalid, error.within(place())))?;
            planned_bytes += planned.outgoing.body.len();
            if planned_bytes > MAX_PLANNED_BYTES {
                return Err(Error::too_large(
                    "the sum of this replay's different requests",
                    MAX_PLANNED_BYTES,
                ));
            }
            case.calls.push((candidate.id, planned));
        }
        for rubric in checks.iter().filter_map(|check| check.rubric()) {
            let model = rubric.judge().unwrap_or(&settings.judge);
            case.judge_calls.push(grade::stand_in_call(routes[model].clone(), rubric)?);
        }
        cases.push(case);
    }
    Ok(cases)
}
