use fastrand::Rng;

use super::{
    cluster::{self, Clustering},
    index::{Index, Vectors},
    relations::{self, Relating},
    sort::{self, Sorting},
    *,
};

const CLUSTERING: cluster::Settings =
    cluster::Settings { hand_size: 12, confidence_threshold: 0.5, min_yield: 0.7, max_passes: 2.4 };

const RELATING: relations::Settings =
    relations::Settings { hand_size: 12, confidence_threshold: 0.5, broad_units: 40, max_passes: 14.0 };

fn pairs(hand: &[Unit], holds: &dyn Fn(Unit, Unit) -> bool) -> Vec<Vec<u32>> {
    let places = (0..hand.len()).flat_map(|one| (0..hand.len()).map(move |other| (one, other)));
    places
        .filter(|&(one, other)| one != other && holds(hand[one], hand[other]))
        .map(|(one, other)| vec![one as u32, other as u32])
        .collect()
}

fn index(texts: &[String], neighbours: usize) -> Index {
    Index::new(texts.len(), |unit| [texts[unit].as_str()].into_iter(), None, neighbours)
}

fn word(rng: &mut Rng) -> String {
    (0..7).map(|_| rng.lowercase()).collect()
}

fn answer(hand: &[Unit], statements: Vec<Vec<u32>>, confidence: f32) -> Answer {
    let findings =
        statements.into_iter().map(|rows| Finding { rows, value: None, confidence, reason: String::new() });
    Answer { hand: hand.iter().copied().map(Some).collect(), findings: findings.collect() }
}

/// Gives the hands that it dealt. `judge` states places in a hand.
fn play(strategy: &mut impl Strategy, units: usize, judge: impl Fn(&[Unit]) -> Vec<Vec<u32>>) -> Vec<Hand> {
    let mut dealt = Vec::new();
    loop {
        let hands = strategy.deal(&vec![false; units]);
        if hands.is_empty() {
            return dealt;
        }
        assert!(hands.iter().all(|hand| (2..=12).contains(&hand.len())));
        strategy.learn(hands.iter().map(|hand| answer(hand, judge(hand), 1.0)).collect()).unwrap();
        dealt.extend(hands);
    }
}

fn groups(hand: &[Unit], entity: impl Fn(Unit) -> usize) -> Vec<Vec<u32>> {
    let mut places: Vec<u32> = (0..hand.len() as u32).collect();
    places.sort_by_key(|&place| entity(hand[place as usize]));
    places
        .chunk_by(|&one, &other| entity(hand[one as usize]) == entity(hand[other as usize]))
        .map(Vec::from)
        .collect()
}

#[test]
fn a_perfect_judge_gives_the_true_clusters_and_a_replay_of_its_answers_deals_nothing() {
    for seed in 0..12 {
        let (mut rng, mut rows) = (Rng::with_seed(seed), Vec::new());
        for entity in 0..rng.usize(1..60) {
            let name = format!("{} {} {}", word(&mut rng), word(&mut rng), word(&mut rng));
            let size = if entity == 0 { 30 } else { rng.usize(1..5) };
            rows.extend((0..size).map(|_| (format!("{name} {}", word(&mut rng)), entity)));
        }
        rng.shuffle(&mut rows);
        let (texts, entities): (Vec<String>, Vec<usize>) = rows.into_iter().unzip();
        let judge = |hand: &[Unit]| groups(hand, |unit| entities[unit as usize]);
        let [mut first, mut second] =
            [(); 2].map(|()| Clustering::new(index(&texts, 20), None, CLUSTERING).unwrap());
        let mut hands = play(&mut first, texts.len(), judge);
        rng.shuffle(&mut hands);
        second.learn(hands.iter().map(|hand| answer(hand, judge(hand), 1.0)).collect()).unwrap();
        assert!(second.deal(&vec![false; texts.len()]).is_empty());
        for (one, other) in (0..texts.len()).flat_map(|one| (0..one).map(move |other| (one, other))) {
            let is_merged = second.clusters.of(one as Unit) == second.clusters.of(other as Unit);
            assert_eq!(is_merged, entities[one] == entities[other], "seed {seed}");
        }
    }
}

#[test]
fn one_wrong_same_never_fuses_two_clusters_and_a_weak_one_joins_nothing() {
    let texts: Vec<String> =
        (0..6).map(|number| format!("acme anvil model {} copy {number}", number / 3)).collect();
    let said = |hand: &[Unit], confidence| answer(hand, vec![(0..hand.len() as u32).collect()], confidence);
    let mut clustering = Clustering::new(index(&texts, 20), None, CLUSTERING).unwrap();
    clustering.learn(vec![said(&[0, 1, 2], 1.0), said(&[3, 4, 5], 1.0), said(&[2, 3], 1.0)]).unwrap();
    let reason = |clustering: &Clustering, one, other| {
        clustering.reasons(one, &[false; 6]).into_iter().find(|pair| pair.0 == other).unwrap().2
    };
    assert_eq!(reason(&clustering, 2, 3), assay_model::tasks::PairReason::ThinBridge);
    let tests = play(&mut clustering, 6, |hand| groups(hand, |unit| unit as usize / 3));
    assert!(!tests[0].contains(&2) && !tests[0].contains(&3));
    assert_eq!(reason(&clustering, 2, 3), assay_model::tasks::PairReason::Contradicted);

    let mut clustering = Clustering::new(index(&texts, 20), None, CLUSTERING).unwrap();
    clustering.learn(vec![said(&[0, 1], 0.4)]).unwrap();
    assert_eq!(reason(&clustering, 0, 1), assay_model::tasks::PairReason::BelowThreshold);
}

#[test]
fn a_perfect_judge_gives_the_true_order_and_the_true_top() {
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        let mut truth: Vec<Unit> = (0..rng.u32(1..150)).collect();
        rng.shuffle(&mut truth);
        let top = if seed % 2 == 0 { truth.len() } else { rng.usize(1..=truth.len()) };
        let mut sorting = Sorting::new(truth.len(), sort::Settings { hand_size: 12, top, max_passes: 14.0 });
        play(&mut sorting, truth.len(), |hand| {
            vec![
                truth
                    .iter()
                    .filter_map(|unit| hand.iter().position(|own| own == unit))
                    .map(|place| place as u32)
                    .collect(),
            ]
        });
        assert_eq!(sorting.order[..top], truth[..top], "seed {seed}");
    }
}

#[test]
fn relations_are_the_true_tree_under_a_perfect_judge_and_have_no_cycle_under_any() {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let (mut texts, mut parents) = (vec![word(&mut rng)], vec![vec![]]);
        for unit in 1..rng.usize(2..70) {
            let parent = rng.usize(..unit);
            texts.push(format!("{} {}", word(&mut rng), texts[parent]));
            parents.push(vec![parent as Unit]);
        }
        let [mut perfect, mut random] =
            [(); 2].map(|()| Relating::new(index(&texts, 10), None, RELATING).unwrap());
        play(&mut perfect, texts.len(), |hand| {
            pairs(hand, &|one, other| texts[one as usize].ends_with(&texts[other as usize]))
        });
        assert_eq!(perfect.parents, parents, "seed {seed}");
        play(&mut random, texts.len(), |hand| {
            pairs(hand, &|one, other| mix(u64::from(one * 100 + other)).is_multiple_of(5))
        });
        assert!((0..texts.len() as Unit).all(|unit| !random.is_under(unit, unit)));
    }
}

#[test]
fn embeddings_pair_rows_that_share_no_letters() {
    let mut rng = Rng::with_seed(1);
    let meanings: Vec<Vec<f32>> = (0..600).map(|_| (0..24).map(|_| rng.f32() - 0.5).collect()).collect();
    let vectors =
        (0..1_200).map(|unit| meanings[unit / 2].iter().map(|number| number + 0.05 * rng.f32()).collect());
    let texts: Vec<String> = (0..1_200).map(|unit| char::from_u32(0x4e00 + unit).unwrap().into()).collect();
    let index = Index::new(
        1_200,
        |unit| [texts[unit].as_str()].into_iter(),
        Some(Vectors::new(vectors.collect())),
        3,
    );
    assert_eq!(index.candidates.iter().filter(|pair| pair.units.0 / 2 == pair.units.1 / 2).count(), 600);
}

#[test]
fn two_clusters_that_one_hand_calls_the_same_get_a_second_opinion() {
    for (seed, (entities, size)) in (0..18).zip([(30, 5), (2, 3), (4, 6)].into_iter().cycle()) {
        let mut rng = Rng::with_seed(seed);
        let names: Vec<String> =
            (0..entities).map(|_| format!("{} {}", word(&mut rng), word(&mut rng))).collect();
        let texts: Vec<String> = (0..entities * size)
            .map(|unit| format!("{} {}", names[unit / size], &word(&mut rng)[..3]))
            .collect();
        let (mut clustering, both) = (
            Clustering::new(index(&texts, 20), None, CLUSTERING).unwrap(),
            Vec::from_iter(0..2 * size as Unit),
        );
        clustering.learn(vec![answer(&both, vec![both.clone()], 1.0)]).unwrap();
        play(&mut clustering, texts.len(), |hand| groups(hand, |unit| unit as usize / size));
        assert!(
            (0..texts.len() as Unit).all(|unit| clustering.clusters.members(unit).len() == size),
            "seed {seed}"
        );
    }
}

#[test]
fn a_small_table_is_solved_even_if_its_related_rows_share_no_letters() {
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let texts: Vec<String> = (0..100).map(|unit| char::from_u32(0x4e00 + unit).unwrap().into()).collect();
        let entities: Vec<usize> = (0..60).map(|_| rng.usize(..35)).collect();
        let mut clustering = Clustering::new(index(&texts[..60], 20), None, CLUSTERING).unwrap();
        play(&mut clustering, 60, |hand| groups(hand, |unit| entities[unit as usize]));
        let size = |unit: Unit| entities.iter().filter(|&&entity| entity == entities[unit as usize]).count();
        assert!((0..60).all(|unit| clustering.clusters.members(unit).len() == size(unit)), "seed {seed}");

        let parents: Vec<Vec<Unit>> =
            (0..100).map(|unit| Vec::from_iter((unit > 0).then(|| rng.u32(..unit)))).collect();
        let above =
            |unit: Unit| std::iter::successors(Some(unit), |&unit| parents[unit as usize].first().copied());
        let mut relating = Relating::new(index(&texts, 10), None, RELATING).unwrap();
        play(&mut relating, 100, |hand| pairs(hand, &|one, other| above(one).any(|unit| unit == other)));
        assert_eq!(relating.parents, parents, "seed {seed}");
    }
}

#[test]
fn a_new_row_is_asked_about_however_many_answers_are_saved() {
    for seed in 0..5 {
        let mut rng = Rng::with_seed(seed);
        let mut texts: Vec<String> =
            (0..200).map(|_| format!("{} {}", word(&mut rng), word(&mut rng))).collect();
        texts.push(format!("{} too", texts[7]));
        let mut old = |size| Vec::from_iter((0..size).map(|_| rng.choose_multiple(0..200, 12)));
        let mut clustering = Clustering::new(index(&texts, 20), None, CLUSTERING).unwrap();
        clustering.learn(old(1_200).iter().map(|hand| answer(hand, vec![], 1.0)).collect()).unwrap();
        let dealt = play(&mut clustering, 201, |hand| {
            groups(hand, |unit| if unit == 200 { 7 } else { unit as usize })
        });
        assert!(clustering.clusters.members(200).len() == 2 && dealt.len() <= 10);

        let rank = |hand: &[Unit]| {
            let mut places: Vec<u32> = (0..hand.len() as u32).collect();
            places.sort_by_key(
                |&place| if hand[place as usize] == 200 { 61 } else { 2 * hand[place as usize] },
            );
            vec![places]
        };
        let mut sorting = Sorting::new(201, sort::Settings { hand_size: 12, top: 201, max_passes: 14.0 });
        let chain = (0..189).map(|first| Vec::from_iter(first..first + 12));
        sorting
            .learn(old(100).into_iter().chain(chain).map(|hand| answer(&hand, rank(&hand), 1.0)).collect())
            .unwrap();
        play(&mut sorting, 201, rank);
        assert_eq!(sorting.order[30..33], [30, 200, 31], "seed {seed}");
    }
}
