//! What a pipeline must satisfy beyond its own shape: its table's keys, its models and its functions.

use assay_model::{
    Error, Result,
    tasks::{DataTable, PipelineSpec},
};

use crate::{
    Context,
    support::blocking,
    tasks::{
        data,
        graph::{Graph, fault, find_column},
        steps,
        store::tables,
    },
};

/// A function that reads the table itself is tried on so many rows when it is saved.
const TRIAL_ROWS: usize = 5;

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

pub async fn table_of(context: &Context, spec: &PipelineSpec) -> Result<DataTable> {
    let id = spec.table.ok_or_else(|| Error::invalid("the pipeline names no table"));
    async { tables::get(&context.db, id?).await }.await.map_err(|error| error.at("table"))
}
