//! A run: under the lease, it claims samples for candidates and plays them, one at a time.

use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, Instant},
};

use assay_model::{
    Error, Result,
    conversation::Protocol,
    policy::TaskKind,
    providers::ModelRef,
    shadow::{MatchOutcome, RunEvaluation, ShadowSettings, StopEvaluation},
    usage::Purpose,
};
use uuid::Uuid;

use super::{
    evidence::{Figures, Match},
    judge,
    replay::Replay,
    settings,
    store::{self, Kept, MatchText},
};
use crate::{
    Context, Engine,
    calls::Trail,
    routing::Plan,
    support::{milliseconds, new_id, now},
};

const EVERY: Duration = Duration::from_secs(5 * 60);
/// No replay starts after it.
const LONGEST: Duration = Duration::from_secs(4 * 60);
const HEARTBEAT: Duration = Duration::from_secs(1);

struct Run<'a> {
    engine: &'a Engine,
    holder: &'a str,
    replays: u32,
    /// Candidates that have had every sample of a task, or cannot be called.
    finished: BTreeSet<(TaskKind, ModelRef)>,
    notes: BTreeSet<String>,
}

/// It never returns. Of several processes, one starts each run.
pub async fn schedule(engine: &Arc<Engine>) {
    loop {
        tokio::time::sleep(EVERY).await;
        let start = async {
            Ok::<_, Error>(settings::current(&engine.db).await?.enabled && start(engine, LONGEST).await?)
        };
        if let Err(error) = start.await {
            tracing::error!("a run of shadow evaluation did not start: {error}");
        }
    }
}

pub async fn run_evaluation(context: &Context, _: RunEvaluation) -> Result<()> {
    if !settings::current(&context.db).await?.enabled {
        return Err(Error::invalid("shadow evaluation is off; enable it first"));
    }
    match start(&context.engine, Duration::ZERO).await? {
        true => Ok(()),
        false => Err(Error::conflict("a run is under way; wait for it, or stop it")),
    }
}

pub async fn stop_evaluation(context: &Context, _: StopEvaluation) -> Result<()> {
    store::request_stop(&context.db).await
}

/// False if a run is under way, or one started within `gap`.
async fn start(engine: &Arc<Engine>, gap: Duration) -> Result<bool> {
    let holder = Uuid::now_v7().to_string();
    if !store::take_lease(&engine.db, &holder, now().plus(-i64::from(milliseconds(gap)))).await? {
        return Ok(false);
    }
    let own = engine.clone();
    engine.tasks.spawn(async move {
        if let Err(error) = hold_lease(&own, &holder).await {
            tracing::error!("a run of shadow evaluation keeps its lease until that expires: {error}");
        }
    });
    Ok(true)
}

async fn hold_lease(engine: &Engine, holder: &str) -> Result<()> {
    let db = &engine.db;
    store::interrupt_matches(db, holder).await?;
    let heartbeat = async {
        tokio::time::sleep(HEARTBEAT).await;
        while store::renew_lease(db, holder).await? {
            tokio::time::sleep(HEARTBEAT).await;
        }
        Ok("It was stopped.".to_owned())
    };
    let mut run = Run { engine, holder, replays: 0, finished: BTreeSet::new(), notes: BTreeSet::new() };
    let ending = tokio::select! {
        ending = Box::pin(run.play_all()) => ending,
        ending = heartbeat => ending,
        () = engine.closing.cancelled() => Ok("Assay was stopped.".to_owned()),
    };
    let ending = ending.unwrap_or_else(|error| format!("It could not go on: {error}."));
    store::interrupt_matches(db, holder).await?;
    store::release_lease(db, holder, &Vec::from_iter([ending].into_iter().chain(run.notes)).join(" ")).await
}

impl Run<'_> {
    /// Gives the reason that it ended.
    async fn play_all(&mut self) -> Result<String> {
        let started = Instant::now();
        loop {
            let settings = settings::confirmed(self.engine).await?;
            let ending = if !settings.enabled {
                Some("Evaluation was turned off.".to_owned())
            } else if self.replays >= settings.limits.replays_per_run {
                Some("It made as many replays as one run may.".to_owned())
            } else if started.elapsed() > LONGEST {
                Some("Its four minutes were up.".to_owned())
            } else if let Some((sample, candidate)) = self.next(&settings).await? {
                self.play(&settings, sample, candidate).await?
            } else {
                Some("No sample is waiting.".to_owned())
            };
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
    }

    /// Candidates take turns, the least replayed first. In each turn, the policy's unmetered ones lead.
    async fn next(&mut self, settings: &ShadowSettings) -> Result<Option<(Kept, ModelRef)>> {
        let engine = self.engine;
        let (counts, table) = (store::replay_counts(&engine.db).await?, engine.router.table(engine).await?);
        let mut turns = Vec::new();
        for (&task, models) in &settings.candidates {
            for turn in
                models.iter().map(|model| (task, model.clone())).filter(|turn| !self.finished.contains(turn))
            {
                let is_in_policy = table.policy.policy.models.iter().any(|entry| entry.model == turn.1);
                let route = engine.calls.catalog.route(&turn.1).await;
                let is_unmetered =
                    is_in_policy && route.is_ok_and(|route| route.is_free() || !route.is_metered());
                turns.push(((counts.get(&turn).copied().unwrap_or(0), !is_unmetered), turn));
            }
        }
        turns.sort_by_key(|(rank, _)| *rank);
        for (_, (task, candidate)) in turns {
            match store::unclaimed(&engine.db, task, &candidate).await? {
                Some(sample) => return Ok(Some((sample, candidate))),
                None => self.finished.insert((task, candidate)),
            };
        }
        Ok(None)
    }

    /// Gives a reason if the run must end.
    async fn play(
        &mut self,
        settings: &ShadowSettings,
        sample: Kept,
        candidate: ModelRef,
    ) -> Result<Option<String>> {
        let mut played = Match {
            id: new_id(),
            sample: sample.id,
            task: sample.task,
            production: sample.model.clone(),
            candidate,
            outcome: MatchOutcome::Running,
            vote: None,
            is_applied: false,
            figures: Figures { simulated: sample.simulated, ..Figures::default() },
        };
        if !settings.recipients.contains(&played.candidate.provider) {
            let provider = &played.candidate.provider;
            self.notes.insert(format!(
                "The provider {provider} is not at the address that was confirmed; save the settings again."
            ));
            self.finished.insert((played.task, played.candidate));
            return Ok(None);
        }
        let judges = match played.candidate == played.production {
            true => Err(MatchOutcome::SameModel),
            false => judge::plan_for(self.engine, settings, &played).await?.ok_or(MatchOutcome::OwnMatch),
        };
        played.outcome = judges.as_ref().err().copied().unwrap_or(played.outcome);
        if let Ok(judges) = &judges {
            let bytes = sample.request.len() + sample.response.len();
            let verdicts = judge::reservation(self.engine, judges, bytes, &settings.limits).await * 2;
            if let Some(left) =
                settings::budget_left(&self.engine.db, settings).await?.filter(|&left| left < verdicts)
            {
                return Ok(Some(format!(
                    "Two verdicts could cost {verdicts}, and {left} of the budget is left."
                )));
            }
        }

        let mut tx = self.engine.db.begin().await?;
        if judges.is_ok()
            && !store::take_replay(&mut tx, self.holder, settings.limits.replays_per_day).await?
        {
            return Ok(Some("Today's replays are used up.".to_owned()));
        }
        store::claim(&mut tx, &played).await?;
        tx.commit().await?;
        match judges {
            Ok(judges) => self.replay(settings, &sample, played, judges).await,
            Err(_) => Ok(None),
        }
    }

    async fn replay(
        &mut self,
        settings: &ShadowSettings,
        sample: &Kept,
        played: Match,
        judges: Plan,
    ) -> Result<Option<String>> {
        let engine = self.engine;
        let trail = Trail::begin(&engine.calls, settings::payer(settings), Protocol::Chat, Purpose::Shadow);
        let mut trail = trail.map_err(|refusal| Error::internal(refusal.summary))?;
        trail.row.asked = played.candidate.to_string();
        let mut replay = Replay { engine, trail, played, text: MatchText::default() };
        let refusal = replay.play(sample, judges, &settings.limits).await.err();
        let Replay { mut trail, mut played, text, .. } = replay;

        played.figures.note = refusal.as_ref().map(|refusal| refusal.summary.clone());
        trail.row.status = refusal.as_ref().map_or(200, |refusal| refusal.status(Protocol::Chat));
        trail.details().error.clone_from(&played.figures.note);
        let mut tx = engine.db.begin().await?;
        if trail.calls() == 0 {
            // Nothing was sent, so this says nothing about the candidate.
            trail.leave_unrecorded();
            store::release_claim(&mut tx, played.id).await?;
            store::return_replay(&mut tx).await?;
            let cause = played.figures.note.unwrap_or_default();
            self.notes.insert(format!("{} was not called: {cause}.", played.candidate));
            self.finished.insert((played.task, played.candidate));
            return tx.commit().await.map(|()| None);
        }
        self.replays += 1;
        played.figures.cost_usd = trail.cost;
        store::finish_match(&mut tx, &played, &text).await?;
        store::add_spending(&mut tx, trail.cost.unwrap_or_default()).await?;
        tx.commit().await?;
        // More answers would be paid for, and then not judged.
        let is_stuck = refusal.as_ref().is_some_and(|refusal| refusal.is_over_budget())
            || (played.outcome == MatchOutcome::JudgeFailed && trail.calls() == 1);
        Ok(refusal
            .filter(|_| is_stuck)
            .map(|refusal| format!("The judge could not be called: {}.", refusal.summary)))
    }
}
