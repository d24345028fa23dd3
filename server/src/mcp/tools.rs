//! The operations that agents get as tools. Name, summary and schema come from the list of operations.

use std::{sync::Arc, time::Duration};

use assay_core::{
    Context,
    experiments::{UnifiedDiff, latest_candidate},
    jobs, json,
};
use assay_model::{
    Error, Operation, Result,
    operations::{Access, Backend, BoxFuture, prelude::*},
};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::{
    JsonSchema, Schema,
    generate::SchemaSettings,
    transform::{RecursiveTransform, ReplaceBoolSchemas},
};
use serde::Serialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::cli::io;

/// Clients commonly give up on a call after a minute.
const REPLAY_WAIT: Duration = Duration::from_secs(45);

const PATCH: &str = "`patch` applies to the source request, never to another candidate. It holds RFC 6902 operations, \
    and {\"op\": \"replace-text\", \"path\", \"find\", \"replace\"}, where `find` occurs once in the string at `path`.";

pub struct Entry {
    pub tool: Tool,
    pub perform: Perform,
}

pub struct Invocation {
    pub context: Context,
    pub arguments: JsonObject,
    pub cancelled: CancellationToken,
}

type Perform = fn(Invocation) -> BoxFuture<'static, Result<Value>>;

pub fn all() -> Vec<Entry> {
    vec![
        plain::<ListExperiments>(""),
        with_file::<ImportExperiment>(
            "It takes a request, a curl command, a HAR, a log record or a trace, by its shape.",
        ),
        with_file::<ListImportEntries>("For a file of many; then import one with `options.entry`."),
        plain::<ListLogSourceChoices>(""),
        plain::<GetExperiment>("Summaries count every run so far."),
        with_property(
            entry::<GetSource>("Read it to find the JSON Pointers for a patch.", |call| {
                Box::pin(source(call))
            }),
            "pointer",
            "A JSON Pointer, to read one part of a large request.",
        ),
        plain::<CreateCandidate>(PATCH),
        plain::<ListEdits>(""),
        plain::<GroupEdits>(""),
        plain::<CreateScenario>(&format!(
            "{PATCH} A check looks like {{\"type\": \"icontains\", \"value\": \"…\"}}, in promptfoo's spelling."
        )),
        plain::<ListModelChoices>(""),
        plain::<PlanReplay>("Call it before start_replay."),
        entry::<StartReplay>(
            "It spends money, within the allowance that the user gave this session. It waits up to 45 seconds; if \
             `job.state` is still running then, poll get_batch. A completed job does not mean that runs passed: read `counts`.",
            |call| Box::pin(replay(call)),
        ),
        plain::<CancelJob>(""),
        plain::<ListBatches>(""),
        plain::<GetBatch>(""),
        plain::<ListRuns>(""),
        plain::<GetRun>(""),
        with_property(
            entry::<GetDiff>("As unified text. Responses are from the latest completed runs.", |call| {
                Box::pin(diff(call))
            }),
            "candidate",
            "A candidate's ID, or `baseline`. The latest candidate unless set.",
        ),
        plain::<GetDiscussion>(""),
        entry::<GetHandoff>("", |call| {
            Box::pin(async move { output(call.context.get_handoff(call.input()?).await?.text) })
        }),
        plain::<CreateReply>(""),
    ]
}

fn entry<O: Operation + JsonSchema>(advice: &str, perform: Perform) -> Entry {
    let hints = ToolAnnotations::new().read_only(O::ACCESS == Access::Reader).destructive(false);
    let description = format!("{}. {advice}", O::SUMMARY).trim_end().to_owned();
    Entry { tool: Tool::new(O::NAME, description, input_schema::<O>()).with_annotations(hints), perform }
}

/// Spelt out in full, since models' providers take neither references nor `true` as a schema.
fn input_schema<O: JsonSchema>() -> JsonObject {
    let spell_out = RecursiveTransform(|schema: &mut Schema| {
        if schema.get("items") == Some(&Value::Bool(true)) {
            schema.insert("items".to_owned(), json!({"type": "object"}));
        }
    });
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut booleans = ReplaceBoolSchemas::default();
    booleans.skip_additional_properties = true;
    let generator = settings.with_transform(spell_out).with_transform(booleans).into_generator();
    let mut schema = generator.into_root_schema_for::<O>().ensure_object().clone();
    schema.retain(|key, _| key != "title" && key != "description");
    // `edits` are for the browser's forms.
    schema
        .entry("properties")
        .or_insert_with(|| json!({}))
        .as_object_mut()
        .map(|fields| fields.shift_remove("edits"));
    schema
}

fn plain<O: Operation + JsonSchema>(advice: &str) -> Entry {
    entry::<O>(advice, |call| Box::pin(call.perform::<O>()))
}

/// Takes `file` in place of `text`, so that a large log need not pass through the model.
fn with_file<O: Operation + JsonSchema>(advice: &str) -> Entry {
    let entry = entry::<O>(advice, |mut call| {
        Box::pin(async move {
            if let Some(file) = call.arguments.shift_remove("file").filter(|file| !file.is_null()) {
                // An agent with a review to answer may have been given no right to read files.
                call.context.allow(Access::Member)?;
                let path = file.as_str().filter(|path| *path != "-");
                let path = path.ok_or_else(|| Error::invalid("`file` must be the path of a file"))?;
                call.arguments.insert("text".to_owned(), io::read(path.as_ref())?.into());
            }
            call.perform::<O>().await
        })
    });
    with_property(entry, "file", "In place of `text`: the absolute path of a file that holds it.")
}

fn with_property(mut entry: Entry, name: &str, description: &str) -> Entry {
    Arc::make_mut(&mut entry.tool.input_schema)["properties"][name] =
        json!({"type": "string", "description": description});
    entry
}

async fn source(mut call: Invocation) -> Result<Value> {
    let pointer = call.arguments.shift_remove("pointer");
    let Source { mut request, response, .. } = call.context.get_source(call.input()?).await?;
    let Some(pointer) = pointer.as_ref().and_then(Value::as_str) else {
        return Ok(json!({"request": request, "response": response}));
    };
    json::check_pointer(pointer)?;
    let part = request.pointer_mut(pointer).map(Value::take);
    part.ok_or_else(|| Error::not_found(format_args!("{pointer}, in the request,")))
}

async fn diff(call: Invocation) -> Result<Value> {
    let mut input: GetDiff = call.input()?;
    if !call.arguments.contains_key("candidate") {
        input.candidate = latest_candidate(&call.context, input.experiment).await?;
    }
    output(UnifiedDiff::new(call.context.get_diff(input).await?, false))
}

async fn replay(call: Invocation) -> Result<Value> {
    let context = &call.context;
    let id = context.start_replay(call.input()?).await?.job.id;
    tokio::select! {
        outcome = jobs::spawn(&context.engine, id) => outcome.map_err(Error::internal)?,
        () = tokio::time::sleep(REPLAY_WAIT) => {}
        () = call.cancelled.cancelled() => drop(context.cancel_job(CancelJob { id }).await?),
    }
    output(context.get_batch(GetBatch { id }).await?)
}

fn output(value: impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(Error::internal)
}

impl Invocation {
    /// Through text, so that the limits and messages of every other interface apply.
    fn input<O: Operation>(&self) -> Result<O> {
        json::parse(&json::to_text(&self.arguments)?, "the arguments")
    }

    async fn perform<O: Operation>(self) -> Result<Value> {
        output(self.input::<O>()?.dispatch(&self.context).await?)
    }
}
