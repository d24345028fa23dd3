//! A new lab: its form, and then its confirmation.

use assay_model::{
    Error, Result,
    experiments::{ExperimentPage, ListExperiments},
    lab::{Effort, LAB_OUTPUT_TOKENS, LabCase, LabPlan, LabSetup, PlanLab, Scene, StartLab},
    routes::ListRoutes,
};
use leptos::prelude::*;

use super::runner::start_on_arrival;
use crate::{
    api::{Query, Task},
    browser::focus_soon,
    components::{
        Button, Choice, Dialog, Fact, FieldError, Form, FormActions, Input, Loaded, SelectField, Submit,
        TextArea, TextField, choices, optional_text, parsed, use_model_names, when, whole_number,
    },
    format::{listed, number, spend},
    location::use_address,
    workbench::cells::unpriced_notice,
};

const OWN_PROMPT: &str = ":prompt";
const EXPERIMENT: &str = ":experiment";

#[derive(Clone, Copy, Default)]
struct Draft {
    routes: [RwSignal<String>; 4],
    /// A scene's ID, or one of the two constants.
    case: RwSignal<String>,
    system: RwSignal<String>,
    user: RwSignal<String>,
    experiment: RwSignal<String>,
    effort: RwSignal<String>,
    runs: RwSignal<String>,
    cap: RwSignal<String>,
}

#[component]
pub fn SetupDialog(scenes: Vec<Scene>, open: RwSignal<bool>) -> impl IntoView {
    let (draft, planned) = (Draft::default(), RwSignal::new(None::<(LabSetup, LabPlan)>));
    draft.case.set(scenes.first().map_or(OWN_PROMPT, |scene| &scene.id).to_owned());
    draft.runs.set("1".to_owned());
    let (models, routes) = (use_model_names(), Query::new(|| ListRoutes {}));
    let suggestions = Signal::derive(move || {
        let routes = routes.get().into_iter().flat_map(|list| list.routes);
        routes.map(|route| route.name).chain(models.get()).collect()
    });
    let back = Callback::new(move |()| {
        planned.set(None);
        focus_soon("dialog input".to_owned());
    });
    let step = move || match planned.get() {
        Some((setup, plan)) => untrack(|| confirmation(setup, plan, back)),
        None => untrack(|| form(draft, scenes.clone(), suggestions, planned)),
    };
    view! {
        <Dialog title="New lab" open>
            {step}
        </Dialog>
    }
    .into_any()
}

fn form(
    draft: Draft,
    scenes: Vec<Scene>,
    suggestions: Signal<Vec<String>>,
    planned: RwSignal<Option<(LabSetup, LabPlan)>>,
) -> AnyView {
    let task = Task::new();
    let plan = move || {
        let setup = draft.read();
        task.submit(setup.clone().map(|setup| PlanLab { setup }), move |plan| {
            planned.set(setup.ok().map(|setup| (setup, plan)));
            focus_soon("dialog [type=submit]".to_owned());
        });
    };
    let route = move |(index, value): (usize, RwSignal<String>)| {
        view! {
            <TextField
                label=format!("Route or model {}", index + 1)
                name=format!("route-{index}")
                value
                input=Input::Code
                required=index < 2
                placeholder=if index < 2 { "PROVIDER:MODEL" } else { "Optional" }
                suggestions
            />
        }
    };
    let efforts = [vec![(String::new(), "Default".to_owned())], choices::<Effort>()].concat();
    let runs: Vec<Choice> = (1..=3).map(|runs| (runs.to_string(), runs.to_string())).collect();
    view! {
        <Form task on_submit=plan>
            <div class="columns">{draft.routes.into_iter().enumerate().map(route).collect_view()}</div>
            <FieldError name="routes" />
            <CaseFields draft scenes />
            <div class="columns narrow-columns">
                <SelectField label="Effort" name="effort" value=draft.effort choices=efforts />
                <SelectField label="Runs of each" name="runs" value=draft.runs choices=runs />
                <TextField
                    label="Cost cap"
                    name="max_cost_usd"
                    value=draft.cap
                    input=Input::Number
                    placeholder="$5"
                />
            </div>
            <FormActions submit="Review" />
        </Form>
    }
    .into_any()
}

#[component]
fn CaseFields(draft: Draft, scenes: Vec<Scene>) -> impl IntoView {
    let is = move |case: &str| draft.case.read().as_str() == case;
    let search = RwSignal::new(String::new());
    let experiments = Query::optional(move || {
        Ok(is(EXPERIMENT).then(|| ListExperiments { search: Some(search.get()), before: None }))
    });
    let finder = move || view! { <TextField label="Find an experiment" name="search" value=search /> };
    let own = [(OWN_PROMPT, "Your own prompt"), (EXPERIMENT, "An experiment's request")];
    let cases = scenes.iter().map(|scene| (scene.id.as_str(), scene.title.as_str())).chain(own);
    let cases: Vec<Choice> = cases.map(|(value, label)| (value.to_owned(), label.to_owned())).collect();
    let about = move || {
        let scene = scenes.iter().find(|scene| is(&scene.id));
        scene.map(|scene| view! { <p class="hint">{scene.about.clone()}</p> })
    };
    let prompt = move || {
        view! {
            <TextArea label="System prompt" name="system" value=draft.system rows=2 placeholder="Optional" />
            <TextArea label="Message" name="user" value=draft.user />
        }
    };
    let picker = move |page: ExperimentPage| {
        // A choice that the search no longer lists would be sent unseen.
        if !page.experiments.iter().any(|listing| listing.id.to_string() == draft.experiment.get_untracked())
        {
            draft.experiment.set(String::new());
        }
        let listed = page.experiments.into_iter().map(|listing| (listing.id.to_string(), listing.title));
        let choices: Vec<Choice> =
            [(String::new(), "Choose one".to_owned())].into_iter().chain(listed).collect();
        view! { <SelectField label="Experiment" name="experiment" value=draft.experiment choices /> }
    };
    view! {
        <div>
            <SelectField label="Conversation" name="case" value=draft.case choices=cases />
            {about}
        </div>
        {when(move || is(OWN_PROMPT), prompt)}
        {when(move || is(EXPERIMENT), finder)}
        <Loaded query=experiments children=picker />
    }
    .into_any()
}

fn confirmation(setup: LabSetup, plan: LabPlan, back: Callback<()>) -> AnyView {
    let (address, task) = (use_address(), Task::new());
    let start = move || {
        task.run(StartLab { setup: setup.clone(), confirmed: true }, move |lab| {
            start_on_arrival(lab.id);
            address.go(format!("/workbench/lab/{}", lab.id));
        })
    };
    let most = if plan.unpriced.is_empty() {
        plan.most_cost_usd.to_string()
    } else {
        spend(Some(plan.most_cost_usd), 1)
    };
    view! {
        <Form task on_submit=start>
            <dl class="facts">
                <Fact name="Conversation" value=plan.case />
                <Fact name="Models" value=listed(&plan.models) />
                <Fact name="Attempts" value=format!("{}, one at a time", plan.attempts) />
                <Fact name="Output limit" value=format!("{} tokens each", number(LAB_OUTPUT_TOKENS)) />
                <Fact name="Cost at that limit" value=most />
                <Fact name="Cost cap" value=plan.cap_usd.to_string() />
            </dl>
            {unpriced_notice(&plan.unpriced, "those calls are outside the cap")}
            <p>
                "There are no retries. Stop cancels the live call and the rest, but what a provider has begun may be billed."
            </p>
            <div class="form-actions">
                <Button label="Back" on_click=back />
                <Submit label="Start lab" />
            </div>
        </Form>
    }
    .into_any()
}

impl Draft {
    fn read(self) -> Result<LabSetup> {
        let case = match self.case.get().as_str() {
            OWN_PROMPT => LabCase::Prompt { system: self.system.get(), user: self.user.get() },
            EXPERIMENT => LabCase::Experiment(
                self.experiment
                    .get()
                    .parse()
                    .map_err(|_| Error::invalid("choose an experiment").at("experiment"))?,
            ),
            scene => LabCase::Scene(scene.to_owned()),
        };
        Ok(LabSetup {
            routes: self.routes.into_iter().filter_map(optional_text).collect(),
            case,
            effort: parsed(self.effort, "effort")?,
            runs: whole_number(self.runs, "runs")?.unwrap_or(1),
            max_cost_usd: parsed(self.cap, "max_cost_usd")?,
        })
    }
}
