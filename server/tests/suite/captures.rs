//! Exchanges recorded from real providers, imported and replayed. They are in `ASSAY_TEST_DATA`.

use std::{path::Path, sync::Arc};

use assay_core::protocol;
use assay_model::{conversation::Protocol, operations::prelude::*};
use axum::{Router, body::Bytes, http::StatusCode};
use serde_json::Value;
use tokio::{net::TcpListener, sync::Mutex};
use tokio_util::task::AbortOnDropHandle;

use crate::support::*;

#[tokio::test]
async fn every_recorded_exchange_imports_and_replays_with_nothing_lost() {
    let Ok(data) = std::env::var("ASSAY_TEST_DATA") else { return };
    let folder = Path::new(&data).join("captures");
    let index = std::fs::read_to_string(folder.join("index.csv")).unwrap();
    assert!(index.lines().count() > 20);
    let app = TestApp::plain().await;

    for line in index.lines().skip(1) {
        let [name, protocol, _, status, response_file, ..] = line.split(',').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let read = |file: &str| std::fs::read_to_string(folder.join(name).join(file)).unwrap();
        let (request, response) = (read("request.json"), read(response_file));
        let protocol: Protocol = protocol.parse().unwrap();
        let status: StatusCode = status.parse().unwrap();

        let received = Arc::new(Mutex::new(Bytes::new()));
        let content_type =
            if response_file.ends_with(".sse") { "text/event-stream" } else { "application/json" };
        let (record, answer) = (
            received.clone(),
            (status, [("content-type", content_type), ("retry-after", "0")], response.clone()),
        );
        let provider = Router::new().fallback(async move |body: Bytes| {
            *record.lock().await = body;
            answer
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let base_url = format!("http://{}", listener.local_addr().unwrap());
        let _provider = AbortOnDropHandle::new(
            tokio::runtime::Handle::current().spawn(axum::serve(listener, provider).into_future()),
        );
        app.add_provider(name, |settings| {
            *settings =
                ProviderSettings { protocol, billing: Billing::Free, ..ProviderSettings::at(&base_url) }
        })
        .await;

        let experiment =
            app.ok(ImportExperiment { response: Some(response.clone()), ..import(&request) }).await;
        let batch = app.replay(Replay { provider: Some(name.into()), ..Replay::of(experiment.id) }).await;
        let run = app.runs(&batch).await.remove(0);

        let mut sent: Value = serde_json::from_slice(&received.lock().await).unwrap();
        let original: Value = serde_json::from_str(&request).unwrap();
        if original.get("stream_options").is_none() {
            // The one addition: a Chat stream is asked for its usage.
            sent.as_object_mut().unwrap().shift_remove("stream_options");
        }
        assert_eq!(sent.to_string(), original.to_string(), "{name}");
        assert_eq!(run.response.as_deref(), Some(response.as_str()), "{name}");
        assert_eq!(run.reply, protocol::read_recorded(protocol, &response).ok(), "{name}");
        assert!(!run.listing.simulated);
    }
}
