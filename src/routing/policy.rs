//! Reading and saving the policy behind `auto:intelligence`.

use assay_model::{
    Error, Result, Timestamp,
    policy::{GetPolicy, Policy, PolicyHistory, PolicyVersion, SavePolicy},
};

use super::{definitions::check_models, store};
use crate::{
    Context,
    db::{On, Tx},
    support::now,
};

const MAX_ATTEMPTS: u32 = 8;
const MAX_SCORE: u8 = 100;

pub async fn get_policy(context: &Context, _: GetPolicy) -> Result<PolicyHistory> {
    let mut versions = store::policies((&context.db).into(), None).await?.into_iter();
    Ok(PolicyHistory { current: versions.next().unwrap_or_else(unsaved), earlier: versions.collect() })
}

pub async fn save_policy(
    context: &Context,
    SavePolicy { version, policy }: SavePolicy,
) -> Result<PolicyVersion> {
    if !policy.models.is_empty() {
        check_models(context, &Vec::from_iter(policy.models.iter().map(|entry| &entry.model))).await?;
    }
    let mut tx = context.db.begin_exclusive("policy").await?;
    let saved = revise(&mut tx, version, policy, context.author()).await?;
    tx.commit().await?;
    Ok(saved)
}

/// Saves the version after `version`, if that is the current one. `tx` is exclusive on `policy`.
pub async fn revise(tx: &mut Tx, version: u32, policy: Policy, author: String) -> Result<PolicyVersion> {
    check(&policy)?;
    let current = current(tx.into()).await?;
    if current.version != version {
        return Err(Error::stale("the policy"));
    }
    if current.policy == policy {
        return Ok(current);
    }
    let new = PolicyVersion { version: version + 1, policy, created_by: author, created_at: now() };
    store::insert_policy(tx, &new).await?;
    Ok(new)
}

pub async fn current(on: On<'_>) -> Result<PolicyVersion> {
    Ok(store::policies(on, Some(1)).await?.pop().unwrap_or_else(unsaved))
}

fn unsaved() -> PolicyVersion {
    PolicyVersion {
        version: 0,
        policy: Policy::default(),
        created_by: String::new(),
        created_at: Timestamp(0),
    }
}

fn check(policy: &Policy) -> Result<()> {
    if !(1..=MAX_ATTEMPTS).contains(&policy.max_attempts) {
        return Err(
            Error::invalid(format!("a request makes 1 to {MAX_ATTEMPTS} attempts")).at("max_attempts")
        );
    }
    if policy.deadline_ms == 0 {
        return Err(Error::invalid("the deadline must be at least 1 ms").at("deadline_ms"));
    }
    for entry in &policy.models {
        if let Some((task, _)) = entry.task_scores.iter().find(|(_, score)| **score > MAX_SCORE) {
            let message = format!("the {task} score of {} must be from 0 to {MAX_SCORE}", entry.model);
            return Err(Error::invalid(message).at(assay_model::Keyword::as_str(*task)));
        }
        for (field, figure) in
            [("context_window", entry.context_window), ("tokens_per_second", entry.tokens_per_second)]
        {
            if figure == Some(0) {
                return Err(Error::invalid(format!(
                    "`{field}` of {} must be at least 1, or empty",
                    entry.model
                ))
                .at(field));
            }
        }
    }
    Ok(())
}
