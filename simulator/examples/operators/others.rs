//! SemSort and SemTaxonomy, beside asking about pairs.

use std::collections::{HashMap, HashSet};

use assay_core::tasks::semantic::{
    Strategy, Unit,
    relations::{Relating, Settings},
};
use assay_simulator::oracle::{Fact, Judge};

use crate::harness::{Bench, PERFECT, Result, means, pair_answer, quality};

pub async fn sort() -> Result<()> {
    let bench = Bench::of("rank-concreteness", "items.csv", &[]).await?;
    let facts = || Vec::from_iter(&bench.truth.facts);
    let own = |judge| {
        let (ran, mut order) = (bench.run("sem_sort", "rank", judge, None)?, facts());
        order.sort_by_key(|fact| ran.cells[&fact.key].parse::<u32>().ok());
        Ok([agreement(&order), ran.calls])
    };
    let pairwise = |judge: Judge| {
        let mut calls = 0.0;
        let order = merge_sort(&facts(), &mut |one, other| {
            calls += 1.0;
            judge.ranking(&[one, other])[0] == 0
        });
        Ok([agreement(&order), calls])
    };
    for (name, [agreement, calls]) in [
        ("SemSort", means(own)?),
        ("Merge sort", means(pairwise)?),
        ("SemSort, perfect", own(PERFECT)?),
        ("Merge sort, perfect", pairwise(PERFECT)?),
    ] {
        println!("{name}: {agreement:.3} of pairs in order, {calls:.0} calls");
    }
    Ok(())
}

pub async fn taxonomy() -> Result<()> {
    for set in ["isa-science", "isa-food"] {
        let bench = Bench::of(set, "terms.csv", &[]).await?;
        let facts = &bench.truth.facts;
        let units: HashMap<&str, Unit> = facts.iter().map(|fact| fact.key.as_str()).zip(0..).collect();
        let own = |judge| {
            let ran = bench.run("sem_taxonomy", "parents", judge, None)?;
            let keys = facts
                .iter()
                .map(|fact| serde_json::from_str(&ran.cells[&fact.key]))
                .collect::<serde_json::Result<Vec<Vec<String>>>>()?;
            Ok(score(
                facts,
                &Vec::from_iter(keys.iter().map(|keys| keys.iter().map(|key| units[key.as_str()]).collect())),
                ran.calls,
            ))
        };
        // A call for each of the same index's pairs, through the same fold.
        let pairwise = |judge: Judge| {
            let settings =
                Settings { hand_size: 2, confidence_threshold: 0.5, broad_units: 0, max_passes: 1.0 };
            let mut relating = Relating::new(bench.index(10), None, settings)?;
            let answers = Vec::from_iter(relating.index.candidates.iter().map(|pair| {
                let hand = [pair.units.0, pair.units.1].map(|unit| &facts[unit as usize]);
                let is_under = |rows: [u32; 2]| {
                    Some((rows, judge.is_under(hand[rows[0] as usize], hand[rows[1] as usize])?))
                };
                pair_answer(pair.units, [[0, 1], [1, 0]].into_iter().filter_map(is_under))
            }));
            let calls = answers.len() as f64;
            relating.learn(answers)?;
            Ok(score(facts, &relating.parents, calls))
        };
        for (name, [precision, recall, f1, calls]) in [
            ("SemTaxonomy", means(own)?),
            ("pairwise", means(pairwise)?),
            ("SemTaxonomy, perfect", own(PERFECT)?),
            ("pairwise, perfect", pairwise(PERFECT)?),
        ] {
            println!(
                "{set}, {name}: precision {precision:.3}, recall {recall:.3}, F1 {f1:.3}, {calls:.0} calls"
            );
        }
    }
    Ok(())
}

/// Of the pairs whose true scores differ.
fn agreement(order: &[&Fact]) -> f64 {
    let gaps = (0..order.len())
        .flat_map(|below| order[..below].iter().map(move |above| above.score - order[below].score));
    gaps.clone().filter(|&gap| gap > 0.0).count() as f64 / gaps.filter(|&gap| gap != 0.0).count() as f64
}

/// The standard library's sorts may panic on an order that contradicts itself.
fn merge_sort<'a>(items: &[&'a Fact], is_before: &mut dyn FnMut(&Fact, &Fact) -> bool) -> Vec<&'a Fact> {
    if items.len() < 2 {
        return items.to_vec();
    }
    let (left, right) = items.split_at(items.len() / 2);
    let ([mut left, mut right], mut merged) =
        ([left, right].map(|half| merge_sort(half, is_before).into_iter().peekable()), Vec::new());
    while let (Some(one), Some(other)) = (left.peek(), right.peek()) {
        merged.extend(if is_before(one, other) { left.next() } else { right.next() });
    }
    merged.into_iter().chain(left).chain(right).collect()
}

/// Over every pair of a term and one of its ancestors.
fn score(facts: &[Fact], parents: &[Vec<Unit>], calls: f64) -> [f64; 4] {
    let (mut right, mut found) = (0, 0);
    for (fact, own) in facts.iter().zip(parents) {
        let (mut above, mut waiting) = (HashSet::new(), own.clone());
        while let Some(unit) = waiting.pop() {
            waiting.extend(above.insert(unit).then(|| &parents[unit as usize]).into_iter().flatten());
        }
        right += above.iter().filter(|&&unit| fact.ancestors.contains(&facts[unit as usize].key)).count();
        found += above.len();
    }
    let [precision, recall, f1] = quality(right, found, facts.iter().map(|fact| fact.ancestors.len()).sum());
    [precision, recall, f1, calls]
}
