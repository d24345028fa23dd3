//! The rows of a call, and the model's statements about them.

use assay_model::tasks::{Finding, HandRow, Operator};
use leptos::prelude::*;
use serde_json::Value;

use crate::{
    components::{Badge, Disclosure, LongText, Tone},
    format::{count, percent},
};

pub struct Hand(pub Vec<HandRow>);

impl Hand {
    pub fn place_of_key(&self, key: &str) -> Option<u32> {
        (0..).zip(&self.0).find(|(_, row)| row.key.as_deref() == Some(key)).map(|(place, _)| place)
    }

    /// Of rows that look the same to the model, one stands for all, under its own key.
    pub fn place_of(&self, row: &HandRow) -> Option<u32> {
        let twins = (0..)
            .zip(&self.0)
            .filter(|(_, shown)| shown.fields.iter().all(|field| row.fields.contains(field)));
        let own = row.key.as_deref().and_then(|key| self.place_of_key(key));
        own.or_else(|| twins.max_by_key(|(_, shown)| shown.fields.len()).map(|(place, _)| place))
    }

    /// Each has `mark` beside it, if that is given.
    pub fn findings(&self, findings: Vec<Finding>, kind: Operator, mark: Option<&'static str>) -> AnyView {
        let finding = |Finding { rows, value, confidence, reason }| {
            let names: Vec<String> = rows.into_iter().map(|place| self.name(place as usize)).collect();
            view! {
                <div class="finding" class:marked=mark.is_some()>
                    {mark.map(|label| view! { <Badge label tone=Tone::Accent /> })}
                    <strong>{claim(&names, value, kind)}</strong>
                    <span class="muted">{format!(" · confidence {}", percent(confidence.into()))}</span>
                    <p>{reason}</p>
                </div>
            }
            .into_any()
        };
        findings.into_iter().map(finding).collect_view().into_any()
    }

    pub fn rows(&self) -> AnyView {
        let row = |(place, row): (usize, &HandRow)| {
            let fields: Vec<_> =
                row.fields.iter().map(|(column, cell)| format!("{column}: {cell}")).collect();
            view! {
                <div>
                    <dt class="code">{self.name(place)}</dt>
                    <dd>
                        <LongText text=fields.join(" · ") />
                    </dd>
                </div>
            }
            .into_any()
        };
        let rows = self.0.iter().enumerate().map(row).collect_view();
        let summary = format!("The {} that the model saw", count(self.0.len() as u64, "row"));
        view! {
            <Disclosure summary>
                <dl class="facts">{rows}</dl>
            </Disclosure>
        }
        .into_any()
    }

    fn name(&self, place: usize) -> String {
        let key = self.0.get(place).and_then(|row| row.key.clone());
        key.unwrap_or_else(|| format!("(earlier row {})", place + 1))
    }
}

fn claim(rows: &[String], value: Option<Value>, kind: Operator) -> String {
    match (kind, value) {
        (Operator::SemFilter, Some(Value::Bool(true))) => format!("{}: keep", rows.join(", ")),
        (Operator::SemFilter, Some(Value::Bool(false))) => format!("{}: drop", rows.join(", ")),
        (_, Some(Value::String(text))) => format!("{}: {text}", rows.join(", ")),
        (_, Some(value)) => format!("{}: {value}", rows.join(", ")),
        (Operator::SemCluster, None) => format!("The same: {}", rows.join(", ")),
        (Operator::SemSort, None) => format!("In order: {}", rows.join(", ")),
        (_, None) => rows.join(" is narrower than "),
    }
}
