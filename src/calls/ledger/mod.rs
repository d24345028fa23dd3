//! The ledger's bounded queue. One task commits whatever has queued up, as one transaction.

mod spending;
mod store;
mod totals;
mod writer;

use std::{sync::Arc, time::Duration};

use assay_model::{
    CallId, Error, JobId, KeyId, Result, Timestamp,
    conversation::Usage,
    providers::ModelRef,
    usage::{CallState, Cost, Purpose},
};
use parking_lot::Mutex;
use tokio::sync::{
    Notify,
    mpsc::{self, OwnedPermit},
    oneshot,
};
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use self::{totals::Tally, writer::Writer};
use super::served::Served;
use crate::db::Db;

pub use spending::{Overdrawn, Payer};
pub use totals::{Dimensions, Totals};

/// Calls and requests in flight, and rows not yet written.
const CAPACITY: usize = 65_536;
const CLOSE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Entry {
    pub id: CallId,
    pub created_at: Timestamp,
    pub model: ModelRef,
    pub purpose: Purpose,
    pub job: Option<JobId>,
    pub key: Option<KeyId>,
    /// What it belongs to in its job. For a key's reservation, the process that holds it.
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
    shared: Arc<Shared>,
    _writer: AbortOnDropHandle<()>,
}

/// A place in the queue, taken before dispatch, so that settling can neither wait nor fail.
pub struct Place(OwnedPermit<Message>);

struct Shared {
    process: String,
    /// Tells the writer that someone waits for it.
    urgent: Notify,
    tally: Mutex<Tally>,
}

enum Message {
    Call(Box<Entry>),
    Request(Box<Served>),
    /// The entry is written only if it fits the payer's budgets.
    Reserve(Box<Claim>),
    Committed(oneshot::Sender<()>),
    Renew,
}

struct Claim {
    entry: Entry,
    payer: Payer,
    verdict: oneshot::Sender<Result<(), Overdrawn>>,
}

impl Ledger {
    pub fn start(db: Db) -> Self {
        let (queue, messages) = mpsc::channel(CAPACITY);
        let process = Uuid::now_v7().to_string();
        let shared = Arc::new(Shared { process, urgent: Notify::new(), tally: Mutex::default() });
        #[expect(
            clippy::disallowed_methods,
            reason = "`close` drains the task, and its handle then stops it"
        )]
        let writer = tokio::spawn(Writer::new(db, shared.clone()).run(messages));
        Self { queue, shared, _writer: AbortOnDropHandle::new(writer) }
    }

    /// With a stalled store, a job waits here.
    pub async fn place(&self) -> Result<Place> {
        self.queue.clone().reserve_owned().await.map(Place).map_err(closed)
    }

    /// `None` when the queue is full.
    pub fn try_place(&self) -> Option<Place> {
        self.queue.clone().try_reserve_owned().ok().map(Place)
    }

    pub fn places_taken(&self) -> usize {
        CAPACITY - self.queue.capacity()
    }

    /// What this process has settled and served since it started.
    pub fn lifetime_totals(&self) -> Vec<(Dimensions, Totals)> {
        self.shared.tally.lock().lifetime()
    }

    /// Returns once the entry is in the store.
    pub async fn commit(&self, entry: Entry) -> Result<()> {
        self.place().await?.write(entry);
        self.flush().await
    }

    /// Commits the entry if its cost fits the payer's budgets, as every process has spent them.
    pub async fn reserve(&self, place: Place, entry: &Entry, payer: Payer) -> Result<Result<(), Overdrawn>> {
        let (verdict, decided) = oneshot::channel();
        let entry = Entry { subject: Some(self.shared.process.clone()), ..entry.clone() };
        place.0.send(Message::Reserve(Box::new(Claim { entry, payer, verdict })));
        self.shared.urgent.notify_one();
        decided.await.map_err(closed)
    }

    /// Shows that this process still holds its keys' reservations, and interrupts those that nobody does.
    pub fn renew(&self) {
        let _ = self.queue.try_send(Message::Renew);
    }

    pub async fn flush(&self) -> Result<()> {
        let (committed, done) = oneshot::channel();
        self.queue.send(Message::Committed(committed)).await.map_err(closed)?;
        self.shared.urgent.notify_one();
        done.await.map_err(closed)
    }

    pub async fn close(&self) {
        if !matches!(tokio::time::timeout(CLOSE_TIMEOUT, self.flush()).await, Ok(Ok(()))) {
            tracing::error!(
                "the last ledger rows could not be written; their calls keep their reserved cost"
            );
        }
    }
}

impl Place {
    pub fn write(self, entry: Entry) {
        self.0.send(Message::Call(Box::new(entry)));
    }

    pub fn write_request(self, request: Served) {
        self.0.send(Message::Request(Box::new(request)));
    }
}

fn closed(_: impl Sized) -> Error {
    Error::internal("the ledger is closed")
}
