//! The SQL of what observers found.

use assay_model::{
    JobId, Result, RunId,
    experiments::{BatchLogs, ExternalEvidence, RunLink},
};

use crate::db::{Db, Json, insert_rows, params, sql};

/// A batch's links come from its first runs, so that listing batches stays quick however large they are.
const MAX_READ_RUNS: u32 = 50;
const MAX_RUN_LINKS: usize = 3;

pub async fn save(db: &Db, found: &[(RunId, Vec<ExternalEvidence>)]) -> Result<()> {
    let mut tx = db.begin().await?;
    insert_rows(
        &mut tx,
        "WITH new (id, external_evidence) AS (",
        found.iter().map(|(run, evidence)| params![run, Json(evidence)]).collect(),
        ") UPDATE runs SET external_evidence = new.external_evidence FROM new WHERE runs.id = new.id",
    )
    .await?;
    tx.commit().await
}

pub async fn batch_logs(db: &Db, batch: JobId) -> Result<Vec<BatchLogs>> {
    let runs: Vec<(u32, Vec<ExternalEvidence>)> = sql!(
        "SELECT position, external_evidence FROM runs WHERE batch_id = $1 AND external_evidence IS NOT NULL
         ORDER BY position LIMIT $2",
        batch,
        MAX_READ_RUNS,
    )
    .all(db, |row| Ok((row.get("position")?, row.json("external_evidence")?)))
    .await?;
    let mut all: Vec<BatchLogs> = Vec::new();
    for (position, evidence) in runs {
        for ExternalEvidence { platform, status, url, batch_url, .. } in evidence {
            let index = all.iter().position(|logs| logs.platform == platform).unwrap_or_else(|| {
                all.push(BatchLogs { platform, batch_url: None, runs: Vec::new() });
                all.len() - 1
            });
            let logs = &mut all[index];
            logs.batch_url = logs.batch_url.take().or(batch_url);
            logs.runs.extend(url.map(|url| RunLink { position, status, url }));
            logs.runs.truncate(MAX_RUN_LINKS);
        }
    }
    Ok(all)
}
