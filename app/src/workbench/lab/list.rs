//! `/workbench/lab`: your labs and reports.

use assay_model::{
    LabId,
    lab::{DeleteLab, LabList, LabListing, ListLabs},
};
use leptos::prelude::*;

use super::{runner::forget_answers, setup::SetupDialog};
use crate::{
    api::{Query, Task},
    components::{
        Badge, Button, DeleteButton, Emphasis, Empty, Glyph, Loaded, PageHeader, Table, Tone, when,
    },
    format::listed,
};

const COLUMNS: &[&str] = &["Conversation", "Started", "Models, best first", "State", ""];

#[component]
pub fn LabsPage() -> impl IntoView {
    let (list, open) = (Query::new(|| ListLabs {}), RwSignal::new(false));
    let on_deleted = Callback::new(move |()| list.reload());
    let show = move |LabList { labs, .. }| {
        let labs = match labs.is_empty() {
            true => view! {
                <Empty
                    title="No labs yet"
                    about="Choose two to four models and one conversation. You rate their answers before you learn who wrote them."
                />
            }
            .into_any(),
            false => view! {
                <Table label="Labs" stacks=true columns=COLUMNS>
                    {labs.into_iter().map(|lab| row(lab, on_deleted)).collect_view()}
                </Table>
            }
            .into_any(),
        };
        view! {
            <PageHeader
                title="Lab"
                about="Compare models blind. A report that is not saved is deleted after a day."
            >
                <Button
                    label="New lab"
                    glyph=Glyph::Plus
                    emphasis=Emphasis::Primary
                    on_click=move || open.set(true)
                />
            </PageHeader>
            {labs}
        }
    };
    let dialog = move || {
        let scenes = list.get().map(|list| list.scenes).unwrap_or_default();
        view! { <SetupDialog scenes open /> }
    };
    view! {
        <Loaded query=list essential=true children=show />
        {when(move || open.get(), dialog)}
    }
    .into_any()
}

#[component]
pub fn DeleteLabButton(id: LabId, case: String, on_deleted: Callback<()>) -> impl IntoView {
    let on_confirm = Callback::new(move |task: Task| {
        task.run(DeleteLab { id }, move |()| {
            forget_answers(id);
            on_deleted.run(());
        })
    });
    view! {
        <DeleteButton
            thing=format!("lab “{case}”")
            consequence="Its ratings and measurements go with it."
            on_confirm
        />
    }
    .into_any()
}

#[component]
pub fn ExportLink(id: LabId) -> impl IntoView {
    view! {
        <a class="button" href=format!("/download/labs/{id}") download="">
            "Export"
        </a>
    }
    .into_any()
}

fn row(lab: LabListing, on_deleted: Callback<()>) -> AnyView {
    let LabListing { id, created_at, case, is_saved, models } = lab;
    let is_revealed = !models.is_empty();
    let (label, tone) = match (is_revealed, is_saved) {
        (false, _) => ("Not rated", Tone::Neutral),
        (true, false) => ("Not saved", Tone::Warning),
        (true, true) => ("Saved", Tone::Good),
    };
    let title = case.clone();
    view! {
        <tr>
            <td class="lead">
                <a class="row-link" href=format!("/workbench/lab/{id}")>
                    {title}
                </a>
            </td>
            <td class="nowrap">{created_at.to_string()}</td>
            <td class="code targets">{listed(&models)}</td>
            <td>
                <Badge label tone />
            </td>
            <td class="actions">
                {is_revealed.then(|| view! { <ExportLink id /> })} <DeleteLabButton id case on_deleted />
            </td>
        </tr>
    }
    .into_any()
}
