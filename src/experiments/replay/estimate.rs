//! What a replay is likely to cost, and what to know before starting it.

use std::collections::BTreeSet;

use assay_model::{Money, conversation::Usage, experiments::CostEstimate, usage::Purpose};

use super::plan::Case;
use crate::{
    calls::{Call, pricing},
    experiments::store::Base,
    protocol,
    support::count,
};

/// The best evidence on how long answers are.
#[derive(Clone, Copy)]
pub enum Outputs {
    Replayed { shortest: u64, longest: u64 },
    Historical(u64),
    Unknown,
}

impl Outputs {
    pub fn choose(replayed: Option<(u64, u64)>, base: &Base) -> Self {
        let historical = || protocol::read_recorded(base.protocol, base.response.as_deref()?).ok()?.usage;
        match replayed {
            Some((shortest, longest)) => Self::Replayed { shortest, longest },
            None => historical().map_or(Self::Unknown, |usage| Self::Historical(usage.output_tokens)),
        }
    }

    fn range(self, call: &Call) -> (u64, u64) {
        let most = call.most_output_tokens();
        let (shortest, longest) = match (call.purpose, self) {
            (Purpose::Replay, Self::Replayed { shortest, longest }) => (shortest, longest),
            (Purpose::Replay, Self::Historical(tokens)) => (tokens, tokens),
            _ => return (0, most),
        };
        ((shortest / 2).min(most), longest.saturating_mul(2).min(most))
    }
}

/// Each different call, with the number of times that it is made.
pub fn all_calls(cases: &[Case], repeats: u32) -> impl Iterator<Item = (&Call, u32)> {
    cases.iter().flat_map(move |case| {
        let judged = case.judge_calls.iter().map(move |call| (call, count(case.calls.len()) * repeats));
        case.calls.iter().map(move |(_, call)| (call, repeats)).chain(judged)
    })
}

/// `None` when any model has no price.
pub fn cost(cases: &[Case], repeats: u32, outputs: Outputs) -> Option<CostEstimate> {
    let (mut low_usd, mut high_usd) = (Money::ZERO, Money::ZERO);
    for (call, times) in all_calls(cases, repeats) {
        let prices = call.route.model.prices.as_ref()?;
        let price = |input_tokens, output_tokens| {
            pricing::cost(prices, &Usage { input_tokens, output_tokens, ..Usage::default() })
        };
        let input = pricing::usual_input_tokens(&call.outgoing.size);
        let (fewest, most) = outputs.range(call);
        low_usd = low_usd + price(input / 2, fewest) * times;
        high_usd = high_usd + price(input * 2, most) * times;
    }

    let output = match outputs {
        Outputs::Replayed { shortest, longest } => {
            format!("half to twice this model's earlier answers here ({shortest} to {longest} tokens)")
        }
        Outputs::Historical(tokens) => format!("half to twice the historical response ({tokens} tokens)"),
        Outputs::Unknown => "anything up to the output limit, since no answer has been seen yet".to_owned(),
    };
    let judged = cases.iter().any(|case| !case.judge_calls.is_empty());
    let basis = if high_usd == Money::ZERO {
        "These calls are priced at zero.".to_owned()
    } else {
        let judges = if judged { " A judge may use its whole output limit." } else { "" };
        format!("Input is taken as 2 to 8 bytes a token, and output as {output}.{judges}")
    };
    Some(CostEstimate { low_usd, high_usd, basis })
}

pub fn notes(cases: &[Case]) -> Vec<String> {
    let mut notes = BTreeSet::new();
    for case in cases {
        notes.extend(case.calls.iter().flat_map(|(_, call)| call.outgoing.notes.iter().cloned()));
        let replayed = case.calls.first().map(|(_, call)| &call.route.model.id);
        if case.judge_calls.iter().any(|judge| Some(&judge.route.model.id) == replayed) {
            notes.insert("The model judges its own answers; another judge gives a fairer grade.".to_owned());
        }
    }
    for (call, _) in all_calls(cases, 1) {
        let model = &call.route.model;
        match &model.prices {
            None => notes.insert(format!(
                "{} has no price, so its cost is unknown and the cap cannot limit it.",
                model.id
            )),
            Some(prices) if !pricing::is_free(prices) && call.output_limit().is_none() => {
                notes.insert(format!(
                    "Neither the request nor {} has an output limit, so each call reserves {} output tokens.",
                    model.id,
                    pricing::ASSUMED_OUTPUT_LIMIT
                ))
            }
            Some(_) => false,
        };
    }
    notes.into_iter().collect()
}
