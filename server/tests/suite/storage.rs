//! Opening a store, and what it keeps.

use assay_core::db::{Sql, ToSql};
use assay_model::operations::{Backend, prelude::*};
use proptest::{
    collection::vec,
    sample::select,
    strategy::{Strategy, ValueTree},
    test_runner::TestRunner,
};

use crate::support::*;

#[tokio::test]
async fn processes_that_open_a_new_store_together_all_succeed() {
    let workspace = Workspace::new().await;
    for ran in futures::future::join_all((0..6).map(|_| workspace.run("key create racer"))).await {
        assert_eq!(ran.code, 0, "{}", ran.stderr);
    }
    assert_eq!(workspace.run("key list").await.json.as_array().unwrap().len(), 6);
}

#[tokio::test]
async fn a_store_of_the_first_schema_opens_whole() {
    let workspace = Workspace::new().await;
    let statements = || {
        sqlx::raw_sql(concat!(
            include_str!("../../../migrations/0001_initial.sql"),
            include_str!("../fixtures/store-1.sql")
        ))
    };
    if let Some(url) = &workspace.database_url {
        statements().execute(&sqlx::PgPool::connect(url).await.unwrap()).await.unwrap();
    } else {
        std::fs::create_dir(workspace.path()).unwrap();
        let url = format!("sqlite:{}?mode=rwc", workspace.path().join("assay.db").display());
        let pool = sqlx::SqlitePool::connect(&url).await.unwrap();
        statements().execute(&pool).await.unwrap();
        pool.close().await;
    }

    let store = workspace.open().await.unwrap();
    let experiment = store.list_experiments(ListExperiments::default()).await.unwrap().experiments[0].id;
    let opened = store.get_experiment(GetExperiment { id: experiment }).await.unwrap();
    assert_eq!(Vec::from_iter(opened.summaries.iter().map(|summary| summary.counts.passed)), [1, 1]);
    let shown = store.get_diff(diff_of(experiment, &opened.candidates[0], Artifact::Response)).await.unwrap();
    let run = store.get_run(GetRun { id: shown.right.run.as_ref().unwrap().id }).await.unwrap();
    assert_eq!(run.reply.unwrap().text(), "Hi");
    let totals = Sql::new("SELECT totals FROM call_totals", Vec::new());
    let totals = totals.all(&store.db, |row| row.json::<assay_core::calls::Totals>("totals")).await.unwrap();
    assert_eq!(totals.iter().map(|totals| totals.requests).sum::<u64>(), 2);
    store.create_draft(draft(experiment, &shown, 1, "Why?")).await.unwrap();
    let text = store.export_bundle(ExportBundle { experiment }).await.unwrap().text;
    assert_eq!(store.import_bundle(ImportBundle { text }).await.unwrap().batches, 1);
}

#[tokio::test]
async fn a_store_from_a_newer_version_is_refused() {
    let workspace = Workspace::new().await;
    let context = workspace.open().await.unwrap();
    Sql::new("INSERT INTO schema_versions VALUES (999)", Vec::new()).execute(&context.db).await.unwrap();
    assert_has(&workspace.open().await.err().unwrap().message, "newer Assay");
}

#[tokio::test]
async fn any_text_comes_back_unchanged() {
    let workspace = Workspace::new().await;
    let context = workspace.open().await.unwrap();
    let texts = vec(select(&['\0', '\u{fdd0}', '0', '1', '\'', '\\', '，', '𝄞'][..]), 0..8)
        .prop_map(String::from_iter);
    let mut runner = TestRunner::deterministic();
    for _ in 0..300 {
        let text = texts.new_tree(&mut runner).unwrap().current();
        let query = Sql::new("SELECT $1 AS text", vec![text.to_sql()]);
        assert_eq!(query.one(&context.db, |row| row.get::<String>("text")).await.unwrap(), text);
    }
}
