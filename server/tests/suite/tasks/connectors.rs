use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use axum::{Json, Router, extract::Query, routing::get};
use tokio_util::task::AbortOnDropHandle;

use super::support::*;

/// 1,000 rows, ten to a page, under every kind of paging. It counts its requests.
async fn api() -> (String, Arc<AtomicU32>, AbortOnDropHandle<std::io::Result<()>>) {
    let (listener, requests) =
        (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(AtomicU32::new(0)));
    let (url, counted) = (format!("http://{}/rows", listener.local_addr().unwrap()), requests.clone());
    let page = async move |Query(query): Query<HashMap<String, usize>>| {
        counted.fetch_add(1, Ordering::Relaxed);
        let start = query
            .get("page")
            .map(|page| (page - 1) * 10)
            .or(query.get("from0").map(|page| page * 10))
            .or(query.get("offset").or(query.get("cursor")).copied())
            .unwrap_or(0);
        let (rows, next) = (
            (start..1_000).take(10).map(|id| json!({"id": id, "name": format!("Shop {id}")})),
            Some(start + 10).filter(|&next| next < 1_000),
        );
        Json(
            json!({"rows": Value::from_iter(rows), "total": 1_000, "next": next, "link": next.map(|next| format!("?cursor={next}"))}),
        )
    };
    let server = axum::serve(listener, Router::new().route("/rows", get(page))).into_future();
    (url, requests, AbortOnDropHandle::new(tokio::runtime::Handle::current().spawn(server)))
}

async fn drawn(app: &TestApp, table: &DataTable, sample: Value) -> (Vec<u32>, Option<String>) {
    let pipeline =
        app.ok(CreatePipeline { spec: spec(table, json!([{"id": "tidy", "kind": "clean"}])) }).await;
    let run = app.run_with(&pipeline, json!({"sample": sample})).await;
    let text = app.result(&run, "format=csv").await;
    (
        text.lines().skip(1).map(|line| line.split(',').next().unwrap().parse().unwrap()).collect(),
        run.input_note,
    )
}

#[tokio::test]
async fn an_api_is_read_whole_under_any_paging_and_a_sample_reads_few_pages() {
    let (app, (url, requests, _server)) = (TestApp::plain().await, api().await);
    let connect = |settings: Value| {
        parse::<ConnectTable>(
            json!({"name": "Shops", "connector": {"http": with(settings, "url", url.as_str())}}),
        )
    };
    for (settings, is_from_all_over) in [
        (json!({"paging": "page", "total_at": "/total"}), true),
        (json!({"paging": "page", "parameter": "from0", "total_at": "/total"}), true),
        (json!({"paging": "offset"}), false),
        (json!({"paging": "cursor", "next_at": "/next"}), false),
        (json!({"paging": "link", "next_at": "/link", "rows_at": "/rows"}), false),
    ] {
        let table = app.ok(connect(settings)).await;
        assert_eq!(drawn(&app, &table, Value::Null).await, (Vec::from_iter(0..1_000), None));
        requests.store(0, Ordering::Relaxed);
        let (ids, note) = drawn(&app, &table, json!({"size": 30, "seed": 1})).await;
        assert!(ids.len() == 30 && requests.load(Ordering::Relaxed) <= 22, "{ids:?}");
        assert_eq!((ids[29] > 500, note.is_none()), (is_from_all_over, is_from_all_over));
        assert_eq!(ids, drawn(&app, &table, json!({"size": 30, "seed": 1})).await.0);
        assert_ne!(ids, drawn(&app, &table, json!({"size": 30, "seed": 2})).await.0);
    }
    assert_has(
        &app.refusal(connect(json!({"paging": "cursor", "next_at": "/nxt"}))).await,
        "nothing at /nxt",
    );
    assert_has(
        &app.refusal(connect(json!({"paging": "page", "parameter": "p"}))).await,
        "repeats an earlier page",
    );
}

#[tokio::test]
async fn over_http_a_file_connector_reads_only_the_workspaces_tables_folder() {
    let app = TestApp::plain().await;
    let folder = app.workspace.path().join("tables");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(
        folder.join("shops.csv"),
        format!("id,name\n{}", String::from_iter((0..2_000).map(|id| format!("{id},Shop\n")))),
    )
    .unwrap();
    app.workspace.write("outside.csv", SHOPS);
    let connect =
        |path: &str| ConnectTable { name: "Shops".into(), connector: Connector::File { path: path.into() } };
    assert_has(&app.refusal(connect("../../outside.csv")).await, "there is no file");
    app.workspace.run("table connect Shops file outside.csv").await.id();

    let table = app.ok(connect("shops.csv")).await;
    let (small, large) = (
        drawn(&app, &table, json!({"size": 20, "seed": 3})).await.0,
        drawn(&app, &table, json!({"size": 200, "seed": 3})).await.0,
    );
    assert!(
        table.rows == Some(2_000)
            && large.len() == 200
            && small.iter().all(|id| large.contains(id))
            && small[19] > 1_000
    );
}

#[tokio::test]
async fn a_query_is_sampled_by_its_server_and_cannot_write() {
    let (Ok(url), workspace) = (std::env::var("ASSAY_TEST_POSTGRES"), Workspace::new().await) else { return };
    let run = async |line: &str, last: &str| {
        let mut command = workspace.command(line);
        command.arg(last).env("SHOP_DATABASE_URL", &url);
        run(command, "").await
    };
    let connect = "table connect Shops postgres --url-env SHOP_DATABASE_URL --query";
    let table = run(
        connect,
        "SELECT id, 'Shop ' || id AS name, id / 2.0 > 1 AS big FROM generate_series(1, 5000) AS id; ",
    )
    .await;
    assert_eq!(
        (&table.json["rows"], &table.json["columns"]),
        (&json!(5_000), &json!(["id", "name", "big"])),
        "{}",
        table.stderr
    );
    workspace.write("p.toml", "name = 'Shops'\n[[tasks]]\nid = 'tidy'\nkind = 'clean'\n");
    let pipeline = run("pipeline create p.toml --table", &table.id()).await.id();
    let digest = async |seed: u32| {
        let ran = run(&format!("pipeline run --sample 40 --seed {seed}"), &pipeline).await;
        assert_eq!(ran.json["input_rows"], 40, "{}", ran.stderr);
        ran.json["steps"][0]["result"]["digest"].clone()
    };
    assert!(digest(1).await == digest(1).await && digest(1).await != digest(2).await);
    assert_has(&run(connect, "SELECT 1 AS a, 2 AS a").await.stderr, "two columns named `a`");
    assert_has(&run(connect, "SELECT oid FROM pg_am FOR UPDATE").await.stderr, "read-only transaction");
    assert_has(
        &workspace.run("table connect Own postgres --url-env ASSAY_DATABASE_URL --query x").await.stderr,
        "Assay's own secret",
    );
}
