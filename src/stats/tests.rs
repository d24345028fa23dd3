use assay_model::league::Rating;
use fastrand::Rng;

use super::*;

fn vote(left: u32, right: u32, score: f32, cluster: u32) -> Vote {
    Vote { left, right, score, cluster }
}

fn ratings(models: usize, votes: &[Vote]) -> Vec<Rating> {
    let fit = Fit::new(models, votes);
    (0..models).map(|model| fit.rating(model, String::new())).collect()
}

#[test]
fn three_wins_in_four_are_191_points_and_elo_moves_by_its_own_rule() {
    let found = ratings(2, &[vote(0, 1, 1.0, 0), vote(1, 0, 0.5, 1)]);
    assert_eq!((found[0].rating, found[1].rating), (1595.4, 1404.6));
    assert_eq!((found[0].elo, found[1].elo, found[0].wins, found[0].ties), (1514.5, 1485.5, 1, 1));
}

#[test]
fn models_that_no_match_connects_are_in_groups_of_their_own() {
    let found = ratings(5, &[vote(0, 1, 0.5, 0), vote(2, 3, 0.5, 1), vote(3, 4, 0.5, 2)]);
    assert_eq!(Vec::from_iter(found.iter().map(|rating| rating.group)), [2, 2, 1, 1, 1]);
}

#[test]
fn a_clean_sweep_or_a_run_of_ties_has_a_finite_rating_and_a_real_interval() {
    for score in [1.0, 0.5] {
        let votes: Vec<_> =
            (0..30).map(|cluster| vote(cluster % 3, cluster % 3 + 1, score, cluster)).collect();
        for rating in ratings(4, &votes) {
            assert!(
                (0.0..3_000.0).contains(&rating.rating) && rating.high.unwrap() - rating.low.unwrap() > 40.0,
                "{rating:?}"
            );
        }
    }
    assert_eq!(ratings(2, &[vote(0, 1, 1.0, 7), vote(0, 1, 0.0, 7)])[0].low, None);
}

#[test]
fn repeating_a_prompts_votes_does_not_narrow_the_interval() {
    let votes: Vec<_> = (0..40).map(|cluster| vote(0, 1, f32::from(cluster % 3 > 0), cluster)).collect();
    let width = |votes: &[Vote]| ratings(2, votes)[0].high.unwrap() - ratings(2, votes)[0].low.unwrap();
    assert!(width(&votes.repeat(25)) > 0.97 * width(&votes));
}

#[test]
fn any_votes_give_ratings_that_explain_each_models_points_whatever_their_order() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..200 {
        let models = rng.u32(2..9);
        let mut votes: Vec<_> =
            (0..models).map(|model| vote(model, (model + 1) % models, 0.5, model)).collect();
        for _ in 0..rng.usize(0..12) {
            let (left, step) = (rng.u32(0..models), rng.u32(1..models));
            votes.extend(vec![vote(left, (left + step) % models, 1.0, rng.u32(0..9)); 1 << rng.usize(0..9)]);
        }
        let found = ratings(models as usize, &votes);
        let mut surplus = vec![0.0; models as usize];
        for &Vote { left, right, score, .. } in &votes {
            let gap = found[right as usize].rating - found[left as usize].rating;
            let residual = f64::from(score) - 1.0 / (1.0 + 10_f64.powf(gap / 400.0));
            surplus[left as usize] += residual;
            surplus[right as usize] -= residual;
        }
        assert!(surplus.iter().all(|surplus| surplus.abs() < 0.2), "{surplus:?}");
        rng.shuffle(&mut votes);
        for (one, other) in found.iter().zip(ratings(models as usize, &votes)) {
            assert!(
                (one.rating - other.rating).abs() < 0.11
                    && (one.low.unwrap() - other.low.unwrap()).abs() < 0.11
            );
        }
    }
}

/// On each prompt, model 0 meets every other `repeats` times. `shared` is how often a vote follows the prompt's own luck.
fn coverage(truth: &[f64], prompts: u32, repeats: usize, shared: f64, ties: f64) -> f64 {
    let mut rng = Rng::with_seed(2);
    let centre = mean(truth.iter().copied()).unwrap();
    let covered = (0..1_000).flat_map(|_| {
        let mut votes = Vec::new();
        for prompt in 0..prompts {
            let luck = rng.f64();
            for rival in (1..truth.len()).flat_map(|rival| vec![rival; repeats]) {
                let chance = 1.0 / (1.0 + 10_f64.powf((truth[rival] - truth[0]) / 400.0));
                let draw = if rng.f64() < shared { luck } else { rng.f64() };
                let score = if (draw - chance).abs() < ties / 2.0 { 0.5 } else { f32::from(draw < chance) };
                votes.push(vote(0, rival as u32, score, prompt));
            }
        }
        let holds = |(rating, truth): (Rating, &f64)| {
            f64::from((rating.low.unwrap()..=rating.high.unwrap()).contains(&(1_500.0 + truth - centre)))
        };
        ratings(truth.len(), &votes).into_iter().zip(truth).map(holds).collect::<Vec<_>>()
    });
    mean(covered).unwrap()
}

#[test]
fn intervals_cover_the_truth_with_few_prompts_ties_and_votes_that_share_their_luck() {
    for (truth, prompts, repeats, shared, ties) in [
        (&[0.0, 0.0][..], 20, 1, 0.0, 0.0),
        (&[147.0, 0.0], 20, 1, 0.0, 0.0),
        (&[147.0, 0.0], 100, 1, 0.0, 0.4),
        (&[400.0, 0.0], 20, 1, 0.0, 0.0),
        (&[0.0, 100.0, -150.0, 50.0], 30, 1, 0.8, 0.3),
        (&[0.0, 100.0, -150.0], 13, 6, 0.8, 0.0),
    ] {
        let covered = coverage(truth, prompts, repeats, shared, ties);
        println!("{truth:?} on {prompts} prompts: {covered:.3}");
        assert!((0.93..0.995).contains(&covered), "{truth:?} on {prompts} prompts: {covered}");
    }
}

#[test]
fn votes_correct_a_biased_judge_and_a_good_judge_narrows_their_interval() {
    let mut rng = Rng::with_seed(3);
    // The truth is 0.4. The judge gives a share of the losses to the model too.
    let mut audit = |flattery: f64, votes: usize| {
        let estimates = (0..1_000).map(|_| {
            let case = |index| {
                let truth = f64::from(rng.f64() < 0.4);
                (truth.max(f64::from(rng.f64() < flattery)), (index < votes).then_some(truth))
            };
            let cases: Vec<_> = (0..400).map(case).collect();
            let audited: Vec<_> = cases.iter().filter_map(|&(judge, vote)| Some((judge, vote?))).collect();
            Correction::new(&audited).mean(&cases).unwrap()
        });
        let estimates: Vec<_> = estimates.collect();
        let covered =
            mean(estimates.iter().map(|found| f64::from((found.low..=found.high).contains(&0.4)))).unwrap();
        assert!(covered >= 0.93, "{flattery} with {votes} votes: {covered}");
        mean(estimates.iter().map(|found| found.high - found.low)).unwrap()
    };
    audit(0.4, 10);
    assert!(audit(0.05, 60) < 0.7 * audit(1.0, 60));
}

#[test]
fn quantiles_and_shares_match_their_tables() {
    for (freedom, table) in [(3.0, 3.182), (12.0, 2.179), (99.0, 1.984)] {
        assert!((t_quantile(freedom) / table - 1.0).abs() < 0.01);
    }
    let found = share([1.0; 10]).unwrap().estimate;
    assert_eq!((found.low, found.high), (0.7225, 1.0));
    assert_eq!((median(vec![9, 1, 3, 5]), median(Vec::new())), (Some(4), None));
}
