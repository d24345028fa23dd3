//! Assay's typed models and its list of operations. No I/O; builds for WebAssembly.

#[macro_use]
mod macros;

pub mod auth;
pub mod checks;
pub mod conversation;
pub mod diff;
pub mod experiments;
pub mod jobs;
pub mod keys;
pub mod lab;
pub mod league;
pub mod operations;
pub mod policy;
pub mod providers;
pub mod routes;
pub mod shadow;
pub mod tasks;
pub mod traffic;
pub mod usage;

mod error;
mod ids;
mod money;
mod timestamp;

pub use error::{Error, ErrorKind, Result};
pub use ids::*;
pub use money::Money;
pub use operations::Operation;
pub use timestamp::Timestamp;

/// The largest HTTP request body, and the largest model request.
pub const MAX_BODY_BYTES: usize = 32 << 20;
/// The largest file that holds one request. It is stored whole, as the experiment's original.
pub const MAX_IMPORT_BYTES: usize = 128 << 20;
pub const MAX_BUNDLE_BYTES: usize = 1 << 30;
/// A table is read a row at a time.
pub const MAX_TABLE_BYTES: usize = 1 << 30;

/// A closed set of values, each with one spelling for JSON, the database and the command line.
pub trait Keyword: Copy + PartialEq + std::str::FromStr<Err = Error> + Send + Sync + 'static {
    const ALL: &'static [Self];

    fn as_str(self) -> &'static str;
    /// The name that pages show.
    fn label(self) -> &'static str;
}
