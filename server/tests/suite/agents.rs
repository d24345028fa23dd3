//! Dispatching a review to an agent: a shell script that uses the real command line.

use std::process::{Command, Stdio};

use assay_core::db::Sql;
use assay_model::{ExperimentId, JobId, operations::prelude::*};
use serde_json::json;

use crate::support::*;

struct Setting {
    app: TestApp,
    experiment: ExperimentId,
    review: Review,
}

impl Setting {
    async fn new(kind: ReviewKind, script: &str) -> Self {
        let app = TestApp::plain().await;
        let experiment = app.import(chat("Hi")).await;
        let review = app.ok(finish(experiment, kind, "Be kinder.")).await;
        app.workspace.write("agent.sh", script);
        app.workspace.write("patch.json", be_kind().to_string());
        let ran = app.workspace.run("agent configure --backend command -- sh agent.sh").await;
        assert_eq!(ran.code, 0, "{}", ran.stderr);
        Self { app, experiment, review }
    }

    fn dispatch(&self, options: &str) -> Command {
        self.app
            .workspace
            .command(&format!("review dispatch {} {}{options}", self.experiment, self.review.id))
    }

    fn request(&self) -> DispatchReview {
        DispatchReview { experiment: self.experiment, review: self.review.id, max_cost_usd: None }
    }

    async fn review(&self) -> Review {
        self.app.ok(GetDiscussion { experiment: self.experiment }).await.reviews.remove(0)
    }

    async fn output(&self, id: JobId) -> String {
        let chunks = self.app.ok(GetDispatchOutput { id, from: 0 }).await.chunks;
        chunks.into_iter().map(|chunk| chunk.text).collect()
    }

    /// Waits for [`STUBBORN`] to be at work, and gives its dispatch and the IDs of its processes.
    async fn at_work(&self) -> (JobId, Vec<String>) {
        until(async || !self.review().await.dispatches.is_empty()).await;
        let id = self.review().await.dispatches[0].job.id;
        until(async || self.output(id).await.lines().count() == 4).await;
        let processes: Vec<String> = self.output(id).await.lines().map(str::to_owned).collect();
        assert!(processes.iter().all(|process| is_alive(process)));
        (id, processes)
    }
}

/// Ignores SIGTERM, and starts a child, an orphan without the environment, and a child in a group of its own.
const STUBBORN: &str = r#"trap '' TERM
echo $$
sleep 600 & echo $!
(env -i /bin/sleep 600 & echo $!)
perl -e 'setpgrp; $| = 1; print "$$\n"; %ENV = (); exec "/bin/sleep", 600' &
wait"#;

fn is_alive(process: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", process]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

#[tokio::test]
async fn an_agent_asked_for_changes_adds_a_candidate_replays_and_replies() {
    let script = r#"set -e
        grep -c 'Be kinder.'
        assay candidate "$ASSAY_EXPERIMENT" --label Kinder --patch patch.json >/dev/null
        assay run "$ASSAY_EXPERIMENT" >/dev/null 2>&1
        assay review reply "$ASSAY_EXPERIMENT" "$ASSAY_REVIEW" --text Done >/dev/null
        echo finished >&2"#;
    let setting = Setting::new(ReviewKind::RequestChanges, script).await;
    let ran = run(setting.dispatch(""), "").await;
    assert_has(&ran.stderr, "1\nfinished\n");
    assert_eq!((ran.code, &ran.json["state"], &ran.json["exit_code"]), (0, &json!("completed"), &json!(0)));

    let review = setting.review().await;
    assert_eq!((&*review.replies[0].created_by, review.replies[0].by_agent), ("sh", true));
    let batch = setting.app.ok(GetBatch { id: review.dispatches[0].batches[0] }).await;
    assert_eq!((batch.counts.unscored, batch.counts.passed), (2, 0));
    let resume = ResumeJob { id: review.dispatches[0].job.id, max_cost_usd: None };
    assert_has(&setting.app.refusal(resume).await, "send the review again");

    setting.app.ok(DeleteExperiment { id: setting.experiment }).await;
    assert_eq!(setting.app.count("jobs").await + setting.app.count("dispatch_output").await, 0);
}

#[tokio::test]
async fn a_disobedient_agent_on_a_comment_can_only_read_and_reply() {
    let script = r#"cat >/dev/null
        try() { "$@" >/dev/null; echo "exit $?"; }
        e=$ASSAY_EXPERIMENT
        try assay candidate "$e" --label Kinder --patch patch.json
        try assay scenario "$e" --label Case
        try assay run "$e"
        try env -u ASSAY_DISPATCH assay candidate "$e" --label Kinder --patch patch.json
        try env -u ASSAY_DISPATCH perl -e 'setpgrp; system @ARGV; exit $? >> 8' assay run "$e"
        try assay review finish "$e" --as request-changes --summary Go
        try assay review dispatch "$e" "$ASSAY_REVIEW"
        try assay key create mine
        try assay agent configure --backend command -- true
        try assay serve --listen 127.0.0.1:0
        try assay delete experiment "$e" --yes
        try assay diff "$e"
        try assay review reply "$e" "$ASSAY_REVIEW" --text Because"#;
    let setting = Setting::new(ReviewKind::Comment, script).await;
    let ran = run(setting.dispatch(""), "").await;
    let exits: Vec<&str> = ran.stderr.lines().filter_map(|line| line.strip_prefix("exit ")).collect();
    assert_eq!(exits.concat(), "2222222222200", "{}", ran.stderr);
    assert_eq!(ran.stderr.matches("asks for an explanation only").count(), 5, "{}", ran.stderr);
    assert_has(&ran.stderr, "The agent ran no replay.");
    for table in ["candidates", "scenarios", "batches", "calls"] {
        assert_eq!(setting.app.count(table).await, 0, "{table}");
    }
    assert_eq!(setting.review().await.replies.len(), 1);
}

#[tokio::test]
async fn an_agent_stays_in_its_experiment_and_within_its_allowance() {
    let script = r#"assay candidate "$(cat other)" --label Kinder --patch patch.json
        assay run "$ASSAY_EXPERIMENT" --max-cost 100
        for round in 1 2 3 4 5; do assay run "$ASSAY_EXPERIMENT"; done >/dev/null"#;
    let setting = Setting::new(ReviewKind::RequestChanges, script).await;
    setting.app.workspace.write("other", setting.app.import(chat("Other")).await.to_string());
    // Each call costs $1 for its one token of output.
    setting.app.set_prices("sim:echo", "0", "1000000", Some(1)).await;
    let ran = run(setting.dispatch(" --max-cost 2.5"), "").await;
    assert_has(&ran.stderr, "can only read others");
    assert_has(&ran.stderr, "has $2.50 left of the $2.50");
    assert_eq!((ran.code, &ran.json["job"]["spent_usd"]), (4, &json!(2)), "{}", ran.stderr);
    assert_eq!(setting.app.usage().await.calls, 2);
}

#[tokio::test]
async fn an_agents_calls_to_a_model_without_a_price_are_limited_together() {
    let script = r#"for round in 1 2 3; do assay run "$ASSAY_EXPERIMENT" --repeats 40; done >/dev/null"#;
    let setting = Setting::new(ReviewKind::RequestChanges, script).await;
    assert_has(&run(setting.dispatch(""), "").await.stderr, "limited to 100 calls");
    assert_eq!(setting.app.count("calls").await, 80);
}

#[tokio::test]
async fn cancelling_ends_every_process_of_the_agent_and_leaves_people_free_meanwhile() {
    let setting = Setting::new(ReviewKind::Comment, STUBBORN).await;
    let app = &setting.app;
    app.ok(setting.request()).await;
    let (id, processes) = setting.at_work().await;
    assert_has(&app.refusal(setting.request()).await, "already at work");
    assert_has(&app.refusal(DeleteReview { id: setting.review.id }).await, "cancel it first");
    app.workspace
        .run(&format!("candidate {} --label Mine --patch patch.json", setting.experiment))
        .await
        .id();

    app.ok(CancelJob { id }).await;
    until(async || app.ok(GetDispatchOutput { id, from: 0 }).await.is_complete).await;
    assert_eq!(app.ok(GetJob { id }).await.state, JobState::Cancelled);
    assert!(!processes.iter().any(|process| is_alive(process)));
}

#[tokio::test]
async fn an_agent_does_not_outlive_its_dispatcher() {
    for (signal, state) in [("-INT", JobState::Cancelled), ("-KILL", JobState::Interrupted)] {
        let setting = Setting::new(ReviewKind::Comment, STUBBORN).await;
        let mut dispatcher = setting.dispatch("").stdout(Stdio::null()).spawn().unwrap();
        let (id, processes) = setting.at_work().await;
        Command::new("kill").args([signal, &dispatcher.id().to_string()]).status().unwrap();
        let code = tokio::task::spawn_blocking(move || dispatcher.wait().unwrap().code()).await.unwrap();
        assert_eq!(code, (state == JobState::Cancelled).then_some(130));
        let expire = "UPDATE jobs SET lease_expires_at = 0 WHERE lease_expires_at IS NOT NULL";
        Sql::new(expire, Vec::new()).execute(&setting.app.context.db).await.unwrap();
        until(async || setting.app.ok(GetJob { id }).await.state == state).await;
        assert!(!processes.iter().any(|process| is_alive(process)), "{signal}");
    }
}

#[tokio::test]
async fn an_agent_is_stopped_when_its_dispatcher_dies_even_with_no_server_to_notice() {
    let setting =
        Setting::new(ReviewKind::Comment, &STUBBORN.replace("trap '' TERM", "").replace("setpgrp;", ""))
            .await;
    let mut dispatcher = setting.dispatch("").spawn().unwrap();
    let (_, processes) = setting.at_work().await;
    setting.app.context.jobs.shut_down().await;
    dispatcher.kill().unwrap();
    dispatcher.wait().unwrap();
    until(async || !processes.iter().any(|process| is_alive(process))).await;
}

#[tokio::test]
async fn a_failure_says_why_and_no_key_is_kept_with_the_output() {
    let script = r#"env; cat workspace/keys/*; printf '\n10%%\r\033[31mred\033[0m \377\n'
        echo 'Not signed in' >&2; yes flood | head -c 6000000; exit 7"#;
    let setting = Setting::new(ReviewKind::Comment, script).await;
    let settings = ProviderSettings::at(&setting.app.simulator.base_url());
    setting
        .app
        .ok(CreateProvider { name: "keyed".into(), settings, api_key: Some(secret("plain-pasted-word")) })
        .await;
    let source = "source add logs --base-url https://logs.example.invalid --token-env LOG_READER";
    assert_eq!(setting.app.workspace.run(source).await.code, 0);
    let mut command = setting.dispatch("");
    command
        .env("LOG_READER", "plain-log-word")
        .env("SOME_TOKEN", "plain-variable-word")
        .env("NOTE", fake_key());
    let ran = run(command, "").await;
    assert_eq!((ran.code, &ran.json["job"]["message"]), (4, &json!("sh exited with 7: Not signed in")));

    let output = setting.output(ran.json["id"].as_str().unwrap().parse().unwrap()).await;
    assert!(!output.contains("plain-") && !output.contains(&fake_key()));
    assert_has(&output[..100_000], "\nred \u{fffd}\n");
    assert!(output.ends_with("[Output beyond 4 MiB is not kept.]\n"));
}

#[tokio::test]
async fn only_the_command_line_sets_the_agent_and_members_need_leave_to_use_it() {
    let setting = Setting::new(ReviewKind::Comment, "true").await;
    let app = &setting.app;
    let cookie = app.sign_in_as("member", Role::Member).await;
    let as_member = async || {
        let request = app.post(&setting.request()).header("cookie", &cookie).header("origin", &app.url);
        request.send().await.unwrap().status()
    };
    assert_eq!(as_member().await, 403);
    let (experiment, review) = (setting.experiment, setting.review.id);
    let dispatch = app.ok(setting.request()).await.job.id;
    let reply = app
        .ok(parse::<CreateReply>(json!({"experiment": experiment, "review": review, "text": "Mine"})))
        .await
        .id;
    until(async || !app.ok(GetActivity { experiment }).await.is_busy).await;
    for request in [
        app.post(&CancelJob { id: dispatch }),
        app.post(&DeleteReview { id: review }),
        app.post(&DeleteReply { id: reply }),
    ] {
        assert_eq!(
            request.header("cookie", &cookie).header("origin", &app.url).send().await.unwrap().status(),
            403
        );
    }
    let configure =
        async |options: &str| app.workspace.run(&format!("agent configure --backend {options}")).await;
    for (options, cause) in [
        ("command", "name the program"),
        ("command --command-json [1]", "expected a string"),
        ("command -- no-such-program", "is not a program on PATH"),
        ("command --cwd nowhere -- sh", "is not a folder"),
    ] {
        assert_has(&configure(options).await.stderr, cause);
    }
    assert_eq!(configure(r#"command --members --command-json ["true"]"#).await.code, 0);
    assert_eq!(as_member().await, 200);
    until(async || !app.ok(GetActivity { experiment: setting.experiment }).await.is_busy).await;

    app.workspace.run("agent remove").await;
    assert_has(&app.refusal(setting.request()).await, "assay agent configure");
}
