use std::collections::HashSet;

use super::support::*;

const CLUSTER: &str = "cluster shops.csv --instruction Same --model sim:oracle --out out.csv";

fn written(app: &TestApp) -> String {
    std::fs::read_to_string(app.workspace.path().with_file_name("out.csv")).unwrap()
}

#[tokio::test]
async fn one_line_finds_duplicates_and_bad_input_spends_and_stores_nothing() {
    let app = TestApp::priced(json!({})).await;
    app.workspace.write("shops.csv", SHOPS);
    for (option, fault) in
        [("--columns name,town", "no column `town`"), ("--key city", "is repeated in `city`")]
    {
        let ran = app.workspace.run(&format!("{CLUSTER} {option}")).await;
        assert!(ran.code == 2 && ran.stderr.contains(fault), "{}", ran.stderr);
    }
    assert_has(
        &app.workspace.run(&CLUSTER.replace("out.csv", "nowhere/out.csv")).await.stderr,
        "cannot write",
    );
    assert_has(&app.workspace.run(&CLUSTER.replace("out.csv", "shops.csv")).await.stderr, "the table itself");
    assert_eq!(
        app.workspace.run(&format!("{CLUSTER} --plan")).await.json["tasks"][0]["calls"],
        json!([1, 1, 1])
    );
    assert_eq!((app.count("data_tables").await, app.simulator.request_count()), (0, 0));

    let run = app.workspace.run(&format!("{CLUSTER} --columns Name")).await.id();
    assert!(written(&app).starts_with("id,name,city,cluster,status\na1,Blue Door Bakery,Leeds,1,matched\n"));
    assert!(!app.hands()[0].to_string().contains("Leeds"));
    assert_eq!(app.workspace.run(&format!("pipeline why {run} a1 a3")).await.json["reason"], "judged");

    let capped = app.workspace.run(&format!("{CLUSTER} --max-cost 0.000001")).await;
    assert!(capped.code == 4 && written(&app).contains("Leeds,1,unchecked"), "{}", capped.stderr);
}

#[tokio::test]
async fn a_killed_run_resumes_without_repeating_a_call() {
    let app = TestApp::priced(json!({"rules": [{"times": 12}, {"times": 2, "fault": "hang"}]})).await;
    app.workspace.write("shops.csv", twins(150));
    let mut child = app.workspace.command(&format!("{CLUSTER} --concurrency 2")).spawn().unwrap();
    until(async || app.simulator.request_count() == 14 && app.count("judgments").await == 12).await;
    child.kill().and_then(|()| child.wait()).unwrap();
    let id =
        app.ok(GetPipeline { id: app.ok(ListPipelines {}).await[0].id, version: None }).await.runs[0].job.id;
    let killed = app.ended(id).await;
    assert_eq!((killed.job.state, states(&killed)), (JobState::Interrupted, vec![StepState::Stopped]));

    let resumed = app.workspace.run(&format!("resume {id} --out out.csv")).await;
    let (hands, spending) = (app.hands(), &resumed.json["steps"][0]["spending"]);
    assert_eq!(
        (resumed.code, &spending["incomplete_calls"], &spending["calls"]),
        (4, &json!(2), &json!(hands.len())),
        "{}",
        resumed.stderr
    );
    assert_eq!(HashSet::<String>::from_iter(hands.iter().map(Value::to_string)).len(), hands.len());
    assert!(!written(&app).contains("unique") && written(&app).contains("unchecked"));

    app.workspace.run(CLUSTER).await.id();
    assert!(written(&app).matches("matched").count() == 300 && app.hands().len() <= hands.len() + 3);
}
