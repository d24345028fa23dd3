//! `assay table`.

use std::path::{Path, PathBuf};

use assay_core::{Context, tasks};
use assay_model::{
    Result, TableId,
    operations::{Backend, prelude::*},
};

use crate::cli::{
    Exit,
    io::{self, Confirm, print},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store a file: CSV, TSV, JSON, JSON Lines or xlsx
    Add { file: PathBuf },
    /// Add a table whose rows are read when a run needs them
    Connect {
        name: String,
        #[command(subcommand)]
        source: Source,
    },
    /// List tables, newest first
    List,
    /// Show a table with some of its rows
    Show { id: TableId },
    /// Delete a table that no pipeline reads
    Delete {
        id: TableId,
        #[command(flatten)]
        confirm: Confirm,
    },
}

#[derive(clap::Subcommand)]
pub enum Source {
    /// A file that stays where it is
    File { path: String },
    /// A query's result
    Postgres {
        /// The environment variable that holds the database's URL
        #[arg(long, value_name = "VAR")]
        url_env: String,
        #[arg(long, value_name = "SQL")]
        query: String,
    },
    /// A paged JSON API
    Http(Box<Api>),
}

#[derive(clap::Args)]
pub struct Api {
    /// Of the first page
    url: String,
    /// none, page, offset, cursor or link
    #[arg(long, default_value = "none")]
    paging: Paging,
    /// The query parameter for the page, offset or cursor [default: that word]
    #[arg(long, value_name = "NAME")]
    parameter: Option<String>,
    /// Where each answer has its rows [default: its one list of objects]
    #[arg(long, value_name = "POINTER")]
    rows_at: Option<String>,
    /// Where each answer has the next cursor or link
    #[arg(long, value_name = "POINTER")]
    next_at: Option<String>,
    /// Where an answer has the number of rows
    #[arg(long, value_name = "POINTER")]
    total_at: Option<String>,
    /// The environment variable that holds a bearer token
    #[arg(long, value_name = "VAR")]
    token_env: Option<String>,
    /// For basic authentication
    #[arg(long, value_name = "VAR")]
    user_env: Option<String>,
    #[arg(long, value_name = "VAR")]
    password_env: Option<String>,
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Add { file } => print(&add(context, &file).await?),
            Self::Connect { name, source } => {
                print(&context.connect_table(ConnectTable { name, connector: source.into() }).await?)
            }
            Self::List => print(&context.list_tables(ListTables {}).await?),
            Self::Show { id } => print(&context.get_table(GetTable { id }).await?),
            Self::Delete { id, confirm } => {
                confirm.delete("table", id, context.delete_table(DeleteTable { id })).await
            }
        }
    }
}

pub async fn add(context: &Context, path: &Path) -> Result<DataTable> {
    let name = io::name_of(path.file_name().map_or(path, Path::new));
    tasks::store_table(context, &name, io::open_table(path)?).await
}

impl From<Source> for Connector {
    fn from(source: Source) -> Self {
        match source {
            Source::File { path } => Self::File { path },
            Source::Postgres { url_env, query } => Self::Postgres { url_env, query },
            Source::Http(api) => {
                let Api {
                    url,
                    paging,
                    parameter,
                    rows_at,
                    next_at,
                    total_at,
                    token_env,
                    user_env,
                    password_env,
                } = *api;
                let credentials = SourceCredentials { token_env, user_env, password_env };
                Self::Http(HttpConnector { url, credentials, rows_at, paging, parameter, next_at, total_at })
            }
        }
    }
}
