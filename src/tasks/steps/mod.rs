//! A run's job: its rows are drawn, and then its steps run in order. Each saves its whole output.

mod arranging;
mod deterministic;
mod functions;
mod semantic;

use assay_model::{
    Error, JobId, Result,
    operations::BoxFuture,
    tasks::{RowStatus, Step, StepResult, StepState},
};
use sha2::{Digest, Sha256};

use super::{
    data,
    frame::Frame,
    graph::{Graph, Task, find_column},
    store::{
        runs::{self, Drawn, Stored},
        tables,
    },
};
use crate::{
    Engine,
    db::{Db, Tx},
    jobs::{Running, Work},
    support::{blocking, count},
};

pub use arranging::{Pairs, Place};
pub use functions::try_function;

pub struct PipelineWork;

/// What a step makes.
#[derive(Default)]
struct Output {
    frame: Frame,
    /// Empty for rows that are shown in their own order.
    places: Vec<Place>,
    result: StepResult,
    is_stopped: bool,
    is_incomplete: bool,
}

struct Runner<'a> {
    engine: &'a Engine,
    job: &'a Running,
    concurrency: usize,
}

impl Work for PipelineWork {
    fn run<'a>(&self, engine: &'a Engine, job: &'a Running) -> BoxFuture<'a, Result<()>> {
        Box::pin(run(engine, job))
    }

    fn reconcile<'a>(&self, tx: &'a mut Tx, job: JobId) -> BoxFuture<'a, Result<u32>> {
        Box::pin(async move {
            let steps = runs::steps((&mut *tx).into(), job).await?;
            for step in steps.iter().filter(|step| step.state == StepState::Running) {
                runs::save_step((&mut *tx).into(), job, &Step { state: StepState::Stopped, ..step.clone() })
                    .await?;
            }
            Ok(count(steps.iter().filter(|step| step.state.is_finished()).count()))
        })
    }
}

async fn run(engine: &Engine, job: &Running) -> Result<()> {
    let (db, mut stored) = (&engine.db, runs::get(&engine.db, job.id).await?);
    // The latest frame is kept at hand, under the IDs that it was read or made for.
    let mut at_hand = match stored.drawn {
        Some(_) => None,
        None => match job.abort.run_until_cancelled(draw(engine, &mut stored)).await {
            Some(frame) => Some((Vec::new(), frame?)),
            None => return Ok(()),
        },
    };
    let graph = Graph::new(&stored.spec, stored.drawn.as_ref().map_or(&[], |drawn| &drawn.columns))?;
    let runner = Runner { engine, job, concurrency: stored.options.concurrency.unwrap_or(8) as usize };
    for place in 0..stored.run.steps.len() {
        let mut step = stored.run.steps[place].clone();
        if step.state.is_finished() || job.halt.is_cancelled() {
            continue;
        }
        let task = graph.task(&step.task).ok_or_else(|| Error::internal("a step has no task"))?;
        let frame = match at_hand.take().filter(|(ids, _)| *ids == task.spec.after) {
            Some((_, frame)) => frame,
            None => read_input(db, &stored, task).await?,
        };
        let is_alone = stored.run.steps.len() == 1;
        let frame = runner.run_step(&mut step, task, frame).await;
        at_hand = Some((
            vec![step.task.clone()],
            frame.map_err(|error| if is_alone { error } else { error.within(&step.task) })?,
        ));
        stored.run.steps[place] = step;
    }
    Ok(())
}

async fn draw(engine: &Engine, stored: &mut Stored) -> Result<Frame> {
    let (run, table) = (stored.run.job.id, tables::get(&engine.db, stored.run.table).await?);
    let (frame, note) = data::draw(engine, &table, stored.run.sample).await?;
    let is_copy = table.connector.is_some() || stored.run.sample.is_some();
    let drawn = Drawn { columns: frame.columns.clone(), rows: count(frame.rows.len()), note, is_copy };
    let frame = keyed(frame, stored.spec.key.as_deref(), table.name).await?;
    if is_copy {
        runs::input(run).write(&engine.db, &frame.rows, |_| ()).await?;
    }
    runs::save_drawn(&engine.db, run, stored.drawn.insert(drawn)).await.map(|()| frame)
}

/// The rows that a run started from.
pub async fn drawn_rows(db: &Db, stored: &Stored) -> Result<Frame> {
    let Some(Drawn { columns, is_copy, .. }) = &stored.drawn else { return Ok(Frame::default()) };
    let part = if *is_copy { runs::input(stored.run.job.id) } else { tables::rows(stored.run.table) };
    keyed(
        Frame { columns: columns.clone(), rows: part.read(db).await? },
        stored.spec.key.as_deref(),
        "the table".to_owned(),
    )
    .await
}

/// A step, if it has a result.
pub fn with_result<'a>(stored: &'a Stored, task: &str) -> Result<(&'a Step, &'a StepResult)> {
    let step = stored.run.steps.iter().find(|step| step.task == task);
    let step = step.ok_or_else(|| Error::not_found(format_args!("a step `{task}` of this run")))?;
    let result = step
        .result
        .as_ref()
        .ok_or_else(|| Error::conflict("there is no result yet; wait for the run, or resume it"))?;
    Ok((step, result))
}

pub async fn output_rows(db: &Db, stored: &Stored, task: &str) -> Result<Frame> {
    let columns = with_result(stored, task)?.1.columns.clone();
    Ok(Frame { columns, rows: runs::rows(stored.run.job.id, task).read(db).await? })
}

async fn keyed(mut frame: Frame, key: Option<&str>, table: String) -> Result<Frame> {
    let Some(column) = key.map(|key| find_column(&frame.columns, key)).transpose()? else { return Ok(frame) };
    blocking(move || frame.key_by(column, &table).map(|()| frame)).await
}

async fn read_input(db: &Db, stored: &Stored, task: &Task) -> Result<Frame> {
    let Some((first, others)) = task.spec.after.split_first() else { return drawn_rows(db, stored).await };
    let mut frame = output_rows(db, stored, first).await?;
    for other in others {
        let other = output_rows(db, stored, other).await?;
        frame = blocking(move || Ok(deterministic::join(frame, &other))).await?;
    }
    Ok(frame)
}

impl Runner<'_> {
    async fn run_step(&self, step: &mut Step, task: &Task, frame: Frame) -> Result<Frame> {
        let (db, run) = (&self.engine.db, self.job.id);
        (step.state, step.rows_in, step.result, step.spending.reused) =
            (StepState::Running, Some(count(frame.rows.len())), None, 0);
        runs::save_step(db.into(), run, step).await?;
        let Output { mut frame, mut places, result, is_stopped, is_incomplete } =
            match task.spec.kind.is_semantic() {
                true => self.judge(step, task, frame).await?,
                false => {
                    let (task, function) = (task.clone(), self.function(task).await?);
                    Output {
                        frame: blocking(move || deterministic::apply(&task, frame, function)).await?,
                        ..Output::default()
                    }
                }
            };
        frame.columns.clone_from(&task.output);
        if places.is_empty() {
            places = (0..).zip(&frame.rows).map(|(row, record)| Place::new(row, record)).collect();
        }
        let mut digest = Sha256::new();
        runs::rows(run, &step.task).write(db, &frame.rows, |text| digest.update(text)).await?;
        runs::places(run, &step.task).write(db, &places, |_| ()).await?;

        let unchecked = frame.rows.iter().filter(|row| row.status() == RowStatus::Unchecked);
        step.result = Some(StepResult {
            columns: task.output.clone(),
            rows: count(frame.rows.len()),
            unchecked_rows: count(unchecked.map(|row| row.keys().count()).sum()),
            digest: hex::encode(digest.finalize()),
            ..result
        });
        step.state = match () {
            () if is_stopped => StepState::Stopped,
            () if frame.rows.is_empty() => StepState::Depleted,
            () if is_incomplete => StepState::Incomplete,
            () => StepState::Completed,
        };
        runs::save_step(db.into(), run, step).await?;
        self.job.advance(u32::from(!is_stopped));
        Ok(frame)
    }
}
