//! The `assay` binary: the command line and the HTTP server, wired to the engine and the pages.

#![recursion_limit = "256"]

pub mod cli;
pub mod http;
mod mcp;

use std::{net::Ipv4Addr, path::PathBuf, sync::Arc};

use assay_core::{Config, Engine, experiments::DEMO_SCRIPT, json};
use assay_model::{Error, Result, operations::BoxFuture};
use assay_simulator::Simulator;

/// `program` is the `assay` binary.
pub async fn open_engine(
    workspace: PathBuf,
    database_url: Option<String>,
    program: PathBuf,
) -> Result<Arc<Engine>> {
    Engine::open(Config { workspace, database_url, start_simulator, script_host: program }).await
}

fn start_simulator() -> BoxFuture<'static, Result<String>> {
    Box::pin(async {
        let script = json::parse(DEMO_SCRIPT, "the demo's script")?;
        let simulator =
            Simulator::start((Ipv4Addr::LOCALHOST, 0).into(), script).await.map_err(Error::internal)?;
        // An engine starts it once, and it serves until the process ends.
        Ok(Box::leak(Box::new(simulator)).base_url())
    })
}
