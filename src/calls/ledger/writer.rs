//! The task that commits the queue, and tries again until the store takes it.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use assay_model::{CallId, Money, Result, usage::CallState};
use tokio::sync::{mpsc, oneshot};

use super::{
    Claim, Entry, Message, Shared,
    spending::{self, Changes, Verdict},
    store,
    totals::TotalsRow,
};
use crate::{
    calls::served::Served,
    db::{Db, Tx},
};

const MAX_GROUP: usize = 4_096;
/// While nobody waits, rows gather this long, since a commit costs as much as a hundred of them.
const LINGER: Duration = Duration::from_millis(20);
const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub struct Writer {
    db: Db,
    shared: Arc<Shared>,
    /// What keys' calls in flight have reserved.
    reserved: HashMap<CallId, Money>,
}

#[derive(Default)]
struct Group {
    /// A call's settlement replaces its reservation; one statement cannot hold both.
    entries: BTreeMap<CallId, Box<Entry>>,
    requests: Vec<Served>,
    claims: Vec<Claim>,
    spending: Changes,
    totals: Vec<TotalsRow>,
    renews: bool,
    waiters: Vec<oneshot::Sender<()>>,
}

impl Writer {
    pub fn new(db: Db, shared: Arc<Shared>) -> Self {
        Self { db, shared, reserved: HashMap::new() }
    }

    pub async fn run(mut self, mut queue: mpsc::Receiver<Message>) {
        let mut messages = Vec::new();
        while queue.recv_many(&mut messages, MAX_GROUP).await > 0 {
            let is_awaited =
                |message: &Message| matches!(message, Message::Reserve(_) | Message::Committed(_));
            if messages.len() < MAX_GROUP && !messages.iter().any(is_awaited) {
                let _ = tokio::time::timeout(LINGER, self.shared.urgent.notified()).await;
            }
            messages.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(MAX_GROUP));
            let group = self.gather(messages.drain(..));
            let verdicts = self.commit(&group).await;
            for (Claim { entry, verdict: claimant, .. }, verdict) in group.claims.into_iter().zip(verdicts) {
                if verdict.is_ok() {
                    self.reserved.insert(entry.id, spending::cost_of(&entry));
                }
                let _ = claimant.send(verdict);
            }
            for waiter in group.waiters {
                let _ = waiter.send(());
            }
        }
    }

    fn gather(&mut self, messages: impl Iterator<Item = Message>) -> Group {
        let mut group = Group::default();
        for message in messages {
            match message {
                Message::Call(entry) => _ = group.entries.insert(entry.id, entry),
                Message::Request(request) => group.requests.push(*request),
                Message::Reserve(claim) => group.claims.push(*claim),
                Message::Committed(waiter) => group.waiters.push(waiter),
                Message::Renew => group.renews = true,
            }
        }
        // These have settled already: their clients left while they waited.
        group.claims.retain(|claim| !group.entries.contains_key(&claim.entry.id));
        for entry in group.entries.values() {
            let reserved = self.reserved.remove(&entry.id).unwrap_or_default();
            group.spending.add(entry, spending::cost_of(entry).0 - reserved.0);
        }
        let settled =
            group.entries.values().map(Box::as_ref).filter(|entry| entry.state != CallState::Reserved);
        group.totals = self.shared.tally.lock().add(settled, &group.requests);
        group
    }

    async fn commit(&self, group: &Group) -> Vec<Verdict> {
        if group.entries.is_empty() && group.requests.is_empty() && group.claims.is_empty() && !group.renews {
            return Vec::new();
        }
        let mut in_doubt = None;
        loop {
            match self.try_commit(group, &mut in_doubt).await {
                Ok(verdicts) => return verdicts,
                Err(error) => tracing::error!("cannot write the ledger, and will try again: {error}"),
            }
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }

    /// A commit that reports a failure may have happened, and spending must not be added twice.
    async fn try_commit(&self, group: &Group, in_doubt: &mut Option<Vec<Verdict>>) -> Result<Vec<Verdict>> {
        if let Some(verdicts) = in_doubt
            && self.has_landed(group, verdicts).await?
        {
            return Ok(std::mem::take(verdicts));
        }
        let mut tx = self.db.begin().await?;
        let verdicts = self.write(&mut tx, group).await?;
        *in_doubt = Some(verdicts.clone());
        tx.commit().await.map(|()| verdicts)
    }

    async fn write(&self, tx: &mut Tx, group: &Group) -> Result<Vec<Verdict>> {
        let mut verdicts = spending::apply(tx, &group.spending, &group.claims).await?;
        let entries: Vec<_> =
            group.entries.values().map(Box::as_ref).chain(admitted(group, &verdicts)).collect();
        store::write_entries(tx, &entries).await?;
        spending::explain(tx, &group.claims, &mut verdicts).await?;
        store::write_requests(tx, &group.requests).await?;
        store::write_totals(tx, &self.shared.process, &group.totals).await?;
        if group.renews {
            store::renew_reservations(tx, &self.shared.process).await?;
        }
        Ok(verdicts)
    }

    /// All else in a group can safely be written again.
    async fn has_landed(&self, group: &Group, verdicts: &[Verdict]) -> Result<bool> {
        let settled = group.entries.values().map(Box::as_ref).find(|entry| entry.key.is_some());
        let Some(witness) = settled.or(admitted(group, verdicts).next()) else { return Ok(false) };
        let stored = store::state_of(&self.db, witness.id).await?;
        Ok(stored.is_some_and(|state| state == witness.state || witness.state == CallState::Reserved))
    }
}

fn admitted<'a>(group: &'a Group, verdicts: &'a [Verdict]) -> impl Iterator<Item = &'a Entry> {
    let decided = group.claims.iter().zip(verdicts);
    decided.filter(|(_, verdict)| verdict.is_ok()).map(|(claim, _)| &claim.entry)
}
