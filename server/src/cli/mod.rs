//! The command line. Results go to stdout as JSON; progress and errors go to stderr.

mod accounts;
mod agent;
mod bundles;
mod diff;
mod experiments;
mod foreground;
mod import;
pub(crate) mod io;
mod keys;
mod league;
mod logs;
mod providers;
mod replay;
mod review;
mod routes;
mod serve;
mod tasks;
mod traffic;

use std::{path::PathBuf, process::ExitCode};

use assay_core::{Context, Mandate, experiments::agent::local_context, jobs};
use assay_model::{Error, ErrorKind, Money, Result, operations::Backend, usage::GetUsage};
use clap::{Parser, Subcommand};

/// Tells you, with evidence, whether a change to your LLM system is better and what it will cost.
#[derive(Parser)]
#[command(name = "assay", version, after_help = EXIT_CODES)]
struct Cli {
    /// The folder that holds the data [default: the platform's data folder]
    #[arg(long, global = true, env = "ASSAY_WORKSPACE", value_name = "FOLDER")]
    workspace: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str = "ASSAY_DATABASE_URL selects PostgreSQL in place of the workspace's SQLite file.\n\n\
    Exit codes: 0 done, 2 bad input or configuration, 3 checks failed, 4 execution or transport failure, 130 cancelled.";

#[derive(Subcommand)]
enum Command {
    /// Try Assay in a throwaway workspace, with a synthetic experiment and a simulated model
    Demo(serve::Listen),
    /// Serve a simulated provider
    Simulate(serve::Simulate),
    /// Serve the pages, the HTTP API and the gateway
    Serve(serve::Serve),
    /// Rate models: from shadow evaluation, or from a file of votes
    #[command(subcommand)]
    League(league::Command),
    #[command(flatten)]
    InWorkspace(WorkspaceCommand),
}

#[derive(Subcommand)]
enum WorkspaceCommand {
    /// Import a request, a curl command, a capture or a log record as an experiment
    Import(import::Import),
    #[command(flatten)]
    Experiments(experiments::Command),
    #[command(flatten)]
    Replay(replay::Command),
    #[command(flatten)]
    Bundles(bundles::Command),
    /// Show one of an experiment's diffs
    Diff(diff::Diff),
    /// Comment on a diff, hand the review to an agent, and answer it
    #[command(subcommand)]
    Review(review::Command),
    /// Manage the coding agent that reviews are sent to
    #[command(subcommand)]
    Agent(agent::Command),
    /// Serve experiments to a coding agent, over MCP on stdin and stdout
    Mcp {
        /// What the session's replays may cost together, in dollars [default: 5]
        #[arg(long, value_name = "USD")]
        max_cost: Option<Money>,
    },
    #[command(flatten)]
    Tasks(tasks::Command),
    /// Manage providers
    #[command(subcommand)]
    Provider(providers::ProviderCommand),
    /// Manage models and their prices
    #[command(subcommand)]
    Model(providers::ModelCommand),
    #[command(flatten)]
    Logs(logs::Command),
    /// Sum the ledger
    Usage,
    /// Manage users
    #[command(subcommand)]
    User(accounts::UserCommand),
    /// Manage API keys
    #[command(subcommand)]
    Key(keys::Command),
    /// Manage the gateway's routes, aliases and policy
    #[command(subcommand)]
    Route(routes::Command),
    /// Look at the gateway's traffic
    #[command(subcommand)]
    Traffic(traffic::Command),
}

#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Done = 0,
    BadInput = 2,
    ChecksFailed = 3,
    ExecutionFailed = 4,
    Cancelled = 130,
}

pub async fn main() -> ExitCode {
    // `cargo leptos watch` starts the binary without arguments.
    let is_watched = cfg!(feature = "watch") && std::env::args_os().len() == 1;
    let cli = if is_watched { Cli::parse_from(["assay", "serve"]) } else { Cli::parse() };
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(tracing::Level::WARN)
        .with_target(false)
        .init();
    let exit = run(cli).await.unwrap_or_else(|error| {
        io::tell(format_args!("error: {error}"));
        match error.kind {
            ErrorKind::Upstream | ErrorKind::Internal => Exit::ExecutionFailed,
            _ => Exit::BadInput,
        }
    });
    ExitCode::from(exit as u8)
}

async fn run(cli: Cli) -> Result<Exit> {
    match cli.command {
        Command::Demo(listen) => serve::demo(listen).await,
        Command::Simulate(options) => serve::simulate(options).await,
        Command::Serve(options) => {
            in_workspace(cli.workspace, async |context| serve::serve(context, options).await).await
        }
        Command::League(league::Command::Rate(rate)) => rate.run(),
        Command::League(league::Command::InWorkspace(command)) => {
            in_workspace(cli.workspace, async |context| command.run(context).await).await
        }
        Command::InWorkspace(command) => {
            in_workspace(cli.workspace, async |context| command.run(context).await).await
        }
    }
}

async fn in_workspace(
    folder: Option<PathBuf>,
    work: impl AsyncFnOnce(&Context) -> Result<Exit>,
) -> Result<Exit> {
    let folder = folder.or_else(|| Some(dirs::data_dir()?.join("assay")));
    let folder =
        folder.ok_or_else(|| Error::invalid("there is no home folder; name a workspace with --workspace"))?;
    let database_url = std::env::var("ASSAY_DATABASE_URL").ok().filter(|url| !url.is_empty());
    let context = local_context(crate::open_engine(folder, database_url, io::own_program()?).await?).await?;
    jobs::recover_abandoned(&context.db).await?;
    let outcome = work(&context).await;
    context.close().await;
    outcome
}

impl WorkspaceCommand {
    async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Experiments(command) => command.run(context).await,
            Self::Import(command) => command.run(context).await,
            Self::Logs(command) => command.run(context).await,
            Self::Replay(command) => command.run(context).await,
            Self::Tasks(command) => command.run(context).await,
            Self::Bundles(command) => command.run(context).await,
            Self::Diff(command) => command.run(context).await,
            Self::Review(command) => command.run(context).await,
            Self::Agent(command) => command.run(context),
            Self::Mcp { max_cost } => {
                tokio::select! {
                    outcome = crate::mcp::serve(context, Mandate::session(max_cost)) => outcome?,
                    () = io::stop_signal()? => context.jobs.abort(),
                }
                Ok(Exit::Done)
            }
            Self::Provider(command) => command.run(context).await,
            Self::Model(command) => command.run(context).await,
            Self::Usage => io::print(&context.get_usage(GetUsage::default()).await?),
            Self::User(command) => command.run(context).await,
            Self::Key(command) => command.run(context).await,
            Self::Route(command) => command.run(context).await,
            Self::Traffic(command) => command.run(context).await,
        }
    }
}
