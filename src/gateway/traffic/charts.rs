//! The figures behind the charts.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use assay_model::{
    KeyId, Keyword, Result, Timestamp,
    traffic::{Breakdown, Facet, GetTraffic, Series, Traffic, TrafficFilter, Window},
};

use super::store;
use crate::{
    Context,
    calls::{Dimensions, Totals},
    support::{blocking, now},
};

const MAX_SERIES: usize = 6;

/// A period, cut into steps that end with the present one.
#[derive(Clone, Copy)]
pub struct Steps {
    pub start: Timestamp,
    length: i64,
    count: usize,
}

pub async fn get_traffic(context: &Context, input: GetTraffic) -> Result<Traffic> {
    context.calls.catch_up().await;
    let steps = Steps::of(input.filter.window);
    let mut rows = store::totals(&context.db, steps.length.min(Timestamp::HOUR), steps.start).await?;
    rows.extend(store::uncounted(&context.db, steps.start).await?);
    let names = store::key_names(&context.db).await?;
    blocking(move || Ok(sum(&rows, steps, &input, &names))).await
}

impl Steps {
    pub fn of(window: Window) -> Self {
        let (length, count) = match window {
            Window::Hour => (Timestamp::MINUTE, 60),
            Window::Day => (Timestamp::HOUR, 24),
            Window::Week => (6 * Timestamp::HOUR, 28),
            Window::Month => (Timestamp::DAY, 30),
        };
        Self { start: now().floor(length).plus(length * (1 - count as i64)), length, count }
    }

    /// Another process's clock may be ahead.
    fn index(self, time: Timestamp) -> usize {
        (((time.0 - self.start.0) / self.length) as usize).min(self.count - 1)
    }
}

fn sum(
    rows: &[(Timestamp, Dimensions, Totals)],
    steps: Steps,
    input: &GetTraffic,
    names: &HashMap<KeyId, String>,
) -> Traffic {
    let mut by_facet: BTreeMap<Facet, Vec<Totals>> = BTreeMap::new();
    for (time, dimensions, totals) in
        rows.iter().filter(|(_, dimensions, _)| passes(dimensions, &input.filter))
    {
        let points = by_facet
            .entry(facet(dimensions, input.by, names))
            .or_insert_with(|| vec![Totals::default(); steps.count]);
        points[steps.index(*time)].merge(totals);
    }
    let mut facets: Vec<_> =
        by_facet.into_iter().map(|(facet, points)| (facet, merged(&points), points)).collect();
    facets.sort_by_key(|(_, total, _)| Reverse((total.requests, total.cost)));
    let total = merged(facets.iter().map(|(_, total, _)| total)).figures();
    let breakdown = facets.iter().map(|(facet, total, _)| (facet.clone(), total.figures())).collect();

    if facets.len() > MAX_SERIES {
        let rest = facets.split_off(MAX_SERIES - 1);
        let points: Vec<_> =
            (0..steps.count).map(|step| merged(rest.iter().map(|(.., points)| &points[step]))).collect();
        facets.push((
            Facet { label: format!("{} others", rest.len()), value: String::new() },
            merged(&points),
            points,
        ));
    }
    let series = facets.into_iter().map(|(facet, total, points)| Series {
        facet,
        total: total.figures(),
        points: points.iter().map(Totals::figures).collect(),
    });
    let choices = |by| {
        let all: BTreeSet<_> = rows.iter().map(|(_, dimensions, _)| facet(dimensions, by, names)).collect();
        all.into_iter().filter(|facet| !facet.value.is_empty()).collect()
    };
    Traffic {
        start: steps.start,
        step_ms: steps.length as u32,
        total,
        series: series.collect(),
        breakdown,
        keys: choices(Breakdown::Key),
        models: choices(Breakdown::Model),
    }
}

fn passes(dimensions: &Dimensions, filter: &TrafficFilter) -> bool {
    (filter.key.is_none() || filter.key == dimensions.key)
        && (filter.model.is_none() || filter.model == dimensions.model)
        && filter.purpose.is_none_or(|purpose| purpose == dimensions.purpose)
}

fn facet(dimensions: &Dimensions, by: Breakdown, names: &HashMap<KeyId, String>) -> Facet {
    let (label, value) = match (by, dimensions.key, &dimensions.model) {
        (Breakdown::Key, Some(key), _) => {
            (names.get(&key).cloned().unwrap_or_else(|| key.to_string()), key.to_string())
        }
        (Breakdown::Key, None, _) => ("Assay's own calls".to_owned(), String::new()),
        (Breakdown::Model, _, Some(model)) => (model.to_string(), model.to_string()),
        (Breakdown::Model, _, None) => ("No model".to_owned(), String::new()),
        (Breakdown::Purpose, ..) => (dimensions.purpose.label().to_owned(), dimensions.purpose.to_string()),
    };
    Facet { label, value }
}

fn merged<'a>(parts: impl IntoIterator<Item = &'a Totals>) -> Totals {
    let mut sum = Totals::default();
    parts.into_iter().for_each(|part| sum.merge(part));
    sum
}
