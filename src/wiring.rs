//! The one module that knows every feature: it maps operations and job kinds to their functions.

use std::sync::Arc;

use assay_model::{
    Error, ErrorKind, Operation, Result,
    jobs::JobKind,
    operations::{Access, Backend, BoxFuture, prelude::*},
};

use crate::{
    Channel, Context, Engine,
    auth::operations::*,
    calls::operations::*,
    experiments::{agent::AgentWork, operations::*, own_secrets, privacy, replay::ReplayWork},
    gateway::operations::*,
    jobs::{Work, operations::*},
    json,
    lab::{self, operations::*},
    league::{self, operations::*},
    routing::operations::*,
    secrets::Known,
    tasks::{PipelineWork, operations::*},
};

pub fn work_for(kind: JobKind) -> &'static dyn Work {
    match kind {
        JobKind::Replay => &ReplayWork,
        JobKind::Agent => &AgentWork,
        JobKind::Pipeline => &PipelineWork,
    }
}

/// What a serving process does by the clock, besides the gateway's own upkeep. It never returns.
pub async fn keep_up(engine: &Arc<Engine>) {
    tokio::join!(league::keep_up(engine), lab::keep_up(engine));
}

/// The credentials that this workspace is configured with, which nothing may store.
pub async fn own_secrets(engine: &Engine) -> Result<Arc<Known>> {
    engine.own_secrets.get(&(), || async { own_secrets::distinct(engine).await.map(Arc::new) }).await
}

macro_rules! implement {
    ($($name:ident $access:ident $input:ident => $output:ty, $summary:literal;)+) => {
        impl Backend for Context {
            $(fn $name(&self, input: $input) -> BoxFuture<'_, Result<$output>> {
                Box::pin(async move {
                    self.allow($input::ACCESS)?;
                    let perform = async {
                        self.refuse_own_secrets(&input).await?;
                        privacy::refuse_hidden(self, &input).await?;
                        $name(self, input).await
                    };
                    let outcome = perform.await;
                    if $input::ACCESS == Access::Admin {
                        self.changes.note();
                    }
                    outcome.map_err(|error| self.conceal(error, $input::PATH))
                })
            })+
        }
    };
}

assay_model::for_each_operation!(implement);

/// These are given a key on purpose, or take a large file and deal with keys themselves.
const MAY_HOLD_KEYS: [&str; 4] =
    [CreateProvider::NAME, UpdateProvider::NAME, ImportExperiment::NAME, ImportBundle::NAME];

impl Context {
    /// Whatever an operation stores comes from its input, so this one check keeps keys out of the store.
    async fn refuse_own_secrets<O: Operation>(&self, input: &O) -> Result<()> {
        if matches!(O::ACCESS, Access::Anyone | Access::Reader) || MAY_HOLD_KEYS.contains(&O::NAME) {
            return Ok(());
        }
        match own_secrets::distinct(self).await? {
            keys if keys.is_empty() => Ok(()),
            keys => keys.refuse_in(&json::to_text(input)?, "the input"),
        }
    }

    /// An internal error's text may describe the store, so over HTTP it goes to the log instead.
    pub fn conceal(&self, error: Error, path: &str) -> Error {
        if error.kind != ErrorKind::Internal || matches!(self.channel, Channel::CommandLine) {
            return error;
        }
        tracing::error!(path, "{error}");
        Error::internal("Assay met an internal error; the server's log has the details")
    }
}
