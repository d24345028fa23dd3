//! Watching, cancelling and resuming jobs.

use assay_model::{
    Error, Result,
    jobs::{CancelJob, GetJob, Job, JobKind, ResumeJob},
};

use super::store;
use crate::{Context, calls::Cap, wiring::work_for};

pub async fn get_job(context: &Context, input: GetJob) -> Result<Job> {
    store::get(&context.db, input.id).await
}

pub async fn cancel_job(context: &Context, input: CancelJob) -> Result<Job> {
    let job = store::get(&context.db, input.id).await?;
    if context.mandate.is_some() || job.kind == JobKind::Agent {
        context.allow_author(&job.created_by, "cancel this job")?;
    }
    store::request_cancel(&context.db, input.id).await?;
    store::get(&context.db, input.id).await
}

pub async fn resume_job(context: &Context, input: ResumeJob) -> Result<Job> {
    let job = store::get(&context.db, input.id).await?;
    let is_running = || {
        Error::conflict(format!(
            "the job {} is already running; if its process has died, try again in 10 s",
            input.id
        ))
    };
    if job.state.is_active() {
        return Err(is_running());
    }
    if !job.can_resume() {
        let cause = match job.kind {
            _ if job.is_imported => "came in a bundle, so it cannot be resumed; start a new one",
            JobKind::Agent => "is an agent's, so it cannot be resumed; send the review again",
            JobKind::Replay | JobKind::Pipeline => "has nothing left to run",
        };
        return Err(Error::conflict(format!("the job {} {cause}", job.id)));
    }
    let cap = Cap::new(input.max_cost_usd.or(job.cap_is_explicit.then_some(job.cap_usd)));
    if cap.amount < job.spent_usd {
        let message = format!("the cap is for the whole job, which has spent {} already", job.spent_usd);
        return Err(Error::invalid(message).at("max_cost_usd"));
    }
    work_for(job.kind).check_resume(context, &job, cap).await?;

    let job = store::requeue(&context.db, job.id, cap).await?.ok_or_else(is_running)?;
    context.jobs.submit(job.id).await?;
    Ok(job)
}
