//! The SQL that reads an experiment whole, and writes one back.

use assay_model::{ExperimentId, Result};

use super::format::{Bundle, Experiment, FORMAT, Record, Source, VERSION};
use crate::{
    db::{Db, Param, Sql, Tx, insert_rows, params, sql},
    experiments::store::{missing, search_text},
    support::now,
};

/// The bundle, and the number of drafts that stay behind.
pub async fn read(db: &Db, id: ExperimentId, exported_by: String) -> Result<(Bundle, u32)> {
    let tx = &mut db.begin_snapshot().await?;
    let experiment =
        sql!("SELECT * FROM experiments WHERE id = $1", id).optional(&mut *tx, Experiment::read).await?;
    macro_rules! list {
        ($($text:literal)+) => { Sql::new(concat!($($text),+), params![id]).all(&mut *tx, Record::read).await? };
    }
    let bundle = Bundle {
        format: FORMAT.to_owned(),
        version: VERSION,
        assay_version: env!("CARGO_PKG_VERSION").to_owned(),
        exported_by,
        exported_at: now(),
        experiment: experiment.ok_or_else(|| missing(id))?,
        source: sql!("SELECT * FROM sources WHERE experiment_id = $1", id)
            .one(&mut *tx, Source::read)
            .await?,
        candidates: list!("SELECT * FROM candidates WHERE experiment_id = $1 ORDER BY id"),
        scenarios: list!("SELECT * FROM scenarios WHERE experiment_id = $1 ORDER BY id"),
        jobs: list!(
            "SELECT * FROM jobs WHERE id IN (SELECT id FROM batches WHERE experiment_id = $1 UNION ALL "
            "SELECT dispatches.id FROM reviews JOIN dispatches ON review_id = reviews.id WHERE experiment_id = $1) "
            "ORDER BY id"
        ),
        batches: list!("SELECT * FROM batches WHERE experiment_id = $1 ORDER BY id"),
        run_requests: list!(
            "SELECT run_requests.* FROM batches JOIN run_requests ON batch_id = batches.id "
            "WHERE experiment_id = $1 ORDER BY batch_id, hash"
        ),
        runs: list!(
            "SELECT runs.* FROM batches JOIN runs ON batch_id = batches.id WHERE experiment_id = $1 ORDER BY runs.id"
        ),
        run_outputs: list!(
            "SELECT run_outputs.* FROM batches JOIN runs ON batch_id = batches.id JOIN run_outputs ON run_id = runs.id "
            "WHERE experiment_id = $1 ORDER BY run_id"
        ),
        reviews: list!("SELECT * FROM reviews WHERE experiment_id = $1 ORDER BY id"),
        threads: list!(
            "SELECT * FROM threads WHERE experiment_id = $1 "
            "AND EXISTS (SELECT 1 FROM comments WHERE thread_id = threads.id AND review_id IS NOT NULL) ORDER BY id"
        ),
        comments: list!(
            "SELECT comments.* FROM reviews JOIN comments ON review_id = reviews.id "
            "WHERE experiment_id = $1 ORDER BY comments.id"
        ),
        replies: list!(
            "SELECT replies.* FROM reviews JOIN replies ON review_id = reviews.id WHERE experiment_id = $1 ORDER BY replies.id"
        ),
        dispatches: list!(
            "SELECT dispatches.* FROM reviews JOIN dispatches ON review_id = reviews.id "
            "WHERE experiment_id = $1 ORDER BY dispatches.id"
        ),
        dispatch_output: list!(
            "SELECT dispatch_output.* FROM reviews JOIN dispatches ON review_id = reviews.id "
            "JOIN dispatch_output ON dispatch_id = dispatches.id WHERE experiment_id = $1 ORDER BY dispatch_id, position"
        ),
    };
    let drafts = sql!(
        "SELECT COUNT(*) AS drafts FROM threads JOIN comments ON thread_id = threads.id
         WHERE experiment_id = $1 AND review_id IS NULL",
        id,
    );
    Ok((bundle, drafts.one(tx, |row| row.get("drafts")).await?))
}

pub async fn write(db: &Db, bundle: Bundle) -> Result<()> {
    let Bundle { experiment, source, .. } = bundle;
    let owner = || params![experiment.id];
    let (owned, none) = ((&["experiment_id"][..], owner()), (&[][..], Vec::new()));
    let search = search_text(experiment.id, experiment.model.as_deref(), &experiment.title);
    let derived = (&["search_text", "has_response"][..], params![search, source.response.is_some()]);

    let mut tx = db.begin().await?;
    insert(&mut tx, "experiments", vec![experiment], &derived).await?;
    insert(&mut tx, "sources", vec![source], &owned).await?;
    insert(&mut tx, "candidates", bundle.candidates, &owned).await?;
    insert(&mut tx, "scenarios", bundle.scenarios, &owned).await?;
    insert(&mut tx, "jobs", bundle.jobs, &(&["is_imported"], params![true])).await?;
    insert(&mut tx, "batches", bundle.batches, &owned).await?;
    insert(&mut tx, "run_requests", bundle.run_requests, &none).await?;
    insert(&mut tx, "runs", bundle.runs, &none).await?;
    insert(&mut tx, "run_outputs", bundle.run_outputs, &none).await?;
    insert(&mut tx, "reviews", bundle.reviews, &owned).await?;
    insert(&mut tx, "threads", bundle.threads, &owned).await?;
    insert(&mut tx, "comments", bundle.comments, &none).await?;
    insert(&mut tx, "replies", bundle.replies, &none).await?;
    insert(&mut tx, "dispatches", bundle.dispatches, &none).await?;
    insert(&mut tx, "dispatch_output", bundle.dispatch_output, &none).await?;
    tx.commit().await
}

/// Every row also gets the `further` columns, with the same values.
async fn insert<R: Record>(
    tx: &mut Tx,
    table: &'static str,
    records: Vec<R>,
    further: &(&[&'static str], Vec<Param>),
) -> Result<()> {
    let head = format!("INSERT INTO {table} ({})", [R::COLUMNS, further.0].concat().join(", "));
    let rows =
        records.into_iter().map(|record| record.values().into_iter().chain(further.1.clone()).collect());
    insert_rows(tx, &head, rows.collect(), "").await
}
