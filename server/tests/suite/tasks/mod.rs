//! Task pipelines.

mod cli;
mod connectors;
mod functions;
mod operators;
mod pipelines;
mod runs;
mod support;
mod tables;
