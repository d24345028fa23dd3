//! The engine: one open workspace, shared by everything in a process.

use std::{
    fs::DirBuilder,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use assay_model::{Error, Result};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    cache::{Cache, Changes},
    calls::{Calls, StartSimulator},
    db::Db,
    jobs::Jobs,
    routing::Router,
    sampling::Sampler,
    secrets::Known,
};

pub struct Config {
    /// Holds the SQLite file, the job queue's file and pasted keys. Created on first use.
    pub workspace: PathBuf,
    /// Selects PostgreSQL in place of the SQLite file.
    pub database_url: Option<String>,
    pub start_simulator: StartSimulator,
    /// The program that runs users' Python functions, when it is given [`HOST_COMMAND`](crate::script::HOST_COMMAND).
    pub script_host: PathBuf,
}

pub struct Engine {
    pub db: Db,
    pub calls: Calls,
    pub router: Router,
    pub jobs: Jobs,
    pub(crate) sampler: Arc<Sampler>,
    /// Work that outlives its request. It ends when `closing` is cancelled.
    pub(crate) tasks: TaskTracker,
    pub(crate) closing: CancellationToken,
    pub(crate) changes: Changes,
    pub(crate) own_secrets: Cache<(), Arc<Known>>,
    pub(crate) script_host: PathBuf,
    workspace: PathBuf,
}

impl Engine {
    pub async fn open(config: Config) -> Result<Arc<Self>> {
        let Config { workspace, database_url, start_simulator, script_host } = config;
        DirBuilder::new().recursive(true).mode(0o700).create(&workspace).map_err(|error| {
            Error::invalid(format!("cannot create the workspace {}: {error}", workspace.display()))
        })?;
        // Agents are told this path, and run in other folders.
        let workspace = std::path::absolute(workspace).map_err(Error::internal)?;
        let db = match database_url {
            Some(url) => Db::open_postgres(&url).await?,
            None => Db::open_sqlite(&workspace.join("assay.db")).await?,
        };
        let changes = Changes::default();
        let calls = Calls::new(db.clone(), &workspace, &changes, start_simulator);
        let router = Router::new(&changes);
        Ok(Arc::new(Self {
            db,
            calls,
            router,
            jobs: Jobs::default(),
            sampler: Arc::default(),
            tasks: TaskTracker::new(),
            closing: CancellationToken::new(),
            own_secrets: Cache::new(&changes),
            changes,
            script_host,
            workspace,
        }))
    }

    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    /// Stops jobs, writes what the ledger still holds, and closes the store.
    pub async fn close(&self) {
        self.closing.cancel();
        self.tasks.close();
        tokio::join!(self.tasks.wait(), self.jobs.shut_down());
        self.calls.close().await;
        self.db.close().await;
    }
}
