//! Creating, editing and declaring pipelines.

use assay_model::{
    Error, JobId, PipelineId, Result,
    checks::excerpt,
    tasks::{
        CheckPipeline, CreatePipeline, DataTable, DeclarePipeline, DeletePipeline, GetPipeline,
        ListPipelines, Pipeline, PipelineCheck, PipelineListing, PipelineSpec, PromptRevision,
        ReadPipelineFile, SavePipeline, StartVersion, Step, StepState, TaskSpec, TaskStatus,
        WritePipelineFile,
    },
};

use super::{
    data,
    graph::{Graph, fault, find_column, with_ancestors},
    steps,
    store::{pipelines, runs, tables},
};
use crate::{
    Context,
    support::{blocking, new_id},
};

const LISTED_RUNS: u32 = 100;
/// A function that reads the table itself is tried on so many rows when it is saved.
const TRIAL_ROWS: usize = 5;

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

/// All that saving asks of it, the uniqueness of an upload's keys included.
pub async fn checked(context: &Context, spec: &PipelineSpec) -> Result<(Graph, DataTable)> {
    let table = table_of(context, spec).await?;
    let graph = validate(context, spec, &table).await?;
    if let Some(key) =
        graph.key.as_ref().filter(|_| table.connector.is_none() && graph.key != table.suggested_key)
    {
        let (column, name) = (find_column(&table.columns, key)?, table.name.clone());
        let (mut frame, _) = data::draw(context, &table, None).await?;
        blocking(move || frame.key_by(column, &name)).await?;
    }
    Ok((graph, table))
}

pub async fn validate(context: &Context, spec: &PipelineSpec, table: &DataTable) -> Result<Graph> {
    let graph = Graph::new(spec, &table.columns)?;
    for task in &graph.tasks {
        for (field, model) in [("model", &task.spec.model), ("embedding_model", &task.spec.embedding_model)] {
            if let Some(model) = model {
                context.calls.catalog.route(model).await.map_err(|error| fault(&task.spec, field, error))?;
            }
        }
        if let Some(setup) = task.script() {
            let mut rows = if task.spec.after.is_empty() {
                data::first_rows(context, table.id).await?
            } else {
                Vec::new()
            };
            rows.truncate(TRIAL_ROWS);
            task.key
                .into_iter()
                .for_each(|key| rows.iter_mut().for_each(|row| row.key = row.text(key).into()));
            let program = context.script_host.clone();
            blocking(move || steps::try_function(&program, &setup, &rows))
                .await
                .map_err(|error| fault(&task.spec, "function", error))?;
        }
    }
    Ok(graph)
}

pub fn prompt_revision(prompts: &[PromptRevision], task: &TaskSpec) -> Option<u32> {
    prompts
        .iter()
        .find(|prompt| prompt.task == task.id && prompt.text == task.prompt)
        .map(|prompt| prompt.revision)
}

async fn table_of(context: &Context, spec: &PipelineSpec) -> Result<DataTable> {
    let id = spec.table.ok_or_else(|| Error::invalid("the pipeline names no table"));
    async { tables::get(&context.db, id?).await }.await.map_err(|error| error.at("table"))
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

fn latest_step<'a>(runs: &'a [runs::Stored], task: &str) -> Option<(&'a runs::Stored, &'a Step)> {
    runs.iter().find_map(|stored| {
        Some((stored, step_of(stored, task).filter(|step| step.state != StepState::Waiting)?))
    })
}

fn step_of<'a>(stored: &'a runs::Stored, task: &str) -> Option<&'a Step> {
    stored.run.steps.iter().find(|step| step.task == task)
}

/// Why a task's result in `own` no longer holds.
fn outdated(spec: &PipelineSpec, task: &str, own: &runs::Stored, runs: &[runs::Stored]) -> Option<String> {
    if (spec.table, &spec.key) != (own.spec.table, &own.spec.key) {
        return Some("The table or its key has changed since.".to_owned());
    }
    let digest = |stored, id| Some(&step_of(stored, id)?.result.as_ref()?.digest);
    let id_of = |stored: &runs::Stored| -> JobId { stored.run.job.id };
    with_ancestors(spec, task).into_iter().find_map(|other| {
        let (id, name) = (other.id.as_str(), excerpt(&other.id));
        if own.spec.task(id) != Some(other) {
            return Some(if id == task {
                "It was edited since.".to_owned()
            } else {
                format!("It depends on {name}, which was edited since.")
            });
        }
        // A run for another branch passes through shared tasks, which counts only if their rows changed.
        let mut later = runs.iter().take_while(|later| id_of(later) != id_of(own));
        let reruns = |later: &runs::Stored| later.run.target.as_deref() == Some(id);
        let changed = latest_step(runs, id).is_some_and(|(latest, _)| digest(latest, id) != digest(own, id));
        (changed || later.any(reruns)).then(|| format!("It depends on {name}, which has run again since."))
    })
}
