//! The job that runs an agent.

use std::{process::ExitStatus, time::Duration};

use assay_model::{Error, JobId, Result, operations::BoxFuture};
use futures::{StreamExt, stream};
use tokio::{io::AsyncWriteExt, process::Child};
use tokio_util::sync::CancellationToken;

use super::{
    AgentConfig, config,
    launch::{self, Launch},
    output::{self, Recorder},
    processes::Leader,
    store,
};
use crate::{
    Engine,
    db::Tx,
    experiments::discussion,
    jobs::{Running, Work},
    support::blocking,
};

/// How long to read on after the agent has ended, in case something that escaped still holds its pipes.
const DRAIN: Duration = Duration::from_secs(2);

pub struct AgentWork;

impl Work for AgentWork {
    fn run<'a>(&self, engine: &'a Engine, job: &'a Running) -> BoxFuture<'a, Result<()>> {
        Box::pin(run(engine, job))
    }

    fn reconcile<'a>(&self, tx: &'a mut Tx, job: JobId) -> BoxFuture<'a, Result<u32>> {
        Box::pin(async move {
            let (survivor, exit_code) = store::take_process(tx, job).await?;
            if let Some(leader) = survivor {
                blocking(move || leader.kill_if_here()).await?;
            }
            Ok(u32::from(exit_code == Some(0)))
        })
    }
}

async fn run(engine: &Engine, job: &Running) -> Result<()> {
    let charge = store::charge(&engine.db, job.id).await?.ok_or_else(|| store::missing(job.id))?;
    let config = AgentConfig::load(engine.workspace())?.ok_or_else(config::unconfigured)?;
    let handoff = discussion::handoff(engine, charge.experiment, charge.review).await?;
    let mut recorder = Recorder::new(engine, job.id, config.backend).await?;
    if job.halt.is_cancelled() {
        return Ok(());
    }
    let cannot_start = |error| {
        let (program, cwd) = (config.program.display(), config.cwd.display());
        Error::upstream(format!(
            "{program} could not be started in {cwd}: {error}; run `assay agent configure` again"
        ))
    };
    let Launch { mut command, postscript, _shim } =
        launch::prepare(engine, &config, &charge).map_err(cannot_start)?;
    let mut child = command.spawn().map_err(cannot_start)?;
    let (Some(id), Some(stdout), Some(stderr)) = (child.id(), child.stdout.take(), child.stderr.take())
    else {
        return Err(Error::internal("the agent has no process ID or no pipes"));
    };
    let leader = blocking(move || Leader::of(charge.mandate.id, id)).await?;

    let mut watchdog = leader.watchdog()?;

    let ended = CancellationToken::new();
    let supervise = async {
        let _ended = ended.clone().drop_guard();
        let status = converse(engine, job, leader, &mut child, handoff + postscript).await;
        blocking(move || leader.end()).await?;
        watchdog.kill().await.map_err(Error::internal)?;
        status
    };
    let record = async {
        let lines = stream::select(output::lines(stdout, false), output::lines(stderr, true));
        let drained = async {
            ended.cancelled().await;
            tokio::time::sleep(DRAIN).await;
        };
        recorder.record(lines.take_until(drained).boxed()).await.inspect_err(|_| job.halt.cancel())
    };
    let (status, recorded) = tokio::join!(supervise, record);
    let status = status?;
    store::save_exit(&engine.db, job.id, status.and_then(|status| status.code())).await?;
    recorded?;
    match status {
        Some(status) if !status.success() => {
            let words = recorder.last_words.map(|words| format!(": {}", words.text)).unwrap_or_default();
            let ending = status
                .code()
                .map_or_else(|| format!("was ended by {status}"), |code| format!("exited with {code}"));
            Err(Error::upstream(format!("{} {ending}{words}", charge.agent)))
        }
        _ => Ok(()),
    }
}

/// Gives the agent its input, and waits for it. `None` when the job is stopped first.
async fn converse(
    engine: &Engine,
    job: &Running,
    leader: Leader,
    child: &mut Child,
    input: String,
) -> Result<Option<ExitStatus>> {
    store::save_process(&engine.db, leader).await?;
    let stdin = child.stdin.take();
    let feed = async {
        if let Some(mut stdin) = stdin {
            // An agent need not read it.
            let _ = stdin.write_all(input.as_bytes()).await;
        }
        std::future::pending().await
    };
    tokio::select! {
        status = child.wait() => status.map(Some).map_err(Error::internal),
        () = job.halt.cancelled() => Ok(None),
        never = feed => never,
    }
}
