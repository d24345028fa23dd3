//! The prompt workbench: import a request, change it, replay it and compare.

pub mod fields;
pub mod import;
pub mod patch;
pub(crate) mod replay;

mod changes;
mod demo;
mod lifecycle;
mod origin;
mod review;
mod store;

pub use demo::DEMO_SCRIPT;

pub(crate) mod operations {
    pub use super::{
        changes::{
            create_candidate, create_scenario, delete_candidate, delete_scenario, get_editable_fields,
            preview_change,
        },
        demo::load_demo,
        lifecycle::{
            delete_experiment, get_experiment, get_source, import_experiment, list_experiments,
            rename_experiment,
        },
        replay::{delete_batch, get_batch, get_run, list_batches, list_runs, plan_replay, start_replay},
        review::get_diff,
    };
}
