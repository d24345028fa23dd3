//! The SQL that reads kept text.

use assay_model::{CallId, Result};

use super::Captured;
use crate::{
    db::{Db, sql},
    support::now,
};

/// Text is out of reach from its expiry, however late it is deleted.
pub async fn captured(db: &Db, id: CallId) -> Result<Option<Captured>> {
    sql!("SELECT * FROM request_texts WHERE id = $1 AND expires_at > $2", id, now())
        .optional(db, |row| {
            Ok(Captured {
                protocol: row.get("protocol")?,
                request: row.get("request")?,
                response: row.optional("response")?,
            })
        })
        .await
}
