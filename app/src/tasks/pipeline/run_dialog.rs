//! Starting a run: on which rows, how far, and at what price.

use assay_model::{
    Result,
    tasks::{EstimateRun, Pipeline, RowSample, RunOptions, RunPipeline},
};
use leptos::prelude::*;

use crate::{
    api::Task,
    components::{Dialog, Form, Input, SelectField, TextField, optional_text, parsed, when, whole_number},
    location::use_address,
    tasks::{
        estimate::PricedSubmit,
        fields::{CapField, none_or},
        links,
    },
};

const SAMPLE: &str = "A sample";
const FULL: &str = "The whole table";
const DEFAULT_SAMPLE: RowSample = RowSample { size: 100, seed: 1 };

#[derive(Clone, Copy, Default)]
struct Fields {
    rows: RwSignal<String>,
    size: RwSignal<String>,
    seed: RwSignal<String>,
    target: RwSignal<String>,
    cap: RwSignal<String>,
    concurrency: RwSignal<String>,
}

#[component]
pub fn RunDialog(pipeline: Pipeline, open: RwSignal<bool>) -> impl IntoView {
    let Pipeline { id, version, spec, table, tasks, .. } = pipeline;
    let (address, task, fields) = (use_address(), Task::new(), Fields::default());
    let is_small = table.rows.is_some_and(|rows| rows <= DEFAULT_SAMPLE.size);
    fields.rows.set(if is_small { FULL } else { SAMPLE }.to_owned());
    let asked = Memo::new(move |_| Ok(Some(EstimateRun { spec: spec.clone(), options: fields.read()? })));
    let submit = move || {
        let operation = fields.read().map(|options| RunPipeline { id, version: Some(version), options });
        task.submit(operation, move |run| address.go(links::run(run.job.id)));
    };
    let sample = move || {
        let [size, seed] = [DEFAULT_SAMPLE.size, DEFAULT_SAMPLE.seed].map(|number| number.to_string());
        let hint = "The same seed draws the same rows.";
        view! {
            <div class="columns">
                <TextField
                    label="Sample size"
                    name="size"
                    value=fields.size
                    input=Input::Number
                    placeholder=size
                />
                <TextField
                    label="Seed"
                    name="seed"
                    value=fields.seed
                    input=Input::Number
                    placeholder=seed
                    hint
                />
            </div>
        }
    };
    let extents = [SAMPLE, FULL].map(|rows| (rows.to_owned(), rows.to_owned())).to_vec();
    let targets = none_or("The end", tasks.into_iter().map(|status| status.id).collect());
    view! {
        <Dialog title=format!("Run version {version}") open>
            <Form task on_submit=submit>
                <div class="columns">
                    <SelectField label="Run on" name="sample" value=fields.rows choices=extents />
                    <SelectField label="Up to" name="target" value=fields.target choices=targets />
                </div>
                {when(move || fields.is_sampled(), sample)}
                <div class="columns">
                    <CapField value=fields.cap />
                    <TextField
                        label="Calls at once"
                        name="concurrency"
                        value=fields.concurrency
                        input=Input::Number
                        placeholder="8"
                    />
                </div>
                <PricedSubmit asked task submit="Start" />
            </Form>
        </Dialog>
    }
    .into_any()
}

impl Fields {
    fn is_sampled(self) -> bool {
        *self.rows.read() == SAMPLE
    }

    fn sample(self) -> Result<RowSample> {
        Ok(RowSample {
            size: whole_number(self.size, "size")?.unwrap_or(DEFAULT_SAMPLE.size),
            seed: whole_number(self.seed, "seed")?.unwrap_or(DEFAULT_SAMPLE.seed),
        })
    }

    fn read(self) -> Result<RunOptions> {
        Ok(RunOptions {
            sample: self.is_sampled().then(|| self.sample()).transpose()?,
            target: optional_text(self.target),
            max_cost_usd: parsed(self.cap, "max_cost_usd")?,
            concurrency: whole_number(self.concurrency, "concurrency")?,
        })
    }
}
