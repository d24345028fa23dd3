//! A judge that knows the truth and errs in seeded ways. `docs/simulator.md` defines it.

use std::hash::{DefaultHasher, Hash, Hasher};

/// What is true of one row.
#[derive(Clone, Default)]
pub struct Fact {
    pub key: String,
    /// Its cluster or its label.
    pub class: String,
    /// The keys of all that is broader.
    pub ancestors: Vec<String>,
    /// In standard deviations.
    pub score: f64,
    /// TF-IDF weights of length 1, by term.
    pub terms: Vec<(u32, f32)>,
}

#[derive(Clone, Copy)]
pub struct Judge {
    pub seed: u64,
    pub is_perfect: bool,
}

impl Judge {
    /// The confidence of a "same".
    pub fn same(self, one: &Fact, other: &Fact) -> Option<f64> {
        let (keys, classes) = (sorted(&one.key, &other.key), sorted(&one.class, &other.class));
        let is_match = one.class == other.class;
        // Real errors follow entities.
        let follows_entities = !is_match && self.draw(("follows", classes)) < 0.75;
        let draw = self.draw(("error", if follows_entities { classes } else { keys }));
        let is_wrong = self.errs(draw, if is_match { 0.03 } else { confusion(one, other, 0.10) });
        (is_match != is_wrong).then(|| self.confidence(keys, is_wrong))
    }

    /// Each row joins the first group whose first row it is judged the same as. Groups come with their confidence.
    pub fn groups(self, hand: &[&Fact]) -> Vec<(Vec<usize>, f64)> {
        let mut places: Vec<usize> = (0..hand.len()).collect();
        places.sort_by_cached_key(|&place| self.draw(("order", &hand[place].key)).to_bits());
        let mut groups: Vec<(Vec<usize>, f64)> = Vec::new();
        for place in places {
            match groups.iter_mut().find_map(|group| Some((self.same(hand[group.0[0]], hand[place])?, group)))
            {
                Some((confidence, group)) => {
                    group.0.push(place);
                    group.1 += confidence;
                }
                None => groups.push((vec![place], 0.0)),
            }
        }
        groups.retain(|group| group.0.len() > 1);
        groups.iter_mut().for_each(|(places, sum)| *sum /= (places.len() - 1) as f64);
        groups
    }

    /// The confidence of "`narrower` is a kind of `broader`".
    pub fn is_under(self, narrower: &Fact, broader: &Fact) -> Option<f64> {
        let (keys, is_true) = ((&narrower.key, &broader.key), narrower.ancestors.contains(&broader.key));
        let rate = if is_true { 0.05 } else { confusion(narrower, broader, 0.03) };
        let is_wrong = self.errs(self.draw(("relation", keys)), rate);
        (is_true != is_wrong).then(|| self.confidence(keys, is_wrong))
    }

    /// Places in the hand, the highest score first.
    pub fn ranking(self, hand: &[&Fact]) -> Vec<usize> {
        let keys: Vec<&str> = hand.iter().map(|row| row.key.as_str()).collect();
        let seen = |row: &Fact| {
            let noise = |salt: (&str, &[&str])| {
                (0..12).map(|turn| self.draw((salt, &row.key, turn))).sum::<f64>() - 6.0
            };
            match (self.is_perfect, self.draw(("slip", &keys, &row.key)) < 0.03) {
                (true, _) => row.score,
                (false, true) => noise(("anywhere", &keys)),
                (false, false) => row.score + 0.15 * noise(("bias", &[])) + 0.3 * noise(("mood", &keys)),
            }
        };
        let mut places: Vec<(f64, usize)> = hand.iter().map(|row| seen(row)).zip(0..).collect();
        places.sort_by(|one, other| other.0.total_cmp(&one.0).then(keys[one.1].cmp(keys[other.1])));
        places.into_iter().map(|(_, place)| place).collect()
    }

    /// Whether it is wrong about one row, and its confidence.
    pub fn on_one(self, row: &Fact) -> (bool, f64) {
        let is_wrong = self.errs(self.draw(("row", &row.key)), 0.05);
        (is_wrong, self.confidence(&row.key, is_wrong))
    }

    fn errs(self, draw: f64, rate: f64) -> bool {
        !self.is_perfect && draw < rate
    }

    fn confidence(self, subject: impl Hash, is_wrong: bool) -> f64 {
        let draw = if self.is_perfect { 0.0 } else { self.draw(("confidence", subject)) };
        1.0 - if is_wrong { draw } else { draw.powi(3) } / 2.0
    }

    /// Uniform from 0 to 1.
    fn draw(self, subject: impl Hash) -> f64 {
        let mut hasher = DefaultHasher::new();
        (self.seed, subject).hash(&mut hasher);
        (hasher.finish() >> 11) as f64 / (1_u64 << 53) as f64
    }
}

impl Fact {
    pub fn similarity(&self, other: &Self) -> f64 {
        let weight = |term| {
            other.terms.binary_search_by_key(&term, |own| own.0).map_or(0.0, |place| other.terms[place].1)
        };
        self.terms.iter().map(|&(term, own)| f64::from(own * weight(term))).sum()
    }
}

/// Gives each row the TF-IDF weights of its text's lower-cased letter triples, within words.
pub fn weigh(facts: &mut [Fact], texts: impl Iterator<Item = String>) {
    let (mut numbers, mut counts) = (std::collections::HashMap::<[char; 3], u32>::new(), Vec::<f32>::new());
    for (fact, text) in facts.iter_mut().zip(texts) {
        let mut terms = Vec::new();
        for word in text.to_lowercase().split_whitespace() {
            let letters: Vec<char> = format!(" {word} ").chars().collect();
            for triple in letters.array_windows() {
                let next = numbers.len() as u32;
                terms.push(*numbers.entry(*triple).or_insert(next));
            }
        }
        terms.sort_unstable();
        fact.terms = terms.chunk_by(u32::eq).map(|run| (run[0], run.len() as f32)).collect();
        counts.resize(numbers.len(), 0.0);
        fact.terms.iter().for_each(|&(term, _)| counts[term as usize] += 1.0);
    }
    let rows = facts.len() as f32;
    for Fact { terms, .. } in facts {
        terms
            .iter_mut()
            .for_each(|(term, weight)| *weight *= ((1.0 + rows) / (1.0 + counts[*term as usize])).ln() + 1.0);
        let length = terms.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        terms.iter_mut().for_each(|(_, weight)| *weight /= length);
    }
}

/// The chance of a false "yes", which only look-alikes get.
fn confusion(one: &Fact, other: &Fact, most: f64) -> f64 {
    (3.5 * most * (one.similarity(other) - 0.25)).min(most)
}

fn sorted<'a>(one: &'a str, other: &'a str) -> (&'a str, &'a str) {
    (one.min(other), one.max(other))
}
