//! The commands that listen: `serve`, `demo` and `simulate`.

use std::{
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
};

use assay_core::{Context, auth, json};
use assay_model::{
    Error, Result,
    auth::{CreateUser, Role},
    experiments::LoadDemo,
    operations::{Access, Backend},
};
use assay_simulator::Simulator;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{Exit, io};
use crate::http::{self, Options};

const DEFAULT_ADDRESS: &str = "127.0.0.1:4400";

#[derive(clap::Args)]
pub struct Listen {
    /// The address to listen on; port 0 takes any free port [default: 127.0.0.1:4400]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Open it in the browser
    #[arg(long)]
    open: bool,
}

#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    listen: Listen,
    /// A host name to answer to, besides localhost and IP addresses
    #[arg(long, env = "ASSAY_ALLOWED_HOSTS", value_delimiter = ',', value_name = "NAME")]
    allow_host: Vec<String>,
}

#[derive(clap::Args)]
pub struct Simulate {
    /// The address to listen on; port 0 takes any free port
    #[arg(long, default_value = "127.0.0.1:4410", value_name = "ADDR")]
    listen: SocketAddr,
    /// Scripted answers, delays and faults, as JSON
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
}

pub async fn serve(context: &Context, Serve { listen, allow_host }: Serve) -> Result<Exit> {
    context.allow(Access::Admin)?;
    let listener = bind(listen.listen.as_deref().unwrap_or(DEFAULT_ADDRESS)).await?;
    let mut link = base_url(&listener)?;
    io::tell(format_args!("Assay is listening on {link}"));
    if let Some(token) = auth::issue_setup_token(&context.db).await? {
        link = format!("{link}/setup?token={}", token.0);
        io::tell(format_args!("Create the administrator with this one-use link:\n  {link}"));
    }
    let options = Options { allowed_hosts: allow_host, ..Options::default() };
    serve_until_stopped(context, listener, options, listen.open.then_some(&link)).await
}

pub async fn demo(listen: Listen) -> Result<Exit> {
    let listener = match &listen.listen {
        Some(address) => bind(address).await?,
        // A real server may have the usual port.
        None => match bind(DEFAULT_ADDRESS).await {
            Ok(listener) => listener,
            Err(_) => bind("127.0.0.1:0").await?,
        },
    };
    let folder = tempfile::Builder::new().prefix("assay-demo-").tempdir().map_err(Error::internal)?;
    let context = Context::command_line(
        crate::open_engine(folder.path().join("workspace"), None, io::own_program()?).await?,
    );
    let user = context
        .create_user(CreateUser { name: "demo".to_owned(), password: auth::new_token()?, role: Role::Admin })
        .await?;
    context.load_demo(LoadDemo {}).await?;
    let session = auth::start_session(&context.db, user.id).await?;

    let link = format!("{}/enter?token={}", base_url(&listener)?, session.0);
    io::tell(format_args!(
        "This link signs in to a throwaway workspace, which is deleted when you stop the demo:\n  {link}"
    ));
    let options = Options { demo_session: Some(session), ..Options::default() };
    let outcome = serve_until_stopped(&context, listener, options, listen.open.then_some(&link)).await;
    context.close().await;
    outcome
}

pub async fn simulate(Simulate { listen, script }: Simulate) -> Result<Exit> {
    let script = io::parse(script.as_deref(), json::parse)?;
    let stop = io::stop_signal()?;
    let simulator = Simulator::start(listen, script).await.map_err(|error| cannot_listen(listen, &error))?;
    io::tell(format_args!("The simulator's base URL is {}", simulator.base_url()));
    stop.await;
    Ok(Exit::Done)
}

async fn serve_until_stopped(
    context: &Context,
    listener: TcpListener,
    options: Options,
    open: Option<&String>,
) -> Result<Exit> {
    let stop = io::stop_signal()?;
    if let Some(Err(error)) = open.map(open::that_detached) {
        io::tell(format_args!("The browser did not open: {error}"));
    }
    let stopping = CancellationToken::new();
    let mut server = Box::pin(http::serve(context.engine.clone(), listener, options, stopping.clone()));
    tokio::select! {
        outcome = &mut server => outcome?,
        () = stop => {
            stopping.cancel();
            tokio::join!(server, context.jobs.shut_down()).0?;
        }
    }
    Ok(Exit::Done)
}

async fn bind(address: &str) -> Result<TcpListener> {
    http::listen(address).await.map_err(|error| cannot_listen(address, &error))
}

fn cannot_listen(address: impl std::fmt::Display, error: &std::io::Error) -> Error {
    Error::invalid(format!(
        "cannot listen on {address}: {error}; choose another address with --listen HOST:PORT"
    ))
}

fn base_url(listener: &TcpListener) -> Result<String> {
    let mut address = listener.local_addr().map_err(Error::internal)?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    Ok(format!("http://{address}"))
}
