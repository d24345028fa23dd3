//! A group's ratings, drawn. Positions are percentages, so marks and text keep their size at any width.

use assay_model::{
    Money,
    league::{Rating, Standing},
};
use leptos::prelude::*;

use crate::format::cost;

const MEAN_RATING: f64 = 1500.0;
const TICK: f64 = 50.0;

/// A range of ratings between round numbers.
#[derive(Clone, Copy)]
struct Scale {
    low: f64,
    high: f64,
}

#[component]
pub fn Intervals(standings: Vec<Standing>) -> impl IntoView {
    let ratings: Vec<Rating> = standings.into_iter().filter_map(|standing| standing.rating).collect();
    let scale = Scale::around(
        ratings.iter().flat_map(|rating| [Some(rating.rating), rating.low, rating.high]).flatten(),
    );
    let x = move |rating| position(scale.share(rating));
    let row = |rating: Rating| {
        let text = format!("{:.0} ({})", rating.rating, interval(&rating));
        let bar = rating
            .low
            .zip(rating.high)
            .map(|(low, high)| view! { <line class="interval" x1=x(low) x2=x(high) y1="50%" y2="50%" /> });
        view! {
            <div class="row small">
                <span class="code grow">{rating.model.clone()}</span>
                <span class="muted">{text.clone()}</span>
            </div>
            <svg height="16" role="img" aria-label=format!("{}: {text}", rating.model)>
                <line class="axis" x1="0" x2="100%" y1="50%" y2="50%" />
                <line class="axis" x1=x(MEAN_RATING) x2=x(MEAN_RATING) y1="0" y2="100%" />
                {bar}
                <circle cx=x(rating.rating) cy="50%" r="5" />
            </svg>
        }
    };
    view! {
        <figure class="drawing" aria-label="Ratings with intervals">
            <figcaption>
                <strong>"Ratings with intervals"</strong>
            </figcaption>
            {ratings.into_iter().map(row).collect_view()}
            {ends(format!("{:.0}", scale.low), format!("{:.0}", scale.high))}
        </figure>
    }
    .into_any()
}

#[component]
pub fn Frontier(standings: Vec<Standing>) -> impl IntoView {
    let point = |(index, standing): (usize, &Standing)| {
        Some((standing.mean_cost_usd?, standing.rating.as_ref()?.rating, index + 1, standing.is_on_frontier))
    };
    let mut points: Vec<_> = standings.iter().enumerate().filter_map(point).collect();
    points.sort_by_key(|(cost, ..)| *cost);
    let dearest = points.last().map_or(Money::ZERO, |(cost, ..)| *cost);
    let scale = Scale::around(points.iter().map(|(_, rating, ..)| *rating));
    let x = move |cost: Money| position(cost.0 as f64 / dearest.0.max(1) as f64);
    let y = move |rating| position(1.0 - scale.share(rating));
    let frontier: Vec<_> = points.iter().filter(|(.., is_on_frontier)| *is_on_frontier).collect();
    let steps = frontier.iter().zip(frontier.iter().skip(1)).map(|(from, to)| {
        view! { <line class="frontier" x1=x(from.0) y1=y(from.1) x2=x(to.0) y2=y(to.1) /> }
    });
    let marks = points.iter().map(|&(cost, rating, place, is_on_frontier)| {
        view! {
            <g class=if is_on_frontier { "point" } else { "point beaten" }>
                <circle cx=x(cost) cy=y(rating) r="9" />
                <text x=x(cost) y=y(rating)>
                    {place}
                </text>
            </g>
        }
    });
    let plot = (!points.is_empty()).then(|| {
        view! {
            <div class="scatter">
                <div class="chart-scale">
                    <span>{format!("{:.0}", scale.high)}</span>
                    <span>{format!("{:.0}", scale.low)}</span>
                </div>
                <svg
                    height="150"
                    role="img"
                    aria-label="Rating against the mean cost of an answer. The list below gives each point."
                >
                    <line class="axis" x1="0" x2="0" y1="0" y2="100%" />
                    <line class="axis" x1="0" x2="100%" y1="100%" y2="100%" />
                    {steps.collect_view()}
                    {marks.collect_view()}
                </svg>
                {ends(Money::ZERO.to_string(), format!("{dearest} an answer"))}
            </div>
        }
    });
    view! {
        <figure class="drawing" aria-label="Quality against cost">
            <figcaption>
                <strong>"Quality against cost"</strong>
            </figcaption>
            {plot}
            <ol class="small">{standings.iter().map(legend_entry).collect_view()}</ol>
            <p class="muted small">
                "On the frontier, drawn filled, no other model is rated higher at the same cost or less."
            </p>
        </figure>
    }
    .into_any()
}

pub fn interval(rating: &Rating) -> String {
    rating
        .low
        .zip(rating.high)
        .map_or("interval unknown".to_owned(), |(low, high)| format!("{low:.0}–{high:.0}"))
}

fn legend_entry(standing: &Standing) -> AnyView {
    let rating = standing.rating.as_ref().map_or(MEAN_RATING, |rating| rating.rating);
    let frontier = if standing.is_on_frontier { ", on the frontier" } else { "" };
    view! {
        <li>
            <span class="code">{standing.model.to_string()}</span>
            {format!(": {rating:.0}, cost {}{frontier}", cost(standing.mean_cost_usd))}
        </li>
    }
    .into_any()
}

fn ends(low: String, high: String) -> AnyView {
    view! {
        <div class="chart-times" aria-hidden="true">
            <span>{low}</span>
            <span>{high}</span>
        </div>
    }
    .into_any()
}

fn position(share: f64) -> String {
    format!("{:.2}%", share * 100.0)
}

impl Scale {
    fn around(ratings: impl Iterator<Item = f64>) -> Self {
        let least = (MEAN_RATING - TICK, MEAN_RATING + TICK);
        let (low, high) = ratings.fold(least, |(low, high), rating| (low.min(rating), high.max(rating)));
        Self { low: (low / TICK).floor() * TICK, high: (high / TICK).ceil() * TICK }
    }

    fn share(self, rating: f64) -> f64 {
        (rating - self.low) / (self.high - self.low)
    }
}
