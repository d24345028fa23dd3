//! The ledger's writer: one task that commits whatever has queued up, as one transaction.

use std::{collections::BTreeMap, time::Duration};

use assay_model::{
    CallId, Error, JobId, Result, Timestamp,
    conversation::Usage,
    providers::ModelRef,
    usage::{CallState, Cost, Purpose},
};
use tokio::sync::{
    mpsc::{self, OwnedPermit},
    oneshot,
};
use tokio_util::task::AbortOnDropHandle;

use super::store;
use crate::db::Db;

/// Calls in flight and rows not yet written. With a stalled store, new calls wait here.
const CAPACITY: usize = 65_536;
const MAX_GROUP: usize = 4_096;
const RETRY_PAUSE: Duration = Duration::from_millis(500);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Entry {
    pub id: CallId,
    pub created_at: Timestamp,
    pub model: ModelRef,
    pub purpose: Purpose,
    pub job: Option<JobId>,
    pub subject: Option<String>,
    pub state: CallState,
    pub simulated: bool,
    pub cost: Option<Cost>,
    pub usage: Option<Usage>,
    pub http_status: Option<u16>,
    pub latency_ms: Option<u32>,
    pub first_token_ms: Option<u32>,
}

pub struct Ledger {
    queue: mpsc::Sender<Message>,
    _writer: AbortOnDropHandle<()>,
}

/// A place in the queue, taken before dispatch, so that settling can neither wait nor fail.
pub struct Place(OwnedPermit<Message>);

struct Message {
    entry: Option<Box<Entry>>,
    committed: Option<oneshot::Sender<()>>,
}

impl Ledger {
    pub fn start(db: Db) -> Self {
        let (queue, messages) = mpsc::channel(CAPACITY);
        #[expect(
            clippy::disallowed_methods,
            reason = "`close` drains the task, and its handle then stops it"
        )]
        let writer = tokio::spawn(write(db, messages));
        Self { queue, _writer: AbortOnDropHandle::new(writer) }
    }

    pub async fn place(&self) -> Result<Place> {
        self.queue.clone().reserve_owned().await.map(Place).map_err(closed)
    }

    /// Returns once the entry is in the store.
    pub async fn commit(&self, entry: Entry) -> Result<()> {
        self.send_and_wait(Some(Box::new(entry))).await
    }

    pub async fn flush(&self) -> Result<()> {
        self.send_and_wait(None).await
    }

    pub async fn close(&self) {
        if !matches!(tokio::time::timeout(CLOSE_TIMEOUT, self.flush()).await, Ok(Ok(()))) {
            tracing::error!(
                "the last ledger rows could not be written; their calls keep their reserved cost"
            );
        }
    }

    async fn send_and_wait(&self, entry: Option<Box<Entry>>) -> Result<()> {
        let (committed, done) = oneshot::channel();
        self.queue.send(Message { entry, committed: Some(committed) }).await.map_err(closed)?;
        done.await.map_err(closed)
    }
}

impl Place {
    pub fn write(self, entry: Entry) {
        self.0.send(Message { entry: Some(Box::new(entry)), committed: None });
    }
}

async fn write(db: Db, mut messages: mpsc::Receiver<Message>) {
    let mut group = Vec::new();
    while messages.recv_many(&mut group, MAX_GROUP).await > 0 {
        // A call's settlement replaces its reservation; one statement cannot hold both.
        let latest: BTreeMap<CallId, &Entry> = group
            .iter()
            .filter_map(|message| message.entry.as_deref())
            .map(|entry| (entry.id, entry))
            .collect();
        let entries: Vec<&Entry> = latest.into_values().collect();
        while !entries.is_empty()
            && let Err(error) = store::write_entries(&db, &entries).await
        {
            tracing::error!("cannot write the ledger, and will try again: {error}");
            tokio::time::sleep(RETRY_PAUSE).await;
        }
        for committed in group.drain(..).filter_map(|message| message.committed) {
            let _ = committed.send(());
        }
    }
}

fn closed(_: impl Sized) -> Error {
    Error::internal("the ledger is closed")
}
