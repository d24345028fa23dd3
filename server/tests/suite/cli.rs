//! The binary, as scripts use it.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn the_whole_job_runs_without_a_server() {
    let key = fake_key();
    let simulator = simulator(
        json!({"api_key": key, "rules": [{"contains": ["Be kind"], "text": "Gladly"}, {"text": "No"}]}),
    )
    .await;
    let workspace = Workspace::new().await;
    let assay = async |line: &str| {
        let mut command = workspace.command(line);
        command.env("TEST_PROVIDER_KEY", &key);
        run(command, &chat("Hi").to_string()).await
    };
    assay(&format!("provider add local --base-url {} --api-key-env TEST_PROVIDER_KEY", simulator.base_url()))
        .await
        .id();
    assay("model set local:echo --input-price 1 --output-price 2 --max-output-tokens 100").await.id();
    let experiment = assay("import -").await.id();
    // As Windows saves it.
    workspace.write("patch.json", format!("\u{feff}{:#}", be_kind()).replace('\n', "\r\n"));
    let candidate =
        assay(&format!("candidate {experiment} --label Kind --patch patch.json --rationale Warmer"))
            .await
            .id();
    workspace.write("checks.json", r#"[{"type": "icontains", "value": "gladly"}]"#);
    let scenario = assay(&format!("scenario {experiment} --label Glad --checks checks.json")).await.id();

    let replay = format!("run {experiment} --candidate {candidate}");
    let unscored =
        assay(&format!("{replay} --candidate baseline --scenario original --repeats 2 --provider local"))
            .await;
    assert_eq!((unscored.code, &unscored.json["counts"]["unscored"]), (0, &json!(4)), "{}", unscored.stderr);
    assert_has(&unscored.stderr, "4 runs on local:echo. Estimated cost: $");
    assert_eq!(assay(&format!("{replay} --scenario {scenario}")).await.code, 3);
    assert_eq!(assay(&format!("{replay} --no-baseline")).await.code, 0);
    assert_eq!(assay(&format!("{replay} --dry-run")).await.json["runs"], 2);

    let diff = assay(&format!("diff {experiment} --candidate {candidate} --artifact response")).await;
    assert_has(diff.json["diff"].as_str().unwrap(), "\n-No\n+Gladly");
    let usage = assay("usage").await.json;
    assert_eq!(usage["calls"], 7);
    assert!(usage["cost_usd"].as_f64().unwrap() > 0.0);

    let without_key = workspace.run(&replay).await;
    assert_eq!(without_key.code, 2);
    assert_has(&without_key.stderr, "TEST_PROVIDER_KEY");
}

#[tokio::test]
async fn bad_input_exits_2_and_a_failed_call_exits_4() {
    let app = TestApp::plain().await;
    app.workspace.write("broken.json", "{\n\"model\" \"x\"}");
    app.workspace.write("latin1.json", b"{\"input\": \"caf\xe9\"}");
    let experiment = app.import(chat("Hi")).await;
    for (line, code, part) in [
        ("import broken.json".to_owned(), 2, "line 2 column 9"),
        ("import latin1.json".to_owned(), 2, "save it as UTF-8"),
        ("import absent.json".to_owned(), 2, "cannot read absent.json"),
        ("provider add unheard-of".to_owned(), 2, "give --base-url"),
        (
            "provider add mine --preset openai --base-url http://localhost:1".to_owned(),
            2,
            "OPENAI_API_KEY is the key for",
        ),
        ("model set sim:echo --input-price 1".to_owned(), 2, "give both"),
        (format!("delete experiment {experiment}"), 2, "--yes"),
        (format!("run {experiment} --model echo"), 2, "PROVIDER:MODEL"),
        (format!("run {experiment} --model sim:oversized"), 4, "limit of 32 MiB"),
    ] {
        let ran = app.workspace.run(&line).await;
        assert_eq!(ran.code, code, "{line}: {}", ran.stderr);
        assert_has(&ran.stderr, part);
    }
    assert_eq!(app.workspace.run(&format!("delete experiment {experiment} --yes")).await.code, 0);
    assert_eq!(app.count("experiments").await, 0);
}

#[tokio::test]
async fn users_and_keys_made_here_work_on_a_running_server() {
    let app = TestApp::plain().await;
    run(app.workspace.command("user add locked-out --role admin"), "a forgotten password\n").await.id();
    run(app.workspace.command("user set locked-out --password-stdin"), &format!("{PASSWORD}\r\n")).await.id();
    app.ok(assay_model::auth::SignIn { name: "locked-out".into(), password: secret(PASSWORD) }).await;

    let key = app.workspace.run("key create script").await.json;
    let status = async |path| {
        app.request("POST", path).bearer_auth(key["key"].as_str().unwrap()).send().await.unwrap().status()
    };
    assert_eq!(
        (status("/api/list_experiments").await.as_u16(), status("/api/list_users").await.as_u16()),
        (200, 403)
    );
}

#[tokio::test]
async fn a_provider_on_this_machine_is_never_reached_through_a_proxy() {
    let (app, proxy) = (TestApp::plain().await, simulator(json!({})).await);
    let mut command = app.workspace.command(&format!("run {}", app.import(chat("Hi")).await));
    command.env("http_proxy", proxy.base_url()).env_remove("no_proxy").env_remove("NO_PROXY");
    assert_eq!(run(command, "").await.code, 0);
    assert_eq!((app.simulator.request_count(), proxy.request_count()), (1, 0));
}
