//! `assay traffic`.

use assay_core::Context;
use assay_model::{
    CallId, Result,
    operations::{Backend, prelude::*},
};

use super::{
    Exit,
    io::{Confirm, print},
    keys,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Sum requests, errors, latency and spend
    Summary {
        #[command(flatten)]
        filter: Filter,
        /// model, key or purpose
        #[arg(long, default_value = "model")]
        by: Breakdown,
    },
    /// List requests with their attempts, newest first
    List {
        #[command(flatten)]
        filter: Filter,
        /// Only those that ended in an error
        #[arg(long)]
        errors: bool,
        /// Only those whose text is kept
        #[arg(long)]
        kept: bool,
        /// The `next` of the page before
        #[arg(long, value_name = "ID")]
        before: Option<CallId>,
    },
    /// Show one request
    Show {
        id: CallId,
        /// Show its kept text instead
        #[arg(long)]
        text: bool,
    },
    /// Make an experiment, for administrators only, of a request's kept text
    Open {
        id: CallId,
        /// Confirm that the experiment may keep the text past its retention period
        #[arg(long, short, required = true)]
        yes: bool,
    },
    /// Delete a request's kept text
    Forget {
        id: CallId,
        #[command(flatten)]
        confirm: Confirm,
    },
}

#[derive(clap::Args)]
pub struct Filter {
    /// 1h, 24h, 7d or 30d
    #[arg(long, default_value = "24h", value_name = "PERIOD")]
    last: Window,
    /// A key's ID or name
    #[arg(long)]
    key: Option<String>,
    /// PROVIDER:MODEL
    #[arg(long)]
    model: Option<ModelRef>,
    /// gateway, embedding, agreement, summary, judge, replay, shadow or lab
    #[arg(long)]
    purpose: Option<Purpose>,
}

impl Command {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Summary { filter, by } => {
                let traffic =
                    context.get_traffic(GetTraffic { filter: filter.read(context).await?, by }).await?;
                let rows = traffic
                    .breakdown
                    .iter()
                    .map(|(facet, figures)| serde_json::json!({ "name": facet.label, "figures": figures }));
                print(
                    &serde_json::json!({ "since": traffic.start, "total": traffic.total, "breakdown": Vec::from_iter(rows) }),
                )
            }
            Self::List { filter, errors, kept, before } => {
                let filter = filter.read(context).await?;
                print(
                    &context
                        .list_requests(ListRequests { filter, errors_only: errors, kept_only: kept, before })
                        .await?,
                )
            }
            Self::Show { id, text: false } => print(&context.get_request(GetRequest { id }).await?),
            Self::Show { id, text: true } => print(&context.get_request_text(GetRequestText { id }).await?),
            Self::Open { id, yes } => print(&context.open_request(OpenRequest { id, confirmed: yes }).await?),
            Self::Forget { id, confirm } => {
                confirm
                    .delete("text of the request", id, context.delete_request_text(DeleteRequestText { id }))
                    .await
            }
        }
    }
}

impl Filter {
    async fn read(self, context: &Context) -> Result<TrafficFilter> {
        let key = match self.key.as_deref().map(|key| (key, key.parse())) {
            // A revoked key is known by its ID alone.
            Some((_, Ok(id))) => Some(id),
            Some((name, Err(_))) => Some(keys::find(context, name).await?.id),
            None => None,
        };
        Ok(TrafficFilter { window: self.last, key, model: self.model, purpose: self.purpose })
    }
}
