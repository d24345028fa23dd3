//! Running a job in this process, until it ends or a signal cancels it.

use std::convert::Infallible;

use assay_core::{Context, jobs};
use assay_model::{JobId, Result, jobs::CancelJob, operations::Backend};

/// `report` shows the job's progress meanwhile.
pub async fn run(
    context: &Context,
    id: JobId,
    stop: impl Future<Output = ()>,
    report: impl Future<Output = Result<Infallible>>,
) -> Result<()> {
    let cancel_on_signal = async {
        stop.await;
        context.cancel_job(CancelJob { id }).await?;
        std::future::pending().await
    };
    tokio::select! {
        outcome = jobs::run(context, id) => outcome,
        outcome = cancel_on_signal => outcome,
        Err(error) = report => Err(error),
    }
}
