//! Small things that every module needs: the clock, IDs, hashes, names and CPU-bound work.

use std::time::{Duration, SystemTime};

use assay_model::{Error, Result, Timestamp};
use sha2::{Digest, Sha256};
use uuid::Uuid;

pub fn now() -> Timestamp {
    after(Duration::ZERO)
}

pub fn after(delay: Duration) -> Timestamp {
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() + delay;
    Timestamp(since_epoch.as_millis().try_into().unwrap_or(i64::MAX))
}

pub fn milliseconds(duration: Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}

pub fn count(length: usize) -> u32 {
    length.try_into().unwrap_or(u32::MAX)
}

pub fn new_id<T: From<Uuid>>() -> T {
    Uuid::now_v7().into()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Checks a name, title or label, which `field` names: trimmed, one line, and at most 200 characters.
pub fn short_text(text: &str, field: &str) -> Result<String> {
    let text = text.trim();
    let fault = match text.chars().count() {
        0 => "cannot be empty",
        201.. => "is longer than the limit of 200 characters",
        _ if text.contains(char::is_control) => "must be one line of text",
        _ => return Ok(text.to_owned()),
    };
    Err(Error::invalid(format!("the {field} {fault}")).at(field))
}

/// Splits `limit + 1` rows into a page, and the cursor of the next page if there is one.
pub fn page<T, C>(mut rows: Vec<T>, limit: u32, cursor: impl FnOnce(&T) -> C) -> (Vec<T>, Option<C>) {
    let has_more = rows.len() > limit as usize;
    rows.truncate(limit as usize);
    let next = rows.last().filter(|_| has_more).map(cursor);
    (rows, next)
}

/// Runs work whose time grows with users' input where it cannot stall other requests.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}
