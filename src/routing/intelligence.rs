//! `auto:intelligence`: which of the policy's models suit a request, and in what order.

use std::{cmp::Reverse, time::Duration};

use assay_model::{
    policy::{Capability, PolicyModel, PolicyVersion, Profile, TaskKind},
    routes::CascadeCheck,
};

use super::plan::{Candidate, Plan, Style, Wishes};
use crate::{
    calls::{Refusal, pricing},
    protocol::Incoming,
};

/// Speed is the time for an answer of this length. The other two stand in where the policy has no figure.
const REFERENCE_TOKENS: u64 = 512;
const UNKNOWN_LATENCY_MS: u32 = 10_000;
const UNKNOWN_TOKENS_PER_SECOND: u32 = 20;

pub fn plan(
    version: &PolicyVersion,
    request: &Incoming,
    task: TaskKind,
    wishes: &Wishes,
) -> Result<Plan, Refusal> {
    let (policy, size) = (&version.policy, request.size());
    let (has_tools, wants_json) = (request.has_tools(), request.json_format().is_some());
    let needed = [
        (Capability::Tools, has_tools),
        (Capability::Json, wants_json),
        (Capability::Vision, size.attachments > 0),
    ];
    let needs = |capability: &Capability| {
        needed.contains(&(*capability, true)) || wishes.capabilities.contains(capability)
    };
    let tokens = pricing::usual_input_tokens(&size);
    let suits = |entry: &&PolicyModel| {
        !entry.disabled
            && !entry.lacks.iter().any(needs)
            && entry.context_window.is_none_or(|window| tokens <= window.into())
    };
    let mut suited: Vec<&PolicyModel> = policy.models.iter().filter(suits).collect();
    if suited.is_empty() {
        let message = format!(
            "no model in the policy has what this request needs, with room for about {tokens} tokens"
        );
        return Err(Refusal::new(400, "no_eligible_model", message));
    }

    let profile = wishes.profile.unwrap_or(policy.profile);
    let score = |entry: &PolicyModel| entry.task_scores.get(&task).copied();
    match profile {
        Profile::Quality => suited.sort_by_key(|entry| (Reverse((score(entry), entry.tier)), time_ms(entry))),
        Profile::Fast => suited.sort_by_key(|entry| time_ms(entry)),
        Profile::Balanced => {}
    }
    let candidates = suited.into_iter().map(|entry| {
        let ground = match (profile, score(entry)) {
            (Profile::Quality, Some(score)) => format!("{task} score {score}"),
            (Profile::Quality, None) => format!("no {task} score"),
            (Profile::Fast, _) => format!("about {} ms for {REFERENCE_TOKENS} tokens", time_ms(entry)),
            (Profile::Balanced, _) => "as listed".to_owned(),
        };
        let merit = Some(format!("{ground} in policy version {}", version.version));
        Candidate { model: entry.model.clone(), tier: entry.tier.into(), output_limit: None, merit }
    });
    let checks = [(CascadeCheck::Json, wants_json), (CascadeCheck::Tools, has_tools)];
    Ok(Plan {
        candidates: candidates.collect(),
        subscription_only: policy.subscription_only,
        checks: checks.into_iter().filter_map(|(check, applies)| applies.then_some(check)).collect(),
        max_attempts: policy.max_attempts,
        max_escalations: policy.max_escalations,
        deadline: Duration::from_millis(policy.deadline_ms.into()),
        ..Plan::listing(Style::Intelligence, [])
    })
}

fn time_ms(entry: &PolicyModel) -> u64 {
    let speed = entry.tokens_per_second.unwrap_or(UNKNOWN_TOKENS_PER_SECOND).max(1);
    u64::from(entry.latency_ms.unwrap_or(UNKNOWN_LATENCY_MS)) + REFERENCE_TOKENS * 1000 / u64::from(speed)
}
