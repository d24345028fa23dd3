//! The SQL of task pipelines.

pub mod chunks;
pub mod external;
pub mod judgments;
pub mod pipelines;
pub mod runs;
pub mod tables;
pub mod turns;
