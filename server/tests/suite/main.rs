//! Assay through its real interfaces: HTTP, the binary, a database and a simulated provider.
//!
//! Each test gets its own store: a SQLite file, or a database on the server in `ASSAY_TEST_POSTGRES`.

#![cfg(test)]

mod access;
mod accounts;
mod agents;
mod bundles;
mod call_path;
mod captures;
mod cli;
mod conventions;
mod experiments;
mod gateway;
mod groups;
mod imports;
mod jobs;
mod lab;
mod large_runs;
mod league;
mod log_service;
mod observers;
mod providers;
mod replay;
mod reviews;
mod sources;
mod spending;
mod storage;
mod support;
mod tasks;
