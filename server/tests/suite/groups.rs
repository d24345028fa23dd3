//! Grouping a candidate's edits by requirement.

use assay_model::operations::prelude::*;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn groups_can_change_while_comments_keep_their_place() {
    let app = TestApp::plain().await;
    let experiment = app.import(chat("Hi")).await;
    let patch = json!([be_kind()[0], {"op": "add", "path": "/temperature", "value": 0}]);
    app.workspace.write("patch.json", patch.to_string());
    let groups = json!([{"requirement": "Tone", "edits": [0], "rationale": "*Warm*", "expected_effect": "<b>",
        "sources": ["https://example.com/prompt.py#L4"]}]);
    app.workspace.write("groups.json", groups.to_string());
    let line = format!("candidate {experiment} --label Kind --patch patch.json --groups groups.json");
    let made: Candidate = parse(app.workspace.run(&line).await.json);

    let shown = app.ok(diff_of(experiment, &made, Artifact::Prompt)).await;
    let [tone, others] = &shown.groups[..] else { panic!("{:?}", shown.groups) };
    assert_eq!((&*tone.requirement, tone.diff.added, tone.diff.removed), ("Tone", 1, 1));
    assert_eq!(
        (&*tone.rationale.html, &*tone.expected_effect.html),
        ("<p><em>Warm</em></p>\n", "<p>&lt;b&gt;</p>\n")
    );
    assert_eq!(tone.sources, ["https://example.com/prompt.py#L4"]);
    assert_eq!((&*others.requirement, others.diff.added, others.diff.removed), ("Other edits", 1, 0));
    app.ok(draft(experiment, &shown, 7, "Why?")).await;

    let edits = app.ok(ListEdits { experiment, candidate: made.id }).await;
    assert_eq!(json!(edits[0]), json!({"place": "System message", "before": "brief", "after": "kind"}));
    let regroup = GroupEdits { experiment, candidate: made.id, revision: 1, groups: Vec::new() };
    assert_eq!(app.ok(regroup.clone()).await.revision, 2);
    assert_has(&app.refusal(regroup).await, "has changed since");
    let plain = app.ok(diff_of(experiment, &made, Artifact::Prompt)).await;
    assert!(plain.groups.is_empty());
    assert!(app.ok(GetDiscussion { experiment }).await.threads[0].snapshot.is_on(&plain));
}

#[tokio::test]
async fn a_candidate_with_bad_groups_is_not_stored() {
    let app = TestApp::plain().await;
    let experiment = app.import(chat("Hi")).await;
    let groups = parse(json!([{"requirement": "Tone", "edits": [1]}]));
    assert_has(
        &app.refusal(CreateCandidate { groups, ..candidate(experiment, be_kind()) }).await,
        "no edit 1",
    );
    assert_eq!(app.count("candidates").await, 0);
}
