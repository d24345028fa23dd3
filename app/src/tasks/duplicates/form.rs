//! What to compare, with which model, and at what price.

use assay_model::{
    PipelineId, Result,
    tasks::{CreatePipeline, DataTable, EstimateRun, PipelineRun, PipelineSpec, RunPipeline},
};
use leptos::prelude::*;

use super::entries::{Earlier, Entries};
use crate::{
    api::{Task, call},
    components::{Form, Input, TextArea, TextField},
    location::use_address,
    tasks::{
        estimate::PricedSubmit,
        fields::{CapField, ColumnsField, KeyField, ModelField, remember_model},
    },
};

/// A pipeline whose run was refused. Another try runs it, so that no copies pile up.
type Unstarted = StoredValue<Option<(PipelineSpec, PipelineId)>>;

#[component]
pub fn Settings(
    table: DataTable,
    earlier: Memo<Option<Earlier>>,
    models: Signal<Vec<String>>,
) -> impl IntoView {
    let (address, task, all) = (use_address(), Task::new(), table.columns.clone());
    let entries = Entries::new(&table, earlier);
    let Entries { columns, instruction, model, embedding_model, cap } = entries;
    let asked = Memo::new(move |_| entries.read(&table));
    let unstarted = Unstarted::default();
    let submit = move || {
        let Ok(Some(priced)) = asked.get() else { return };
        task.spawn(start(priced, unstarted), move |run| {
            remember_model(&model.read());
            address.push(&[("run", &run.job.id.to_string()), ("like", "")]);
        });
    };
    view! {
        <Form task on_submit=submit>
            <div class="columns">
                <KeyField columns=all value=columns.key />
                <ColumnsField legend="Columns to compare" columns />
            </div>
            <TextArea
                label="What makes two rows the same?"
                name="prompt"
                value=instruction
                hint="The model follows this. Say what the rows are, and which differences matter."
            />
            <div class="columns">
                <ModelField value=model models />
                <CapField value=cap />
            </div>
            <EmbeddingField value=embedding_model models />
            <PricedSubmit asked task submit="Find duplicates" />
        </Form>
    }
    .into_any()
}

#[component]
fn EmbeddingField(value: RwSignal<String>, models: Signal<Vec<String>>) -> impl IntoView {
    // It unfolds once it has a value, and does not fold under the hands of someone who empties it.
    let was_filled =
        Memo::new(move |before: Option<&bool>| before == Some(&true) || !value.read().is_empty());
    view! {
        <details class="disclosure" open=move || was_filled.get()>
            <summary>"Also find duplicates that share no words"</summary>
            <div class="stack">
                <TextField
                    label="Embedding model"
                    name="embedding_model"
                    value
                    input=Input::Code
                    placeholder="PROVIDER:MODEL"
                    hint="Optional. It is sent the compared columns of every row, and pairs the rows that are close in meaning."
                    suggestions=models
                />
            </div>
        </details>
    }
    .into_any()
}

async fn start(EstimateRun { spec, options }: EstimateRun, unstarted: Unstarted) -> Result<PipelineRun> {
    let id = match unstarted.try_get_value().flatten() {
        Some((earlier, id)) if earlier == spec => id,
        _ => call(CreatePipeline { spec: spec.clone() }).await?.id,
    };
    unstarted.try_set_value(Some((spec, id)));
    let run = call(RunPipeline { id, version: None, options }).await?;
    unstarted.try_set_value(None);
    Ok(run)
}
