//! The settings, the lease, the day's allowance and the latest run: one row.

use std::{collections::BTreeMap, time::Duration};

use assay_model::{
    KeyId, Money, Result, Timestamp,
    keys::KeyControls,
    shadow::{ShadowRun, ShadowSettings},
};

use crate::{
    db::{Db, Json, Tx, sql},
    support::{after, now},
};

const LEASE: Duration = Duration::from_secs(5 * 60);

pub struct State {
    /// `None` until they are first saved.
    pub settings: Option<ShadowSettings>,
    /// The recipients' base URLs, as they were confirmed.
    pub addresses: BTreeMap<String, String>,
    pub revision: u32,
    pub replays_today: u32,
    pub latest_run: Option<ShadowRun>,
}

pub async fn state(db: &Db) -> Result<State> {
    sql!("SELECT * FROM shadow_state")
        .one(db, |row| {
            let run = ShadowRun {
                started_at: row.get("started_at")?,
                is_active: row.get::<Timestamp>("lease_expires_at")? > now(),
                replays: row.get("replays")?,
                spent_usd: row.get("spent")?,
                message: row.get("message")?,
            };
            Ok(State {
                settings: row.optional_json("settings")?,
                addresses: row.json("addresses")?,
                revision: row.get("revision")?,
                replays_today: if row.get::<Timestamp>("day")? == today() {
                    row.get("replays_today")?
                } else {
                    0
                },
                latest_run: (run.started_at > Timestamp(0)).then_some(run),
            })
        })
        .await
}

/// False if they have changed since `revision`.
pub async fn save_settings(
    db: &Db,
    revision: u32,
    settings: &ShadowSettings,
    addresses: &BTreeMap<String, String>,
) -> Result<bool> {
    let save = sql!(
        "UPDATE shadow_state SET settings = $1, addresses = $3, revision = $2 + 1 WHERE revision = $2",
        Json(settings),
        revision,
        Json(addresses)
    );
    Ok(save.execute(db).await? == 1)
}

/// False if a run holds the lease, or one started after `not_since`.
pub async fn take_lease(db: &Db, holder: &str, not_since: Timestamp) -> Result<bool> {
    let take = sql!(
        "UPDATE shadow_state SET lease_holder = $1, lease_expires_at = $2, stop_requested = FALSE, started_at = $3,
             replays = 0, spent = 0, message = ''
         WHERE lease_expires_at <= $3 AND started_at <= $4",
        holder,
        after(LEASE),
        now(),
        not_since,
    );
    Ok(take.execute(db).await? == 1)
}

/// False if the run must stop.
pub async fn renew_lease(db: &Db, holder: &str) -> Result<bool> {
    let renew = sql!(
        "UPDATE shadow_state SET lease_expires_at = $2 WHERE lease_holder = $1 AND NOT stop_requested",
        holder,
        after(LEASE)
    );
    Ok(renew.execute(db).await? == 1)
}

pub async fn release_lease(db: &Db, holder: &str, message: &str) -> Result<()> {
    let release = sql!(
        "UPDATE shadow_state SET lease_holder = NULL, lease_expires_at = 0, message = $2 WHERE lease_holder = $1",
        holder,
        message
    );
    release.execute(db).await.map(drop)
}

pub async fn request_stop(db: &Db) -> Result<()> {
    sql!("UPDATE shadow_state SET stop_requested = TRUE").execute(db).await.map(drop)
}

/// Takes one replay from the day's allowance. False if none is left, or the lease is lost.
pub async fn take_replay(tx: &mut Tx, holder: &str, daily_cap: u32) -> Result<bool> {
    let take = sql!(
        "UPDATE shadow_state SET replays = replays + 1, day = $2,
             replays_today = CASE WHEN day = $2 THEN replays_today + 1 ELSE 1 END
         WHERE lease_holder = $1 AND (day <> $2 OR replays_today < $3)",
        holder,
        today(),
        daily_cap,
    );
    Ok(take.execute(tx).await? == 1)
}

pub async fn return_replay(tx: &mut Tx) -> Result<()> {
    sql!("UPDATE shadow_state SET replays = replays - 1, replays_today = replays_today - 1")
        .execute(tx)
        .await
        .map(drop)
}

pub async fn add_spending(tx: &mut Tx, cost: Money) -> Result<()> {
    sql!("UPDATE shadow_state SET spent = spent + $1", cost).execute(tx).await.map(drop)
}

pub async fn spent_since(db: &Db, key: KeyId, day: Timestamp) -> Result<Money> {
    sql!("SELECT CAST(COALESCE(SUM(spent), 0) AS BIGINT) AS spent FROM key_spending WHERE key_id = $1 AND day >= $2", key, day).one(db, |row| row.get("spent")).await
}

/// The keys that consent to sampling now.
pub async fn sampling_keys(tx: &mut Tx) -> Result<Vec<KeyId>> {
    let keys = sql!("SELECT id, controls FROM api_keys")
        .all(tx, |row| Ok((row.get("id")?, row.json::<KeyControls>("controls")?)));
    let consenting = keys.await?.into_iter().filter(|(_, controls)| controls.shadow_eval_rate > Some(0.0));
    Ok(consenting.map(|(id, _)| id).collect())
}

pub(super) fn today() -> Timestamp {
    now().floor(Timestamp::DAY)
}
