//! Shadow evaluation and the league that it feeds. `docs/league.md` is their manual.

mod applying;
mod audit;
mod boards;
mod evidence;
mod intake;
mod judge;
mod judges;
mod proposal;
mod replay;
mod run;
mod samples;
mod settings;
#[cfg(test)]
mod simulations;
mod store;
mod votes;

use std::{sync::Arc, time::Duration};

use crate::Engine;

pub use votes::{VoteColumns, rate};

pub(crate) mod operations {
    pub use super::{
        applying::{apply_proposal, propose_update, roll_back},
        audit::{draw_audit, vote_audit},
        boards::get_league,
        run::{run_evaluation, stop_evaluation},
        samples::{delete_sample, get_sample, get_sample_text, list_samples, purge_evaluation},
        settings::{get_evaluation, plan_evaluation, save_evaluation},
    };
}

const CLEAN_EVERY: Duration = Duration::from_secs(60);

/// Stores samples, starts runs and deletes what has expired. It never returns.
pub(crate) async fn keep_up(engine: &Arc<Engine>) {
    let clean = async {
        loop {
            if let Err(error) = samples::clean(engine).await {
                tracing::error!("expired samples will be deleted later: {error}");
            }
            tokio::time::sleep(CLEAN_EVERY).await;
        }
    };
    tokio::join!(intake::store_samples(engine), run::schedule(engine), clean);
}
