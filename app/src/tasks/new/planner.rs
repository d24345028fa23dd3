//! The Planner: a model drafts the pipeline, for the user to accept or edit.

use assay_model::{
    Keyword, Result,
    tasks::{PREVIEW_ROWS, PlannerDraft, ProposePipeline},
};
use leptos::prelude::*;

use super::{Setup, Start, kept::Kept, starts::key_field};
use crate::{
    api::Task,
    components::{Card, Fact, Form, FormActions, Notice, SimulatedBadge, TextArea, Tone, parsed},
    format::{cost, listed, sentence},
    tasks::{
        editor::describe_group,
        fields::{CapField, ColumnsField, ModelField, key_of, remember_model, required_model},
    },
};

#[component]
pub(super) fn PlannerForm(setup: Setup, models: Signal<Vec<String>>) -> impl IntoView {
    let (task, kept) = (Task::new(), Kept(setup.table.read_value().id));
    let [goal, model, cap]: [RwSignal<String>; 3] = Default::default();
    Effect::new(move || {
        if let Some(text) = kept.goal() {
            goal.set(text);
        }
        if let Some(draft) = kept.draft() {
            setup.start.set(Some(Start::Proposed(draft)));
        }
    });
    Effect::watch(move || goal.get(), move |goal, _, _| kept.set_goal(goal), false);
    let read = move || -> Result<ProposePipeline> {
        Ok(ProposePipeline {
            table: setup.table.read_value().id,
            key: key_of(setup.columns.key),
            columns: setup.columns.shown()?,
            goal: goal.get(),
            model: required_model(model)?,
            max_cost_usd: parsed(cap, "max_cost_usd")?,
        })
    };
    let submit = move || {
        task.submit(read(), move |draft| {
            remember_model(&model.read());
            kept.set_draft(Some(&draft));
            setup.start.set(Some(Start::Proposed(draft)));
        });
    };
    let price = format!(
        "This is a paid call: the model is sent your goal and {PREVIEW_ROWS} rows, and is called once more if its \
         first draft is invalid. The draft's tasks use the same model."
    );
    view! {
        <Form task on_submit=submit>
            <div class="columns">
                {key_field(setup)}
                <ColumnsField legend="Columns that the Planner sees" columns=setup.columns />
            </div>
            <TextArea
                label="Goal"
                name="goal"
                value=goal
                placeholder="Merge the listings of one product, and rank the products by how urgent their complaints are."
            />
            <div class="columns">
                <ModelField value=model models />
                <CapField value=cap />
            </div>
            <Notice>{price}</Notice>
            <FormActions submit="Propose a pipeline" />
        </Form>
    }
    .into_any()
}

pub fn proposal(draft: &PlannerDraft) -> AnyView {
    let PlannerDraft { spec, explanation, problem, cost_usd, simulated } = draft.clone();
    let tasks: Vec<_> =
        spec.tasks.iter().map(|task| format!("{} ({})", task.id, task.kind.label())).collect();
    let groups = spec.groups.iter().map(|group| view! { <Fact name="Group" value=describe_group(group) /> });
    let groups = groups.collect_view();
    let problem = problem.map(|error| {
        let text = format!("The draft needs mending before it can be stored. {}", sentence(&error.message));
        view! { <Notice tone=Tone::Warning>{text}</Notice> }
    });
    view! {
        <Card title="The Planner's proposal" aside=move || view! { <SimulatedBadge simulated /> }>
            <p class="as-written">{explanation}</p>
            <dl class="facts">
                <Fact name="Tasks" value=listed(&tasks) />
                {groups}
                <Fact name="Cost of planning" value=cost(cost_usd) />
            </dl>
            {problem}
            <p class="muted">
                "Nothing is stored yet. Accept it with Create pipeline, or edit it below first."
            </p>
        </Card>
    }
    .into_any()
}
