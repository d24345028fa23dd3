//! Long lists, stored in chunks. Each write is short, so that it never holds up the ledger.

use std::fmt::Display;

use assay_model::Result;
use rayon::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    db::{Db, Tx, insert_rows, params, sql},
    json,
    support::{blocking, count},
};

pub const CHUNK_ITEMS: usize = 500;
const CHUNKS_AT_ONCE: usize = 32;

/// One list of a table or a run.
#[derive(Clone)]
pub struct Part {
    owner: String,
    name: String,
}

impl Part {
    pub fn new(owner: impl Display, name: impl Display) -> Self {
        Self { owner: owner.to_string(), name: name.to_string() }
    }

    /// Replaces the list. `seen` is given each chunk's text.
    pub async fn write<T: Serialize + Sync>(
        &self,
        db: &Db,
        items: &[T],
        mut seen: impl FnMut(&str),
    ) -> Result<()> {
        sql!("DELETE FROM chunks WHERE owner = $1 AND part = $2", self.owner, self.name).execute(db).await?;
        for (number, some) in items.chunks(CHUNK_ITEMS * CHUNKS_AT_ONCE).enumerate() {
            let texts: Vec<String> = some.chunks(CHUNK_ITEMS).map(json::to_text).collect::<Result<_>>()?;
            texts.iter().for_each(|text| seen(text));
            self.put(db, number * CHUNKS_AT_ONCE, texts).await?;
        }
        Ok(())
    }

    /// Adds chunks that are written out already.
    pub async fn put(&self, db: &Db, first: usize, texts: Vec<String>) -> Result<()> {
        let rows = (count(first)..)
            .zip(texts)
            .map(|(position, text)| params![self.owner, self.name, position, text]);
        let mut tx = db.begin().await?;
        let tail = " ON CONFLICT (owner, part, position) DO UPDATE SET items = excluded.items";
        insert_rows(&mut tx, "INSERT INTO chunks (owner, part, position, items)", rows.collect(), tail)
            .await?;
        tx.commit().await
    }

    pub async fn read<T: DeserializeOwned + Send + 'static>(&self, db: &Db) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.each(db, |some| items.extend(some)).await.map(|()| items)
    }

    /// Gives the items in order, some thousands at a time.
    pub async fn each<T: DeserializeOwned + Send + 'static>(
        &self,
        db: &Db,
        mut take: impl FnMut(Vec<T>),
    ) -> Result<()> {
        for first in (0..).step_by(CHUNKS_AT_ONCE) {
            let some = self.chunks(db, first, CHUNKS_AT_ONCE).await?;
            let is_last = some.len() < CHUNK_ITEMS * CHUNKS_AT_ONCE;
            take(some);
            if is_last {
                break;
            }
        }
        Ok(())
    }

    /// The items of `number` chunks, from the chunk `first`.
    pub async fn chunks<T: DeserializeOwned + Send + 'static>(
        &self,
        db: &Db,
        first: usize,
        number: usize,
    ) -> Result<Vec<T>> {
        let texts: Vec<String> = sql!(
            "SELECT items FROM chunks WHERE owner = $1 AND part = $2 AND position >= $3 AND position < $4 ORDER BY position",
            self.owner,
            self.name,
            count(first),
            count(first + number),
        )
        .all(db, |row| row.get("items"))
        .await?;
        blocking(move || {
            let parse =
                |text: &String| serde_json::from_str::<Vec<T>>(text).map_err(assay_model::Error::internal);
            Ok(texts.par_iter().map(parse).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
        })
        .await
    }
}

pub async fn delete(tx: &mut Tx, owner: impl Display) -> Result<()> {
    sql!("DELETE FROM chunks WHERE owner = $1", owner.to_string()).execute(tx).await.map(drop)
}
