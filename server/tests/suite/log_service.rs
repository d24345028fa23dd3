//! A stand-in for a log API or a logging gateway, which answers as a test tells it to.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    http::{HeaderMap, Uri},
    response::{IntoResponse, Response},
};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub struct LogService {
    pub url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

#[derive(Clone)]
pub struct Asked {
    /// The path and the query, as they were sent.
    pub target: String,
    pub headers: HeaderMap,
    /// How often this target was asked for before.
    pub earlier: usize,
}

impl LogService {
    /// Where `answer` gives `None`, the request is never answered.
    pub async fn start(answer: impl Fn(&Asked) -> Option<Response> + Send + Sync + 'static) -> Self {
        let (asked, answer) = (Arc::new(Mutex::new(Vec::<Asked>::new())), Arc::new(answer));
        let seen = asked.clone();
        let handle = move |uri: Uri, headers: HeaderMap| {
            let (target, mut seen) = (uri.to_string(), seen.lock().unwrap());
            let earlier = seen.iter().filter(|asked| asked.target == target).count();
            let asked = Asked { target, headers, earlier };
            let response = answer(&asked);
            seen.push(asked);
            async move {
                match response {
                    Some(response) => response,
                    None => std::future::pending().await,
                }
            }
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let serve = axum::serve(listener, Router::new().fallback(handle)).into_future();
        Self { url, asked, _server: AbortOnDropHandle::new(tokio::runtime::Handle::current().spawn(serve)) }
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}

impl Asked {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

pub fn answer(response: impl IntoResponse) -> Option<Response> {
    Some(response.into_response())
}
