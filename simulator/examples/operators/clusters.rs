//! SemCluster, beside asking about pairs and beside no model at all.

use std::{collections::HashMap, hash::Hash};

use assay_core::tasks::semantic::{
    Strategy, Unit,
    cluster::{Clustering, Settings},
    index::Candidate,
};
use assay_simulator::oracle::Judge;
use petgraph::unionfind::UnionFind;

use crate::harness::{Bench, PERFECT, Ran, Result, columns, data, means, pair_answer, quality};

/// What a call costs beyond its rows, in the pairwise baseline.
const TOKENS_PER_CALL: f64 = 150.0;

pub async fn simulated() -> Result<()> {
    println!(
        "| Table | F1 | Calls | Tokens | Perfect judge: recall, calls, tokens | Pairwise: F1, calls, tokens | No model: F1 |"
    );
    for name in ["abt-buy", "cora", "restaurants", "musicbrainz-20k"] {
        let bench = Bench::of(name, "records.csv", &[]).await?;
        let ([_, _, f1, calls, tokens], [_, recall, _, perfect_calls, perfect_tokens]) =
            (means(|judge| figures(&bench, judge, None))?, figures(&bench, PERFECT, None)?);
        let mut pairs = bench.index(10).candidates;
        pairs.sort_by(|one, other| other.similarity.total_cmp(&one.similarity));
        let ([pair_f1, pair_calls, pair_tokens], threshold) =
            (means(|judge| Ok(pairwise(&bench, &pairs, judge)))?, best_threshold(&bench, &pairs));
        let [tokens, perfect_tokens, pair_tokens] =
            [tokens, perfect_tokens, pair_tokens].map(|tokens| tokens / 1e3);
        println!(
            "| {name} | {f1:.3} | {calls:.0} | {tokens:.0}k | {recall:.3}, {perfect_calls:.0}, {perfect_tokens:.0}k \
             | {pair_f1:.3}, {pair_calls:.0}, {pair_tokens:.0}k | {threshold:.3} |"
        );
    }
    Ok(())
}

pub async fn headlines() -> Result<()> {
    let (bench, url) = (
        Bench::of("news-headlines", "records.csv", &["headline"]).await?,
        std::env::var("ASSAY_TEST_EMBEDDINGS_URL").ok(),
    );
    for embeddings in [None].into_iter().chain(url.as_deref().map(Some)) {
        let ([precision, recall, f1, calls, _], perfect) =
            (means(|judge| figures(&bench, judge, embeddings))?, figures(&bench, PERFECT, embeddings)?);
        let index = if embeddings.is_some() { "with embeddings" } else { "lexical" };
        println!(
            "Headlines, {index}: precision {precision:.3}, recall {recall:.3}, F1 {f1:.3}, {calls:.0} calls; perfect judge's recall {:.3}",
            perfect[1]
        );
    }
    Ok(())
}

/// Real models' answers on pairs, which have no confidences, through the fold alone.
pub async fn recorded() -> Result<()> {
    let bench = Bench::of("abt-buy", "records.csv", &[]).await?;
    let units: HashMap<&str, Unit> =
        bench.truth.facts.iter().map(|fact| fact.key.as_str()).zip(0..).collect();
    let answers = columns(&data("em-llm-answers/abt-buy.csv")?, ["left", "right", "model", "answer"])?;
    for model in ["gpt-5.2", "kimi-k2.6"] {
        let own = answers.iter().filter(|answer| answer[2] == model);
        let own: Vec<_> = own
            .map(|[left, right, _, answer]| ((units[left.as_str()], units[right.as_str()]), answer == "1"))
            .collect();
        let settings = Settings { hand_size: 12, confidence_threshold: 0.5, min_yield: 0.7, max_passes: 2.4 };
        let (mut clustering, mut closure) =
            (Clustering::new(bench.index(20), None, settings)?, UnionFind::new(units.len()));
        clustering.learn(
            own.iter()
                .map(|&(units, is_same)| pair_answer(units, is_same.then_some(([0, 1], 0.9)).into_iter()))
                .collect(),
        )?;
        own.iter().filter(|pair| pair.1).for_each(|((one, other), _)| _ = closure.union(*one, *other));
        let ([precision, recall, f1], closure) =
            (score(&bench, |row| clustering.clusters.of(row)), score(&bench, |row| closure.find(row))[2]);
        println!(
            "Recorded {model}: precision {precision:.3}, recall {recall:.3}, F1 {f1:.3}; closure's F1 {closure:.3}"
        );
    }
    Ok(())
}

pub fn score_run(bench: &Bench, ran: &Ran) -> [f64; 3] {
    score(bench, |row| &ran.cells[&bench.truth.facts[row as usize].key])
}

fn figures(bench: &Bench, judge: Judge, embeddings: Option<&str>) -> Result<[f64; 5]> {
    let ran = bench.run("sem_cluster", "cluster", judge, embeddings)?;
    let [precision, recall, f1] = score_run(bench, &ran);
    Ok([precision, recall, f1, ran.calls, ran.tokens])
}

/// Asks about each candidate pair that is not yet connected, the most similar first, and takes the closure.
fn pairwise(bench: &Bench, pairs: &[Candidate], judge: Judge) -> [f64; 3] {
    let (mut clusters, mut calls, mut tokens) = (UnionFind::new(bench.truth.facts.len()), 0.0, 0.0);
    let bytes = |row: Unit| {
        bench.truth.rows[row as usize].iter().map(|(name, text)| name.len() + text.len() + 6).sum::<usize>()
    };
    for &Candidate { units: (one, other), .. } in pairs {
        if !clusters.equiv(one, other) {
            (calls, tokens) =
                (calls + 1.0, tokens + TOKENS_PER_CALL + (bytes(one) + bytes(other)) as f64 / 4.0);
            if judge.same(&bench.truth.facts[one as usize], &bench.truth.facts[other as usize]).is_some() {
                clusters.union(one, other);
            }
        }
    }
    [score(bench, |row| clusters.find(row))[2], calls, tokens]
}

/// In hindsight, in steps of 0.01.
fn best_threshold(bench: &Bench, pairs: &[Candidate]) -> f64 {
    let mut clusters = UnionFind::new(bench.truth.facts.len());
    let steps =
        pairs.chunk_by(|one, other| (one.similarity * 100.0) as u32 == (other.similarity * 100.0) as u32);
    let scores = steps.map(|step| {
        step.iter().for_each(|pair| _ = clusters.union(pair.units.0, pair.units.1));
        score(bench, |row| clusters.find(row))[2]
    });
    scores.fold(0.0, f64::max)
}

fn score<C: Hash + Eq>(bench: &Bench, cluster: impl Fn(Unit) -> C) -> [f64; 3] {
    let rows = || (0..).zip(&bench.truth.facts).map(|(row, fact)| (cluster(row), &fact.class));
    quality(pairs(rows()), pairs(rows().map(|row| row.0)), pairs(rows().map(|row| row.1)))
}

/// How many pairs of the items are equal.
fn pairs<T: Hash + Eq>(items: impl Iterator<Item = T>) -> usize {
    let mut seen = HashMap::new();
    items.map(|item| *seen.entry(item).and_modify(|earlier| *earlier += 1).or_insert(0)).sum()
}
