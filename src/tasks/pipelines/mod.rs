//! Creating, editing and declaring pipelines.

mod status;
mod validation;

use assay_model::{
    Error, PipelineId, Result,
    tasks::{
        CheckPipeline, CreatePipeline, DeclarePipeline, DeletePipeline, GetPipeline, ListPipelines, Pipeline,
        PipelineCheck, PipelineListing, PipelineSpec, PromptRevision, ReadPipelineFile, SavePipeline,
        StartVersion, TaskSpec, TaskStatus, WritePipelineFile,
    },
};

use self::{
    status::{latest_step, outdated},
    validation::table_of,
};
use super::{
    graph::Graph,
    store::{pipelines, runs},
};
use crate::{Context, support::new_id};

pub use validation::{checked, validate};

const LISTED_RUNS: u32 = 100;

pub async fn list_pipelines(context: &Context, _: ListPipelines) -> Result<Vec<PipelineListing>> {
    pipelines::list(&context.db).await
}

pub async fn get_pipeline(context: &Context, GetPipeline { id, version }: GetPipeline) -> Result<Pipeline> {
    let pipelines::Version { number, latest, spec, is_declared, revision } =
        pipelines::version(&context.db, id, version).await?;
    let (table, prompts) = (table_of(context, &spec).await?, pipelines::prompts(&context.db, id).await?);
    let runs = runs::of_version(&context.db, id, number, LISTED_RUNS).await?;
    let tasks = Graph::draft(&spec, &table.columns).0.tasks.into_iter().map(|task| {
        let latest = latest_step(&runs, &task.spec.id);
        TaskStatus {
            prompt_revision: prompt_revision(&prompts, &task.spec),
            outdated: latest.and_then(|(run, _)| outdated(&spec, &task.spec.id, run, &runs)),
            latest: latest.map(|(stored, step)| (stored.run.job.id, step.clone())),
            id: task.spec.id,
        }
    });
    let (tasks, runs) = (tasks.collect(), runs.into_iter().map(|stored| stored.run).collect());
    Ok(Pipeline {
        id,
        version: number,
        latest_version: latest,
        is_declared,
        revision,
        spec,
        table,
        tasks,
        prompts,
        runs,
    })
}

pub async fn check_pipeline(
    context: &Context,
    CheckPipeline { spec }: CheckPipeline,
) -> Result<PipelineCheck> {
    let table = table_of(context, &spec).await?;
    let columns =
        Graph::draft(&spec, &table.columns).0.tasks.into_iter().map(|task| (task.spec.id, task.input));
    Ok(PipelineCheck { columns: columns.collect(), problem: validate(context, &spec, &table).await.err() })
}

pub async fn create_pipeline(context: &Context, CreatePipeline { spec }: CreatePipeline) -> Result<Pipeline> {
    checked(context, &spec).await?;
    let id = new_id();
    pipelines::insert(&context.db, id, &spec, &context.author()).await?;
    latest(context, id).await
}

pub async fn save_pipeline(
    context: &Context,
    SavePipeline { id, revision, spec }: SavePipeline,
) -> Result<Pipeline> {
    draft(context, id).await?;
    checked(context, &spec).await?;
    save(context, id, revision, &spec, false).await
}

pub async fn declare_pipeline(
    context: &Context,
    DeclarePipeline { id, revision }: DeclarePipeline,
) -> Result<Pipeline> {
    save(context, id, revision, &draft(context, id).await?, true).await
}

pub async fn start_version(context: &Context, StartVersion { id, from }: StartVersion) -> Result<Pipeline> {
    let (source, last) = (
        pipelines::version(&context.db, id, Some(from)).await?,
        pipelines::version(&context.db, id, None).await?,
    );
    let mut tx = context.db.begin().await?;
    // Revisions go on across versions, so that an edit meant for one draft never lands on the next.
    if !last.is_declared
        || !pipelines::add_version(&mut tx, id, last.number + 1, last.revision + 1, &source.spec).await?
    {
        return Err(Error::conflict("this pipeline has a draft already; edit that, or declare it first"));
    }
    tx.commit().await?;
    latest(context, id).await
}

pub async fn delete_pipeline(context: &Context, DeletePipeline { id }: DeletePipeline) -> Result<()> {
    pipelines::version(&context.db, id, None).await?;
    let mut tx = context.db.begin().await?;
    for run in runs::ids(&mut tx, id).await? {
        runs::delete(&mut tx, run).await?;
    }
    pipelines::delete(&mut tx, id).await?;
    tx.commit().await?;
    context.db.scrub().await
}

pub async fn read_pipeline_file(
    _: &Context,
    ReadPipelineFile { toml }: ReadPipelineFile,
) -> Result<PipelineSpec> {
    let text = toml.trim_start_matches('\u{feff}');
    toml::from_str(text).map_err(|error| {
        let line = 1 + text
            .bytes()
            .take(error.span().map_or(0, |span| span.start))
            .filter(|&byte| byte == b'\n')
            .count();
        Error::invalid(format!("line {line}: {}", error.message().trim())).at("toml")
    })
}

pub async fn write_pipeline_file(
    _: &Context,
    WritePipelineFile { spec }: WritePipelineFile,
) -> Result<String> {
    toml::to_string(&spec).map_err(Error::internal)
}

pub fn prompt_revision(prompts: &[PromptRevision], task: &TaskSpec) -> Option<u32> {
    prompts
        .iter()
        .find(|prompt| prompt.task == task.id && prompt.text == task.prompt)
        .map(|prompt| prompt.revision)
}

async fn latest(context: &Context, id: PipelineId) -> Result<Pipeline> {
    get_pipeline(context, GetPipeline { id, version: None }).await
}

async fn draft(context: &Context, id: PipelineId) -> Result<PipelineSpec> {
    match pipelines::version(&context.db, id, None).await? {
        version if version.is_declared => Err(Error::conflict(format!(
            "version {} is declared, so it cannot change; start a new version",
            version.number
        ))),
        version => Ok(version.spec),
    }
}

async fn save(
    context: &Context,
    id: PipelineId,
    revision: u32,
    spec: &PipelineSpec,
    is_declared: bool,
) -> Result<Pipeline> {
    if !pipelines::save(&context.db, id, revision, spec, is_declared).await? {
        return Err(Error::stale("the draft"));
    }
    latest(context, id).await
}
