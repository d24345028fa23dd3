//! The server's job queue, on apalis. It carries only IDs, and never retries.

use std::{sync::Arc, time::Duration};

use apalis::prelude::*;
use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use assay_model::{Error, JobId, Result};
use futures::{Stream, StreamExt, stream};
use sqlx::{
    PgPool, SqlitePool,
    sqlite::{SqliteConnectOptions, SqlitePoolOptions},
};
use tokio::sync::Notify;
use uuid::Uuid;

use super::runner;
use crate::{Engine, db::Db};

const NAME: &str = "assay-jobs";
/// How soon a job that another process queued is noticed, and an abandoned one ended.
const POLL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Queue {
    storage: Storage,
    /// Wakes this process's worker at once.
    pushed: Arc<Notify>,
}

#[derive(Clone)]
enum Storage {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

/// The two storages share their methods but no trait that names them all.
macro_rules! with_storage {
    ($queue:expr, |$storage:ident| $body:expr) => {
        match &$queue.storage {
            Storage::Sqlite(pool) => {
                let $storage = SqliteStorage::<JobId>::new(pool)
                    .with_config(apalis_sqlite::Config::default().queue(NAME));
                $body
            }
            Storage::Postgres(pool) => {
                let $storage = PostgresStorage::<JobId>::new(pool)
                    .with_config(apalis_postgres::Config::default().queue(NAME));
                $body
            }
        }
    };
}

/// Makes this process run queued jobs, and end abandoned ones, until the engine closes.
pub async fn start_worker(engine: &Arc<Engine>) -> Result<()> {
    let queue = Queue { storage: open_storage(engine).await?, pushed: Arc::default() };
    if engine.jobs.queue.set(queue.clone()).is_err() {
        return Ok(());
    }
    let worker = engine.clone();
    repeat(engine, move || queue.clone().work(worker.clone()));
    let db = engine.db.clone();
    repeat(engine, move || {
        let db = db.clone();
        async move { runner::recover_abandoned(&db).await }
    });
    Ok(())
}

impl Queue {
    pub async fn push(&self, id: JobId) -> Result<()> {
        let task = || TaskBuilder::new(id).max_attempts(1).build();
        with_storage!(self, |storage| { storage }.push_task(task()).await.map_err(Error::internal))?;
        self.pushed.notify_one();
        Ok(())
    }

    /// When to look for jobs: on a push, and every [`POLL`].
    fn wakes(&self) -> impl Stream<Item = ()> + Unpin + use<> {
        let mut wakes = Box::pin(stream::unfold((self.pushed.clone(), POLL), |(pushed, wait)| async move {
            let was_pushed = tokio::time::timeout(wait, pushed.notified()).await.is_ok();
            // A look that was already under way misses the push, so a second one follows shortly.
            Some(((), (pushed, if was_pushed { POLL / 50 } else { POLL })))
        }));
        // apalis polls this once and may then park. A stream that has just yielded holds no waker,
        // so it asks to be polled again, or the worker would sleep for good.
        stream::poll_fn(move |context| {
            let wake = wakes.poll_next_unpin(context);
            if wake.is_ready() {
                context.waker().wake_by_ref();
            }
            wake
        })
    }

    /// Ends only on an error, such as a lost database connection.
    async fn work(self, engine: Arc<Engine>) -> Result<()> {
        let wakes = self.wakes();
        let name = format!("assay-{}", Uuid::now_v7());
        with_storage!(self, |storage| {
            let worker =
                WorkerBuilder::new(name).backend(storage.poll_with_stream(wakes)).data(engine).build(start);
            worker.run().await.map_err(Error::internal)
        })
    }
}

async fn start(id: JobId, engine: Data<Arc<Engine>>) -> Result<()> {
    runner::spawn(&engine, id);
    Ok(())
}

async fn open_storage(engine: &Engine) -> Result<Storage> {
    match &engine.db {
        // apalis turns off SQLite's syncing for its pool, so it gets a file of its own.
        Db::Sqlite { .. } => {
            let file = SqliteConnectOptions::new()
                .filename(engine.workspace().join("queue.db"))
                .create_if_missing(true);
            let pool = SqlitePoolOptions::new().max_connections(1).connect_lazy_with(file);
            SqliteStorage::setup(&pool).await.map_err(Error::internal)?;
            Ok(Storage::Sqlite(pool))
        }
        Db::Postgres(pool) => {
            PostgresStorage::setup(pool).await.map_err(Error::internal)?;
            Ok(Storage::Postgres(pool.clone()))
        }
    }
}

fn repeat<F>(engine: &Engine, mut step: impl FnMut() -> F + Send + 'static)
where
    F: Future<Output = Result<()>> + Send,
{
    engine.jobs.tasks.spawn(engine.jobs.halt.clone().run_until_cancelled_owned(async move {
        loop {
            if let Err(error) = step().await {
                tracing::error!("the job worker will try again: {error}");
            }
            tokio::time::sleep(POLL).await;
        }
    }));
}
