//! Why two rows were merged or left apart. The pair is in the URL, as `left` and `right`.

use assay_model::{
    Keyword,
    tasks::{ExplainPair, Operator, PairExplanation},
};
use leptos::prelude::*;

use super::judgment::JudgmentCard;
use crate::{
    api::{Query, Task},
    browser::use_hydrated,
    components::{
        Badge, Button, Dialog, Form, FormActions, Glyph, Input, Loaded, Modal, TextField, Tone, when,
    },
    format::percent,
    location::{use_address, use_parameter},
    tasks::run::{ChosenStep, Followed},
};

#[component]
pub fn Why(followed: Followed) -> impl IntoView {
    let (hydrated, left, right) =
        (use_hydrated(), use_parameter::<String>("left"), use_parameter::<String>("right"));
    let asked = Memo::new(move |_| {
        let (left, right) = hydrated.get().then(|| left.get().zip(right.get()))??;
        let ChosenStep { run, task, .. } = followed.chosen.get()?;
        Some(ExplainPair { run, task, left, right })
    });
    (move || asked.get().map(|pair| untrack(|| explanation(pair))).into_any()).into_any()
}

/// Asks for any two keys.
#[component]
pub fn PairButton() -> impl IntoView {
    let (address, open) = (use_address(), RwSignal::new(false));
    let [left, right]: [RwSignal<String>; 2] = Default::default();
    let submit = move || {
        open.set(false);
        address.push(&[("left", left.get().trim()), ("right", right.get().trim())]);
    };
    let dialog = move || {
        view! {
            <Dialog title="Compare two rows" open>
                <Form task=Task::new() on_submit=submit>
                    <p>"See why two rows were merged, or why they were left apart."</p>
                    <div class="columns">
                        <TextField label="First key" name="left" value=left input=Input::Code required=true />
                        <TextField
                            label="Second key"
                            name="right"
                            value=right
                            input=Input::Code
                            required=true
                        />
                    </div>
                    <FormActions submit="Explain" />
                </Form>
            </Dialog>
        }
    };
    view! {
        <Button label="Compare two rows" on_click=move || open.set(true) />
        {when(move || open.get(), dialog)}
    }
    .into_any()
}

fn explanation(pair: ExplainPair) -> AnyView {
    let (address, title) = (use_address(), format!("Rows {} and {}", pair.left, pair.right));
    let answer = Query::new(move || pair.clone());
    view! {
        <Modal title on_close=move || address.set(&[("left", ""), ("right", "")])>
            <Loaded query=answer children=verdict />
        </Modal>
    }
    .into_any()
}

fn verdict(PairExplanation { is_merged, reason, similarity, judgments }: PairExplanation) -> AnyView {
    let (label, tone, glyph) = match is_merged {
        true => ("Merged", Tone::Accent, Glyph::Check),
        false => ("Left apart", Tone::Neutral, Glyph::Dash),
    };
    let similarity = similarity.map(|share| format!("Their similarity is {}. ", percent(share.into())));
    let calls = match judgments.is_empty() {
        true => "The model never saw both in one call.",
        false => "These are the calls in which the model saw both.",
    };
    let card = |judgment| view! { <JudgmentCard judgment kind=Operator::SemCluster /> };
    view! {
        <p>
            <Badge label tone glyph />
            <strong>{format!(" {}.", reason.label())}</strong>
        </p>
        <p class="muted">{similarity.unwrap_or_default() + calls}</p>
        {judgments.into_iter().map(card).collect_view()}
    }
    .into_any()
}
