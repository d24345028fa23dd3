//! Running totals by the minute and the hour, so that charts never read the ledger's rows.

use std::collections::{BTreeMap, HashMap};

use assay_model::{
    KeyId, Timestamp,
    checks::excerpt,
    providers::ModelRef,
    traffic::{CLIENT_LEFT, Figures, Percentiles},
    usage::{CallState, Cost, CostBasis, Purpose},
};
use serde::{Deserialize, Serialize};

use super::Entry;
use crate::{calls::served::Served, support::now};

/// Clients choose models' names, so past this many rows further models are counted as none.
const MAX_DIMENSIONS: usize = 2_000;
const MAX_MODEL_BYTES: usize = 800;
/// A histogram has two to this power of buckets for each doubling.
const PRECISION: u32 = 4;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Dimensions {
    pub key: Option<KeyId>,
    pub model: Option<ModelRef>,
    pub purpose: Purpose,
}

/// Stored as JSON.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub requests: u64,
    pub errors: u64,
    pub calls: u64,
    /// Nano-dollars.
    pub cost: u64,
    pub unpriced: u64,
    pub estimated: u64,
    pub simulated: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub latency: Histogram,
    pub first_token: Histogram,
}

/// Of milliseconds.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Histogram {
    /// Counts, by each bucket's lowest value.
    buckets: BTreeMap<u32, u64>,
    pub sum: u64,
}

pub struct TotalsRow {
    pub span: i64,
    pub start: Timestamp,
    pub dimensions: Dimensions,
    pub totals: Totals,
}

#[derive(Default)]
pub struct Tally {
    lifetime: Table,
    /// The present minute and hour, by their length, with their start.
    open: BTreeMap<i64, (Timestamp, Table)>,
}

#[derive(Default)]
struct Table(HashMap<Dimensions, Totals>);

impl Tally {
    /// Gives the rows that have changed, whole.
    pub fn add<'a>(
        &mut self,
        calls: impl Iterator<Item = &'a Entry>,
        requests: &'a [Served],
    ) -> Vec<TotalsRow> {
        let mut added: BTreeMap<_, Totals> = BTreeMap::new();
        // A lab is blind, so its calls are read from the ledger once it is rated.
        for entry in calls.filter(|entry| entry.purpose != Purpose::Lab) {
            added.entry((entry.key, Some(&entry.model), entry.purpose)).or_default().add_call(entry);
        }
        for request in requests {
            let totals =
                added.entry((Some(request.key), request.model.as_ref(), request.purpose)).or_default();
            let is_answered = (request.status != CLIENT_LEFT).then_some(request.status < 400);
            totals.add_request(is_answered, request.latency_ms, request.first_token_ms);
        }

        let mut changed = BTreeMap::new();
        for ((key, model, purpose), totals) in added {
            let dimensions = Dimensions { key, model: model.map(bounded), purpose };
            self.lifetime.add(dimensions.clone(), &totals);
            for span in [Timestamp::MINUTE, Timestamp::HOUR] {
                let (start, table) = self.open.entry(span).or_insert((Timestamp(0), Table::default()));
                // A clock that is set back must not reopen a row, which would then be overwritten.
                if now().floor(span) > *start {
                    (*start, *table) = (now().floor(span), Table::default());
                }
                let (dimensions, sum) = table.add(dimensions.clone(), &totals);
                changed.insert((span, *start, dimensions), sum.clone());
            }
        }
        let row = |((span, start, dimensions), totals)| TotalsRow { span, start, dimensions, totals };
        changed.into_iter().map(row).collect()
    }

    pub fn lifetime(&self) -> Vec<(Dimensions, Totals)> {
        let mut rows: Vec<_> = self.lifetime.0.clone().into_iter().collect();
        rows.sort_by(|one, other| one.0.cmp(&other.0));
        rows
    }
}

impl Table {
    fn add(&mut self, mut dimensions: Dimensions, totals: &Totals) -> (Dimensions, &Totals) {
        if self.0.len() >= MAX_DIMENSIONS && !self.0.contains_key(&dimensions) {
            dimensions.model = None;
        }
        let sum = self.0.entry(dimensions.clone()).or_default();
        sum.merge(totals);
        (dimensions, sum)
    }
}

impl Totals {
    pub fn merge(&mut self, other: &Self) {
        self.requests += other.requests;
        self.errors += other.errors;
        self.calls += other.calls;
        self.cost = self.cost.saturating_add(other.cost);
        self.unpriced += other.unpriced;
        self.estimated += other.estimated;
        self.simulated += other.simulated;
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.latency.merge(&other.latency);
        self.first_token.merge(&other.first_token);
    }

    pub fn add_cost(&mut self, cost: Option<Cost>) {
        self.cost = self.cost.saturating_add(cost.map_or(0, |cost| cost.usd.0.unsigned_abs()));
        self.unpriced += u64::from(cost.is_none());
        let basis = cost.map(|cost| cost.basis);
        self.estimated += u64::from(matches!(basis, Some(CostBasis::Estimated | CostBasis::Reserved)));
    }

    /// `is_answered` is `None` for one that was cancelled.
    pub fn add_request(&mut self, is_answered: Option<bool>, latency_ms: u32, first_token_ms: Option<u32>) {
        self.requests += 1;
        self.errors += u64::from(is_answered == Some(false));
        if is_answered == Some(true) {
            self.latency.add(latency_ms);
            first_token_ms.into_iter().for_each(|time| self.first_token.add(time));
        }
    }

    pub fn figures(&self) -> Figures {
        Figures {
            requests: self.requests,
            errors: self.errors,
            cost_usd: assay_model::Money(self.cost.try_into().unwrap_or(i64::MAX)),
            unpriced_calls: self.unpriced,
            estimated_calls: self.estimated,
            latency: self.latency.percentiles(),
            first_token: self.first_token.percentiles(),
            simulated: self.simulated > 0,
        }
    }

    fn add_call(&mut self, entry: &Entry) {
        let usage = entry.usage.unwrap_or_default();
        self.calls += 1;
        self.simulated += u64::from(entry.simulated);
        self.input_tokens += usage.input_tokens;
        self.output_tokens += usage.output_tokens;
        self.add_cost(entry.cost);
        // A key's calls are counted through the request that they served.
        if entry.key.is_none() {
            let is_answered =
                (entry.state != CallState::Cancelled).then_some(entry.state == CallState::Completed);
            self.add_request(is_answered, entry.latency_ms.unwrap_or_default(), entry.first_token_ms);
        }
    }
}

impl Histogram {
    /// Exact where `limit` is a power of two.
    pub fn count_below(&self, limit: u32) -> u64 {
        self.buckets.range(..limit).map(|(_, count)| count).sum()
    }

    fn add(&mut self, value: u32) {
        *self.buckets.entry(value - value % width(value)).or_default() += 1;
        self.sum += u64::from(value);
    }

    fn merge(&mut self, other: &Self) {
        for (&bucket, count) in &other.buckets {
            *self.buckets.entry(bucket).or_default() += count;
        }
        self.sum += other.sum;
    }

    fn percentiles(&self) -> Option<Percentiles> {
        let total = self.count_below(u32::MAX);
        let percentile = |percent: u64| {
            let mut seen = 0;
            let (&bucket, _) = self.buckets.iter().find(|&(_, count)| {
                seen += count;
                seen * 100 >= total * percent
            })?;
            Some(bucket + width(bucket) / 2)
        };
        Some(Percentiles { median_ms: percentile(50)?, p95_ms: percentile(95)? })
    }
}

fn width(value: u32) -> u32 {
    1 << value.checked_ilog2().unwrap_or(0).saturating_sub(PRECISION)
}

/// PostgreSQL refuses a long value in an index.
fn bounded(model: &ModelRef) -> ModelRef {
    let name = if model.model.len() > MAX_MODEL_BYTES { excerpt(&model.model) } else { model.model.clone() };
    ModelRef { provider: model.provider.clone(), model: name }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::Histogram;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn percentiles_of_merged_histograms_are_near_the_exact_ones(mut values in vec((0..22_u32, 0..u32::MAX).prop_map(|(bits, value)| value % (1 << bits)), 1..200)) {
            let mut halves = [Histogram::default(), Histogram::default()];
            values.iter().enumerate().for_each(|(index, value)| halves[index % 2].add(*value));
            let [mut whole, other] = halves;
            whole.merge(&other);
            values.sort_unstable();
            let found = whole.percentiles().unwrap();
            for (percent, found) in [(50, found.median_ms), (95, found.p95_ms)] {
                let exact = values[(values.len() * percent).div_ceil(100) - 1];
                prop_assert!(found.abs_diff(exact) <= exact / 32, "{found} for {exact}");
            }
        }
    }
}
