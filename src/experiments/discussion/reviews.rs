//! Finishing, answering and deleting reviews.

use assay_model::{
    Error, Result,
    experiments::{CreateReply, DeleteReply, DeleteReview, FinishReview, ResolveThread, Review, ReviewReply},
};

use super::{
    check_text, owner, reading,
    store::{self, drafts},
};
use crate::{
    Context,
    experiments::agent,
    jobs, markdown,
    support::{count, new_id, now},
};

pub async fn finish_review(context: &Context, input: FinishReview) -> Result<Review> {
    let FinishReview { experiment, kind, summary } = input;
    let summary = if summary.trim().is_empty() { String::new() } else { summary };
    if !summary.is_empty() {
        check_text(&summary, "summary", "summary")?;
    }
    let owner = owner(context);
    let threads = reading::load(&context.db, experiment, Some(&owner)).await?.threads;
    let comments =
        threads.iter().flat_map(|thread| thread.comments.iter().map(move |comment| (thread, comment)));
    let mut checked: Vec<_> = comments.filter(|(_, comment)| comment.review.is_none()).collect();
    checked.sort_by_key(|(_, draft)| draft.id);
    if let Some((thread, draft)) = checked.iter().find(|(_, draft)| draft.needs_reconciling) {
        let (artifact, lines) = (thread.snapshot.anchor.artifact, thread.snapshot.anchor.lines());
        return Err(Error::conflict(format!(
            "the {artifact} diff has changed since you commented on {lines}; keep that draft ({}) on the \
             earlier text, move it or delete it, then finish the review",
            draft.id
        )));
    }
    if checked.is_empty() && summary.is_empty() {
        return Err(Error::invalid("a review needs a comment or a summary").at("summary"));
    }

    let review = Review {
        id: new_id(),
        experiment,
        kind,
        summary: markdown::rendered(summary),
        comments: count(checked.len()),
        replies: Vec::new(),
        dispatches: Vec::new(),
        created_by: context.author(),
        created_at: now(),
    };
    let mut tx = store::begin_change(&context.db, experiment).await?;
    let ids = drafts::ids(&mut tx, experiment, &owner).await?;
    if !ids.iter().eq(checked.iter().map(|(_, draft)| &draft.id)) {
        return Err(Error::stale("your list of drafts"));
    }
    store::insert_review(&mut tx, &review, &ids).await?;
    tx.commit().await?;
    Ok(review)
}

pub async fn delete_review(context: &Context, DeleteReview { id }: DeleteReview) -> Result<()> {
    let (experiment, author) = store::origin_of_review(&context.db, id).await?;
    context.allow_author(&author, "delete this review")?;
    let mut tx = store::begin_change(&context.db, experiment).await?;
    for dispatch in agent::store::ids(&mut tx, experiment, Some(id)).await? {
        jobs::delete(&mut tx, dispatch).await?;
    }
    store::delete_review(&mut tx, id).await?;
    store::delete_empty_threads(&mut tx, experiment).await?;
    tx.commit().await
}

pub async fn create_reply(context: &Context, input: CreateReply) -> Result<ReviewReply> {
    let CreateReply { experiment, review, comment_index, text, by_agent } = input;
    context.allow_replies_in(experiment)?;
    check_text(&text, "reply", "text")?;
    let reply = ReviewReply {
        id: new_id(),
        body: markdown::rendered(text),
        by_agent: by_agent || context.mandate.is_some(),
        created_by: context.author(),
        created_at: now(),
    };
    let mut tx = store::begin_change(&context.db, experiment).await?;
    let comments = store::check_review(&mut tx, experiment, review).await?;
    if let Some(index) = comment_index.filter(|&index| index >= comments) {
        let advice = match comments.checked_sub(1) {
            Some(last) => format!("its comments are numbered from 0 to {last}"),
            None => "it has only a summary, so reply without an index".to_owned(),
        };
        return Err(
            Error::invalid(format!("the review has no comment {index}; {advice}")).at("comment_index")
        );
    }
    store::insert_reply(&mut tx, review, comment_index, &reply).await?;
    tx.commit().await?;
    Ok(reply)
}

pub async fn delete_reply(context: &Context, DeleteReply { id }: DeleteReply) -> Result<()> {
    let (experiment, author) = store::origin_of_reply(&context.db, id).await?;
    context.allow_author(&author, "delete this reply")?;
    let mut tx = store::begin_change(&context.db, experiment).await?;
    store::delete_reply(&mut tx, id).await?;
    tx.commit().await
}

pub async fn resolve_thread(context: &Context, ResolveThread { id, resolved }: ResolveThread) -> Result<()> {
    let experiment = store::experiment_of_thread((&context.db).into(), id).await?;
    let experiment = experiment.ok_or_else(|| Error::not_found(format_args!("the thread {id}")))?;
    let mut tx = store::begin_change(&context.db, experiment).await?;
    store::set_resolved(&mut tx, id, resolved).await?;
    tx.commit().await
}
