//! Settings that every call needs, read from the store at most twice a second.

use std::{
    borrow::Borrow,
    collections::HashMap,
    hash::Hash,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use assay_model::{Error, ErrorKind, Result};
use parking_lot::RwLock;
use tokio::sync::OnceCell;

/// How long another process's change can go unnoticed.
const FRESH_FOR: Duration = Duration::from_millis(500);
/// With a stalled store, callers are turned away instead of piling up or acting on old settings.
const LOAD_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ENTRIES: usize = 10_000;

/// Counts this process's own changes to settings, which its caches notice at once.
#[derive(Clone, Default)]
pub struct Changes(Arc<AtomicU64>);

pub struct Cache<K, V> {
    entries: RwLock<HashMap<K, Arc<Entry<V>>>>,
    changes: Changes,
}

struct Entry<V> {
    asked_at: Instant,
    changes: u64,
    value: OnceCell<Result<V>>,
}

impl Changes {
    pub fn note(&self) {
        self.0.fetch_add(1, Ordering::Release);
    }
}

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    pub fn new(changes: &Changes) -> Self {
        Self { entries: RwLock::default(), changes: changes.clone() }
    }

    /// Callers of one key share one load. That something is absent is not remembered, so a new one works at once.
    pub async fn get<Q, F>(&self, key: &Q, load: impl FnOnce() -> F) -> Result<V>
    where
        Q: Eq + Hash + ToOwned<Owned = K> + ?Sized,
        K: Borrow<Q>,
        F: Future<Output = Result<V>>,
    {
        let entry = self.entry(key);
        if let Some(value) = entry.value.get() {
            return value.clone();
        }
        let loading = Box::pin(tokio::time::timeout(LOAD_TIMEOUT, entry.value.get_or_init(load)));
        let value = loading.await.map_err(|_| Error::internal("the database does not answer"))?;
        if value.as_ref().is_err_and(|error| error.kind != ErrorKind::Invalid) {
            self.forget(key);
        }
        value.clone()
    }

    pub fn forget<Q: Eq + Hash + ?Sized>(&self, key: &Q)
    where
        K: Borrow<Q>,
    {
        self.entries.write().remove(key);
    }

    fn entry<Q>(&self, key: &Q) -> Arc<Entry<V>>
    where
        Q: Eq + Hash + ToOwned<Owned = K> + ?Sized,
        K: Borrow<Q>,
    {
        let (now, changes) = (Instant::now(), self.changes.0.load(Ordering::Acquire));
        let is_fresh = |entry: &&Arc<Entry<V>>| entry.changes == changes && now - entry.asked_at < FRESH_FOR;
        if let Some(entry) = self.entries.read().get(key).filter(is_fresh) {
            return entry.clone();
        }
        let entry = Arc::new(Entry { asked_at: now, changes, value: OnceCell::new() });
        let mut entries = self.entries.write();
        if entries.len() >= MAX_ENTRIES {
            entries.clear();
        }
        entries.insert(key.to_owned(), entry.clone());
        entry
    }
}
