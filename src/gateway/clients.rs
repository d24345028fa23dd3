//! Who is calling, and whether their key allows it now.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::{Duration, Instant},
};

use assay_model::{KeyId, auth::Secret};
use http::HeaderMap;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::{
    auth::{Key, bearer_token},
    cache::{Cache, Changes},
    calls::{Payer, Refusal, header},
    db::Db,
    routing,
};

const MINUTE: Duration = Duration::from_secs(60);
/// Requests this close together are remembered as one batch, which bounds the memory of a high rate.
const BATCH: Duration = Duration::from_millis(250);

pub struct Clients {
    keys: Cache<[u8; 32], Arc<Key>>,
    rates: Mutex<HashMap<KeyId, Window>>,
}

/// A key's requests in the last minute.
#[derive(Default)]
struct Window {
    /// When each batch ends, and its size.
    batches: VecDeque<(Instant, u32)>,
    total: u32,
}

impl Clients {
    pub fn new(changes: &Changes) -> Self {
        Self { keys: Cache::new(changes), rates: Mutex::default() }
    }

    /// Anthropic's clients may send both headers, and one of them may hold a key for somewhere else.
    pub async fn identify(&self, db: &Db, headers: &HeaderMap) -> Result<Arc<Key>, Refusal> {
        let tokens =
            [bearer_token(headers), header(headers, "x-api-key").map(str::trim)].into_iter().flatten();
        let token = tokens.min_by_key(|token| !Key::is_ours(token)).ok_or_else(|| {
            Refusal::new(
                401,
                "invalid_api_key",
                "send one of Assay's API keys as a bearer token, or in x-api-key",
            )
        })?;
        let load = || async { Key::find(db, &Secret(token.to_owned())).await.map(Arc::new) };
        Ok(self.keys.get(&<[u8; 32]>::from(Sha256::digest(token)), load).await?)
    }

    /// Counts a request, unless it is one too many.
    pub fn check_rate(&self, key: &Key) -> Result<(), Refusal> {
        let Some(limit) = key.controls.requests_per_minute else { return Ok(()) };
        self.rates.lock().entry(key.id).or_default().admit(limit, Instant::now()).map_err(|wait| {
            let message = format!("this key has made its {limit} requests for the minute");
            Refusal::new(429, "rate_limit_exceeded", message).for_now(wait)
        })
    }
}

pub fn payer(key: &Key) -> Payer {
    Payer { key: key.id, daily: key.controls.daily_budget_usd, monthly: key.controls.monthly_budget_usd }
}

pub fn allows(key: &Key, name: &str) -> bool {
    let patterns = &key.controls.allowed_models;
    patterns.is_empty() || patterns.iter().any(|pattern| routing::matches(pattern, name))
}

pub fn not_allowed(key: &Key, name: &str) -> Refusal {
    let allowed = key.controls.allowed_models.join(", ");
    Refusal::new(
        403,
        "model_not_allowed",
        format_args!("this key may not call {name}; it may call: {allowed}"),
    )
}

impl Window {
    /// The error is the wait until there is room.
    fn admit(&mut self, limit: u32, now: Instant) -> Result<(), Duration> {
        while let Some((_, size)) = self.batches.pop_front_if(|(end, _)| *end + MINUTE <= now) {
            self.total -= size;
        }
        if self.total >= limit {
            return Err(self.batches.front().map_or(MINUTE, |(end, _)| (*end + MINUTE - now).min(MINUTE)));
        }
        match self.batches.back_mut().filter(|(end, _)| now <= *end) {
            Some((_, size)) => *size += 1,
            None => self.batches.push_back((now + BATCH, 1)),
        }
        self.total += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_minute_holds_more_than_the_limit_and_none_is_refused_below_it(
            limit in 1..20_u32, gaps in vec(prop_oneof![0..300_u64, 0..20_000_u64], 1..200),
        ) {
            let (mut window, mut now, mut admitted) = (Window::default(), Instant::now(), Vec::new());
            for gap in gaps {
                now += Duration::from_millis(gap);
                let within = |span| admitted.iter().filter(|&&time| now - time < span).count() as u32;
                let (in_minute, in_slack) = (within(MINUTE), within(MINUTE + BATCH));
                if window.admit(limit, now).is_ok() {
                    prop_assert!(in_minute < limit);
                    admitted.push(now);
                } else {
                    prop_assert!(in_slack >= limit);
                }
            }
        }
    }
}
