//! The audit, and proposals for the policy.

use super::support::*;

async fn judged() -> TestApp {
    let app = league(json!([])).await;
    app.sample(20).await;
    app.enable(&["sim:strong"], json!({})).await;
    assert_eq!(app.evaluate().await.replays, 20);
    app
}

#[tokio::test]
async fn an_applied_proposal_changes_which_model_answers_once_and_rolls_back() {
    let app = judged().await;
    app.route("set auto:fixed sim:weak sim:strong").await;
    let (caller, propose) = (app.anyone().await, async || app.ok(ProposeUpdate {}).await);
    let Proposal { revision, changes, suggestions, .. } = propose().await;
    assert_eq!(
        Vec::from_iter(changes.iter().map(|change| (change.to, change.simulated))),
        [(70, true), (95, true)]
    );
    assert_has(&suggestions[0], "auto:fixed tries sim:weak first");
    assert_has(&app.refusal(ApplyProposal { revision: revision.clone(), confirmed: false }).await, "confirm");
    assert_has(
        &app.refusal(ApplyProposal { revision: "old".into(), confirmed: true }).await,
        "propose again",
    );

    let version = app.ok(ApplyProposal { revision: revision.clone(), confirmed: true }).await.version;
    assert_eq!(
        (caller.ask("auto:intelligence").await.model(), caller.ask("auto:fixed").await.model()),
        ("sim:strong", "sim:weak")
    );
    assert!(propose().await.changes.is_empty());
    assert_has(&app.refusal(ApplyProposal { revision, confirmed: true }).await, "propose again");

    app.ok(RollBack { version }).await;
    assert_eq!(caller.ask("auto:intelligence").await.model(), "sim:weak");
    assert_has(&app.refusal(RollBack { version }).await, "does not exist");
    let again = propose().await;
    assert_eq!(again.changes, changes);

    let version = app.ok(ApplyProposal { revision: again.revision, confirmed: true }).await.version;
    app.route("score sim:strong chat=99").await;
    assert_has(&app.refusal(RollBack { version }).await, "has changed since");
}

#[tokio::test]
async fn blind_votes_against_the_judge_correct_the_win_rate_and_hold_the_change_back() {
    let app = judged().await;
    let mut sides = Vec::new();
    for voted in 0..20 {
        let draw = app.ok(DrawAudit {}).await;
        assert_eq!((&draw, draw.voted, draw.waiting), (&app.ok(DrawAudit {}).await, voted, 20 - voted));
        assert!(!serde_json::to_string(&draw).unwrap().contains("sim:"));
        let AuditPair { id, left, .. } = draw.pair.unwrap();
        let winner = if format!("{left:?}").contains(", by") { Winner::Right } else { Winner::Left };
        app.ok(VoteAudit { id, winner }).await;
        assert_has(&app.refusal(VoteAudit { id, winner }).await, "has a vote");
        sides.push(winner);
    }
    assert!(sides.contains(&Winner::Left) && sides.contains(&Winner::Right));

    let (leader, judge) =
        (app.board().await.standings.remove(0), app.ok(GetLeague {}).await.judges.remove(0));
    assert_eq!((leader.win_rate.unwrap().value, leader.audited_win_rate.unwrap().value), (1.0, 0.0));
    let shares = [judge.agreement, judge.prefers_longer, judge.votes_prefer_longer];
    assert_eq!(shares.map(|share| share.unwrap().estimate.value), [0.0, 1.0, 0.0]);
    let proposal = app.ok(ProposeUpdate {}).await;
    assert!(proposal.changes.is_empty());
    assert_has(&proposal.held_back[0].reason, "audit's votes");
}
