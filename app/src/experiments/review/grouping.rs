//! The dialog that groups a candidate's edits by requirement.

use std::ops::Range;

use assay_model::{
    CandidateId, ExperimentId,
    experiments::{Candidate, EditGroup, EditSummary, GroupEdits, ListEdits, MAX_GROUPS},
};
use leptos::prelude::*;

use crate::{
    api::{Query, Task},
    components::{
        Button, Form, FormActions, Glyph, IconButton, Input, Loaded, Modal, SelectField, Stepwise, TextArea,
        TextField,
    },
    experiments::{discussion::Snippets, frame::use_opened},
};

const EDITS_AT_ONCE: usize = 50;

#[component]
pub fn GroupingDialog(id: CandidateId, grouping: RwSignal<Option<CandidateId>>) -> impl IntoView {
    let Some(found) = use_opened().experiment.get() else { return ().into_any() };
    let experiment = found.id;
    let Some(candidate) = found.candidates.into_iter().find(|candidate| candidate.id == id) else {
        return ().into_any();
    };
    let edits = Query::new(move || ListEdits { experiment, candidate: id });
    let close = Callback::new(move |()| grouping.set(None));
    let form = move |edits| view! { <GroupingForm experiment candidate=candidate.clone() edits close /> };
    view! {
        <Modal title="Group edits" on_close=close>
            <Loaded query=edits children=form />
        </Modal>
    }
    .into_any()
}

#[derive(Clone, Copy)]
struct GroupFields {
    /// From 1, and never used twice. It is what an edit's select holds.
    number: usize,
    requirement: RwSignal<String>,
    rationale: RwSignal<String>,
    expected_effect: RwSignal<String>,
    sources: RwSignal<String>,
}

#[component]
fn GroupingForm(
    experiment: ExperimentId,
    candidate: Candidate,
    edits: Vec<EditSummary>,
    close: Callback<()>,
) -> impl IntoView {
    let (opened, task) = (use_opened(), Task::new());
    let Candidate { id, revision, groups: saved, .. } = candidate;
    let homes: Vec<RwSignal<String>> = edits.iter().map(|_| RwSignal::default()).collect();
    for (group, number) in saved.iter().zip(1_usize..) {
        let own = group.edits.iter().filter_map(|edit| homes.get(*edit as usize));
        own.for_each(|home| home.set(number.to_string()));
    }
    let homes = StoredValue::new(homes);
    let fields = saved.iter().zip(1..).map(|(group, number)| GroupFields::new(number, Some(group)));
    let (groups, made) = (RwSignal::new(Vec::from_iter(fields)), StoredValue::new(saved.len()));
    let add = move || {
        *made.write_value() += 1;
        groups.write().push(GroupFields::new(made.get_value(), None));
    };
    if saved.is_empty() {
        add();
    }
    let remove = Callback::new(move |number: usize| {
        groups.write().retain(|group| group.number != number);
        for home in homes.get_value().into_iter().filter(|home| home.get() == number.to_string()) {
            home.set(String::new());
        }
    });
    let submit = move || {
        let groups = groups.get().into_iter().filter_map(|group| group.read(&homes.read_value())).collect();
        task.run(GroupEdits { experiment, candidate: id, revision, groups }, move |_| {
            opened.experiment.reload();
            close.run(());
        });
    };
    let total = edits.len();
    let render = Callback::new(move |range: Range<usize>| {
        let edit = |index: usize| {
            view! { <Edit index edit=edits[index].clone() home=homes.read_value()[index] groups /> }
        };
        range.map(edit).collect_view().into_any()
    });
    let is_full = Signal::derive(move || groups.read().len() >= MAX_GROUPS);
    view! {
        <Form task on_submit=submit>
            <p class="muted">"Say what each edit is for. The patch and its comments stay as they are."</p>
            <For each=move || groups.get() key=|group| group.number let:group>
                <GroupForm group remove />
            </For>
            <div>
                <Button label="Add a group" glyph=Glyph::Plus on_click=add disabled=is_full />
            </div>
            <h3>"Edits"</h3>
            <Stepwise total first=EDITS_AT_ONCE step=EDITS_AT_ONCE noun="more edit" render />
            <FormActions submit="Save groups" />
        </Form>
    }
    .into_any()
}

#[component]
fn GroupForm(group: GroupFields, remove: Callback<usize>) -> impl IntoView {
    let GroupFields { number, requirement, rationale, expected_effect, sources } = group;
    let name = move |field: &str| format!("group-{number}-{field}");
    view! {
        <fieldset class="check" aria-label=format!("Group {number}")>
            <div class="row">
                <h3 class="grow">{format!("Group {number}")}</h3>
                <IconButton
                    label="Remove this group"
                    glyph=Glyph::Trash
                    on_click=move || remove.run(number)
                />
            </div>
            <TextField
                label="Requirement"
                name=name("requirement")
                value=requirement
                placeholder="What these edits are to achieve"
            />
            <div class="columns">
                <TextArea label="Rationale" name=name("rationale") value=rationale rows=2 />
                <TextArea label="Expected effect" name=name("effect") value=expected_effect rows=2 />
            </div>
            <TextArea
                label="Source links"
                name=name("sources")
                value=sources
                rows=1
                input=Input::Code
                placeholder="https://… (one to a line)"
            />
        </fieldset>
    }
    .into_any()
}

#[component]
fn Edit(
    index: usize,
    edit: EditSummary,
    home: RwSignal<String>,
    groups: RwSignal<Vec<GroupFields>>,
) -> impl IntoView {
    let select = move || {
        let groups = groups
            .get()
            .into_iter()
            .map(|group| (group.number.to_string(), format!("Group {}", group.number)));
        let choices = [(String::new(), "None".to_owned())].into_iter().chain(groups).collect();
        view! { <SelectField label="Group" name=format!("edit-{index}") value=home choices /> }.into_any()
    };
    view! {
        <fieldset class="edit-choice" aria-label=format!("Edit {}", index + 1)>
            <div>
                <span class="label">{edit.place}</span>
                <Snippets before=edit.before after=edit.after />
            </div>
            {select}
        </fieldset>
    }
    .into_any()
}

impl GroupFields {
    fn new(number: usize, saved: Option<&EditGroup>) -> Self {
        let field = |text: fn(&EditGroup) -> String| RwSignal::new(saved.map(text).unwrap_or_default());
        Self {
            number,
            requirement: field(|group| group.requirement.clone()),
            rationale: field(|group| group.rationale.clone()),
            expected_effect: field(|group| group.expected_effect.clone()),
            sources: field(|group| group.sources.join("\n")),
        }
    }

    /// `None` for a group that was left blank.
    fn read(self, homes: &[RwSignal<String>]) -> Option<EditGroup> {
        let number = self.number.to_string();
        let edits: Vec<u32> =
            homes.iter().zip(0..).filter(|(home, _)| *home.read() == number).map(|(_, edit)| edit).collect();
        let texts = [self.requirement, self.rationale, self.expected_effect, self.sources];
        (!edits.is_empty() || texts.iter().any(|text| !text.read().trim().is_empty())).then(|| EditGroup {
            requirement: self.requirement.get(),
            edits,
            rationale: self.rationale.get(),
            expected_effect: self.expected_effect.get(),
            sources: self.sources.read().split_whitespace().map(str::to_owned).collect(),
        })
    }
}
