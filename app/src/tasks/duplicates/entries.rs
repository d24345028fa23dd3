//! What the form holds, and how an earlier run fills it in.

use assay_model::{
    JobId, Money, Result,
    tasks::{DataTable, EstimateRun, GetPipeline, GetPipelineRun, PipelineSpec, RunOptions},
};
use leptos::prelude::*;

use crate::{
    api::Query,
    components::parsed,
    format::or_empty,
    location::use_parameter,
    tasks::fields::{Columns, key_of, required_model},
};

const INSTRUCTION: &str = "Two rows are the same when they describe the same real thing, even if they are spelled, \
                           abbreviated or formatted differently. Things that are only similar, such as two sizes of \
                           one product, are not the same.";

#[derive(Clone, Copy)]
pub struct Entries {
    pub columns: Columns,
    pub instruction: RwSignal<String>,
    pub model: RwSignal<String>,
    pub embedding_model: RwSignal<String>,
    pub cap: RwSignal<String>,
}

/// The settings of a run.
#[derive(Clone, PartialEq)]
pub struct Earlier {
    spec: PipelineSpec,
    cap: Option<Money>,
}

/// Of the run on show, or else the one that the URL names as `like`. Read it only inside a `Loaded`.
pub fn use_earlier(shown: Memo<Option<JobId>>) -> Memo<Option<Earlier>> {
    let like = use_parameter::<JobId>("like");
    let run = Query::optional(move || Ok(shown.get().or(like.get()).map(|id| GetPipelineRun { id })));
    let pipeline =
        Query::after(run, |run| Some(GetPipeline { id: run.pipeline, version: Some(run.version) }));
    Memo::new(move |_| {
        let (run, pipeline) = run.get().zip(pipeline.get())?;
        let cap = run.job.cap_is_explicit.then_some(run.job.cap_usd);
        (pipeline.id == run.pipeline).then_some(Earlier { spec: pipeline.spec, cap })
    })
}

impl Entries {
    pub fn new(table: &DataTable, earlier: Memo<Option<Earlier>>) -> Self {
        let [instruction, model, embedding_model, cap] =
            [INSTRUCTION, "", "", ""].map(|text| RwSignal::new(text.to_owned()));
        let (entries, id) =
            (Self { columns: Columns::of(table), instruction, model, embedding_model, cap }, table.id);
        let filled = StoredValue::new(None);
        let fill = move || {
            if let Some(earlier) = earlier.get().filter(|earlier| earlier.spec.table == Some(id))
                && filled.read_value().as_ref() != Some(&earlier)
            {
                filled.set_value(Some(earlier.clone()));
                entries.fill(earlier);
            }
        };
        // The server has the run by now. In the browser it may come after the table.
        untrack(fill);
        Effect::new(fill);
        entries
    }

    /// `None` until a model is named.
    pub fn read(self, table: &DataTable) -> Result<Option<EstimateRun>> {
        let (shown, max_cost_usd) = (self.columns.shown()?, parsed::<Money>(self.cap, "max_cost_usd")?);
        if self.model.read().trim().is_empty() {
            return Ok(None);
        }
        let (key, model) = (key_of(self.columns.key), required_model(self.model)?);
        let mut spec = PipelineSpec::for_duplicates(table, key, shown, self.instruction.get(), model);
        for task in &mut spec.tasks {
            task.embedding_model = parsed(self.embedding_model, "embedding_model")?;
        }
        Ok(Some(EstimateRun { spec, options: RunOptions { max_cost_usd, ..RunOptions::default() } }))
    }

    fn fill(self, Earlier { spec, cap }: Earlier) {
        let Some(task) = spec.task(PipelineSpec::DUPLICATES).cloned() else { return };
        self.columns.set(spec.key, task.columns);
        self.instruction.set(task.prompt);
        self.model.set(or_empty(task.model));
        self.embedding_model.set(or_empty(task.embedding_model));
        self.cap.set(or_empty(cap.map(Money::exact)));
    }
}
