//! The prompt workbench: import a request, change it, replay it and compare.

pub mod fields;
pub mod import;
pub mod patch;
pub(crate) mod replay;

mod changes;
mod demo;
mod importing;
mod lifecycle;
mod observers;
mod origin;
mod review;
mod sources;
mod store;
mod unbuilt;

pub use demo::DEMO_SCRIPT;
pub use observers::check_imported_evidence;

pub(crate) mod operations {
    pub use super::{
        changes::{
            create_candidate, create_scenario, delete_candidate, delete_scenario, get_editable_fields,
            preview_change,
        },
        demo::load_demo,
        importing::{import_experiment, list_import_entries},
        lifecycle::{delete_experiment, get_experiment, get_source, list_experiments, rename_experiment},
        observers::{list_observers, set_observers},
        replay::{delete_batch, get_batch, get_run, list_batches, list_runs, plan_replay, start_replay},
        review::get_diff,
        sources::{delete_log_source, list_log_source_choices, list_log_sources, save_log_source},
        unbuilt::*,
    };
}
