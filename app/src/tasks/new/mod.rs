//! `/tasks/new`: a table, a way to start, and then the editor. Nothing is stored until its end.

mod kept;
mod planner;
mod starts;

use assay_model::tasks::{DataTable, ListOperators, OperatorGuide, PipelineSpec, PlannerDraft, TablePreview};
use leptos::prelude::*;

use self::{
    kept::Kept,
    planner::{PlannerForm, proposal},
    starts::{FileForm, OneTaskForm},
};
use super::{
    editor::Editor,
    fields::Columns,
    links,
    tables::{ChosenTable, TableSource, use_table_choice},
};
use crate::{
    api::Query,
    components::{Button, Loaded, PageHeader, ParameterTabs, confirm_discarding, use_model_names, when},
    location::use_parameter,
};

const WAYS: [(&str, &str); 3] = [("", "One task"), ("planner", "Planner"), ("file", "TOML file")];

#[derive(Clone)]
enum Start {
    Written(PipelineSpec),
    Proposed(PlannerDraft),
}

/// What every way to start needs.
#[derive(Clone, Copy)]
struct Setup {
    table: StoredValue<DataTable>,
    columns: Columns,
    start: RwSignal<Option<Start>>,
}

#[component]
pub fn NewPipelinePage() -> impl IntoView {
    let (models, guides) = (use_model_names(), Query::new(|| ListOperators {}));
    let (tables, chosen) = use_table_choice();
    let known = Memo::new(move |_| guides.get().unwrap_or_default());
    let source = |tables: Vec<DataTable>| view! { <TableSource page=links::NEW tables /> };
    let content = move |preview: TablePreview| {
        let table = preview.table.clone();
        let setup = Setup {
            columns: Columns::of(&table),
            table: StoredValue::new(table),
            start: RwSignal::default(),
        };
        let editor = move || {
            setup.start.get().map(|start| untrack(|| editor(start, setup, guides, models))).into_any()
        };
        view! {
            <ChosenTable page=links::NEW preview />
            {when(move || setup.start.read().is_none(), move || ways(setup, known, models))}
            {editor}
        }
    };
    view! {
        <PageHeader title="New pipeline" about="Choose a table, and then the tasks that work on its rows." />
        <Loaded query=tables essential=true children=source />
        <Loaded query=chosen essential=true children=content />
    }
    .into_any()
}

fn ways(setup: Setup, guides: Memo<Vec<OperatorGuide>>, models: Signal<Vec<String>>) -> AnyView {
    let way = use_parameter::<String>("from");
    let choices = WAYS.map(|(value, label)| (value.to_owned(), label.to_owned())).to_vec();
    let form = move || {
        let way = way.get();
        untrack(|| match way.as_deref() {
            Some("planner") => view! { <PlannerForm setup models /> }.into_any(),
            Some("file") => view! { <FileForm setup /> }.into_any(),
            _ => view! { <OneTaskForm setup guides /> }.into_any(),
        })
    };
    view! {
        <div class="row">
            <h2>"Start from"</h2>
            <ParameterTabs label="Start from" parameter="from" choices />
        </div>
        {form}
    }
    .into_any()
}

fn editor(
    start: Start,
    setup: Setup,
    guides: Query<Vec<OperatorGuide>>,
    models: Signal<Vec<String>>,
) -> AnyView {
    let kept = matches!(start, Start::Proposed(_)).then(|| Kept(setup.table.read_value().id));
    let on_stored = kept.map(|kept| Callback::new(move |()| kept.forget()));
    let (proposal, spec) = match start {
        Start::Written(spec) => (None, spec),
        Start::Proposed(draft) => (Some(proposal(&draft)), draft.spec),
    };
    let start_over = move || {
        if confirm_discarding() {
            if let Some(kept) = kept {
                kept.set_draft(None);
            }
            setup.start.set(None);
        }
    };
    view! {
        <div class="row">
            <h2 class="grow">"Draft"</h2>
            <Button label="Start over" on_click=start_over />
        </div>
        {proposal}
        <Editor spec table=setup.table.get_value() saved=None guides models on_stored />
    }
    .into_any()
}
