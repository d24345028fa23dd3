//! Comments before their review is finished. Only their author sees them.

use assay_model::{
    Error, Result,
    experiments::{CreateDraft, DeleteDraft, MAX_REVIEW_COMMENTS, SavedDraft, UpdateDraft},
};

use super::{
    check_text, owner,
    store::{self, drafts},
};
use crate::{
    Context,
    experiments::{comparison, store::not_in_experiment},
    support::new_id,
};

pub async fn create_draft(context: &Context, input: CreateDraft) -> Result<SavedDraft> {
    let CreateDraft { experiment, anchor, thread, text } = input;
    check_text(&text, "comment", "text")?;
    let snapshot = match (anchor, thread) {
        (Some(anchor), None) => Some(comparison::snapshot(&context.db, experiment, anchor).await?),
        (None, Some(_)) => None,
        _ => return Err(Error::invalid("give either the lines to comment on, or a thread to follow up")),
    };
    let draft = SavedDraft { id: new_id(), thread: thread.unwrap_or_else(new_id) };
    let owner = owner(context);

    let mut tx = store::begin_change(&context.db, experiment).await?;
    if drafts::ids(&mut tx, experiment, &owner).await?.len() >= MAX_REVIEW_COMMENTS {
        let message = format!("a review holds at most {MAX_REVIEW_COMMENTS} comments; finish this one first");
        return Err(Error::invalid(message).at("text"));
    }
    match &snapshot {
        Some(snapshot) => drafts::insert_thread(&mut tx, experiment, draft.thread, snapshot).await?,
        None if store::experiment_of_thread((&mut tx).into(), draft.thread).await? == Some(experiment) => {}
        None => return Err(not_in_experiment("finished comment in the thread", draft.thread)),
    }
    // A follow-up is about its thread's snapshot, whatever has been replayed since.
    drafts::insert(&mut tx, &draft, &text, snapshot.is_none(), &owner, &context.author()).await?;
    tx.commit().await?;
    Ok(draft)
}

pub async fn update_draft(context: &Context, input: UpdateDraft) -> Result<()> {
    let UpdateDraft { id, text, anchor, keep_snapshot } = input;
    text.iter().try_for_each(|text| check_text(text, "comment", "text"))?;
    let (experiment, thread) = drafts::place(&context.db, id, &owner(context)).await?;
    let snapshot = match anchor {
        Some(anchor) => Some(comparison::snapshot(&context.db, experiment, anchor).await?),
        None => None,
    };

    let mut tx = store::begin_change(&context.db, experiment).await?;
    let keeps_snapshot = (keep_snapshot || snapshot.is_some()).then_some(keep_snapshot);
    drafts::update(&mut tx, id, text.as_deref(), keeps_snapshot).await?;
    if let Some(snapshot) = snapshot
        && !drafts::move_thread(&mut tx, thread, id, &snapshot).await?
    {
        return Err(Error::conflict("a follow-up stays with its thread; write a new comment on those lines"));
    }
    tx.commit().await
}

pub async fn delete_draft(context: &Context, DeleteDraft { id }: DeleteDraft) -> Result<()> {
    let (experiment, _) = drafts::place(&context.db, id, &owner(context)).await?;
    let mut tx = store::begin_change(&context.db, experiment).await?;
    drafts::delete(&mut tx, id).await?;
    store::delete_empty_threads(&mut tx, experiment).await?;
    tx.commit().await
}
