//! Sending a review to a coding agent, which runs on this machine as a job.

mod config;
mod launch;
mod output;
mod processes;
pub(super) mod store;
mod work;

use std::sync::Arc;

use assay_model::{
    Error, Result,
    auth::Role,
    experiments::{AgentState, Dispatch, DispatchOutput, DispatchReview, GetAgent, GetDispatchOutput},
    jobs::JobKind,
};

pub use self::config::{AgentBackend, AgentConfig};
pub(crate) use self::work::AgentWork;
use super::discussion;
use crate::{Context, Engine, calls::Cap, jobs, mandate, support::count};

/// Names the dispatch in the environment of its agent.
const DISPATCH_VARIABLE: &str = "ASSAY_DISPATCH";
const CHUNKS_PER_PAGE: u32 = 500;

pub async fn get_agent(context: &Context, _: GetAgent) -> Result<AgentState> {
    let config = AgentConfig::load(context.workspace())?;
    Ok(AgentState {
        may_dispatch: may_dispatch(context, config.as_ref()),
        name: config.map(|config| config.name()),
    })
}

pub async fn dispatch_review(context: &Context, input: DispatchReview) -> Result<Dispatch> {
    let DispatchReview { experiment, review, max_cost_usd } = input;
    let config = AgentConfig::load(context.workspace())?;
    if !may_dispatch(context, config.as_ref()) {
        return Err(mandate::refusal(
            "only an administrator can send a review to the agent, unless it is configured with --members",
        ));
    }
    let agent = config.ok_or_else(config::unconfigured)?.name();

    let mut tx = discussion::begin_change(&context.db, experiment).await?;
    discussion::check_review(&mut tx, experiment, review).await?;
    if store::is_answering(&mut tx, review).await? {
        return Err(Error::conflict(
            "the agent is already at work on this review; wait for it, or cancel it",
        ));
    }
    let job = jobs::insert(&mut tx, JobKind::Agent, 1, Cap::new(max_cost_usd), &context.author()).await?;
    store::insert(&mut tx, job.id, review, &agent).await?;
    tx.commit().await?;
    context.jobs.submit(job.id).await?;
    Ok(Dispatch { job, review, agent, exit_code: None, batches: Vec::new() })
}

pub async fn get_dispatch_output(context: &Context, input: GetDispatchOutput) -> Result<DispatchOutput> {
    // First, so that output saved in between is never taken to be all.
    let has_ended =
        store::charge(&context.db, input.id).await?.ok_or_else(|| store::missing(input.id))?.has_ended;
    let chunks = store::output(&context.db, input.id, input.from, CHUNKS_PER_PAGE).await?;
    let read = count(chunks.len());
    Ok(DispatchOutput { chunks, next: input.from + read, is_complete: has_ended && read < CHUNKS_PER_PAGE })
}

/// The context of a command: an agent's if a dispatch started this process, however indirectly.
///
/// Agents filter the environment of their tools, so descent counts as well as the variable.
pub async fn local_context(engine: Arc<Engine>) -> Result<Context> {
    let running = store::processes(&engine.db).await?;
    let named = std::env::var(DISPATCH_VARIABLE).ok().and_then(|id| id.parse().ok());
    let charge = match processes::own_dispatch(&running)?.or(named) {
        Some(id) => store::charge(&engine.db, id).await?,
        None => None,
    };
    Ok(match charge {
        Some(charge) => Context::agent(engine, charge.agent, charge.mandate),
        None => Context::command_line(engine),
    })
}

/// A review's text directs a program on this machine, which is more than a member may otherwise do.
fn may_dispatch(context: &Context, config: Option<&AgentConfig>) -> bool {
    context.role() == Some(Role::Admin) || config.is_some_and(|config| config.members)
}
