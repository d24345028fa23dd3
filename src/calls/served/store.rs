//! The SQL that reads kept text, or else a sample's.

use assay_model::{CallId, Result};

use super::Captured;
use crate::{
    db::{Db, sql},
    support::now,
};

/// Text is out of reach from its expiry, however late it is deleted.
pub async fn captured(db: &Db, id: CallId) -> Result<Option<Captured>> {
    sql!("SELECT request_texts.protocol, model, request, response
         FROM request_texts LEFT JOIN requests ON requests.id = request_texts.id
         WHERE request_texts.id = $1 AND expires_at > $2
         UNION ALL SELECT 'chat', model, request, response FROM shadow_samples WHERE id = $1 AND expires_at > $2
         LIMIT 1", id, now())
        .optional(db, |row| {
            Ok(Captured {
                protocol: row.get("protocol")?,
                model: row.optional("model")?,
                request: row.get("request")?,
                response: row.optional("response")?,
            })
        })
        .await
}
