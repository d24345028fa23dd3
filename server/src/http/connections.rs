//! Accepting connections, and ending them when the server stops.

use std::{convert::Infallible, io, net::SocketAddr, pin::pin, time::Duration};

use axum::{body::Body, extract::Request, response::Response};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::{
    net::{TcpListener, TcpSocket, lookup_host},
    task::JoinSet,
};
use tokio_util::sync::CancellationToken;

/// How long open requests may take to finish once the server is asked to stop.
const DRAIN: Duration = Duration::from_secs(5);
/// Connections that wait to be accepted. The usual 128 drops part of a burst.
const BACKLOG: u32 = 4_096;
/// A stream takes two files, and the usual limit is 1,024. macOS allows no more than the last of these.
const OPEN_FILES: [u64; 2] = [1 << 20, 10_240];

pub async fn listen(address: &str) -> io::Result<TcpListener> {
    let (allowed, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
    for files in OPEN_FILES.map(|files| files.min(most)) {
        if files <= allowed || setrlimit(Resource::RLIMIT_NOFILE, files, most).is_ok() {
            break;
        }
    }

    let address = lookup_host(address).await?.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Returns only when every request has ended or been dropped, so that each call has settled by then.
pub async fn serve<F>(
    listener: TcpListener,
    stopping: &CancellationToken,
    handle: impl Fn(Request, SocketAddr) -> F + Clone + Send + 'static,
) where
    F: Future<Output = Response> + Send,
{
    let mut connections = JoinSet::new();
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            Some(_) = connections.join_next() => continue,
            () = stopping.cancelled() => break,
        };
        let Ok((stream, peer)) = accepted else {
            // Out of files, most likely. Some will be closed.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let (handle, stopping) = (handle.clone(), stopping.child_token());
        connections.spawn(async move {
            let service = service_fn(move |request: Request<_>| {
                let response = handle(request.map(Body::new), peer);
                async move { Ok::<_, Infallible>(response.await) }
            });
            let mut connection = pin!(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            if stopping.run_until_cancelled(&mut connection).await.is_none() {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
        });
    }
    drop(listener);
    let _ = tokio::time::timeout(DRAIN, async { while connections.join_next().await.is_some() {} }).await;
    connections.shutdown().await;
}
