//! The one module that knows every feature: it maps operations and job kinds to their functions.

use assay_model::{
    Error, ErrorKind, Operation, Result,
    jobs::JobKind,
    operations::{Backend, BoxFuture, prelude::*},
};

use crate::{
    Channel, Context,
    auth::operations::*,
    calls::operations::*,
    experiments::{agent::AgentWork, operations::*, replay::ReplayWork},
    jobs::{Work, operations::*},
};

pub fn work_for(kind: JobKind) -> &'static dyn Work {
    match kind {
        JobKind::Replay => &ReplayWork,
        JobKind::Agent => &AgentWork,
    }
}

macro_rules! implement {
    ($($name:ident $access:ident $input:ident => $output:ty, $summary:literal;)+) => {
        impl Backend for Context {
            $(fn $name(&self, input: $input) -> BoxFuture<'_, Result<$output>> {
                Box::pin(async move {
                    self.allow($input::ACCESS)?;
                    $name(self, input).await.map_err(|error| self.conceal(error, $input::PATH))
                })
            })+
        }
    };
}

assay_model::for_each_operation!(implement);

impl Context {
    /// An internal error's text may describe the store, so over HTTP it goes to the log instead.
    pub fn conceal(&self, error: Error, path: &str) -> Error {
        if error.kind != ErrorKind::Internal || matches!(self.channel, Channel::CommandLine) {
            return error;
        }
        tracing::error!(path, "{error}");
        Error::internal("Assay met an internal error; the server's log has the details")
    }
}
