//! Putting an experiment's discussion together, and telling when it has changed.

use std::collections::{HashMap, hash_map::Entry};

use assay_model::{
    ErrorKind, ExperimentId, Result,
    experiments::{Activity, Discussion, GetActivity, GetDiscussion},
};

use super::{
    owner,
    store::reading::{self as store, StoredComment},
};
use crate::{
    Context,
    db::Db,
    experiments::{self, agent, comparison},
};

pub async fn get_discussion(context: &Context, input: GetDiscussion) -> Result<Discussion> {
    load(&context.db, input.experiment, Some(&owner(context))).await
}

pub async fn get_activity(context: &Context, input: GetActivity) -> Result<Activity> {
    store::activity(&context.db, input.experiment).await
}

/// Includes the drafts of `owner`.
pub async fn load(db: &Db, experiment: ExperimentId, owner: Option<&str>) -> Result<Discussion> {
    experiments::store::check_exists(db, experiment).await?;
    let mut tx = db.begin_snapshot().await?;
    let mut reviews = store::reviews(&mut tx, experiment).await?;
    let mut threads = store::threads(&mut tx, experiment).await?;
    let mut comments = grouped(store::comments(&mut tx, experiment, owner).await?);
    let mut replies = grouped(store::replies(&mut tx, experiment).await?);
    let dispatches = agent::store::dispatches(&mut tx, experiment).await?;
    tx.commit().await?;

    let mut dispatches = grouped(dispatches.into_iter().map(|dispatch| (dispatch.review, dispatch)));
    for review in &mut reviews {
        review.replies = replies.remove(&(review.id, None)).unwrap_or_default();
        review.dispatches = dispatches.remove(&review.id).unwrap_or_default();
    }
    let mut digests = HashMap::new();
    for thread in &mut threads {
        let anchor = thread.snapshot.anchor;
        for StoredComment { mut comment, keeps_snapshot } in comments.remove(&thread.id).unwrap_or_default() {
            if let Some(review) = comment.review {
                comment.replies = replies.remove(&(review, Some(comment.index))).unwrap_or_default();
            } else if anchor.artifact.is_outcome() && !keeps_snapshot {
                let digest = match digests.entry((anchor.artifact, anchor.candidate, anchor.scenario)) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(unknown) => match comparison::latest_digest(db, experiment, anchor).await {
                        // Its candidate or scenario has been deleted.
                        Err(error) if error.kind == ErrorKind::NotFound => unknown.insert(String::new()),
                        digest => unknown.insert(digest?),
                    },
                };
                comment.needs_reconciling = *digest != thread.snapshot.digest;
            }
            thread.comments.push(comment);
        }
    }
    threads.retain(|thread| !thread.comments.is_empty());
    Ok(Discussion { threads, reviews })
}

fn grouped<K: std::hash::Hash + Eq, V>(pairs: impl IntoIterator<Item = (K, V)>) -> HashMap<K, Vec<V>> {
    let mut groups: HashMap<K, Vec<V>> = HashMap::new();
    pairs.into_iter().for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}
