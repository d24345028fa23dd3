//! A whole call: the complete answer, with refusals tried again.

use std::{sync::Arc, time::Duration};

use tokio_util::sync::CancellationToken;

use super::{Budget, Call, Calls, Denied, Exchange, Outcome};

/// The pauses before the second and third attempt, where the provider names none.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
/// A provider that asks for a longer wait is not waited for.
const MAX_PAUSE: Duration = Duration::from_secs(60);

pub struct Completion {
    pub outcome: Outcome,
    /// The provider's body, without its key: JSON, or the text of a stream.
    pub response: Option<String>,
}

impl Calls {
    /// Only an explicit refusal is tried again; a call that may have reached a model never is.
    /// `halt` stops it between attempts. To stop it in flight, drop the future.
    pub async fn complete(
        &self,
        call: &Call,
        budget: Option<&Arc<Budget>>,
        halt: &CancellationToken,
    ) -> Result<Completion, Denied> {
        let mut pauses = PAUSES.into_iter();
        loop {
            let ticket = halt.run_until_cancelled(self.admit(call, budget)).await.ok_or(Denied::Halted)??;
            let mut outcome = match self.dispatch(call, ticket).await? {
                Exchange::Whole { outcome, .. } => *outcome,
                Exchange::Stream(mut stream) => {
                    while stream.next(true).await.is_some() {}
                    stream.finish().1
                }
            };
            let pause = outcome.retry.zip(pauses.next()).map(|(retry, pause)| retry.after.unwrap_or(pause));
            if let Some(pause) = pause.filter(|&pause| pause <= MAX_PAUSE) {
                halt.run_until_cancelled(tokio::time::sleep(pause)).await.ok_or(Denied::Halted)?;
                continue;
            }
            let raw = call.route.endpoint.scrub_bytes(std::mem::take(&mut outcome.raw).concat().into());
            let text = || String::from_utf8_lossy(&raw).into_owned();
            return Ok(Completion { response: (!raw.is_empty()).then(text), outcome });
        }
    }
}
