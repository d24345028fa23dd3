//! How pages reach the engine: a [`Query`] reads, and a [`Task`] acts.

mod job_events;
mod preview;
mod query;
mod server_function;
mod task;
mod transport;
mod trial_events;

pub use job_events::follow_job;
pub use preview::preview;
pub use query::{Answer, Query, Slot};
#[cfg(feature = "ssr")]
pub use server_function::register_server_functions;
pub use server_function::{Engine, call, set_status};
pub use task::Task;
pub use transport::{decode, upload};
pub use trial_events::run_trial;
