//! How each model of a group did against each other one.

use assay_model::{league::HeadToHead, providers::ModelRef};
use leptos::prelude::*;

use crate::format::percent;

#[component]
pub fn WinMatrix(models: Vec<ModelRef>, pairs: Vec<HeadToHead>) -> impl IntoView {
    let heading = |model: &ModelRef, scope: &'static str| {
        view! {
            <th scope=scope>
                <span class="code name">{model.to_string()}</span>
            </th>
        }
    };
    let row = |model| {
        let cells = models.iter().map(|opponent| cell(record(&pairs, model, opponent))).collect_view();
        view! { <tr>{heading(model, "row")} {cells}</tr> }
    };
    view! {
        <p class="hint">
            "Each row's win rate against each column, with a tie as half, and its wins, losses and ties"
        </p>
        <div class="table matrix" tabindex="0">
            <table aria-label="Win matrix">
                <thead>
                    <tr>
                        <th scope="col">"Model"</th>
                        {models.iter().map(|model| heading(model, "col")).collect_view()}
                    </tr>
                </thead>
                <tbody>{models.iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

/// Wins, losses and ties, from whichever side the pair is listed.
fn record(pairs: &[HeadToHead], model: &ModelRef, opponent: &ModelRef) -> Option<[u32; 3]> {
    let find = |model, opponent| pairs.iter().find(|pair| (&pair.model, &pair.opponent) == (model, opponent));
    let direct = find(model, opponent).map(|pair| [pair.wins, pair.losses, pair.ties]);
    direct.or_else(|| find(opponent, model).map(|pair| [pair.losses, pair.wins, pair.ties]))
}

fn cell(record: Option<[u32; 3]>) -> AnyView {
    let Some([wins, losses, ties]) = record.filter(|record| *record != [0; 3]) else {
        return view! { <td class="muted">"–"</td> }.into_any();
    };
    let rate = (f64::from(wins) + f64::from(ties) / 2.0) / f64::from(wins + losses + ties);
    view! {
        <td
            class=if rate < 0.5 { "behind" } else { "ahead" }
            style=format!("--lead: {:.0}%", (rate - 0.5).abs() * 140.0)
        >
            {percent(rate)}
            " "
            <span class="basis">{format!("{wins}–{losses}–{ties}")}</span>
        </td>
    }
    .into_any()
}
