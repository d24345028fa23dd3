use super::support::*;

fn keep_all() -> Value {
    json!([python("filter", "def keep(row: Row) -> bool:\n    return True")])
}

#[tokio::test]
async fn a_table_reads_the_same_however_it_was_saved() {
    let app = TestApp::plain().await;
    for text in [
        "id,name,price\n1,Tea,\"1,5\"\n2,Jam,\"2,5\"\n",
        "\u{feff}id;name;price\r\n1;Tea;1,5\r\n\r\n2;Jam;2,5\r\n;;\r\n",
        "Stock, March\n\nid\t name \tprice\n1\tTea\t1,5\n2\tJam\t2,5\n",
        "Stock,March\nid,name,price\n1,Tea,\"1,5\"\nid,name,price\n2,Jam,\"2,5\"\n",
        r#"{"data": [{"id": 1, "name": "Tea", "price": "1,5"}, {"price": "2,5", "id": 2, "name": "Jam"}]}"#,
        "{\"id\": 1, \"name\": \"Tea\", \"price\": \"1,5\"}\n{\"id\": 2, \"name\": \"Jam\", \"price\": \"2,5\"}",
    ] {
        let TablePreview { table, rows } = app.ok(GetTable { id: app.table(text).await.id }).await;
        assert_eq!(
            json!([table.columns, table.suggested_key, rows]),
            json!([["id", "name", "price"], "id", [["1", "Tea", "1,5"], ["2", "Jam", "2,5"]]]),
            "{text}"
        );
    }
}

#[tokio::test]
async fn a_header_is_found_past_a_separators_line_and_with_a_nameless_first_column() {
    let app = TestApp::plain().await;
    assert_eq!(app.table(",name\n0,Tea\n1,Jam\n").await.columns, ["column_1", "name"]);
    assert_eq!(app.table("sep=;\nname\nTea\n").await.columns, ["name"]);
    let lone =
        ImportTable { name: "one.jsonl".into(), text: r#"{"name": "Tea", "tags": [{"t": 1}]}"#.into() };
    assert_eq!(app.ok(lone).await.columns, ["name", "tags"]);
}

#[tokio::test]
async fn a_bad_table_is_named_and_leaves_nothing() {
    let app = TestApp::plain().await;
    let long = format!("name,city\n{}Jam\n", "Tea,Leeds\n".repeat(1_200));
    for (text, fault) in [
        (
            "name,city\nTea,Leeds\nJam,Hull,York\nPie,Bath\n",
            "line 3 of t.csv has 3 cells, but the header has 2",
        ),
        ("name,note\nTea,\"open\nJam,b\n", "line 2 of t.csv has a quote that never closes"),
        ("Firm\nAcme, Inc.\nBolt, LLC\n", "\"Firm\" in t.csv could be a title or the header"),
        ("name,,\nAcme,1,x\nBolt,2,y\n", "could be a title or the header"),
        ("// Shops\n[\n{\"name\": \"Tea\"}\n]", "JSON after a comment"),
        (&long, "line 1202 of t.csv has 1 cell"),
        ("name,name\nTea,Jam\n", "two columns named `name`"),
        ("name,city\n", "no rows under a header"),
    ] {
        assert_has(&app.refusal(ImportTable { name: "t.csv".into(), text: text.into() }).await, fault);
    }
    assert_eq!((app.count("data_tables").await, app.count("chunks").await), (0, 0));

    let table = app.table("id,name\n7,Tea\n8,Jam\n7,Pie\n").await;
    let keyed = PipelineSpec { key: Some("ID".into()), ..spec(&table, keep_all()) };
    assert_eq!(table.suggested_key, None);
    assert_has(
        &app.refusal(CreatePipeline { spec: keyed }).await,
        "the key \"7\" is repeated in `id`, in data rows 1 and 3",
    );
}

#[tokio::test]
async fn results_go_back_in_the_tables_format_with_its_cells_unchanged() {
    let app = TestApp::plain().await;
    let run = app.run_tasks("name;note\n Tea ;=1+1\n\"a;b\";007\n", keep_all()).await;
    assert_eq!(app.result(&run, "").await, "\u{feff}name;note;status\n Tea ;=1+1;done\n\"a;b\";007;done\n");

    let list = app.run_tasks("name\nTea\nJam, plum\n", keep_all()).await;
    assert_eq!(app.result(&list, "").await, "name,status\nTea,done\n\"Jam, plum\",done\n");

    let typed = "{\"name\":\"=SUM(A1)\",\"size\":1.50,\"tags\":[\"a\"],\"new\":true}\n{\"name\":\"Jam\",\"size\":null}\n";
    let run = app.run_tasks(typed, keep_all()).await;
    assert_eq!(app.result(&run, "").await, typed.replace("}\n", ",\"status\":\"done\"}\n"));
    assert_has(&app.result(&run, "format=csv").await, "\n'=SUM(A1),1.50,");

    let book: DataTable =
        parse(app.upload_table("book.xlsx", &app.download(&run, "format=xlsx").await).await);
    let again =
        app.run_with(&app.ok(CreatePipeline { spec: spec(&book, keep_all()) }).await, json!({})).await;
    assert!(app.download(&again, "").await.starts_with(b"PK"));
    assert_has(
        &app.result(&again, "format=jsonl").await,
        r#"{"name":"=SUM(A1)","size":1.5,"tags":"[\"a\"]","new":true,"status":"done","status_2":"done"}"#,
    );
}

#[tokio::test]
async fn deleting_a_pipeline_and_its_table_leaves_none_of_their_text() {
    let app = TestApp::priced(json!({})).await;
    let run = app.run_tasks(SHOPS, json!([cluster_task()])).await;
    assert_has(&app.refusal(DeleteTable { id: run.table }).await, "reads this table");
    app.ok(DeletePipeline { id: run.pipeline }).await;
    app.ok(DeleteTable { id: run.table }).await;
    for table in ["chunks", "judgments", "judge_contexts", "steps", "jobs", "prompt_revisions"] {
        assert_eq!(app.count(table).await, 0, "{table}");
    }
}
