//! This process's counters, in Prometheus's text format.

use std::fmt::Write;

use assay_model::{Money, Result, operations::Access};

use super::traffic;
use crate::{Context, calls::Totals};

/// Histograms' bounds are powers of two of milliseconds, from 16 ms to 262 s.
const BOUNDS: std::ops::RangeInclusive<u32> = 4..=18;

type Counter = (&'static str, &'static str, fn(&Totals) -> String);

const COUNTERS: [Counter; 7] = [
    ("requests", "Requests to the gateway, and calls that Assay made by itself", |sum| {
        sum.requests.to_string()
    }),
    ("request_errors", "Requests that ended in an error", |sum| sum.errors.to_string()),
    ("calls", "Calls to providers, refused attempts included", |sum| sum.calls.to_string()),
    ("unpriced_calls", "Calls whose cost is unknown", |sum| sum.unpriced.to_string()),
    ("cost_dollars", "Known costs", |sum| Money::exact(sum.figures().cost_usd)),
    ("input_tokens", "Input tokens that providers reported", |sum| sum.input_tokens.to_string()),
    ("output_tokens", "Output tokens that providers reported", |sum| sum.output_tokens.to_string()),
];

impl Context {
    pub async fn metrics(&self) -> Result<String> {
        self.allow(Access::Admin)?;
        self.calls.catch_up().await;
        let names = traffic::key_names(&self.db).await?;
        let rows = self.calls.lifetime_totals().into_iter().map(|(dimensions, totals)| {
            let id = dimensions.key.map(|key| key.to_string()).unwrap_or_default();
            let name = dimensions.key.and_then(|key| names.get(&key)).map_or("", String::as_str);
            let model = dimensions.model.map(|model| model.to_string()).unwrap_or_default();
            let (name, model, purpose) = (escaped(name), escaped(&model), dimensions.purpose);
            (format!(r#"key="{name}",key_id="{id}",model="{model}",purpose="{purpose}""#), totals)
        });
        let gauges = [
            (
                "ledger_places",
                "Calls and requests in flight, and rows not yet written",
                self.calls.ledger_places_taken(),
            ),
            ("cooldowns", "Models and providers that routes pass over", self.calls.catalog.cooldowns().len()),
        ];
        let mut text = String::new();
        write(&mut text, &rows.collect::<Vec<_>>(), &gauges).map_err(assay_model::Error::internal)?;
        Ok(text)
    }
}

fn write(out: &mut String, rows: &[(String, Totals)], gauges: &[(&str, &str, usize)]) -> std::fmt::Result {
    for (name, help, figure) in COUNTERS {
        writeln!(out, "# HELP assay_{name}_total {help}\n# TYPE assay_{name}_total counter")?;
        for (labels, totals) in rows {
            writeln!(out, "assay_{name}_total{{{labels}}} {}", figure(totals))?;
        }
    }
    for (name, help, is_whole) in [
        ("request", "Time to the end of an answer", true),
        ("first_token", "Time to a stream's first output", false),
    ] {
        let name = format!("assay_{name}_duration_seconds");
        writeln!(out, "# HELP {name} {help}\n# TYPE {name} histogram")?;
        for (labels, totals) in rows {
            let histogram = if is_whole { &totals.latency } else { &totals.first_token };
            let count = histogram.count_below(u32::MAX);
            if count == 0 {
                continue;
            }
            for bound in BOUNDS.map(|power| 1_u32 << power) {
                writeln!(
                    out,
                    r#"{name}_bucket{{{labels},le="{}"}} {}"#,
                    f64::from(bound) / 1e3,
                    histogram.count_below(bound)
                )?;
            }
            writeln!(out, r#"{name}_bucket{{{labels},le="+Inf"}} {count}"#)?;
            writeln!(
                out,
                "{name}_sum{{{labels}}} {}\n{name}_count{{{labels}}} {count}",
                histogram.sum as f64 / 1e3
            )?;
        }
    }
    for (name, help, value) in gauges {
        writeln!(out, "# HELP assay_{name} {help}\n# TYPE assay_{name} gauge\nassay_{name} {value}")?;
    }
    Ok(())
}

fn escaped(label: &str) -> String {
    label.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n")
}
