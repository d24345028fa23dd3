//! What to compare, with which model, and at what price.

use assay_model::{
    Money, PipelineId, Result,
    tasks::{CreatePipeline, DataTable, EstimateRun, PipelineRun, PipelineSpec, RunOptions, RunPipeline},
};
use leptos::prelude::*;

use crate::{
    api::{Task, call},
    components::{Form, TextArea, parsed},
    location::use_address,
    tasks::{
        estimate::PricedSubmit,
        fields::{
            CapField, Columns, ColumnsField, KeyField, ModelField, key_of, remember_model, required_model,
        },
    },
};

const INSTRUCTION: &str = "Two rows are the same when they describe the same real thing, even if they are spelled, \
                           abbreviated or formatted differently. Things that are only similar, such as two sizes of \
                           one product, are not the same.";

/// A pipeline whose run was refused. Another try runs it, so that no copies pile up.
type Unstarted = StoredValue<Option<(PipelineSpec, PipelineId)>>;

#[component]
pub fn Settings(table: DataTable, models: Signal<Vec<String>>) -> impl IntoView {
    let (address, task, columns, all) =
        (use_address(), Task::new(), Columns::of(&table), table.columns.clone());
    let [instruction, model, cap] = [INSTRUCTION, "", ""].map(|text| RwSignal::new(text.to_owned()));
    let asked = Memo::new(move |_| {
        let (shown, max_cost_usd) = (columns.shown()?, parsed::<Money>(cap, "max_cost_usd")?);
        if model.read().trim().is_empty() {
            return Ok(None);
        }
        let key = key_of(columns.key);
        let spec =
            PipelineSpec::for_duplicates(&table, key, shown, instruction.get(), required_model(model)?);
        Ok(Some(EstimateRun { spec, options: RunOptions { max_cost_usd, ..RunOptions::default() } }))
    });
    let unstarted = Unstarted::default();
    let submit = move || {
        let Ok(Some(priced)) = asked.get() else { return };
        task.spawn(start(priced, unstarted), move |run| {
            remember_model(&model.read());
            address.push(&[("run", &run.job.id.to_string())]);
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
            <PricedSubmit asked task submit="Find duplicates" />
        </Form>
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
