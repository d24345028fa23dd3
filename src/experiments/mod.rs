//! The prompt workbench: import a request, change it, replay it and compare.

pub mod fields;
pub mod import;
pub mod patch;
