//! A provider's limits on calls in flight and calls a minute. They hold within one process.

use std::{sync::Arc, time::Duration};

use assay_model::providers::ProviderSettings;
use tokio::{
    sync::{Mutex, OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep_until},
};

pub struct Limits {
    max_concurrency: Option<u32>,
    requests_per_minute: Option<u32>,
    slots: Option<Arc<Semaphore>>,
    next_start: Mutex<Instant>,
}

impl Limits {
    pub fn new(settings: &ProviderSettings) -> Self {
        Self {
            max_concurrency: settings.max_concurrency,
            requests_per_minute: settings.requests_per_minute,
            slots: settings.max_concurrency.map(|slots| Arc::new(Semaphore::new(slots as usize))),
            next_start: Mutex::new(Instant::now()),
        }
    }

    pub fn matches(&self, settings: &ProviderSettings) -> bool {
        (self.max_concurrency, self.requests_per_minute)
            == (settings.max_concurrency, settings.requests_per_minute)
    }

    /// Waits for a place among the calls in flight, which lasts until the permit is dropped.
    pub async fn slot(&self) -> Option<OwnedSemaphorePermit> {
        self.slots.clone()?.acquire_owned().await.ok()
    }

    /// Spaces calls evenly, because providers enforce a minute's limit over shorter windows.
    pub async fn pace(&self) {
        if let Some(rate) = self.requests_per_minute {
            let mut next_start = self.next_start.lock().await;
            if *next_start > Instant::now() {
                sleep_until(*next_start).await;
            }
            *next_start = Instant::now() + Duration::from_secs(60) / rate;
        }
    }
}
