//! Who can reach what, and the checks that every request passes.

use assay_model::{
    MAX_BODY_BYTES, MAX_IMPORT_BYTES,
    operations::{OPERATIONS, prelude::*},
};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::*;

const ANONYMOUS_OPERATIONS: &[&str] = &["get_sign_in_state", "sign_in", "set_up"];

/// Written out, so that opening an operation to members takes a deliberate change here.
const MEMBER_OPERATIONS: &str = "sign_out change_password list_model_choices get_job cancel_job resume_job \
    import_experiment load_demo list_experiments get_experiment get_source rename_experiment delete_experiment \
    get_editable_fields preview_change create_candidate delete_candidate create_scenario delete_scenario \
    plan_replay start_replay list_batches get_batch delete_batch list_runs get_run get_diff \
    list_import_entries list_log_source_choices list_edits group_edits get_discussion get_activity create_draft \
    update_draft delete_draft finish_review delete_review get_handoff create_reply delete_reply resolve_thread \
    check_export export_bundle import_bundle get_agent dispatch_review get_dispatch_output \
    list_tables get_table import_table delete_table list_operators list_pipelines get_pipeline check_pipeline \
    create_pipeline save_pipeline declare_pipeline start_version delete_pipeline read_pipeline_file \
    write_pipeline_file propose_pipeline estimate_run run_pipeline get_pipeline_run delete_pipeline_run \
    get_results explain_pair list_judgments open_judgment";

/// Every server function, route and page, with any parameter filled in.
fn everything() -> Vec<(&'static str, String)> {
    assay_app::register_server_functions();
    let functions: Vec<String> =
        leptos::server_fn::axum::server_fn_paths().map(|(path, _)| path.to_owned()).collect();
    assert_eq!(functions.len(), OPERATIONS.len());
    let pages = leptos_axum::generate_route_list(assay_app::App);
    assert!(pages.len() >= 10);

    let routes =
        assay::http::routes().into_iter().map(|(path, _)| path).filter(|&path| path != "/api/{operation}");
    let routes =
        routes.map(|path| (if path.starts_with("/upload") { "POST" } else { "GET" }, path.to_owned()));
    let pages = pages.iter().map(|page| ("GET", page.path().to_owned()));
    let all = functions.into_iter().map(|path| ("POST", path)).chain(routes).chain(pages);
    let fill = |segment| {
        if str::starts_with(segment, '{') { "01900000-0000-7000-8000-000000000000" } else { segment }
    };
    let mut all: Vec<_> = all.collect();
    for (_, path) in &mut all {
        *path = path.clone().leak().split('/').map(fill).collect::<Vec<_>>().join("/");
    }
    // Last, since it ends the session that walks the list.
    all.sort_by_key(|(_, path)| path == "/api/sign_out");
    all
}

fn is_anonymous(path: &str) -> bool {
    ["/ready", "/sign-in", "/setup"].contains(&path)
        || path.starts_with("/pkg/")
        || path.strip_prefix("/api/").is_some_and(|name| ANONYMOUS_OPERATIONS.contains(&name))
}

#[tokio::test]
async fn without_credentials_only_sign_in_assets_and_ready_answer() {
    let app = TestApp::plain().await;
    for (method, path) in everything() {
        let response = app.request(method, &path).json(&json!({})).send().await.unwrap();
        let goes_to_sign_in =
            response.headers().get("location").is_some_and(|to| to.as_bytes().starts_with(b"/sign-in"));
        let is_refused = response.status() == 401 || (response.status() == 303 && goes_to_sign_in);
        assert_eq!(is_refused, !is_anonymous(&path), "{method} {path}: {}", response.status());
    }
}

#[tokio::test]
async fn a_member_reaches_experiments_and_nothing_of_the_administrators() {
    let app = TestApp::plain().await;
    let cookie = app.sign_in_as("member", Role::Member).await;
    for (method, path) in everything().into_iter().filter(|(_, path)| path != "/enter") {
        let response =
            app.request(method, &path).header("cookie", &cookie).json(&json!({})).send().await.unwrap();
        let is_for_administrators = match path.strip_prefix("/api/").filter(|_| method == "POST") {
            Some(name) => {
                !is_anonymous(&path) && !MEMBER_OPERATIONS.split_whitespace().any(|open| open == name)
            }
            None => ["/settings", "/gateway", "/workbench", "/metrics", "/download/l", "/events/labs"]
                .iter()
                .any(|root| path.starts_with(root)),
        };
        let status = response.status();
        assert_eq!(status == 403, is_for_administrators, "{method} {path}: {status}");
        assert!(status != 401 && !status.is_server_error(), "{method} {path}: {status}");
        assert!(
            !response.text().await.unwrap().contains(&app.simulator.base_url()),
            "{path} shows a provider"
        );
    }
}

#[tokio::test]
async fn a_name_that_was_not_allowed_is_refused_except_by_ready() {
    let app = TestApp::plain().await;
    for (host, path, status) in [
        ("rebound.example", "/sign-in", 403),
        ("localhost.rebound.example:4400", "/sign-in", 403),
        ("rebound.example", "/ready", 200),
        ("Assay.example:443", "/sign-in", 200),
        ("localhost:4400", "/sign-in", 200),
        ("[::1]:4400", "/sign-in", 200),
    ] {
        assert_eq!(
            app.request("GET", path).header("host", host).send().await.unwrap().status(),
            status,
            "{host}{path}"
        );
    }
}

#[tokio::test]
async fn another_site_cannot_write_with_the_users_cookie() {
    let app = TestApp::plain().await;
    let cookie = app.sign_in_as("member", Role::Member).await;
    for (name, value, status) in [
        ("origin", "https://other.example", 403),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "null", 403),
        ("sec-fetch-site", "same-site", 403),
        ("content-type", "text/plain", 403),
        ("origin", app.url.as_str(), 200),
    ] {
        let request =
            app.request("POST", "/api/load_demo").header("cookie", &cookie).header(name, value).body("{}");
        assert_eq!(request.send().await.unwrap().status(), status, "{name}: {value}");
    }
    assert_eq!(app.count("experiments").await, 1);
}

#[tokio::test]
async fn every_script_in_a_page_carries_the_policys_fresh_nonce() {
    let app = TestApp::plain().await;
    let mut nonces = Vec::new();
    for _ in 0..2 {
        let response = app.request("GET", "/sign-in").send().await.unwrap();
        let policy = response.headers()["content-security-policy"].to_str().unwrap().to_owned();
        assert_has(&policy, "frame-ancestors 'none'");
        let nonce = policy.split("'nonce-").nth(1).unwrap().split('\'').next().unwrap().to_owned();
        let page = response.text().await.unwrap();
        assert!(page.contains("<script"));
        for script in page.split("<script").skip(1) {
            assert_has(script.split('>').next().unwrap(), &nonce);
        }
        nonces.push(nonce);
    }
    assert_ne!(nonces[0], nonces[1]);
}

#[tokio::test]
async fn assets_come_compressed_from_the_binary() {
    let app = TestApp::plain().await;
    let page = app.request("GET", "/sign-in").send().await.unwrap().text().await.unwrap();
    let path = page.split('"').find(|text| text.ends_with("/assay.css")).unwrap();
    let plain = app.request("GET", path).send().await.unwrap().text().await.unwrap();
    let gzipped = app.request("GET", path).header("accept-encoding", "gzip").send().await.unwrap();
    assert_eq!(gzipped.headers()["content-encoding"], "gzip");
    assert_has(gzipped.headers()["cache-control"].to_str().unwrap(), "immutable");
    assert_eq!(
        std::io::read_to_string(flate2::read::GzDecoder::new(&gzipped.bytes().await.unwrap()[..])).unwrap(),
        plain
    );
}

#[tokio::test]
async fn an_oversized_body_is_refused_by_its_length_alone() {
    let app = TestApp::plain().await;
    for (path, length, limit) in [
        ("/api/import_experiment", MAX_BODY_BYTES + 1, "32 MiB"),
        ("/upload/experiment", MAX_IMPORT_BYTES * 2, "128 MiB"),
    ] {
        let mut stream = tokio::net::TcpStream::connect(app.url.trim_start_matches("http://")).await.unwrap();
        let head = format!(
            "POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\nContent-Length: {length}\r\n\r\n",
            app.admin_key
        );
        stream.write_all(head.as_bytes()).await.unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).await.unwrap();
        assert_has(&response, "413");
        assert_has(&response, limit);
    }
}

#[tokio::test]
async fn a_body_just_under_the_limit_is_read() {
    let app = TestApp::plain().await;
    let body = format!("{{{}}}", " ".repeat(MAX_BODY_BYTES - 2));
    let request = app.request("POST", "/api/list_experiments").bearer_auth(&app.admin_key).body(body);
    assert_eq!(request.send().await.unwrap().status(), 200);
}

#[tokio::test]
async fn a_malformed_or_misspelt_body_is_a_clear_error() {
    let app = TestApp::plain().await;
    for (body, part) in [("{\"search\": ", "line 1"), ("{\"serach\": \"x\"}", "serach")] {
        let response = app
            .request("POST", "/api/list_experiments")
            .bearer_auth(&app.admin_key)
            .body(body)
            .send()
            .await
            .unwrap();
        assert_eq!(response.status(), 400);
        assert_has(response.json::<Value>().await.unwrap()["message"].as_str().unwrap(), part);
    }
}

#[tokio::test]
async fn openapi_describes_every_operation() {
    let app = TestApp::plain().await;
    let response = app.request("GET", "/api/openapi.json").bearer_auth(&app.admin_key).send().await.unwrap();
    let document: Value = response.json().await.unwrap();
    for (path, _) in OPERATIONS {
        let reference =
            &document["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"]["$ref"];
        assert!(document.pointer(&reference.as_str().unwrap()[1..]).is_some(), "{path}");
    }
}
