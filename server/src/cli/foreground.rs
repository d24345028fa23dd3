//! Running a job in this process, until it ends or a signal cancels it.

use std::{
    convert::Infallible,
    io::{IsTerminal, Write},
    time::Duration,
};

use assay_core::{Context, jobs};
use assay_model::{
    JobId, Money, Result,
    jobs::{CancelJob, Job},
    operations::Backend,
};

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

/// Writes a line of progress to stderr: often and in place on a terminal, and every five seconds elsewhere.
pub async fn show_progress(line: impl AsyncFn() -> Result<String>) -> Result<Infallible> {
    let is_terminal = std::io::stderr().is_terminal();
    loop {
        tokio::time::sleep(Duration::from_millis(if is_terminal { 200 } else { 5_000 })).await;
        let (line, end) = (line().await?, if is_terminal { "\x1b[K\r" } else { "\n" });
        let _ = write!(std::io::stderr(), "{line}{end}");
    }
}

pub fn spent(job: &Job) -> String {
    match (job.unpriced_calls, job.spent_usd) {
        (0, known) => known.to_string(),
        (_, Money::ZERO) => "an unknown amount".to_owned(),
        (_, known) => format!("at least {known}"),
    }
}
