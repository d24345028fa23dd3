//! Proposing an update of the policy, applying it, and rolling it back.

use assay_model::{
    Error, Keyword, MatchId, Result,
    league::{Application, ApplyProposal, Proposal, ProposeUpdate, RollBack, ScoreChange},
    policy::{Policy, PolicyVersion, TaskKind},
    routes::{NamedRoute, RoutePlan},
};

use super::{
    evidence::{Evidence, Match},
    proposal, store,
};
use crate::{
    Context, json, routing, stats,
    support::{blocking, sha256},
};

pub async fn propose_update(context: &Context, _: ProposeUpdate) -> Result<Proposal> {
    Ok(draft(context).await?.0)
}

pub async fn apply_proposal(context: &Context, input: ApplyProposal) -> Result<Application> {
    if !input.confirmed {
        return Err(Error::invalid("this changes which models answer; confirm to go on").at("confirmed"));
    }
    let (Proposal { revision, policy_version, changes, .. }, mut policy, evidence) = draft(context).await?;
    if revision != input.revision {
        return Err(Error::conflict(
            "the policy or the evidence has changed since this was proposed; propose again",
        ));
    }
    if changes.is_empty() {
        return Err(Error::invalid("this proposal changes nothing"));
    }
    changes.iter().for_each(|change| set_score(&mut policy, change, Some(change.to)));

    let mut tx = context.db.begin_exclusive("policy").await?;
    let PolicyVersion { version, created_by, created_at, .. } =
        routing::revise_policy(&mut tx, policy_version, policy, context.author()).await?;
    let application = Application { version, changes, created_by, created_at, is_rolled_back: false };
    store::insert_application(&mut tx, &application, &evidence).await?;
    tx.commit().await?;
    Ok(application)
}

pub async fn roll_back(context: &Context, RollBack { version }: RollBack) -> Result<()> {
    let PolicyVersion { version: current, mut policy, .. } =
        routing::current_policy((&context.db).into()).await?;
    let applied = store::applications(&context.db)
        .await?
        .into_iter()
        .find(|applied| applied.version == version && !applied.is_rolled_back);
    let applied =
        applied.ok_or_else(|| Error::not_found(format_args!("an applied proposal of version {version}")))?;
    for change in &applied.changes {
        let entry = policy.models.iter().find(|entry| entry.model == change.model);
        if entry.is_some_and(|entry| entry.task_scores.get(&change.task) != Some(&change.to)) {
            let ScoreChange { task, model, .. } = change;
            return Err(Error::conflict(format!(
                "the {task} score of {model} has changed since; roll that back first, or edit the policy"
            )));
        }
        set_score(&mut policy, change, change.from);
    }
    let mut tx = context.db.begin_exclusive("policy").await?;
    routing::revise_policy(&mut tx, current, policy, context.author()).await?;
    store::mark_rolled_back(&mut tx, version).await?;
    tx.commit().await
}

/// Also gives the policy that it starts from, and the matches that applying it would use up.
async fn draft(context: &Context) -> Result<(Proposal, Policy, Vec<MatchId>)> {
    let PolicyVersion { version, policy, .. } = routing::current_policy((&context.db).into()).await?;
    let (matches, applied) = (store::matches(&context.db).await?, store::applications(&context.db).await?);
    let table = context.router.table(context).await?;
    blocking(move || {
        let (mut changes, mut held_back, mut suggestions, mut used) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for &task in TaskKind::ALL {
            let own = matches.iter().filter(|played| played.task == task);
            // Simulated matches count only in a task that has no others.
            let simulated =
                own.clone().all(|played| played.figures.simulated || played.outcome.score().is_none());
            let counted = own.filter(|played| played.figures.simulated == simulated);
            let all = Evidence::new(counted.clone());
            suggestions
                .extend(table.routes.values().filter_map(|route| suggestion(route, task, &all, simulated)));

            let fresh = Evidence::new(counted.filter(|played| !played.is_applied));
            let (supported, held) = proposal::propose(task, &policy, &fresh);
            let is_used = |played: &&&Match| supported.iter().any(|change| played.involves(&change.model));
            used.extend(fresh.matches.iter().filter(is_used).map(|played| played.id));
            changes.extend(supported);
            held_back.extend(held);
        }
        let revision = sha256(json::to_text(&(version, &policy, &changes))?);
        Ok((
            Proposal { revision, policy_version: version, changes, held_back, suggestions, applied },
            policy,
            used,
        ))
    })
    .await
}

/// The best of an auto route's later models, if it is clearly better than the first.
fn suggestion(route: &NamedRoute, task: TaskKind, evidence: &Evidence, simulated: bool) -> Option<String> {
    let RoutePlan::Auto(models) = &route.plan else { return None };
    let (first, later) = models.split_first()?;
    let leader = evidence.index(first)?;
    let gaps = later.iter().filter_map(|model| {
        let index = evidence.index(model).filter(|&index| evidence.fit.are_connected(index, leader))?;
        let is_clear = stats::is_clear(evidence.gap(index, leader), later.len());
        (is_clear && evidence.unanswered(model) <= super::proposal::MAX_UNANSWERED)
            .then(|| (model, evidence.fit.contrast(index, &[leader])))
    });
    let better = gaps.filter(|(_, gap)| gap.value > 0.0);
    let (best, gap) = better.max_by(|one, other| one.1.value.total_cmp(&other.1.value))?;
    let basis = if simulated { ", in simulated matches" } else { "" };
    Some(format!(
        "{} tries {first} first, but for {task} {best} is rated {:.0} points higher{basis}.",
        route.name, gap.value
    ))
}

fn set_score(policy: &mut Policy, change: &ScoreChange, score: Option<u8>) {
    for entry in policy.models.iter_mut().filter(|entry| entry.model == change.model) {
        match score {
            Some(score) => entry.task_scores.insert(change.task, score),
            None => entry.task_scores.remove(&change.task),
        };
    }
}
