//! What a run should cost, from its tasks' shapes and its models' prices.

use assay_model::{
    Error, Money, Result,
    conversation::Usage,
    tasks::{
        DataTable, EstimateRun, MAX_TABLE_ROWS, Operator, PipelineSpec, RunEstimate, RunOptions, TaskEstimate,
    },
};

use super::{
    data,
    frame::Record,
    graph::{Graph, Task, with_ancestors},
    judge::{EMBEDDING_HAND, Form, hand_size},
    pipelines,
    semantic::{cluster, index::EXHAUSTIVE_UNITS, most_hands},
};
use crate::{
    Context,
    calls::{Cap, pricing},
    support::count,
};

const MAX_CONCURRENCY: u32 = 256;
/// Around a row's fields in a hand, and for a column that an earlier task adds.
const ROW_FRAME_BYTES: usize = 22;
const UNKNOWN_CELL_BYTES: usize = 30;

pub async fn estimate_run(
    context: &Context,
    EstimateRun { spec, options }: EstimateRun,
) -> Result<RunEstimate> {
    let (graph, table) = pipelines::checked(context, &spec).await?;
    estimate(context, &needed(&spec, graph, &options)?, &table, &options).await
}

/// The tasks that a run takes, in order.
pub fn needed(spec: &PipelineSpec, mut graph: Graph, options: &RunOptions) -> Result<Vec<Task>> {
    if options.sample.is_some_and(|sample| !(1..=MAX_TABLE_ROWS).contains(&sample.size)) {
        return Err(Error::invalid("a sample has from 1 to 2,000,000 rows").at("size"));
    }
    if options.concurrency.is_some_and(|calls| !(1..=MAX_CONCURRENCY).contains(&calls)) {
        return Err(
            Error::invalid(format!("the concurrency is from 1 to {MAX_CONCURRENCY}")).at("concurrency")
        );
    }
    if let Some(target) = &options.target {
        let wanted = with_ancestors(spec, target);
        graph.tasks.retain(|task| wanted.iter().any(|wanted| wanted.id == task.spec.id));
    }
    match (graph.tasks.is_empty(), &options.target) {
        (true, Some(target)) => {
            Err(Error::invalid(format!("the pipeline has no task `{target}`")).at("target"))
        }
        _ => Ok(graph.tasks),
    }
}

pub async fn estimate(
    context: &Context,
    tasks: &[Task],
    table: &DataTable,
    options: &RunOptions,
) -> Result<RunEstimate> {
    let (cap, first) = (Cap::new(options.max_cost_usd), data::first_rows(context, table.id).await?);
    let rows = [table.rows, options.sample.map(|sample| sample.size)].into_iter().flatten().min();
    let (mut estimates, mut refusal, mut unpriced_calls) = (Vec::new(), None, 0);
    for task in tasks {
        let Some((form, model)) = Form::of(&task.spec).zip(task.spec.model.as_ref()) else { continue };
        let (units, row_bytes) = (rows.unwrap_or(0) as usize, row_bytes(task, table, &first));
        let size = hand_size(task, row_bytes).min(units.max(1));
        let fixed_bytes = task.spec.prompt.len() + form.instructions().len();
        let judging = (
            model,
            calls(task, units, size),
            fixed_bytes + size * row_bytes,
            size * form.usual_tokens_per_row(),
        );
        let embedding = task.spec.embedding_model.as_ref().map(|model| {
            (model, [count(units.div_ceil(EMBEDDING_HAND)); 3], EMBEDDING_HAND.min(units) * row_bytes, 0)
        });
        for (model, calls, input_bytes, output_tokens) in embedding.into_iter().chain([judging]) {
            let prices = context.calls.catalog.route(model).await?.model.prices;
            if prices.is_none() {
                unpriced_calls += calls[1];
                refusal = refusal.or(cap.allow_unpriced(model, unpriced_calls).err());
            }
            // Tokenizers differ, and a model that reasons writes several times its answer.
            let cost = |prices, level: usize| {
                let input_tokens = pricing::usual_tokens(input_bytes as u64) * [8, 10, 15][level] / 10;
                let output_tokens =
                    (output_tokens * [3, 10, 60][level] / 10).min(task.whole("max_output_tokens")) as u64;
                pricing::cost(prices, &Usage { input_tokens, output_tokens, ..Usage::default() })
                    * calls[level]
            };
            let cost_usd = prices.as_ref().map(|prices| [0, 1, 2].map(|level| cost(prices, level)));
            estimates.push(TaskEstimate {
                task: task.spec.id.clone(),
                model: model.clone(),
                calls,
                cost_usd,
            });
        }
    }
    estimates.retain(|_| rows.is_some());
    let costs: Option<Vec<[Money; 3]>> =
        rows.and(estimates.iter().map(|estimate| estimate.cost_usd).collect());
    let cost_usd = costs.map(|costs| [0, 1, 2].map(|level| costs.iter().map(|cost| cost[level]).sum()));
    Ok(RunEstimate {
        rows,
        tasks: estimates,
        cost_usd,
        cap_usd: cap.amount,
        refusal: refusal.map(|error| error.message),
    })
}

/// Low, likely and high. The passes are those measured on the benchmark's tables.
pub fn calls(task: &Task, units: usize, hand_size: usize) -> [u32; 3] {
    let limit = task.number("max_passes");
    let passes = match task.spec.kind {
        Operator::SemCluster => [0.5, 1.4],
        Operator::SemTaxonomy | Operator::SemHierarchy => [4.0, 10.0],
        Operator::SemSort if task.whole("top_k") > 0 => {
            [1.1, (2.0 + 14.0 * task.number("top_k") / units as f64).min(11.0)]
        }
        Operator::SemSort => [3.0, 11.0],
        _ => return [count(units.div_ceil(hand_size)); 3],
    };
    if units <= hand_size {
        return [u32::from(units > 1); 3];
    }
    if task.spec.kind.is_indexed() && units <= EXHAUSTIVE_UNITS {
        let meeting = (units * units).div_ceil(hand_size * (hand_size - 1));
        return [
            units.div_ceil(hand_size),
            meeting,
            cluster::most_calls(units, hand_size, limit).max(meeting),
        ]
        .map(count);
    }
    let [low, likely] =
        passes.map(|passes: f64| (units as f64 * passes.min(limit) / hand_size as f64).ceil() as usize);
    [low, likely, most_hands(units, hand_size, limit)].map(count)
}

fn row_bytes(task: &Task, table: &DataTable, first: &[Record]) -> usize {
    let column_bytes = |name: &String| match table.columns.iter().position(|column| column == name) {
        Some(place) => {
            let filled = first.iter().map(|row| row.text(place).len()).filter(|&bytes| bytes > 0);
            filled.map(|bytes| bytes + name.len() + 6).sum::<usize>() / first.len().max(1)
        }
        None => UNKNOWN_CELL_BYTES + name.len(),
    };
    ROW_FRAME_BYTES + task.chosen.iter().map(|&place| column_bytes(&task.input[place])).sum::<usize>()
}
