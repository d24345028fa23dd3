use super::support::*;

fn task(kind: &str) -> Value {
    with(cluster_task(), "kind", kind)
}

#[tokio::test]
async fn clusters_come_with_their_judgments_and_a_reason_for_every_pair() {
    let app = TestApp::priced(json!({})).await;
    let run = app.run_tasks(&format!("{SHOPS}f1,,\nf2,,\n"), json!([cluster_task()])).await;
    let ends: Vec<_> = app
        .result(&run, "")
        .await
        .lines()
        .map(|line| line.splitn(4, ',').last().unwrap().replace(',', " "))
        .collect();
    assert_eq!(
        ends.join(", "),
        "cluster status, 1 matched, 2 matched, 1 matched, 3 matched, 2 matched, 4 unique, 1 matched, 3 matched, 5 unique, 6 unique, 7 unique"
    );

    let [hand] = &app.hands()[..] else { panic!("one hand holds them all") };
    let rows: Value = hand["messages"][1]["content"].as_str().unwrap().parse().unwrap();
    assert!(hand["messages"][0]["content"].as_str().unwrap().starts_with("The same shop.\n\n"));
    assert_eq!(
        (rows.as_array().unwrap().len(), &rows[0]["id"], rows[0]["fields"].as_object().unwrap().len()),
        (8, &json!("1"), 2)
    );

    for (left, right, reason) in [
        ("a1", "a3", PairReason::Judged),
        ("c2", "c1", PairReason::Identical),
        ("c2", "d1", PairReason::Different),
        ("f1", "f2", PairReason::NoCandidate),
    ] {
        assert_eq!(app.why(&run, left, right).await.reason, reason);
    }
    let judgment = app.why(&run, "a1", "a3").await.judgments.remove(0);
    assert_eq!(
        (judgment.prompt_revision, judgment.cost_usd, judgment.simulated),
        (Some(1), Some(run.job.spent_usd), true)
    );
    let experiment = app.ok(OpenJudgment { id: judgment.id }).await;
    assert_eq!(app.ok(GetSource { id: experiment.id }).await.request["messages"], hand["messages"]);

    let found =
        app.ok(parse::<GetResults>(json!({"run": run.job.id, "task": "same", "search": "blue-door"}))).await;
    assert_eq!(
        json!([found.columns, Vec::from_iter(found.rows.iter().map(|row| &row.key))]),
        json!([["name", "city", "cluster"], ["a1", "a2", "a3"]])
    );
}

#[tokio::test]
async fn terms_form_a_graph_and_a_tree() {
    let app = TestApp::priced(json!({})).await;
    let terms = "key,term\nd,dry red wine\nt,tea\nw,wine\nr,red wine\n";
    let run = app.run_tasks(terms, json!([task("sem_taxonomy")])).await;
    assert_has(
        &app.result(&run, "format=jsonl").await,
        r#"{"key":"d","term":"dry red wine","parents":["r"],"status":"done"}"#,
    );
    let run = app.run_tasks(terms, json!([task("sem_hierarchy")])).await;
    let rows = app.ok(parse::<GetResults>(json!({"run": run.job.id, "task": "same"}))).await.rows;
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| (&*row.key, &*row.cells[1], row.depth))),
        [("w", "", 0), ("r", "w", 1), ("d", "r", 2), ("t", "", 0)]
    );
    assert_eq!((app.simulator.request_count(), run.steps[0].spending.reused), (1, 1));
}

#[tokio::test]
async fn a_sort_ranks_every_row_and_a_top_costs_less() {
    let app = TestApp::priced(json!({})).await;
    let table = format!("text\n{}", String::from_iter((1..=90).map(|length| "x".repeat(length) + "\n")));
    let top = app.run_tasks(&table, json!([with(task("sem_sort"), "parameters", json!({"top_k": 3}))])).await;
    let all = app.run_tasks(&table, json!([with(task("sem_sort"), "prompt", "Longest first.")])).await;
    let ranks = async |run| {
        Vec::from_iter(
            app.result(run, "")
                .await
                .lines()
                .skip(1)
                .map(|line| line.split(',').nth(1).unwrap().parse::<u32>().unwrap()),
        )
    };
    assert_eq!((ranks(&top).await, ranks(&all).await), (vec![3, 2, 1], Vec::from_iter((1..=90).rev())));
    assert!(top.steps[0].spending.calls * 2 < all.steps[0].spending.calls);
}

#[tokio::test]
async fn branches_filter_label_and_extract_and_are_joined_by_key() {
    let app = TestApp::priced(json!({})).await;
    let branch = |id: &str, kind: &str| with(task(kind), "id", id);
    let tasks = json!([
        branch("keep", "sem_filter"),
        with(branch("label", "sem_classify"), "labels", json!(["Refund", "Delivery"])),
        with(branch("read", "sem_map"), "fields", json!([{"name": "days", "type": "integer"}, {"name": "ref", "type": "text"}])),
        {"id": "all", "kind": "select", "after": ["label", "keep", "read"], "columns": ["label", "days", "ref"]},
    ]);
    let run = app
        .run_tasks("id,text\na,yes a delivery; days: 3\nb,no refund\nc,yes refund; ref: =A1\n", tasks)
        .await;
    assert_eq!(
        app.result(&run, "rows=output").await,
        "id,label,days,ref,status\na,Delivery,3,,done\nc,Refund,,'=A1,done\n"
    );
    let dropped = app
        .ok(parse::<ListJudgments>(json!({"run": run.job.id, "task": "keep", "key": "b"})))
        .await
        .judgments
        .remove(0);
    let place = dropped.hand.iter().position(|row| row.key.as_deref() == Some("b")).unwrap();
    assert_eq!(dropped.findings[place].value, Some(json!(false)));
}

#[tokio::test]
async fn embeddings_add_candidates_and_are_bought_once() {
    let app = TestApp::priced(json!({})).await;
    let pipeline =
        app.pipeline(&twins(80), json!([with(cluster_task(), "embedding_model", "sim:vectors")])).await;
    let (first, second) =
        (app.run_with(&pipeline, json!({})).await, app.run_with(&pipeline, json!({})).await);
    let embedded = app.simulator.requests().into_iter().filter(|request| request.path == "/v1/embeddings");
    assert_eq!((embedded.count(), second.steps[0].spending.calls), (3, 0));
    assert_eq!(
        (first.steps[0].result.as_ref().unwrap().clusters, &first.steps[0].result),
        (Some((80, 160)), &second.steps[0].result)
    );
}
