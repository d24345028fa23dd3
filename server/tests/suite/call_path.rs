//! The call path as a gateway uses it: bytes in, bytes out, and a ledger row on every exit.

use assay_core::{
    calls::{Call, Exchange},
    protocol,
};
use assay_model::{Keyword, Money, conversation::Protocol, usage::Purpose};
use bytes::Bytes;
use serde_json::json;

use crate::support::*;

async fn send(app: &TestApp, model: &str, body: &Bytes) -> Exchange {
    let calls = &app.context.calls;
    let route = calls.catalog.route(&model.parse().unwrap()).await.unwrap();
    let call = Call::new(route, Protocol::Chat, body, Purpose::Replay).unwrap();
    calls.dispatch(&call, calls.admit(&call, None).await.unwrap()).await.unwrap()
}

async fn read_to_end(exchange: Exchange) -> String {
    let bytes = match exchange {
        Exchange::Whole { body, .. } => body.to_vec(),
        Exchange::Stream(mut stream) => {
            let mut bytes = Vec::new();
            while let Some(chunk) = stream.next(false).await {
                bytes.extend(chunk);
            }
            bytes.extend(stream.finish().0);
            bytes
        }
    };
    String::from_utf8(bytes).unwrap()
}

#[tokio::test]
async fn matching_protocols_forward_the_callers_bytes() {
    let app = TestApp::plain().await;
    let body = Bytes::from(
        "{ \"messages\": [{\"role\":\"user\", \"content\":\"\\u0048i\"}],\n \"model\": \"echo\", \"x\": 1.0 }",
    );
    send(&app, "sim:echo", &body).await;
    assert_eq!(app.simulator.requests()[0].body, body);
}

#[tokio::test]
async fn the_caller_reads_answers_and_dead_streams_in_its_own_protocol() {
    let app = TestApp::plain().await;
    for &provider in Protocol::ALL {
        app.add_provider(provider.as_str(), |settings| settings.protocol = provider).await;
        let ask = async |model: &str, stream: bool| {
            let body = with(chat("Several words to echo"), "stream", stream).to_string().into();
            let text = read_to_end(send(&app, &format!("{provider}:{model}"), &body).await).await;
            assert!(text.contains("\"choices\"") || text.contains("\"error\""), "{text}");
            protocol::read_recorded(Protocol::Chat, &text).map(|reply| reply.text())
        };
        assert_eq!(ask("echo", false).await.unwrap(), "Several words to echo");
        assert_eq!(ask("echo", true).await.unwrap(), "Several words to echo");
        assert!(ask("cut_stream", true).await.is_err(), "{provider}");
    }
}

#[tokio::test]
async fn a_stream_that_is_dropped_is_charged_for_what_was_seen() {
    let app = TestApp::start(json!({"rules": [{"text": "word ".repeat(2_000), "chunk_delay_ms": 20}]})).await;
    app.set_prices("sim:echo", "0", "10000", None).await;
    let Exchange::Stream(mut stream) =
        send(&app, "sim:echo", &with(chat("Hi"), "stream", true).to_string().into()).await
    else {
        panic!("not a stream");
    };
    while !String::from_utf8_lossy(&stream.next(false).await.unwrap()).contains("word") {}
    drop(stream);

    let usage = app.usage().await;
    assert_eq!(
        (usage.calls, usage.estimated_calls, app.count("calls WHERE state = 'cancelled'").await),
        (1, 1, 1)
    );
    assert!(usage.cost_usd > Some(Money::ZERO));
}

#[tokio::test]
async fn no_row_is_lost_among_many_calls_at_once() {
    let app = TestApp::plain().await;
    let body = chat("Hi").to_string().into();
    for _ in 0..5 {
        futures::future::join_all((0..101).map(|_| send(&app, "sim:echo", &body))).await;
    }
    assert_eq!(app.usage().await.calls, 505);
}

#[tokio::test]
async fn no_connection_is_a_refusal_that_costs_nothing() {
    let app = TestApp::plain().await;
    // Bound but not listening, so the port is closed and no other test can take it.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    app.add_provider("gone", |settings| {
        settings.base_url = format!("http://{}", closed.local_addr().unwrap())
    })
    .await;
    let Exchange::Whole { outcome, .. } = send(&app, "gone:echo", &chat("Hi").to_string().into()).await
    else {
        panic!("not a whole answer");
    };
    assert!(outcome.retry.is_some());
    assert_has(&outcome.result.unwrap_err().message, "cannot connect to gone");
    assert_eq!((outcome.cost.unwrap().usd, app.usage().await.calls), (Money::ZERO, 0));
}
