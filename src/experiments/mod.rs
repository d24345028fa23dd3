//! The prompt workbench: import a request, change it, replay it and compare.

pub mod agent;
pub mod fields;
pub mod import;
pub(crate) mod own_secrets;
pub mod patch;
pub(crate) mod privacy;
pub(crate) mod replay;

mod bundle;
mod changes;
mod comparison;
mod demo;
mod discussion;
mod groups;
mod importing;
mod lifecycle;
mod observers;
mod origin;
mod sources;
mod store;

pub use comparison::{UnifiedDiff, latest_candidate};
pub use demo::DEMO_SCRIPT;
pub use groups::parse_groups;

pub(crate) mod operations {
    pub use super::{
        agent::{dispatch_review, get_agent, get_dispatch_output},
        bundle::{check_export, export_bundle, import_bundle},
        changes::{
            create_candidate, create_scenario, delete_candidate, delete_scenario, get_editable_fields,
            preview_change,
        },
        comparison::get_diff,
        demo::load_demo,
        discussion::{
            create_draft, create_reply, delete_draft, delete_reply, delete_review, finish_review,
            get_activity, get_discussion, get_handoff, resolve_thread, update_draft,
        },
        groups::{group_edits, list_edits},
        importing::{import_experiment, list_import_entries, open_request},
        lifecycle::{delete_experiment, get_experiment, get_source, list_experiments, rename_experiment},
        observers::{list_observers, set_observers},
        replay::{delete_batch, get_batch, get_run, list_batches, list_runs, plan_replay, start_replay},
        sources::{delete_log_source, list_log_source_choices, list_log_sources, save_log_source},
    };
}
