//! Task pipelines: tables, the tasks that work on their rows, and runs.

mod operators;
mod parameters;
mod pipelines;
mod results;
mod runs;
mod tables;

pub use operators::*;
pub use parameters::*;
pub use pipelines::*;
pub use results::*;
pub use runs::*;
pub use tables::*;
