//! The SQL of API keys.

use assay_model::{
    KeyId, Result, Timestamp, UserId,
    keys::{ApiKey, CreateKey, KeyControls, UpdateKey},
};

use super::keys::Key;
use crate::{
    db::{Db, Json, Tx, sql},
    support::now,
};

/// The parts of an hour's totals that qualify a key's spending.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Caveats {
    unpriced: u64,
    simulated: u64,
}

pub async fn keys(db: &Db) -> Result<Vec<ApiKey>> {
    let now = now();
    let mut keys: Vec<ApiKey> = sql!(
        "SELECT api_keys.*, users.name AS owner,
             (SELECT CAST(COALESCE(SUM(spent), 0) AS BIGINT) FROM key_spending
              WHERE key_id = api_keys.id AND day >= $1) AS today,
             (SELECT CAST(COALESCE(SUM(spent), 0) AS BIGINT) FROM key_spending
              WHERE key_id = api_keys.id AND day >= $2) AS this_month
         FROM api_keys LEFT JOIN users ON users.id = user_id ORDER BY api_keys.id",
        now.floor(Timestamp::DAY),
        now.start_of_month(),
    )
    .all(db, |row| {
        let controls: KeyControls = row.json("controls")?;
        Ok(ApiKey {
            id: row.get("id")?,
            name: row.get("name")?,
            role: row.get("role")?,
            prefix: row.get("prefix")?,
            owner: row.optional("owner")?,
            is_expired: controls.expires_at.is_some_and(|expiry| expiry <= now),
            controls,
            spent_today_usd: row.get("today")?,
            spent_this_month_usd: row.get("this_month")?,
            unpriced_today: 0,
            unpriced_this_month: 0,
            is_simulated: false,
            created_at: row.get("created_at")?,
            revision: row.get("revision")?,
        })
    })
    .await?;

    let hours = sql!(
        "SELECT key_id, starts_at, totals FROM call_totals WHERE span = $1 AND starts_at >= $2 AND key_id <> ''",
        Timestamp::HOUR,
        now.start_of_month(),
    )
    .all(db, |row| Ok((row.get::<KeyId>("key_id")?, row.get::<Timestamp>("starts_at")?, row.json::<Caveats>("totals")?)));
    for (id, start, Caveats { unpriced, simulated }) in hours.await? {
        let Some(key) = keys.iter_mut().find(|key| key.id == id) else { continue };
        key.unpriced_today += if start >= now.floor(Timestamp::DAY) { unpriced } else { 0 };
        key.unpriced_this_month += unpriced;
        key.is_simulated |= simulated > 0;
    }
    Ok(keys)
}

pub async fn key(db: &Db, key_hash: &str) -> Result<Option<Key>> {
    sql!(
        "SELECT api_keys.*, users.role AS owner_role
         FROM api_keys LEFT JOIN users ON users.id = user_id WHERE key_hash = $1",
        key_hash,
    )
    .optional(db, |row| {
        Ok(Key {
            id: row.get("id")?,
            name: row.get("name")?,
            role: row.get("role")?,
            owner_role: row.optional("owner_role")?,
            controls: row.json("controls")?,
        })
    })
    .await
}

pub async fn insert(
    tx: &mut Tx,
    id: KeyId,
    key: &CreateKey,
    (prefix, key_hash): (&str, &str),
    owner: Option<UserId>,
) -> Result<()> {
    sql!("INSERT INTO key_names (id, name) VALUES ($1, $2)", id, key.name).execute(&mut *tx).await?;
    sql!(
        "INSERT INTO api_keys (id, name, role, controls, prefix, key_hash, user_id, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        id,
        key.name,
        key.role,
        Json(&key.controls),
        prefix,
        key_hash,
        owner,
        now(),
    )
    .execute(tx)
    .await
    .map(drop)
}

/// False when the revision is stale, or the key is gone.
pub async fn update(tx: &mut Tx, key: &UpdateKey) -> Result<bool> {
    sql!("UPDATE key_names SET name = $2 WHERE id = $1", key.id, key.name).execute(&mut *tx).await?;
    let update = sql!(
        "UPDATE api_keys SET name = $3, role = $4, controls = $5, revision = revision + 1
         WHERE id = $1 AND revision = $2",
        key.id,
        key.revision,
        key.name,
        key.role,
        Json(&key.controls),
    );
    Ok(update.execute(tx).await? == 1)
}

/// Brings the expiry of a key's kept text forward, and never puts it back.
pub async fn limit_kept_text(tx: &mut Tx, key: KeyId, days: u32) -> Result<()> {
    sql!(
        "UPDATE request_texts SET expires_at = created_at + $2 WHERE key_id = $1 AND expires_at > created_at + $2",
        key,
        i64::from(days) * Timestamp::DAY,
    )
    .execute(tx)
    .await
    .map(drop)
}

pub async fn delete_samples(tx: &mut Tx, key: KeyId) -> Result<()> {
    sql!("DELETE FROM shadow_samples WHERE key_id = $1", key).execute(tx).await.map(drop)
}

/// False when there is no such key.
pub async fn delete(tx: &mut Tx, id: KeyId) -> Result<bool> {
    sql!("DELETE FROM request_texts WHERE key_id = $1", id).execute(&mut *tx).await?;
    Ok(sql!("DELETE FROM api_keys WHERE id = $1", id).execute(tx).await? == 1)
}
