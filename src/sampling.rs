//! Draws routed requests for shadow evaluation. A draw never waits, and never fails its request.

use std::sync::Arc;

use assay_model::{
    CallId, KeyId, Money,
    conversation::{Protocol, Reply},
    policy::TaskKind,
    providers::ModelRef,
    shadow::SamplingCounters,
};
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::mpsc;

use crate::{
    calls::{Outcome, Trail},
    protocol::{self, Incoming},
};

const QUEUE_LENGTH: usize = 128;
/// The highest that the limits on a sample can be set, which bounds the queue's memory.
const MAX_TEXT_BYTES: usize = 1 << 20;

pub struct Sampler {
    counters: Mutex<SamplingCounters>,
    queue: mpsc::Sender<Drawn>,
    inbox: tokio::sync::Mutex<mpsc::Receiver<Drawn>>,
}

/// A drawn request whose answer is under way. Dropping it counts an error.
pub struct Draw {
    sampler: Arc<Sampler>,
    route: String,
    task: TaskKind,
    request: Option<Bytes>,
    is_finished: bool,
}

pub struct Drawn {
    pub id: CallId,
    pub key: KeyId,
    pub route: String,
    pub task: TaskKind,
    pub model: ModelRef,
    pub simulated: bool,
    pub latency_ms: u32,
    pub cost: Option<Money>,
    /// `None` if it is too large, or holds what is not text.
    pub text: Option<(Protocol, Bytes, Reply)>,
}

impl Default for Sampler {
    fn default() -> Self {
        let (queue, inbox) = mpsc::channel(QUEUE_LENGTH);
        Self { counters: Mutex::default(), queue, inbox: inbox.into() }
    }
}

impl Sampler {
    /// Called once for a client's request, so that its judge and summary calls are never drawn.
    pub fn draw(
        self: &Arc<Self>,
        rate: f64,
        route: String,
        task: TaskKind,
        request: &Incoming,
    ) -> Option<Box<Draw>> {
        let is_drawn = fastrand::f64() < rate;
        self.count(|counters| {
            counters.eligible += 1;
            counters.skipped_rate += u64::from(!is_drawn);
        });
        is_drawn.then(|| {
            let is_kept = request.body.len() <= MAX_TEXT_BYTES && request.is_all_text();
            Box::new(Draw {
                sampler: self.clone(),
                route,
                task,
                request: is_kept.then(|| request.body.clone()),
                is_finished: false,
            })
        })
    }

    /// Waits for at least one.
    pub async fn take(&self) -> Vec<Drawn> {
        let mut batch = Vec::new();
        self.inbox.lock().await.recv_many(&mut batch, QUEUE_LENGTH).await;
        batch
    }

    pub fn count(&self, change: impl FnOnce(&mut SamplingCounters)) {
        change(&mut self.counters.lock());
    }

    pub fn counters(&self) -> SamplingCounters {
        *self.counters.lock()
    }
}

impl Draw {
    pub fn finish(mut self, trail: &Trail, outcome: &Outcome) {
        let (Ok(reply), Some(model), false) = (&outcome.result, &trail.row.model, outcome.lacks_last_frame)
        else {
            return;
        };
        self.is_finished = true;
        let request = self.request.take().filter(|_| protocol::words(&reply.parts).len() <= MAX_TEXT_BYTES);
        let drawn = Drawn {
            id: trail.row.id,
            key: trail.row.key,
            route: std::mem::take(&mut self.route),
            task: self.task,
            model: model.clone(),
            simulated: outcome.simulated,
            latency_ms: outcome.latency_ms,
            cost: outcome.cost.map(|cost| cost.usd),
            text: request.map(|request| (trail.row.protocol, request, reply.clone())),
        };
        if self.sampler.queue.try_send(drawn).is_err() {
            self.sampler.count(|counters| counters.skipped_queue_full += 1);
        }
    }
}

impl Drop for Draw {
    fn drop(&mut self) {
        if !self.is_finished {
            self.sampler.count(|counters| counters.skipped_error += 1);
        }
    }
}
