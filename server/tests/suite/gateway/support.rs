//! A client of the gateway, and a provider that sends exact bytes.

use std::{
    convert::Infallible,
    io::{BufRead, BufReader},
    process::Child,
    time::Duration,
};

use assay_core::protocol;
pub use assay_model::{
    Keyword, Money,
    conversation::{Protocol, Reply},
    operations::prelude::*,
};
use bytes::Bytes;
use futures::StreamExt;
use reqwest::{RequestBuilder, header::HeaderMap};
pub use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

pub use crate::support::*;

pub const CHAT: &str = "/v1/chat/completions";

pub struct Caller {
    pub url: String,
    pub key: String,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

/// `assay serve` as a process of its own.
pub struct Served {
    pub url: String,
    pub child: Child,
}

impl TestApp {
    pub async fn caller(&self, controls: Value) -> Caller {
        let key = self
            .ok(CreateKey { controls: parse(controls), ..CreateKey::plain("app", KeyRole::Gateway) })
            .await;
        Caller { url: self.url.clone(), key: key.key.0 }
    }

    pub async fn anyone(&self) -> Caller {
        self.caller(json!({})).await
    }

    /// `words` are those of `assay route`.
    pub async fn route(&self, words: &str) {
        let ran = self.workspace.run(&format!("route {words}")).await;
        assert_eq!(ran.code, 0, "{}", ran.stderr);
        // Any administrator's operation makes this process read its settings again.
        self.ok(ListRoutes {}).await;
    }

    /// Adds `chat`, `responses` and `messages`, which speak those protocols.
    pub async fn add_every_protocol(&self) {
        for &protocol in Protocol::ALL {
            self.add_provider(protocol.as_str(), |settings| settings.protocol = protocol).await;
        }
    }

    /// A provider that answers every request with these pieces, pausing after each.
    pub async fn add_verbatim(
        &self,
        name: &str,
        content_type: &'static str,
        pieces: Vec<Bytes>,
    ) -> AbortOnDropHandle<()> {
        let answer = move |_: Bytes| {
            let paced = futures::stream::iter(pieces.clone()).then(async |piece| {
                tokio::time::sleep(Duration::from_millis(1)).await;
                Ok::<_, Infallible>(piece)
            });
            std::future::ready(([("content-type", content_type)], axum::body::Body::from_stream(paced)))
        };
        self.add_server(name, axum::Router::new().fallback(answer)).await
    }

    pub async fn add_server(&self, name: &str, router: axum::Router) -> AbortOnDropHandle<()> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let base_url = format!("http://{}", listener.local_addr().unwrap());
        self.add_provider(name, |settings| settings.base_url = base_url).await;
        let serve = async move { axum::serve(listener, router).await.unwrap() };
        AbortOnDropHandle::new(tokio::runtime::Handle::current().spawn(serve))
    }

    /// The models that the simulator was asked for, in order.
    pub fn models_called(&self) -> Vec<String> {
        self.sent().iter().map(|body| body["model"].as_str().unwrap().to_owned()).collect()
    }

    pub fn sent(&self) -> Vec<Value> {
        self.simulator
            .requests()
            .iter()
            .map(|request| serde_json::from_slice(&request.body).unwrap())
            .collect()
    }

    pub async fn latest(&self) -> ServedRequest {
        self.ok(ListRequests::default()).await.requests.remove(0)
    }

    pub async fn spent_today(&self) -> Money {
        self.ok(ListKeys {}).await.iter().map(|key| key.spent_today_usd).sum()
    }
}

impl Caller {
    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        client().request(method.parse().unwrap(), format!("{}{path}", self.url)).bearer_auth(&self.key)
    }

    pub async fn post(&self, path: &str, body: &Value) -> Answer {
        Answer::to(self.request("POST", path).json(body)).await
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::to(self.request("GET", path)).await
    }

    pub async fn ask(&self, model: &str) -> Answer {
        self.post(CHAT, &asking(model)).await
    }

    pub async fn ask_in(&self, protocol: Protocol, model: &str, stream: bool) -> Answer {
        let body = match protocol {
            Protocol::Chat => asking(model),
            Protocol::Responses => json!({"model": model, "input": QUESTION}),
            Protocol::Messages => {
                json!({"model": model, "max_tokens": 500, "messages": [{"role": "user", "content": QUESTION}]})
            }
        };
        self.post(&format!("/v1{}", protocol::path(protocol)), &with(body, "stream", stream)).await
    }

    /// Reads a stream until `word` has come, and hands it over unfinished.
    pub async fn read_until(&self, body: Value, word: &str) -> reqwest::Response {
        let mut response = self.request("POST", CHAT).json(&with(body, "stream", true)).send().await.unwrap();
        assert_eq!(response.status(), 200);
        while !String::from_utf8_lossy(&response.chunk().await.unwrap().unwrap()).contains(word) {}
        response
    }
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: response.text().await.unwrap(),
        }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    #[track_caller]
    pub fn reply(&self) -> Reply {
        assert_eq!(self.status, 200, "{}", self.text);
        protocol::read_recorded(Protocol::Chat, &self.text).unwrap()
    }

    /// The model that answered.
    #[track_caller]
    pub fn model(&self) -> &str {
        self.reply();
        self.header("x-assay-model")
    }

    #[track_caller]
    pub fn assert_refused(&self, status: u16, part: &str) {
        assert_eq!(self.status, status, "{}", self.text);
        assert_has(&self.json()["error"].to_string(), part);
    }
}

impl Served {
    pub fn start(workspace: &Workspace) -> Self {
        let mut child = workspace.command("serve --listen 127.0.0.1:0").spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { url: line.trim().rsplit(' ').next().unwrap().to_owned(), child }
    }

    pub fn caller(&self, of: &Caller) -> Caller {
        Caller { url: self.url.clone(), key: of.key.clone() }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub const QUESTION: &str = "Several words to echo, 你好";

pub fn asking(model: &str) -> Value {
    with(chat(QUESTION), "model", model)
}

pub fn dollars(text: &str) -> Money {
    text.parse().unwrap()
}

pub fn frame(data: impl std::fmt::Display) -> Bytes {
    format!("data: {data}\n\n").into()
}

pub fn delta(text: &str, finish: Option<&str>) -> Value {
    json!({"id": "c", "choices": [{"index": 0, "delta": {"content": text}, "finish_reason": finish}]})
}
