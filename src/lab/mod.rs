//! The blind lab. Until its ratings are given, nothing that leaves this module says which model wrote what.

mod report;
mod scenes;
mod setup;
mod store;
mod trial;

use std::time::Duration;

use assay_model::{
    Error, Result,
    lab::{
        DeleteLab, GetLab, Lab, LabList, LabListing, ListLabs, MAX_LAB_REPORTS, RevealLab, SaveLab, StopLab,
        TrialRating,
    },
};

use self::store::Stored;
use crate::{Context, Engine};

pub use trial::run_trial;

pub(crate) mod operations {
    pub use super::{
        delete_lab, get_lab, list_labs, reveal_lab, save_lab,
        setup::{plan_lab, start_lab},
        stop_lab,
    };
}

const CLEAN_EVERY: Duration = Duration::from_secs(10 * 60);

/// Deletes the labs that were not saved in time. It never returns.
pub(crate) async fn keep_up(engine: &Engine) {
    loop {
        if let Err(error) = store::delete_expired(&engine.db).await {
            tracing::error!("old labs will be deleted later: {error}");
        }
        tokio::time::sleep(CLEAN_EVERY).await;
    }
}

pub async fn list_labs(context: &Context, _: ListLabs) -> Result<LabList> {
    let labs = store::labs(&context.db, &context.author(), None).await?.into_iter().map(|stored| {
        let Lab { id, created_at, case, is_saved, report, .. } = stored.shown();
        let standings = report.into_iter().flat_map(|report| report.models);
        LabListing {
            id,
            created_at,
            case,
            is_saved,
            models: standings.map(|standing| standing.model).collect(),
        }
    });
    Ok(LabList { scenes: scenes::list(), labs: labs.collect() })
}

pub async fn get_lab(context: &Context, GetLab { id }: GetLab) -> Result<Lab> {
    Ok(store::lab(context, id).await?.shown())
}

pub async fn stop_lab(context: &Context, StopLab { id }: StopLab) -> Result<Lab> {
    store::lab(context, id).await?;
    store::cancel_trials(&context.db, id).await?;
    get_lab(context, GetLab { id }).await
}

pub async fn reveal_lab(context: &Context, RevealLab { id, ratings }: RevealLab) -> Result<Lab> {
    check_ratings(&store::lab(context, id).await?, &ratings)?;
    if !store::rate(&context.db, id, &ratings).await? {
        return Err(Error::conflict("this lab has been rated, and its ratings are final"));
    }
    get_lab(context, GetLab { id }).await
}

pub async fn save_lab(context: &Context, SaveLab { id }: SaveLab) -> Result<Lab> {
    if store::lab(context, id).await?.request.is_some() {
        return Err(Error::invalid("a lab has no report until every answer is rated"));
    }
    if !store::save(&context.db, id, &context.author(), MAX_LAB_REPORTS).await? {
        return Err(Error::conflict(format!(
            "you have {MAX_LAB_REPORTS} reports, which is the limit; delete one, or export this one"
        )));
    }
    get_lab(context, GetLab { id }).await
}

pub async fn delete_lab(context: &Context, DeleteLab { id }: DeleteLab) -> Result<()> {
    store::lab(context, id).await?;
    store::delete(&context.db, id).await
}

fn check_ratings(lab: &Stored, ratings: &[TrialRating]) -> Result<()> {
    for trial in &lab.trials {
        let own: Vec<_> = ratings.iter().filter(|rating| rating.label == trial.label).collect();
        let is_whole = |scores: &[u8]| {
            scores.len() == lab.criteria.len() && scores.iter().all(|score| (1..=5).contains(score))
        };
        let fault = match (trial.state.needs_rating(), own.as_slice()) {
            _ if !trial.state.is_over() => "is not finished; wait for it, or stop the lab",
            (true, [rating]) if is_whole(&rating.scores) => continue,
            (true, _) => "needs one rating from 1 to 5 for each criterion",
            (false, own) if own.iter().all(|rating| rating.scores.is_empty()) => continue,
            (false, _) => "has nothing to rate",
        };
        return Err(Error::invalid(format!("answer {} {fault}", trial.label)).at("ratings"));
    }
    Ok(())
}
