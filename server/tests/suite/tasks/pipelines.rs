use super::support::*;

fn chain() -> Value {
    json!([
        with(cluster_task(), "after", json!(["exact"])),
        {"id": "exact", "kind": "contract", "after": ["tidy"]},
        {"id": "tidy", "kind": "clean", "parameters": {"lowercase": true}},
    ])
}

#[tokio::test]
async fn a_pipeline_that_cannot_run_is_refused_at_its_field() {
    let app = TestApp::plain().await;
    let table = app.table(SHOPS).await;
    let clean = |id: &str, after: &str| json!({"id": id, "kind": "clean", "after": [after]});
    let cluster = |field: &str, value: Value| json!([with(cluster_task(), field, value)]);
    for (tasks, field, fault) in [
        (
            json!([clean("last", "a"), clean("a", "b"), clean("b", "a")]),
            "tasks.a.after",
            "it is on a cycle: a reads b reads a",
        ),
        (json!([clean("a", "nothing")]), "tasks.a.after", "there is no task `nothing`"),
        (json!([cluster_task(), cluster_task()]), "tasks.same.id", "another task has this ID"),
        (
            json!([{"id": "k", "kind": "contract"}, {"id": "t", "kind": "clean"}, {"id": "j", "kind": "clean", "after": ["k", "t"]}]),
            "tasks.j.after",
            "only some of what it joins is contracted by `k`",
        ),
        (cluster("columns", json!(["town"])), "tasks.same.columns", "there is no column `town`"),
        (cluster("columns", json!(["id"])), "tasks.same.columns", "the key column only names the rows"),
        (cluster("prompt", json!(" ")), "tasks.same.prompt", "cannot be empty"),
        (cluster("model", json!("nobody:x")), "tasks.same.model", "nobody"),
        (cluster("output", json!("City")), "tasks.same.output", "there is a column `City` already"),
        (cluster("parameters", json!({"hand_size": 1})), "tasks.same.parameters", "must be at least 2"),
        (cluster("parameters", json!({"hands": 4})), "tasks.same.parameters", "not a registered parameter"),
    ] {
        let error = app.call(CreatePipeline { spec: spec(&table, tasks) }).await.unwrap_err();
        assert_has(&error.message, fault);
        assert_eq!(error.field.as_deref(), Some(field));
    }
    let mut shared = spec(
        &table,
        json!([{"id": "tidy", "kind": "clean"}, clean("other", "tidy"), with(cluster_task(), "after", json!(["tidy"]))]),
    );
    shared.groups = parse(json!([{"id": "g", "name": "G", "task": "same", "predecessors": ["tidy"]}]));
    assert_has(&app.refusal(CreatePipeline { spec: shared }).await, "serves only `same`");
    assert_has(
        &app.refusal(ReadPipelineFile {
            toml: "name = 'a'\n[[tasks]]\nid = 'b'\nkind = 'clean'\ncolumn = []".into(),
        })
        .await,
        "line 5: unknown field `column`",
    );
}

#[tokio::test]
async fn declaring_freezes_a_version_and_prompts_keep_their_revisions() {
    let app = TestApp::plain().await;
    let Pipeline { id, revision, spec: first, .. } = app.pipeline(SHOPS, chain()).await;
    let mut second = first.clone();
    second.tasks[0].prompt = "The same firm,\nin \"any\" spelling.".into();
    second.tasks[0].parameters = parse(json!({"confidence_threshold": 0.75, "hand_size": 6}));
    let toml = app.ok(WritePipelineFile { spec: second.clone() }).await;
    assert_eq!(app.ok(ReadPipelineFile { toml }).await, second);

    let saved = app.ok(SavePipeline { id, revision, spec: second.clone() }).await;
    assert_has(&app.refusal(DeclarePipeline { id, revision }).await, "has changed since");
    assert_has(&app.refusal(StartVersion { id, from: 1 }).await, "has a draft already");
    let declared = app.ok(DeclarePipeline { id, revision: saved.revision }).await;
    assert_has(
        &app.refusal(SavePipeline { id, revision: declared.revision, spec: first.clone() }).await,
        "version 1 is declared",
    );

    let next = app.ok(StartVersion { id, from: 1 }).await;
    assert_eq!((next.version, &next.spec, next.tasks[2].prompt_revision), (2, &second, Some(2)));
    let back = app.ok(SavePipeline { id, revision: next.revision, spec: first }).await;
    assert_eq!((back.tasks[2].prompt_revision, back.prompts.len()), (Some(1), 2));
    assert_eq!(app.ok(GetPipeline { id, version: Some(1) }).await.spec, second);
}

#[tokio::test]
async fn running_or_editing_a_task_outdates_its_dependants() {
    let app = TestApp::priced(json!({})).await;
    let pipeline = app.pipeline(SHOPS, chain()).await;
    let outdated = async || {
        let tasks = app.ok(GetPipeline { id: pipeline.id, version: None }).await.tasks;
        Vec::from_iter(tasks.into_iter().map(|task| task.outdated.unwrap_or_default()))
    };
    let run = app.run_with(&pipeline, json!({})).await;
    assert_eq!(outdated().await, ["", "", ""]);
    assert_eq!(app.why(&run, "a1", "a2").await.reason, PairReason::Contracted);
    assert_has(&app.result(&run, "").await, "\na2,BLUE DOOR BAKERY,leeds,1,matched\n");
    assert_has(
        &app.result(&run, "rows=output").await,
        "\na1,blue door bakery,leeds,1,\"[\"\"a2\"\"]\",matched\n",
    );

    assert_eq!(app.run_with(&pipeline, json!({"target": "exact"})).await.steps.len(), 2);
    assert_eq!(outdated().await, ["", "", "It depends on exact, which has run again since."]);
    let mut spec = pipeline.spec.clone();
    spec.tasks[2].parameters.clear();
    app.ok(SavePipeline { id: pipeline.id, revision: pipeline.revision, spec }).await;
    assert_eq!(
        outdated().await[..2],
        ["It was edited since.", "It depends on tidy, which was edited since."]
    );
}

#[tokio::test]
async fn a_planners_draft_validates_and_runs_and_a_bad_one_gets_one_more_try() {
    let bad = json!({"tasks": [{"id": "Find them", "kind": "sem_cluster", "columns": ["town"]}]}).to_string();
    let app = TestApp::priced(json!({"rules": [{"contains": ["Lost"], "text": bad}]})).await;
    let table = app.table(SHOPS).await;
    let propose = |goal: &str, columns: Value| {
        parse::<ProposePipeline>(
            json!({"table": table.id, "key": "id", "goal": goal, "columns": columns, "model": "sim:oracle"}),
        )
    };
    let draft = app.ok(propose("The same shop", json!(["name"]))).await;
    assert!(draft.problem.is_none() && draft.simulated && !app.hands()[0].to_string().contains("Leeds"));
    assert_eq!(
        json!([draft.spec.groups[0].predecessors, draft.spec.tasks[2].columns]),
        json!([["clean", "contract"], ["name"]])
    );
    let run = app.run_with(&app.ok(CreatePipeline { spec: draft.spec }).await, json!({})).await;
    assert_eq!(run.steps[2].result.as_ref().unwrap().clusters, Some((3, 7)));

    let (before, problem) =
        (app.simulator.request_count(), app.ok(propose("Lost", json!([]))).await.problem.unwrap());
    assert_eq!(
        (problem.field.as_deref(), app.simulator.request_count() - before),
        (Some("tasks.Find-them.columns"), 2)
    );
}
