//! Keys' budgets. They are decided inside the ledger's transaction, so they hold across processes and restarts.

use std::collections::{BTreeMap, HashMap, hash_map::Entry as Slot};

use assay_model::{KeyId, Money, Result, Timestamp};

use super::{Claim, Entry, store};
use crate::db::Tx;

/// The day of a key's row that every reservation for it locks.
const LOCK: Timestamp = Timestamp(0);

#[derive(Clone, Copy)]
pub struct Payer {
    pub key: KeyId,
    pub daily: Option<Money>,
    pub monthly: Option<Money>,
}

#[derive(Debug, Clone, Copy)]
pub struct Overdrawn {
    pub is_monthly: bool,
    pub budget: Money,
    /// With `in_flight`.
    pub spent: Money,
    pub in_flight: Money,
}

pub type Verdict = Result<(), Overdrawn>;

/// Nano-dollars to add, by key and day. In this order, two processes cannot deadlock on the rows.
#[derive(Clone, Default)]
pub struct Changes(pub BTreeMap<(KeyId, Timestamp), i64>);

impl Payer {
    pub fn has_budget(self) -> bool {
        self.daily.is_some() || self.monthly.is_some()
    }

    /// A budget of zero refuses even a free call. The month comes first, since it lasts longer.
    fn allow(self, cost: Money, (today, this_month): (Money, Money)) -> Verdict {
        for (is_monthly, budget, spent) in [(true, self.monthly, this_month), (false, self.daily, today)] {
            if let Some(budget) = budget.filter(|&budget| budget == Money::ZERO || spent + cost > budget) {
                return Err(Overdrawn { is_monthly, budget, spent, in_flight: Money::ZERO });
            }
        }
        Ok(())
    }
}

impl Changes {
    /// A call counts on the day that it began.
    pub fn add(&mut self, entry: &Entry, nanos: i64) {
        if let Some(key) = entry.key.filter(|_| nanos != 0) {
            let sum = self.0.entry((key, day_of(entry))).or_default();
            *sum = sum.saturating_add(nanos);
        }
    }
}

pub fn cost_of(entry: &Entry) -> Money {
    entry.cost.map(|cost| cost.usd).unwrap_or_default()
}

/// Adds what has settled, and then reserves for each claim that fits, in order.
pub async fn apply(tx: &mut Tx, settled: &Changes, claims: &[Claim]) -> Result<Vec<Verdict>> {
    let mut locking = settled.clone();
    for Claim { entry, payer, .. } in claims {
        for day in [LOCK, day_of(entry)] {
            locking.0.entry((payer.key, day)).or_default();
        }
    }
    store::add_spending(tx, &locking).await?;

    let (mut stored, mut reserved, mut verdicts) = (HashMap::new(), Changes::default(), Vec::new());
    for Claim { entry, payer, .. } in claims {
        let days = match stored.entry(payer.key) {
            Slot::Occupied(known) => known.into_mut(),
            // A claim from just before midnight may be decided after it.
            Slot::Vacant(slot) => {
                let since = entry.created_at.plus(-Timestamp::DAY).start_of_month();
                slot.insert(store::spending_by_day(tx, payer.key, since).await?)
            }
        };
        let (day, cost) = (day_of(entry), cost_of(entry));
        let this_month = days.range(day.start_of_month()..).map(|(_, spent)| *spent).sum();
        let today = days.entry(day).or_default();
        let verdict = payer.allow(cost, (*today, this_month));
        if verdict.is_ok() {
            *today = *today + cost;
            reserved.add(entry, cost.0);
        }
        verdicts.push(verdict);
    }
    store::add_spending(tx, &reserved).await?;
    Ok(verdicts)
}

/// Says of each refusal how much of the spending is only reserved, and so may soon be free again.
pub async fn explain(tx: &mut Tx, claims: &[Claim], verdicts: &mut [Verdict]) -> Result<()> {
    let mut in_flight = HashMap::new();
    for (claim, verdict) in claims.iter().zip(verdicts) {
        if let Err(overdrawn) = verdict {
            overdrawn.in_flight = match in_flight.entry(claim.payer.key) {
                Slot::Occupied(known) => *known.get(),
                Slot::Vacant(slot) => *slot.insert(store::in_flight(tx, claim.payer.key).await?),
            }
            .min(overdrawn.spent);
        }
    }
    Ok(())
}

fn day_of(entry: &Entry) -> Timestamp {
    entry.created_at.floor(Timestamp::DAY)
}
