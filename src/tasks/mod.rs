//! Task pipelines: a table's rows pass through deterministic and semantic tasks.

mod data;
mod estimate;
mod frame;
mod graph;
mod guide;
mod judge;
mod pipelines;
mod planner;
mod results;
mod runs;
pub mod semantic;
mod steps;
mod store;

pub use data::store_table;
pub use results::{Export, export};
pub use steps::PipelineWork;

pub(crate) mod operations {
    pub use super::{
        data::{connect_table, delete_table, get_table, import_table, list_tables},
        estimate::estimate_run,
        guide::list_operators,
        pipelines::{
            check_pipeline, create_pipeline, declare_pipeline, delete_pipeline, get_pipeline, list_pipelines,
            read_pipeline_file, save_pipeline, start_version, write_pipeline_file,
        },
        planner::propose_pipeline,
        results::{explain_pair, get_results, list_judgments, open_judgment},
        runs::{delete_pipeline_run, get_pipeline_run, run_pipeline},
    };
}
