use super::support::*;

fn gated(body: &str) -> Value {
    json!([with(
        cluster_task(),
        "function",
        json!({"code": format!("def gate(left: Row, right: Row) -> bool:\n    {body}\n")})
    )])
}

#[tokio::test]
async fn a_function_is_refused_at_its_line_with_what_the_dialect_lacks() {
    let app = TestApp::plain().await;
    let table = app.table(SHOPS).await;
    for (body, fault) in [
        ("import re", "line 2: there is no `import`"),
        ("x = 1\n    while x: pass", "line 3: there is no `while`"),
        ("try:\n        pass", "line 2: there are no exceptions"),
        ("return left is None", "line 2: there is no `is`"),
        ("return 2 ** 3 > 1", "line 2: there is no `**`"),
        ("return any(x for x in left)", "line 2: there are no generator expressions"),
        ("return 0 < len(left) < 3", "line 2: comparisons cannot be chained"),
        ("return open('notes')", "line 2: Variable `open` not found"),
        ("return left['town'] == ''", "line 2: there is no column `town`; there are: id, name, city"),
        ("return [c for c in left['name']] == []", "line 2: a text cannot be looped over"),
        ("return 1", "does not match the type annotation `bool`"),
        ("return int(left['name']) > 0", "on the row \"a1\" and the row \"b1\""),
        ("return True\nx = 1", "line 3: write one function and nothing else"),
    ] {
        let error = app.call(CreatePipeline { spec: spec(&table, gated(body)) }).await.unwrap_err();
        assert_has(&error.message, fault);
        assert_eq!(error.field.as_deref(), Some("tasks.same.function"));
    }
    for (code, fault) in [
        ("def keep(row) -> bool:\n    return True", "`row` needs a plain name and a type"),
        ("def keep(row: Row):\n    return True", "it must say what it returns"),
        ("def keep(row: Row, size: int) -> bool:\n    return True", "`size` is not a registered parameter"),
    ] {
        assert_has(
            &app.refusal(CreatePipeline { spec: spec(&table, json!([python("filter", code)])) }).await,
            fault,
        );
    }
}

#[tokio::test]
async fn a_runaway_function_is_stopped_and_the_server_goes_on() {
    let app = TestApp::plain().await;
    let table = app.table(SHOPS).await;
    for body in [
        "for x in range(2000000000):\n        pass\n    return True",
        "return len([['x' * 1000] * 1000000000] * 1000000000) > 0",
        "text = 'x'\n    for turn in range(60):\n        text += text\n    return True",
        "return max(range(2000000000)) > max(range(2000000000))",
    ] {
        assert_has(
            &app.refusal(CreatePipeline { spec: spec(&table, gated(body)) }).await,
            "the function was stopped",
        );
    }
    assert_has(
        &app.refusal(CreatePipeline { spec: spec(&table, gated("return gate(left, right)")) }).await,
        "stack overflow",
    );
    assert_eq!(app.ok(ListTables {}).await.len(), 1);
}

#[tokio::test]
async fn the_helpers_read_text_numbers_and_dates() {
    let app = TestApp::plain().await;
    let code = r#"def derive(row: Row) -> list:
    text = row["text"]
    return [tokens(text)[:2], ngrams("Éa b"), jaccard(["a", "b"], set(["b"])), edit_distance("tea", "sea"),
        regex_find(r"No\. (\d+)", text), regex_replace("[a-z]", "", "aB"), number(text), sum(numbers("1 and 2,5")),
        date("3 March 2024"), days_between("2024-03-01", "02/03/2024", day_first=True), round(pow(2, 0.5), 2)]"#;
    let run = app.run_tasks("text\nCafé Olé at 1.50 No. 12\n", json!([python("derive", code)])).await;
    let row: Value = app.result(&run, "format=jsonl").await.parse().unwrap();
    assert_eq!(
        row["value"].to_string(),
        r#"[["cafe","ole"],["ea ","a b"],0.5,1,"12","B",1.5,3.5,"2024-03-03",1,1.41]"#
    );
}

#[tokio::test]
async fn every_built_in_function_is_valid_and_a_gate_keeps_its_pairs_apart() {
    let app = TestApp::priced(json!({})).await;
    let table = app.table("name,country,price,date\nTea,UK,$1.50,2024-01-01\nTEA,,1.60,2 Jan 2024\n").await;
    for guide in app
        .ok(ListOperators {})
        .await
        .into_iter()
        .filter(|guide| !guide.operator.is_semantic() || guide.operator == Operator::SemCluster)
    {
        for NamedFunction { function, .. } in guide.functions {
            let task = if guide.operator.is_semantic() {
                cluster_task()
            } else {
                json!({"id": "own", "kind": guide.operator})
            };
            app.ok(CreatePipeline { spec: spec(&table, json!([with(task, "function", json!(function))])) })
                .await;
        }
    }

    let run = app.run_tasks(SHOPS, gated("return left['city'] != 'Hull'")).await;
    assert_eq!(
        (app.why(&run, "b1", "b2").await.reason, app.why(&run, "a1", "a2").await.reason),
        (PairReason::Gated, PairReason::Judged)
    );
    let (pairs, admitted) = run.steps[0].result.as_ref().unwrap().candidates.unwrap();
    assert!(0 < admitted && admitted < pairs);
}

#[tokio::test]
async fn a_gate_keeps_apart_rows_that_look_the_same_to_the_model() {
    let app = TestApp::priced(json!({})).await;
    let task = with(gated("return left['land'] == right['land']")[0].clone(), "columns", json!(["name"]));
    let run = app.run_tasks("id,name,land\na,Acme,US\nb,Acme,DE\nc,Acme,US\n", json!([task])).await;
    assert_eq!(
        (app.why(&run, "a", "b").await.reason, app.why(&run, "a", "c").await.reason),
        (PairReason::Gated, PairReason::Identical)
    );
}
