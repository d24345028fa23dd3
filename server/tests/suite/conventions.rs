//! The architecture's rules, as `docs/architecture.md` states them.

use std::path::{Path, PathBuf};

use crate::support::files_under;

const FEATURES: &[&str] = &["experiments", "gateway", "lab", "league", "tasks"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

/// The engine's Rust files, by their path from `src/`, without their comments.
fn engine_sources() -> Vec<(String, String)> {
    let source = root().join("src");
    let files = files_under(&source)
        .into_iter()
        .filter(|file| file.extension().is_some_and(|extension| extension == "rs"));
    let read = |file: PathBuf| {
        let text = std::fs::read_to_string(&file).unwrap();
        let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        (file.strip_prefix(&source).unwrap().display().to_string(), code.join("\n"))
    };
    files.map(read).collect()
}

#[test]
fn only_the_wiring_reaches_into_a_feature() {
    for (file, code) in engine_sources().iter().filter(|(file, _)| file != "wiring.rs") {
        // Features meet through the model's types, which any module may import.
        let code: String =
            code.split(';').filter(|statement| !statement.contains("use assay_model::")).collect();
        for feature in FEATURES.iter().filter(|feature| !file.starts_with(*feature)) {
            assert!(!code.contains(&format!("{feature}::")), "{file} uses {feature}");
        }
    }
}

#[test]
fn only_the_call_path_makes_requests_and_only_stores_hold_sql() {
    for (file, code) in engine_sources() {
        assert!(!code.contains("reqwest") || file.starts_with("calls/"), "{file} makes requests");
        let is_store = file.starts_with("db/") || file.contains("store");
        assert!(!code.contains("sql!(") || is_store, "{file} holds SQL");
    }
}

#[test]
fn the_engine_knows_no_web_framework_and_the_pages_know_no_engine() {
    let dependencies = |folder: &str| {
        let manifest = std::fs::read_to_string(root().join(folder).join("Cargo.toml")).unwrap();
        manifest.split("[dependencies]").nth(1).unwrap().split("\n[").next().unwrap().to_owned()
    };
    assert!(!dependencies(".").contains("axum") && !dependencies(".").contains("leptos"));
    assert!(!dependencies("app").contains("assay-core"));
}
