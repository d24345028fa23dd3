//! A gateway whose production model is `sim:weak`, and a judge that prefers `sim:strong`.

pub use crate::gateway::support::*;

pub fn verdict(winner: &str) -> String {
    json!({"reasons": ["It is fuller."], "winner": winner, "confidence": 0.9}).to_string()
}

/// `rules` come before the usual ones.
pub async fn league(rules: Value) -> TestApp {
    let usual = json!([
        {"model": "judge", "contains": [r#""answer_a":{"text":"Strong"#], "text": verdict("A")},
        {"model": "judge", "contains": [r#""answer_b":{"text":"Strong"#], "text": verdict("B")},
        {"model": "judge", "text": verdict("tie")},
        {"model": "strong", "text": "Strong answer, by sim:strong"},
        {"model": "weak", "text": "Weak answer"},
    ]);
    let rules = [rules, usual].into_iter().flat_map(parse::<Vec<Value>>);
    let app = TestApp::start(json!({"rules": Value::from_iter(rules)})).await;
    let scored = |model, score| json!({"model": model, "task_scores": {"chat": score}});
    app.ok(SavePolicy {
        version: 0,
        policy: parse(json!({"models": [scored("sim:weak", 85), scored("sim:strong", 80)]})),
    })
    .await;
    app
}

impl TestApp {
    pub async fn consenting(&self) -> Caller {
        self.caller(json!({"shadow_eval_rate": 0.2})).await
    }

    pub async fn evaluation(&self) -> Evaluation {
        self.ok(GetEvaluation {}).await
    }

    /// Sends until `more` requests have been drawn, and waits for what becomes of them.
    pub async fn draw(&self, more: u64, send: impl AsyncFn()) -> SamplingCounters {
        let counters = async || self.evaluation().await.counters;
        let drawn = |counters: SamplingCounters| counters.eligible - counters.skipped_rate;
        let wanted = drawn(counters().await) + more;
        for _ in 0..more * 200 {
            if drawn(counters().await) == wanted {
                break;
            }
            send().await;
        }
        until(async || {
            counters().await.named()[1..].iter().map(|(_, count)| count).sum::<u64>()
                == counters().await.eligible
        })
        .await;
        assert_eq!(drawn(counters().await), wanted);
        counters().await
    }

    pub async fn sample(&self, more: u64) {
        let caller = self.consenting().await;
        self.draw(more, async || drop(caller.ask("auto:intelligence").await.reply())).await;
    }

    pub async fn enable(&self, candidates: &[&str], changes: Value) {
        let mut settings = json!({"enabled": true, "candidates": {"chat": candidates}, "judge": "sim:judge", "recipients": ["sim"], "limits": {"replays_per_run": 20}});
        settings.as_object_mut().unwrap().extend(parse::<serde_json::Map<_, _>>(changes));
        self.ok(SaveEvaluation { revision: self.evaluation().await.revision, settings: parse(settings) })
            .await;
    }

    pub async fn evaluate(&self) -> ShadowRun {
        self.ok(RunEvaluation {}).await;
        self.run_ended().await
    }

    pub async fn run_ended(&self) -> ShadowRun {
        until(async || !self.evaluation().await.latest_run.unwrap().is_active).await;
        self.evaluation().await.latest_run.unwrap()
    }

    pub async fn board(&self) -> Board {
        self.ok(GetLeague {}).await.boards.remove(0)
    }

    pub async fn samples(&self) -> Vec<Sample> {
        self.ok(ListSamples::default()).await.samples
    }
}
