//! The blind lab.

use assay_core::db::Sql;
use assay_model::LabId;

use crate::gateway::support::*;

fn setup(routes: &[&str], runs: u32) -> LabSetup {
    parse(json!({"routes": routes, "runs": runs, "case": {"scene": "spatial"}}))
}

impl TestApp {
    async fn start_lab(&self, setup: LabSetup) -> Lab {
        self.ok(StartLab { setup, confirmed: true }).await
    }

    async fn open_trial(&self, id: LabId, label: &str) -> reqwest::Response {
        self.request("GET", &format!("/events/labs/{id}/{label}"))
            .bearer_auth(&self.admin_key)
            .send()
            .await
            .unwrap()
    }

    /// Runs every trial. Gives the answers, and all that the server sent.
    async fn run_lab(&self, lab: &Lab) -> (Vec<String>, String) {
        let (mut answers, mut sent) = (Vec::new(), serde_json::to_string(lab).unwrap());
        for trial in &lab.trials {
            let response = self.open_trial(lab.id, &trial.label).await;
            sent += &format!("{:?}", response.headers());
            let (events, mut answer) = (response.text().await.unwrap(), String::new());
            for data in events.lines().filter_map(|line| line.strip_prefix("data: ")) {
                let TrialEvent { keep, add, .. } = serde_json::from_str(data).unwrap();
                answer.replace_range(keep.., &add);
            }
            sent += &events;
            answers.push(answer);
        }
        sent += &serde_json::to_string(&(
            self.ok(GetLab { id: lab.id }).await,
            self.ok(ListLabs {}).await,
            self.ok(ListRequests::default()).await,
            self.ok(GetUsage::default()).await,
            self.ok(GetTraffic::default()).await,
            self.request("GET", "/metrics")
                .bearer_auth(&self.admin_key)
                .send()
                .await
                .unwrap()
                .text()
                .await
                .unwrap(),
        ))
        .unwrap();
        (answers, sent)
    }
}

#[tokio::test]
async fn nothing_names_a_model_until_every_answer_is_rated_and_a_report_holds_no_text() {
    let app = TestApp::start(json!({"rules": [
        {"model": "claude-x", "reasoning": "Musing", "text": "Good story, told by Claude of Anthropic.", "chunk_delay_ms": 10},
        {"model": "quiet-7b", "text": "Poor story", "omit_usage": true, "chunk_delay_ms": 10},
        {"model": "broken-1", "status": 429, "message": "broken-1 is busy"},
    ]}))
    .await;
    app.route("set auto:main sim:claude-x sim:echo").await;
    let setup =
        LabSetup { effort: Some(Effort::Low), ..setup(&["auto:main", "sim:quiet-7b", "sim:broken-1"], 2) };
    let lab = app.start_lab(setup).await;
    let (id, (answers, sent)) = (lab.id, app.run_lab(&lab).await);
    assert!(
        !["sim:", "laude", "nthropic", "quiet-", "broken-", "auto:", "Musing"]
            .iter()
            .any(|name| sent.contains(name)),
        "{sent}"
    );
    assert!(
        answers.contains(&"Good story, told by [name hidden] of [name hidden].".to_owned()),
        "{answers:?}"
    );
    assert!(
        app.sent()
            .iter()
            .all(|body| body["max_completion_tokens"] == 2_048 && body["reasoning_effort"] == "low")
    );
    assert_eq!((app.simulator.request_count(), app.open_trial(id, "A").await.status().as_u16()), (6, 409));

    let ratings =
        lab.trials.iter().zip(&answers).filter(|(_, answer)| !answer.is_empty()).map(|(trial, answer)| {
            TrialRating {
                label: trial.label.clone(),
                scores: if answer.starts_with("Good") { vec![5, 4, 5, 4] } else { vec![2; 4] },
                first_visible_ms: Some(12),
            }
        });
    let ratings: Vec<_> = ratings.collect();
    assert_has(&app.refusal(RevealLab { id, ratings: ratings[1..].to_vec() }).await, "needs one rating");
    assert_has(&app.refusal(SaveLab { id }).await, "until every answer is rated");
    let counted = async || {
        let (usage, traffic) = (app.ok(GetUsage::default()).await, app.ok(GetTraffic::default()).await);
        (usage.blind_calls, usage.calls, usage.models.len(), traffic.total.requests, traffic.total.errors)
    };
    assert_eq!((counted().await, app.ok(ListRoutes {}).await.cooldowns), ((6, 0, 0, 0, 0), vec![]));
    let report = app.ok(RevealLab { id, ratings: ratings.clone() }).await.report.unwrap();
    assert_eq!(counted().await, (0, 4, 3, 6, 2));
    assert_has(&app.refusal(RevealLab { id, ratings }).await, "final");
    let standings = report
        .models
        .iter()
        .map(|standing| (&*standing.model.model, standing.rating.map(|rating| rating.0), standing.failed));
    assert_eq!(
        Vec::from_iter(standings),
        [("claude-x", Some(4.5), 0), ("quiet-7b", Some(2.0), 0), ("broken-1", None, 2)]
    );
    assert!(
        report
            .measurements
            .iter()
            .all(|one| one.figures.tokens_per_second.is_some() == (one.model.model == "claude-x"))
    );

    let export = app
        .request("GET", &format!("/download/labs/{id}"))
        .bearer_auth(&app.admin_key)
        .send()
        .await
        .unwrap()
        .text()
        .await
        .unwrap();
    assert!(export.contains("sim:claude-x") && !export.contains("story") && !export.contains("mule"));
    assert_eq!(app.count("labs WHERE lab_case IS NOT NULL").await, 0);
}

#[tokio::test]
async fn a_stop_or_a_closed_tab_cancels_the_live_call_and_trials_never_overlap() {
    let app = TestApp::start(json!({"rules": [{"fault": "hang"}]})).await;
    let id = app.start_lab(setup(&["sim:a", "sim:b"], 2)).await.id;
    let live = app.open_trial(id, "A").await;
    until(async || app.simulator.in_flight() == 1).await;
    assert_eq!(app.open_trial(id, "B").await.status(), 409);
    assert_has(&app.refusal(RevealLab { id, ratings: Vec::new() }).await, "not finished");
    drop(live);
    until(async || app.ok(GetLab { id }).await.trials[0].state == TrialState::Cancelled).await;

    let live = app.open_trial(id, "B").await;
    until(async || app.simulator.request_count() == 2).await;
    assert!(app.ok(StopLab { id }).await.trials.iter().all(|trial| trial.state == TrialState::Cancelled));
    assert_has(&live.text().await.unwrap(), "cancelled");
    until(async || app.simulator.in_flight() == 0).await;
    assert_eq!((app.open_trial(id, "C").await.status().as_u16(), app.simulator.request_count()), (409, 2));
}

#[tokio::test]
async fn a_setup_is_checked_priced_and_confirmed_and_may_be_an_experiment() {
    let app = TestApp::plain().await;
    app.set_prices("sim:dear", "0", "1000", None).await;
    for (routes, runs, fault) in [
        (&["sim:a"][..], 1, "2 to 4"),
        (&["sim:a", "sim:b"], 4, "1 to 3"),
        (&["sim:a", "sim:a"], 1, "two of the routes"),
        (&["sim:a", "absent"], 1, "no model, route or alias"),
        (&["sim:a", "sim:dear"], 3, "up to $6.14, and its cap is $5.00"),
        (&["sim:a", "sim:b"], 1, "confirm"),
    ] {
        assert_has(&app.refusal(StartLab { setup: setup(routes, runs), confirmed: false }).await, fault);
    }
    let case = LabCase::Experiment(app.import(chat("Where is my order?")).await);
    let lab = app.start_lab(LabSetup { case, ..setup(&["sim:echo", "sim:dear"], 1) }).await;
    assert_eq!(app.run_lab(&lab).await.0, ["Where is my order?"; 2]);
}

#[tokio::test]
async fn the_cap_on_reports_refuses_a_save_and_evicts_nothing() {
    let app = TestApp::plain().await;
    let mut ids = Vec::new();
    for _ in 0..=MAX_LAB_REPORTS {
        let id = app.start_lab(setup(&["sim:a", "sim:b"], 1)).await.id;
        ids.push(id);
    }
    let last = ids[ids.len() - 1];
    let save_others = format!("UPDATE labs SET is_saved = TRUE, lab_case = NULL WHERE id <> '{last}'");
    Sql::new(save_others.leak(), Vec::new()).execute(&app.context.db).await.unwrap();
    app.ok(StopLab { id: last }).await;
    app.ok(RevealLab { id: last, ratings: Vec::new() }).await;
    assert_has(&app.refusal(SaveLab { id: last }).await, "which is the limit");
    assert_eq!(app.ok(ListLabs {}).await.labs.len(), 101);
    app.ok(DeleteLab { id: ids[0] }).await;
    assert!(app.ok(SaveLab { id: last }).await.is_saved);
}

#[tokio::test]
async fn a_trial_whose_price_has_risen_is_not_sent() {
    let app = TestApp::plain().await;
    app.set_prices("sim:a", "0", "1", None).await;
    let lab = app.start_lab(setup(&["sim:a", "sim:b"], 1)).await;
    app.set_prices("sim:a", "0", "2", None).await;
    app.run_lab(&lab).await;
    assert_eq!(app.models_called(), ["b"]);
}
