//! Starting, reading and deleting runs.

use assay_model::{
    Error, Result,
    jobs::JobKind,
    tasks::{DeletePipelineRun, GetPipelineRun, PipelineRun, RunPipeline, Step, StepSpending, StepState},
};

use super::{
    estimate::{estimate, needed},
    pipelines::{prompt_revision, validate},
    store::{pipelines, runs, tables},
};
use crate::{Context, calls::Cap, jobs, support::count};

pub async fn run_pipeline(
    context: &Context,
    RunPipeline { id, version, options }: RunPipeline,
) -> Result<PipelineRun> {
    let pipelines::Version { number, spec, .. } = pipelines::version(&context.db, id, version).await?;
    let table =
        tables::get(&context.db, spec.table.ok_or_else(|| Error::internal("a version has no table"))?)
            .await?;
    let tasks = needed(&spec, validate(context, &spec, &table).await?, &options)?;
    let estimate = estimate(context, &tasks, &table, &options).await?;
    if let Some(refusal) = estimate.refusal {
        return Err(Error::invalid(refusal).at("model"));
    }
    let prompts = pipelines::prompts(&context.db, id).await?;
    let steps = tasks.iter().map(|task| Step {
        task: task.spec.id.clone(),
        kind: task.spec.kind,
        state: StepState::Waiting,
        prompt_revision: prompt_revision(&prompts, &task.spec),
        rows_in: None,
        expected_calls: estimate
            .tasks
            .iter()
            .filter(|own| own.task == task.spec.id)
            .map(|own| own.calls[1])
            .sum(),
        spending: StepSpending::default(),
        result: None,
    });

    let mut tx = context.db.begin().await?;
    let run = PipelineRun {
        job: jobs::insert(
            &mut tx,
            JobKind::Pipeline,
            count(tasks.len()),
            Cap::new(options.max_cost_usd),
            &context.author(),
        )
        .await?,
        pipeline: id,
        version: number,
        table: table.id,
        sample: options.sample,
        target: options.target.clone(),
        input_rows: None,
        input_note: None,
        steps: steps.collect(),
    };
    runs::insert(&mut tx, &run, &spec, &options).await?;
    tx.commit().await?;
    context.jobs.submit(run.job.id).await.map(|()| run)
}

pub async fn get_pipeline_run(
    context: &Context,
    GetPipelineRun { id }: GetPipelineRun,
) -> Result<PipelineRun> {
    Ok(runs::get(&context.db, id).await?.run)
}

pub async fn delete_pipeline_run(
    context: &Context,
    DeletePipelineRun { id }: DeletePipelineRun,
) -> Result<()> {
    runs::get(&context.db, id).await?;
    let mut tx = context.db.begin().await?;
    runs::delete(&mut tx, id).await?;
    tx.commit().await?;
    context.db.scrub().await
}
