//! The model `oracle`, which keeps the contracts of the semantic operators and the Planner.

mod judge;
mod truth;

use serde_json::{Value, json};

pub use judge::{Fact, Judge};
pub use truth::{Truth, TruthFiles};

/// `oracle`, `oracle-SEED` or `oracle-perfect`.
pub fn judge_named(model: &str) -> Option<Judge> {
    match model.strip_prefix("oracle")? {
        "" => Some(Judge { seed: 0, is_perfect: false }),
        "-perfect" => Some(Judge { seed: 0, is_perfect: true }),
        rest => Some(Judge { seed: rest.strip_prefix('-')?.parse().ok()?, is_perfect: false }),
    }
}

/// Without a truth, it goes by plain rules on the text, and never errs.
pub fn answer(truth: Option<&Truth>, judge: Judge, system: &str, user: &str) -> Result<Value, String> {
    let question: Value =
        serde_json::from_str(user).map_err(|_| "the oracle answers only task pipelines' requests")?;
    if let Some(goal) = question["goal"].as_str() {
        return Ok(plan(goal));
    }
    let rows = question.as_array().ok_or("the user message is not a list of rows")?;
    let texts = rows.iter().map(|row| {
        row["fields"].as_object().into_iter().flatten().filter_map(|(_, text)| text.as_str()).collect()
    });
    let texts: Vec<Vec<&str>> = texts.collect();
    let guessed: Vec<Fact> =
        texts.iter().filter(|_| truth.is_none()).map(|texts| truth::by_rule(texts)).collect();
    let (hand, judge): (Vec<&Fact>, _) = match truth {
        Some(truth) => (texts.iter().map(|texts| truth.find(texts)).collect::<Result<_, _>>()?, judge),
        None => (guessed.iter().collect(), Judge { is_perfect: true, ..judge }),
    };

    let id = |place: usize| rows[place]["id"].clone();
    let sure = |mut statement: Value, confidence: f64| {
        statement["confidence"] = ((confidence * 1e4).round() / 1e4).into();
        statement["reason"] = "Simulated".into();
        statement
    };
    let each_row = |key: &str, value: &dyn Fn(usize, bool) -> Value| {
        let rows = (0..hand.len()).map(|place| {
            let (is_wrong, confidence) = judge.on_one(hand[place]);
            sure(json!({ "id": id(place), key: value(place, is_wrong) }), confidence)
        });
        json!({ "rows": Value::from_iter(rows) })
    };
    let contract = system.rsplit("The user sends a JSON array").next().unwrap_or_default();
    let asks_for = |key: &str| contract.contains(&format!("\"{key}\":"));
    Ok(if asks_for("relations") {
        let pairs = (0..hand.len()).flat_map(|one| (0..hand.len()).map(move |other| (one, other)));
        let relations =
            pairs.filter(|(one, other)| hand[*one].key != hand[*other].key).filter_map(|(one, other)| {
                Some(sure(
                    json!({ "narrower": id(one), "broader": id(other) }),
                    judge.is_under(hand[one], hand[other])?,
                ))
            });
        json!({ "relations": Value::from_iter(relations) })
    } else if asks_for("ranking") {
        sure(json!({ "ranking": Value::from_iter(judge.ranking(&hand).into_iter().map(id)) }), 1.0)
    } else if asks_for("keep") {
        each_row("keep", &|place, is_wrong| (hand[place].class.contains("yes") != is_wrong).into())
    } else if asks_for("label") {
        let labels: Vec<String> = first_json(contract.split("is one of ").nth(1).unwrap_or_default())
            .ok_or("there are no labels")?;
        each_row("label", &|place, is_wrong| {
            let is_named = |label: &String| hand[place].class.contains(&truth::letters(label));
            let right = labels
                .iter()
                .position(|label| *label == hand[place].class)
                .or(labels.iter().position(is_named));
            labels.get((right.unwrap_or(0) + usize::from(is_wrong)) % labels.len().max(1)).cloned().into()
        })
    } else if asks_for("fields") {
        let names: Vec<String> = contract.split("\n- ").skip(1).filter_map(first_json).collect();
        each_row("fields", &|place, _| {
            names.iter().map(|name| (name, stated(&texts[place].join("; "), name))).collect()
        })
    } else {
        let groups = judge.groups(&hand).into_iter();
        let groups = groups.map(|(places, confidence)| {
            sure(json!({ "ids": Value::from_iter(places.into_iter().map(id)) }), confidence)
        });
        json!({ "groups": Value::from_iter(groups) })
    })
}

fn first_json<T: serde::de::DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok()
}

/// What follows `NAME: `, up to a semicolon.
fn stated(text: &str, name: &str) -> Value {
    let value = text.split_once(&format!("{name}: ")).and_then(|(_, rest)| rest.split(';').next());
    value.map_or(Value::Null, |value| serde_json::from_str(value).unwrap_or_else(|_| value.into()))
}

fn plan(goal: &str) -> Value {
    json!({
        "name": "Simulated plan",
        "explanation": "Tidy the text, contract exact copies, and let the model group the rest.",
        "tasks": [
            { "id": "clean", "kind": "clean" },
            { "id": "contract", "kind": "contract" },
            { "id": "cluster", "kind": "sem_cluster", "prompt": goal },
        ],
    })
}
