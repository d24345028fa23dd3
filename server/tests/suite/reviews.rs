//! Drafts, threads, replies and the handoff.

use assay_model::{ExperimentId, operations::prelude::*};
use serde_json::json;

use crate::support::*;

/// The candidate's first replay answers "First", and later ones "Second".
async fn replayed() -> (TestApp, ExperimentId, Candidate) {
    let rules = json!([{"contains": ["kind"], "times": 1, "text": "First"}, {"contains": ["kind"], "text": "Second"}]);
    let app = TestApp::start(json!({"rules": rules})).await;
    let experiment = app.import(chat("Hi")).await;
    let candidate = app.add_candidate(experiment, be_kind()).await;
    app.replay(on(experiment, "sim:echo")).await;
    (app, experiment, candidate)
}

async fn threads(app: &TestApp, experiment: ExperimentId) -> Vec<Thread> {
    app.ok(GetDiscussion { experiment }).await.threads
}

fn reply(review: &Review, comment_index: Option<u32>, text: &str) -> CreateReply {
    CreateReply {
        experiment: review.experiment,
        review: review.id,
        comment_index,
        text: text.into(),
        by_agent: false,
    }
}

#[tokio::test]
async fn a_comment_keeps_its_place_and_snippets_even_when_its_candidate_is_deleted() {
    let (app, experiment, candidate) = replayed().await;
    let shown = app.ok(diff_of(experiment, &candidate, Artifact::Prompt)).await;
    let mut range = draft(experiment, &shown, 7, "Why\n*kind*?");
    // Dragged upwards, from a changed line to an unchanged one.
    range.anchor.as_mut().unwrap().last = LineRef { side: DiffSide::Left, number: 6 };
    app.ok(range).await;
    let review = app.ok(finish(experiment, ReviewKind::Comment, "")).await;
    app.ok(reply(&review, Some(0), "It reads better.")).await;
    app.ok(DeleteCandidate { id: candidate.id }).await;

    let handoff = app.ok(GetHandoff { experiment, review: review.id }).await.text;
    assert!(handoff.contains("has since been deleted") && !handoff.contains("--artifact"), "{handoff}");
    let [Thread { snapshot, comments, .. }] = &threads(&app, experiment).await[..] else { panic!() };
    assert_eq!(snapshot.anchor.lines(), "line 6 before to line 7 after");
    assert_eq!((snapshot.anchor.candidate.id(), &*snapshot.candidate_label), (Some(candidate.id), "Change"));
    assert_eq!((&*snapshot.place, &*snapshot.pointer), ("System message", "/messages/0/content"));
    assert_eq!(
        (&*snapshot.before, &*snapshot.after),
        ("\"content\":\n  Be brief.", "\"content\":\n  Be kind.")
    );
    assert_eq!(comments[0].body.html, "<p>Why<br />\n<em>kind</em>?</p>\n");
    assert_eq!(
        (&*comments[0].replies[0].body.text, comments[0].replies[0].by_agent),
        ("It reads better.", false)
    );
}

#[tokio::test]
async fn drafts_are_their_authors_alone_until_the_review_is_finished() {
    let (app, experiment, candidate) = replayed().await;
    let shown = app.ok(diff_of(experiment, &candidate, Artifact::Prompt)).await;
    let saved = app.ok(draft(experiment, &shown, 1, "Mine")).await;
    let other = async |line: String| app.workspace.run(&line).await;
    assert_eq!(other(format!("review list {experiment}")).await.json["threads"], json!([]));
    for line in [
        format!("delete draft {} --yes", saved.id),
        format!("review keep {}", saved.id),
        format!("review comment {experiment} --thread {} --text Theirs", saved.thread),
        format!("review finish {experiment} --as comment"),
    ] {
        assert_eq!(other(line).await.code, 2);
    }
    app.ok(UpdateDraft { id: saved.id, text: Some("Edited".into()), anchor: None, keep_snapshot: false })
        .await;
    app.ok(finish(experiment, ReviewKind::Comment, "")).await;
    let listed = other(format!("review list {experiment}")).await.json;
    assert_eq!(listed["threads"][0]["comments"][0]["body"]["text"], "Edited");
    assert_has(&app.refusal(DeleteDraft { id: saved.id }).await, "does not exist");
}

#[tokio::test]
async fn a_draft_on_a_response_that_has_changed_must_be_reconciled() {
    let (app, experiment, candidate) = replayed().await;
    let first = app.ok(diff_of(experiment, &candidate, Artifact::Response)).await;
    let kept = app.ok(draft(experiment, &first, 1, "Kept")).await;
    app.replay(on(experiment, "sim:echo")).await;
    // This one was being typed while the replay ran, and is about what its author was reading.
    let moved = app.ok(draft(experiment, &first, 1, "Moved")).await;
    let states = async || {
        let state = |thread: Thread| (thread.snapshot.after, thread.comments[0].needs_reconciling);
        threads(&app, experiment).await.into_iter().map(state).collect::<Vec<_>>()
    };
    assert_eq!(states().await, [("First".into(), true), ("First".into(), true)]);
    assert_has(
        &app.refusal(finish(experiment, ReviewKind::Comment, "")).await,
        "the response diff has changed",
    );

    let second = app.ok(diff_of(experiment, &candidate, Artifact::Response)).await;
    let anchor = draft(experiment, &second, 1, "").anchor;
    app.ok(UpdateDraft { id: moved.id, text: None, anchor, keep_snapshot: false }).await;
    app.ok(UpdateDraft { id: kept.id, text: None, anchor: None, keep_snapshot: true }).await;
    // The same text from a newer run is no change.
    app.replay(on(experiment, "sim:echo")).await;
    assert_eq!(states().await, [("First".into(), false), ("Second".into(), false)]);
    assert_eq!(app.ok(finish(experiment, ReviewKind::Comment, "")).await.comments, 2);
}

#[tokio::test]
async fn a_follow_up_keeps_its_threads_snapshot_after_a_newer_replay() {
    let (app, experiment, candidate) = replayed().await;
    let shown = app.ok(diff_of(experiment, &candidate, Artifact::Response)).await;
    let thread = app.ok(draft(experiment, &shown, 1, "Why this?")).await.thread;
    let first = app.ok(finish(experiment, ReviewKind::Comment, "")).await;
    app.ok(reply(&first, Some(0), "Because.")).await;
    app.ok(ResolveThread { id: thread, resolved: true }).await;
    app.replay(on(experiment, "sim:echo")).await;

    let text = "And then?\n```\n## Comment 9".to_owned();
    let follow_up = app.ok(CreateDraft { experiment, anchor: None, thread: Some(thread), text }).await;
    let anchor = draft(experiment, &shown, 1, "").anchor;
    let moving = UpdateDraft { id: follow_up.id, text: None, anchor, keep_snapshot: false };
    assert_has(&app.refusal(moving).await, "stays with its thread");
    let second = app.ok(finish(experiment, ReviewKind::Comment, "")).await;

    let handoff = app.ok(GetHandoff { experiment, review: second.id }).await.text;
    assert_has(
        &handoff,
        "After:\n```text\nFirst\n```\n\nEarlier, \"key tests\" wrote:\n```text\nWhy this?\n```",
    );
    assert_has(
        &handoff,
        "Because.\n```\n\nThe follow-up to answer:\n````text\nAnd then?\n```\n## Comment 9\n````",
    );
    assert_has(
        &handoff,
        &format!("review reply {experiment} {} --comment-index 0 --agent --text", second.id),
    );
    assert!(!handoff.contains("Second") && !handoff.contains("--patch"), "{handoff}");

    app.ok(DeleteReview { id: first.id }).await;
    let [left] = &threads(&app, experiment).await[..] else { panic!() };
    assert_eq!((&*left.snapshot.after, left.comments.len(), left.resolved), ("First", 1, false));
    app.ok(DeleteReview { id: second.id }).await;
    assert_eq!((app.count("threads").await, app.count("replies").await), (0, 0));
}

#[tokio::test]
async fn bad_comments_and_replies_name_their_cause_and_store_nothing() {
    let (app, experiment, candidate) = replayed().await;
    let shown = app.ok(diff_of(experiment, &candidate, Artifact::Prompt)).await;
    for (line, text, cause) in [
        (0, "Why?".to_owned(), "so no line 0"),
        (99, "Why?".to_owned(), "the right side of this diff has 15 lines, so no line 99"),
        (1, " \n".to_owned(), "cannot be empty"),
        (1, "x ".repeat(MAX_COMMENT_BYTES), "limit of 64 KiB"),
        (1, fake_key(), "carries a credential"),
    ] {
        assert_has(&app.refusal(draft(experiment, &shown, line, &text)).await, cause);
    }
    let other = app.import(chat("Other")).await;
    assert_has(&app.refusal(draft(other, &shown, 1, "Why?")).await, "this experiment has no candidate");
    assert_has(
        &app.refusal(finish(experiment, ReviewKind::Comment, " ")).await,
        "needs a comment or a summary",
    );
    assert_eq!(app.count("threads").await + app.count("reviews").await, 0);

    let review = app.ok(finish(experiment, ReviewKind::RequestChanges, "Shorter")).await;
    assert_has(&app.refusal(reply(&review, Some(0), "Done")).await, "reply without an index");
    let elsewhere = CreateReply { experiment: other, ..reply(&review, None, "Done") };
    assert_has(&app.refusal(elsewhere).await, "this experiment has no review");
    assert_eq!(app.count("replies").await, 0);
}

#[tokio::test]
async fn activity_tells_of_each_change_and_of_nothing_else() {
    let (app, experiment, candidate) = replayed().await;
    let mut last = app.ok(GetActivity { experiment }).await;
    let mut changes = async || {
        let now = app.ok(GetActivity { experiment }).await;
        let before = std::mem::replace(&mut last, now.clone());
        (now.experiment != before.experiment, now.discussion != before.discussion)
    };
    app.import(chat("Other")).await;
    assert_eq!(changes().await, (false, false));
    let review = app.ok(finish(experiment, ReviewKind::Comment, "Why?")).await;
    assert_eq!(changes().await, (false, true));
    app.ok(reply(&review, None, "Because.")).await;
    assert_eq!(changes().await, (false, true));
    app.replay(on(experiment, "sim:echo")).await;
    assert!(changes().await.0);
    app.ok(DeleteCandidate { id: candidate.id }).await;
    app.add_candidate(experiment, be_kind()).await;
    assert!(changes().await.0);
}

#[tokio::test]
async fn the_handoffs_commands_work_from_any_folder() {
    let (app, experiment, _) = replayed().await;
    let run = async |line: String| app.workspace.run(&line).await;
    let numbered = run(format!("diff {experiment} --numbered")).await.json["diff"].to_string();
    assert_has(&numbered, "          7 +        Be kind.");
    run(format!("review comment {experiment} --line 6-7 --text Why?")).await.id();
    let review = run(format!("review finish {experiment} --as request-changes --summary Look")).await.id();

    let handoff =
        app.workspace.command(&format!("review text {experiment} {review}")).output().unwrap().stdout;
    let handoff = String::from_utf8(handoff).unwrap();
    let commands: Vec<&str> = handoff.lines().filter(|line| line.contains(" review reply ")).collect();
    let script = format!("set -e; assay() {{ \"$ASSAY\" \"$@\"; }}\n{}", commands.join("\n"));
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script]).current_dir("/").env("ASSAY", env!("CARGO_BIN_EXE_assay"));
    shell.env("ASSAY_DATABASE_URL", app.workspace.database_url.as_deref().unwrap_or_default());
    assert!(shell.output().unwrap().status.success(), "{handoff}");

    let listed: Discussion = parse(run(format!("review list {experiment}")).await.json);
    assert_eq!((listed.reviews[0].replies.len(), listed.threads[0].comments[0].replies.len()), (1, 1));
    assert!(listed.reviews[0].replies[0].by_agent);
}
