//! The SQL of tables.

use assay_model::{Error, Result, TableId, Timestamp, tasks::DataTable};

use super::chunks::{self, Part};
use crate::{
    db::{Db, Json, sql},
    support::{new_id, now},
};

/// All of an upload's rows, or a connector's sample.
pub fn rows(id: TableId) -> Part {
    Part::new(id, "rows")
}

/// A table that nobody sees until it is finished. Those that were abandoned on the way are deleted.
pub async fn begin(db: &Db) -> Result<TableId> {
    let abandoned = sql!(
        "SELECT id FROM data_tables WHERE details IS NULL AND created_at < $1",
        now().plus(-Timestamp::DAY)
    );
    for id in abandoned.all(db, |row| row.get("id")).await? {
        delete(db, id).await?;
    }
    let id: TableId = new_id();
    sql!("INSERT INTO data_tables (id, created_at) VALUES ($1, $2)", id, now()).execute(db).await.map(|_| id)
}

pub async fn finish(db: &Db, table: &DataTable) -> Result<()> {
    sql!("UPDATE data_tables SET details = $2 WHERE id = $1", table.id, Json(table))
        .execute(db)
        .await
        .map(drop)
}

pub async fn all(db: &Db) -> Result<Vec<DataTable>> {
    sql!("SELECT details FROM data_tables WHERE details IS NOT NULL ORDER BY id DESC")
        .all(db, |row| row.json("details"))
        .await
}

pub async fn get(db: &Db, id: TableId) -> Result<DataTable> {
    let found = sql!("SELECT details FROM data_tables WHERE id = $1 AND details IS NOT NULL", id);
    found
        .optional(db, |row| row.json("details"))
        .await?
        .ok_or_else(|| Error::not_found(format_args!("the table {id}")))
}

pub async fn delete(db: &Db, id: TableId) -> Result<()> {
    let mut tx = db.begin().await?;
    let reader = sql!(
        "SELECT pipeline_id FROM pipeline_versions WHERE table_id = $1 UNION SELECT pipeline_id FROM pipeline_runs WHERE table_id = $1",
        id
    );
    if let Some(pipeline) = reader.optional(&mut tx, |row| row.get::<String>("pipeline_id")).await? {
        return Err(Error::conflict(format!("the pipeline {pipeline} reads this table; delete that first")));
    }
    chunks::delete(&mut tx, id).await?;
    sql!("DELETE FROM data_tables WHERE id = $1", id).execute(&mut tx).await?;
    tx.commit().await
}
