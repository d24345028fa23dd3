//! Configuring log sources and observers.

use assay_core::Context;
use assay_model::{
    Result,
    operations::{Backend, prelude::*},
};

use super::{Exit, io::print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Manage log sources
    Source,
}

impl Command {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        print(&context.list_log_sources(ListLogSources {}).await?)
    }
}
