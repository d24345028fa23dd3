//! Checks on public data, in the folder that `ASSAY_TEST_DATA` names. `--nocapture` shows their figures.

use std::{collections::BTreeMap, fs::File, path::Path};

use assay_core::{
    judging::pairwise::{self, Pick},
    stats::{Correction, mean},
    tables::{self, Wanted},
};
use assay_model::shadow::MatchOutcome;

fn rows<const N: usize>(file: &str, names: [&str; N]) -> Option<Vec<[String; N]>> {
    let file = File::open(Path::new(&std::env::var_os("ASSAY_TEST_DATA")?).join(file)).unwrap();
    let mut rows = Vec::new();
    tables::read(file, "the data", Wanted { names: &names, required: N }, |row| {
        rows.push(std::array::from_fn(|index| row.get(index).to_owned()));
        Ok(())
    })
    .unwrap();
    Some(rows)
}

#[test]
fn verdicts_that_agree_in_both_orders_are_right_more_often_than_one_verdict() {
    let names = ["judge", "truth", "verdict_original", "verdict_swapped"];
    let Some(rows) = rows("judge-both-orders-llmbar/verdicts.csv", names) else { return };
    // For each judge and for all: single verdicts and wrong ones, then decided pairs and wrong ones.
    let mut counts: BTreeMap<&str, [f64; 4]> = BTreeMap::new();
    for [judge, truth, original, swapped] in
        rows.iter().filter(|row| row[2] != "invalid" && row[3] != "invalid")
    {
        let pick = |verdict: &str, first| if verdict == first { Pick::First } else { Pick::Second };
        let outcome = pairwise::outcome(pick(original, "left"), pick(swapped, "right"));
        let is_wrong = outcome == if truth == "left" { MatchOutcome::Loss } else { MatchOutcome::Win };
        for name in [judge, "all"] {
            let seen = [true, original != truth, outcome != MatchOutcome::Tie, is_wrong];
            counts
                .entry(name)
                .or_default()
                .iter_mut()
                .zip(seen)
                .for_each(|(count, seen)| *count += f64::from(seen));
        }
    }
    for (judge, [pairs, wrong_once, decided, wrong]) in &counts {
        println!(
            "{judge}: {pairs} pairs, one order wrong {:.3}, both wrong {:.3}, decided {:.3}, of those wrong {:.3}",
            wrong_once / pairs,
            wrong / pairs,
            decided / pairs,
            wrong / decided
        );
        assert!(wrong < wrong_once);
    }
    let [pairs, wrong_once, decided, wrong] = counts["GPT-4"];
    assert!(wrong / decided < wrong_once / pairs);
}

#[test]
fn the_audits_correction_beats_the_judge_alone_and_is_no_worse_than_its_votes_alone() {
    let names = ["left", "right", "winner", "pair"];
    let Some(votes) = rows("votes-llmfao/votes.csv", names) else { return };
    let score = |winner: &str| if winner == "tie" { 0.5 } else { f64::from(winner == "left") };
    let mut people: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    votes.iter().for_each(|[.., winner, pair]| people.entry(pair).or_default().push(score(winner)));

    for judge in ["gpt4", "gpt3"] {
        let judged = rows(&format!("votes-llmfao/judge_{judge}.csv"), names).unwrap();
        let models: std::collections::BTreeSet<_> =
            judged.iter().flat_map(|row| [&row[0], &row[1]]).collect();
        let own = |row: &[String; 4], model: &String, score: f64| {
            if row[0] == *model { score } else { 1.0 - score }
        };
        let (mut rng, mut errors, mut covered) = (fastrand::Rng::with_seed(1), [0.0; 3], Vec::new());
        for _ in 0..60 {
            // Three pairs in ten get one person's vote.
            let mut vote =
                |row: &[String; 4]| rng.choice(&people[&*row[3]]).copied().filter(|_| rng.f64() < 0.3);
            let audit: Vec<_> = judged.iter().map(|row| (row, vote(row))).collect();
            let correction = Correction::new(&Vec::from_iter(
                audit.iter().filter_map(|(row, vote)| Some((score(&row[2]), (*vote)?))),
            ));
            for &model in &models {
                let played = || audit.iter().filter(|(row, _)| row[..2].contains(model));
                let cases: Vec<_> = played()
                    .map(|(row, vote)| {
                        (own(row, model, score(&row[2])), vote.map(|vote| own(row, model, vote)))
                    })
                    .collect();
                let Some(corrected) = correction.mean(&cases) else { continue };
                let truth = mean(
                    played().map(|(row, _)| own(row, model, mean(people[&*row[3]].iter().copied()).unwrap())),
                )
                .unwrap();
                let estimates = [
                    mean(cases.iter().map(|case| case.0)).unwrap(),
                    mean(cases.iter().filter_map(|case| case.1)).unwrap(),
                    corrected.value,
                ];
                errors
                    .iter_mut()
                    .zip(estimates)
                    .for_each(|(error, estimate)| *error += (estimate - truth).powi(2));
                covered.push(f64::from((corrected.low..=corrected.high).contains(&truth)));
            }
        }
        let [judge_alone, votes_alone, corrected] = errors.map(|error| (error / covered.len() as f64).sqrt());
        let (saved, covered) = (1.0 - (corrected / votes_alone).powi(2), mean(covered).unwrap());
        println!(
            "{judge}: errors {judge_alone:.3} {votes_alone:.3} {corrected:.3}, votes saved {saved:.3}, covered {covered:.3}"
        );
        assert!(corrected < judge_alone && saved > -0.01 && covered >= 0.93);
    }
}
