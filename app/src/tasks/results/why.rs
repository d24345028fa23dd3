//! Why two rows were merged or left apart. The pair is in the URL, as `left` and `right`.

use assay_model::{
    Keyword,
    tasks::{ExplainPair, HandRow, PairExplanation},
};
use leptos::prelude::*;

use super::judgment::PairJudgment;
use crate::{
    api::Query,
    browser::use_hydrated,
    components::{Badge, Glyph, Loaded, LongText, Modal, Tone},
    format::{count, or_empty, percent},
    location::{use_address, use_parameter},
    tasks::run::{ChosenStep, Followed},
};

const FIRST_CELL_BYTES: usize = 300;

#[component]
pub fn Why(followed: Followed, is_plain: bool) -> impl IntoView {
    let (hydrated, left, right) =
        (use_hydrated(), use_parameter::<String>("left"), use_parameter::<String>("right"));
    let asked = Memo::new(move |_| {
        let (left, right) = hydrated.get().then(|| left.get().zip(right.get()))??;
        let ChosenStep { run, task, .. } = followed.chosen.get().filter(|step| step.has_result)?;
        Some(ExplainPair { run, task, left, right })
    });
    (move || asked.get().map(|pair| untrack(|| explanation(pair, is_plain))).into_any()).into_any()
}

fn explanation(pair: ExplainPair, is_plain: bool) -> AnyView {
    let (address, title) = (use_address(), format!("Rows {} and {}", pair.left, pair.right));
    let answer = Query::new(move || pair.clone());
    view! {
        <Modal title on_close=move || address.set(&[("left", ""), ("right", "")])>
            <Loaded query=answer children=move |answer| verdict(answer, is_plain) />
        </Modal>
    }
    .into_any()
}

fn verdict(
    PairExplanation { is_merged, reason, rows, similarity, judgments }: PairExplanation,
    is_plain: bool,
) -> AnyView {
    let (label, tone, glyph) = match is_merged {
        true => ("Merged", Tone::Accent, Glyph::Check),
        false => ("Left apart", Tone::Neutral, Glyph::Dash),
    };
    let similarity = similarity.map(|share| format!("Their similarity is {}. ", percent(share.into())));
    let calls = match judgments.len() {
        0 => "The model never saw both in one call.".to_owned(),
        calls => format!("The model saw both in {}.", count(calls as u64, "call")),
    };
    let reason = reason.label().replace("cluster", if is_plain { "group" } else { "cluster" });
    let card = |judgment| view! { <PairJudgment judgment pair=rows.clone() is_plain /> };
    let cards = judgments.into_iter().map(card).collect_view();
    view! {
        {side_by_side(&rows)}
        <div>
            <p>
                <Badge label tone glyph />
                <strong>{format!(" {reason}.")}</strong>
            </p>
            <p class="muted">{similarity.unwrap_or_default() + &calls}</p>
        </div>
        {cards}
    }
    .into_any()
}

fn side_by_side(rows: &[HandRow]) -> AnyView {
    let mut columns = Vec::new();
    for (column, _) in rows.iter().flat_map(|row| &row.fields) {
        if !columns.contains(&column) {
            columns.push(column);
        }
    }
    let line = |column: &String| {
        let cell = |row: &HandRow| {
            let text = or_empty(row.fields.iter().find(|(name, _)| name == column).map(|(_, cell)| cell));
            view! {
                <td>
                    <LongText text first=FIRST_CELL_BYTES />
                </td>
            }
        };
        let (column, cells) = (column.clone(), rows.iter().map(cell).collect_view());
        view! {
            <tr>
                <th scope="row">{column}</th>
                {cells}
            </tr>
        }
        .into_any()
    };
    let lines = columns.into_iter().map(line).collect_view();
    let keys = rows
        .iter()
        .map(|row| {
            view! {
                <th scope="col" class="code">
                    {row.key.clone()}
                </th>
            }
        })
        .collect_view();
    view! {
        <div class="table side-by-side">
            <table aria-label="The two rows">
                <thead>
                    <tr>
                        <th scope="col">"Row"</th>
                        {keys}
                    </tr>
                </thead>
                <tbody>{lines}</tbody>
            </table>
        </div>
    }
    .into_any()
}
