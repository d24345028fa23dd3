//! The judgments behind a result.

use assay_model::{
    Error, Result,
    checks::quoted,
    conversation::Protocol,
    experiments::{Experiment, ImportExperiment, ImportFormat, ImportOptions},
    operations::Backend,
    tasks::{
        ExplainPair, HandJudgment, HandRow, JudgmentPage, ListJudgments, OpenJudgment, Operator,
        PairExplanation, PairReason, RowStatus,
    },
};

use crate::{
    Context,
    db::Db,
    support::page,
    tasks::{
        frame::Record,
        graph::find_column,
        judge::chat_request,
        steps::{Pairs, with_result},
        store::{
            chunks::{CHUNK_ITEMS, Part},
            judgments::{self, Filter},
            runs::{self, Stored},
        },
    },
};

const PAGE_SIZE: u32 = 20;

pub async fn list_judgments(context: &Context, input: ListJudgments) -> Result<JudgmentPage> {
    let (stored, mut key) = (runs::get(&context.db, input.run).await?, input.key);
    // A row that a filter dropped is in no result, but its hands are still there.
    if let Some(key) = &mut key
        && let Ok((_, row)) = find(&context.db, &runs::rows(input.run, &input.task), key).await
    {
        *key = row.shown_as.unwrap_or(row.key).into();
    }
    let keys = Vec::from_iter(key.as_deref());
    let filter = Filter { keys: &keys, incomplete_only: input.incomplete_only, after: input.after };
    let (judgments, next) =
        page(hands(&context.db, &stored, &input.task, &filter, PAGE_SIZE + 1).await?, PAGE_SIZE, |last| {
            last.id
        });
    Ok(JudgmentPage { judgments, next })
}

pub async fn explain_pair(
    context: &Context,
    ExplainPair { run, task, left, right }: ExplainPair,
) -> Result<PairExplanation> {
    let (db, stored, rows) = (&context.db, runs::get(&context.db, run).await?, runs::rows(run, &task));
    let (step, result) = with_result(&stored, &task)?;
    if step.kind != Operator::SemCluster || left.trim() == right.trim() {
        return Err(Error::invalid("give two different keys of a SemCluster's result").at("right"));
    }
    let (mut sides, mut shown_rows, cluster) = (Vec::new(), Vec::new(), result.columns.len() - 1);
    let key_column = stored.spec.key.as_ref().and_then(|key| find_column(&result.columns, key).ok());
    for (field, key) in [("left", &left), ("right", &right)] {
        let (position, row) = find(db, &rows, key).await.map_err(|error| error.at(field))?;
        let columns = (0..cluster).filter(|&column| Some(column) != key_column);
        let fields = columns.map(|column| (result.columns[column].clone(), row.text(column).to_owned()));
        shown_rows.push(HandRow { key: Some(key.trim().to_owned()), fields: fields.collect() });
        let shown = match &row.shown_as {
            Some(twin) => find(db, &rows, twin).await?,
            None => (position, row),
        };
        sides.push((position, shown));
    }
    let [(own, (one, one_row)), (other_own, (other, other_row))] = &sides[..] else {
        return Err(Error::internal("a pair has two rows"));
    };

    let mut recorded = None;
    for (holder, partner) in [(one, other), (other, one)] {
        let chunk: Vec<Pairs> = runs::pairs(run, &task).chunks(db, holder / CHUNK_ITEMS, 1).await?;
        let mut pairs = chunk.get(holder % CHUNK_ITEMS).into_iter().flatten();
        recorded = recorded.or(pairs.find_map(|(&reason, pairs)| {
            Some((reason, pairs.iter().find(|pair| pair.0 as usize == *partner)?.1))
        }));
    }
    let filter = Filter { keys: &[&one_row.key, &other_row.key], incomplete_only: false, after: None };
    let judgments =
        if one == other { Vec::new() } else { hands(db, &stored, &task, &filter, PAGE_SIZE).await? };
    let reason = match recorded {
        _ if own == other_own => PairReason::Contracted,
        _ if one == other => PairReason::Identical,
        Some((reason, _)) => reason,
        None if one_row.text(cluster) == other_row.text(cluster) => PairReason::Implied,
        None if judgments.iter().any(|judgment| judgment.error.is_none()) => PairReason::Different,
        None if !judgments.is_empty()
            && [one_row, other_row].iter().any(|row| row.status() == RowStatus::Unchecked) =>
        {
            PairReason::Incomplete
        }
        None => PairReason::NoCandidate,
    };
    let similarity = recorded.map(|(_, thousandths)| f32::from(thousandths) / 1e3);
    Ok(PairExplanation { is_merged: reason.is_merge(), reason, rows: shown_rows, similarity, judgments })
}

pub async fn open_judgment(context: &Context, OpenJudgment { id }: OpenJudgment) -> Result<Experiment> {
    let (model, system, user) = judgments::request(&context.db, id).await?;
    let options = ImportOptions {
        format: Some(ImportFormat::Request),
        protocol: Some(Protocol::Chat),
        ..ImportOptions::default()
    };
    let text = chat_request(&model.model, &system, &user).to_string();
    context.import_experiment(ImportExperiment { text, reference: None, response: None, options }).await
}

async fn hands(
    db: &Db,
    stored: &Stored,
    task: &str,
    filter: &Filter<'_>,
    limit: u32,
) -> Result<Vec<HandJudgment>> {
    let step = stored.run.steps.iter().find(|step| step.task == task);
    let step = step.ok_or_else(|| Error::not_found(format_args!("a step `{task}` of this run")))?;
    let judgments = judgments::list(db, stored.run.job.id, task, filter, limit).await?;
    Ok(judgments
        .into_iter()
        .map(|judgment| HandJudgment { prompt_revision: step.prompt_revision, ..judgment })
        .collect())
}

/// The row that has a key, or holds it as a member, with its position.
async fn find(db: &Db, part: &Part, key: &str) -> Result<(usize, Record)> {
    let (mut found, mut positions) = (None, 0..);
    let mut search = |row: Record| {
        let position = positions.next().filter(|_| row.keys().any(|own| own == key.trim()));
        found = found.take().or(position.map(|position| (position, row)));
    };
    part.each(db, |rows| rows.into_iter().for_each(&mut search)).await?;
    found.ok_or_else(|| Error::invalid(format!("the result has no row with the key {}", quoted(key))))
}
