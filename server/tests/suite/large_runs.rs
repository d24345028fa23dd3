//! Large runs in parts, and pages under load.

use assay_core::support::sha256;
use assay_model::{RunId, conversation::Part, operations::prelude::*};
use futures::{StreamExt, stream};
use reqwest::Response;
use serde_json::{Value, json};

use crate::support::*;

/// In base64, the bytes `Man` and `Sun`, each 100,000 times.
fn pictures() -> [String; 2] {
    ["TWFu", "U3Vu"].map(|group| group.repeat(100_000))
}

fn with_images(urls: &[&str]) -> Value {
    let parts =
        Vec::from_iter(urls.iter().map(|url| json!({"type": "image_url", "image_url": {"url": url}})));
    json!({"model": "echo", "messages": [{"role": "user", "content": parts}, {"role": "user", "content": "Which?"}]})
}

async fn get(app: &TestApp, path: &str) -> Response {
    app.request("GET", path).bearer_auth(&app.admin_key).send().await.unwrap()
}

async fn outline(app: &TestApp, id: RunId) -> Run {
    let text = get(app, &RunMedia::Outline.path(id)).await.text().await.unwrap();
    assert!(text.len() < 5000, "the outline has {} bytes", text.len());
    serde_json::from_str(&text).unwrap()
}

fn image_urls(parts: &[Part]) -> Vec<String> {
    let urls = parts.iter().flat_map(|part| match part {
        Part::Image(image) => vec![image.url.clone()],
        Part::ToolResult(result) => image_urls(&result.parts),
        _ => Vec::new(),
    });
    urls.collect()
}

#[tokio::test]
async fn an_outline_has_addresses_that_serve_the_images_and_get_run_has_them_whole() {
    let app = TestApp::plain().await;
    let [man, sun] = pictures();
    let (png, jpeg) =
        (format!("data:image/png;base64,{man}"), format!("data:IMAGE/JPEG;q=1;base64,\n{sun}\n"));
    let urls = [&png, "https://pictures.example/a.png", &jpeg];
    let run = app.run_once(with_images(&urls), "sim:echo").await;
    assert_eq!(image_urls(&run.messages[0].parts), urls);
    assert_eq!(run.request["messages"], with_images(&urls)["messages"]);

    let outline = outline(&app, run.listing.id).await;
    assert_eq!((&outline.listing, &outline.reply), (&run.listing, &run.reply));
    let addresses = image_urls(&outline.messages[0].parts);
    assert_eq!(addresses[1], urls[1]);
    for (address, content_type, bytes) in
        [(&addresses[0], "image/png", "Man"), (&addresses[2], "image/jpeg", "Sun")]
    {
        assert!(RunMedia::is_image_path(address));
        assert_eq!(app.request("GET", address).send().await.unwrap().status(), 401);
        let image = get(&app, address).await;
        assert_eq!(image.headers()["content-type"], content_type);
        assert_eq!(image.headers()["x-content-type-options"], "nosniff");
        assert_eq!(image.headers()["cache-control"], "private, max-age=31536000, immutable");
        assert!(image.text().await.unwrap() == bytes.repeat(100_000));
    }

    app.ok(DeleteBatch { id: run.listing.batch }).await;
    assert_eq!(get(&app, &addresses[0]).await.status(), 404);
}

#[tokio::test]
async fn images_in_tool_results_and_other_payloads_leave_the_outline_too() {
    let app = TestApp::plain().await;
    app.add_provider("native", |settings| settings.protocol = "messages".parse().unwrap()).await;
    let [man, sun] = pictures();
    let block = |kind, media_type, data| json!({"type": kind, "source": {"type": "base64", "media_type": media_type, "data": data}});
    let request = json!({"model": "echo", "max_tokens": 10, "system": "Look.", "messages": [
        {"role": "user", "content": [block("document", "application/pdf", &man)]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "look", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": [block("image", "image/webp", &sun)]}]},
    ]});
    let outline = outline(&app, app.run_once(request, "native:echo").await.listing.id).await;
    let addresses = image_urls(&outline.messages.last().unwrap().parts);
    assert!(get(&app, &addresses[0]).await.text().await.unwrap() == "Sun".repeat(100_000));
}

#[tokio::test]
async fn only_valid_raster_images_are_served() {
    let app = TestApp::plain().await;
    let svg = format!("data:image/svg+xml;base64,{}", pictures()[0]);
    let urls =
        [&svg, "data:text/html;base64,TWFu", "/media/runs/../../ready/images/0", "data:image/png;base64,???"];
    let id = app.run_once(with_images(&urls), "sim:echo").await.listing.id;
    let shown = image_urls(&outline(&app, id).await.messages[0].parts);
    assert_eq!(
        Vec::from_iter(shown.iter().map(|url| RunMedia::is_image_path(url))),
        [false, false, false, true]
    );
    assert_has(&get(&app, &shown[3]).await.text().await.unwrap(), "is not valid base64");
    assert_eq!(get(&app, &RunMedia::Image(1).path(id)).await.status(), 404);
}

#[tokio::test]
async fn the_raw_view_cuts_base64_short_and_the_download_is_exact() {
    let app = TestApp::plain().await;
    let png = format!("data:image/png;base64,{}", pictures()[0]);
    for (request, is_shortened) in [(with_images(&[&png]), true), (chat(&"word\n".repeat(2000)), false)] {
        let run = app.run_once(request, "sim:echo").await;
        let bodies: RunBodies = get(&app, &RunMedia::Bodies.path(run.listing.id)).await.json().await.unwrap();
        assert_eq!((bodies.is_shortened, &bodies.response), (is_shortened, &run.response));
        if is_shortened {
            assert_has(&bodies.request, "TW… (399958 more bytes)\"");
        } else {
            assert_eq!(bodies.request, format!("{:#}", run.request));
        }
        let file = get(&app, &RunMedia::Request.path(run.listing.id)).await;
        assert_has(file.headers()["content-disposition"].to_str().unwrap(), "attachment");
        assert_eq!(sha256(file.bytes().await.unwrap()), run.request_hash);
    }
}

/// Only the nonce of a page differs from one render to the next.
async fn page_without_nonce(app: &TestApp, path: &str) -> String {
    let response = get(app, path).await;
    assert_eq!(response.status(), 200);
    let page = response.text().await.unwrap();
    page.replace(page.split("nonce=\"").nth(1).unwrap().split('"').next().unwrap(), "")
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn a_page_arrives_whole_and_the_same_however_many_render_at_once() {
    let app = TestApp::plain().await;
    let experiment = app.import(chat("Hello")).await;
    app.add_candidate(experiment, be_kind()).await;
    app.replay(on(experiment, "sim:echo")).await;
    let path = format!("/experiments/{experiment}");
    let first = page_without_nonce(&app, &path).await;
    assert_has(&first, "aria-label=\"Prompt diff\"");
    assert_has(&first, "aria-label=\"Response diff\"");

    // Leptos raises this process-wide flag while it lists routes. A resource that starts then never loads.
    let _listing_routes = leptos::server::SuppressResourceLoad::new();
    for at_once in [1, 50] {
        let pages =
            stream::repeat_with(|| page_without_nonce(&app, &path)).take(150).buffer_unordered(at_once);
        // The limit only keeps a broken test from hanging.
        let pages = tokio::time::timeout(std::time::Duration::from_secs(600), pages.collect::<Vec<_>>());
        assert!(pages.await.unwrap().iter().all(|page| *page == first));
    }
}
