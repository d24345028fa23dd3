//! From a lab's setup to its shuffled trials.

use assay_model::{
    Error, Money, Result,
    conversation::Protocol,
    lab::{LAB_OUTPUT_TOKENS, Lab, LabCase, LabPlan, LabSetup, PlanLab, StartLab, TrialFigures, TrialState},
    operations::{
        Backend,
        prelude::{GetExperiment, GetSource},
    },
    usage::Purpose,
};
use bytes::Bytes;
use serde_json::{Value, json};

use super::{
    scenes,
    store::{self, Stored, StoredTrial},
};
use crate::{
    Context,
    calls::Call,
    protocol::{self, Incoming},
    routing::{Plan, Wishes},
    support::{count, new_id, now},
};

const DEFAULT_CAP: Money = Money::dollars(5);
const GENERAL_CRITERIA: [&str; 4] = ["Correctness", "Completeness", "Clarity", "Instruction following"];

/// What every trial sends.
struct Case {
    /// None of a user's text, since reports keep it.
    title: String,
    criteria: [&'static str; 4],
    request: Value,
}

pub async fn plan_lab(context: &Context, PlanLab { setup }: PlanLab) -> Result<LabPlan> {
    Ok(plan(context, &setup, &case(context, &setup).await?).await?.0)
}

pub async fn start_lab(context: &Context, StartLab { setup, confirmed }: StartLab) -> Result<Lab> {
    let case = case(context, &setup).await?;
    let (LabPlan { models, attempts, .. }, most_costs) = plan(context, &setup, &case).await?;
    if !confirmed {
        return Err(Error::invalid(format!(
            "this makes {attempts} calls, which may be billed; confirm to go on"
        ))
        .at("confirmed"));
    }
    let runs = |model| std::iter::repeat_n(model, setup.runs as usize);
    let mut order: Vec<_> = models.into_iter().zip(most_costs).flat_map(runs).collect();
    fastrand::shuffle(&mut order);
    let trials = ('A'..).zip(order).map(|(label, (model, most_cost))| StoredTrial {
        most_cost,
        label: label.to_string(),
        model,
        state: TrialState::Queued,
        figures: TrialFigures::default(),
        scores: Vec::new(),
        first_visible_ms: None,
    });
    let lab = Stored {
        id: new_id(),
        created_at: now(),
        title: case.title,
        criteria: case.criteria.map(str::to_owned).into(),
        effort: setup.effort,
        request: Some(case.request),
        is_saved: false,
        trials: trials.collect(),
    };
    store::insert(&context.db, &lab, &context.author()).await?;
    Ok(lab.shown())
}

async fn case(context: &Context, setup: &LabSetup) -> Result<Case> {
    let (title, criteria, mut request) = match &setup.case {
        LabCase::Scene(id) => {
            scenes::request(id).map(|(title, request)| (title.to_owned(), scenes::CRITERIA, request))?
        }
        LabCase::Prompt { user, .. } if user.trim().is_empty() => {
            return Err(Error::invalid("the prompt cannot be empty").at("user"));
        }
        LabCase::Prompt { system, user } => {
            let turns =
                [("system", system), ("user", user)].into_iter().filter(|(_, text)| !text.trim().is_empty());
            let messages = turns.map(|(role, text)| json!({ "role": role, "content": text }));
            (
                "Your own prompt".to_owned(),
                GENERAL_CRITERIA,
                json!({ "messages": Value::from_iter(messages) }),
            )
        }
        &LabCase::Experiment(id) => {
            let protocol = context.get_experiment(GetExperiment { id }).await?.protocol;
            let body = context.get_source(GetSource { id }).await?.request.to_string();
            (
                "An experiment's request".to_owned(),
                GENERAL_CRITERIA,
                protocol::portable(protocol, &body.into())?,
            )
        }
    };
    if let Some(fields) = request.as_object_mut() {
        fields.remove("max_tokens");
        fields.extend([
            ("max_completion_tokens".to_owned(), LAB_OUTPUT_TOKENS.into()),
            ("stream".to_owned(), true.into()),
        ]);
        if let Some(effort) = setup.effort {
            fields.remove("reasoning");
            fields.insert("reasoning_effort".to_owned(), json!(effort));
        }
    }
    Ok(Case { title, criteria, request })
}

/// Also gives the most that one trial of each model can cost.
async fn plan(context: &Context, setup: &LabSetup, case: &Case) -> Result<(LabPlan, Vec<Option<Money>>)> {
    if !(2..=4).contains(&setup.routes.len()) {
        return Err(Error::invalid("a lab compares 2 to 4 routes").at("routes"));
    }
    if !(1..=3).contains(&setup.runs) {
        return Err(Error::invalid("each route runs 1 to 3 times").at("runs"));
    }
    let body = Bytes::from(case.request.to_string());
    let request = Incoming::parse(Protocol::Chat, &body)?;
    let (mut models, mut unpriced, mut most_cost_usd) = (Vec::new(), Vec::new(), Money::ZERO);
    let mut most_costs = Vec::new();
    for name in &setup.routes {
        let call = pin(context, name.trim(), &request)
            .await
            .map_err(|error| Error::invalid(error.message).at("routes"))?;
        let model = call.route.model.id.clone();
        if models.contains(&model) {
            return Err(
                Error::invalid(format!("two of the routes lead to {model}; choose another")).at("routes")
            );
        }
        match call.most_cost() {
            Some(most) => most_cost_usd = most_cost_usd + most * setup.runs,
            None => unpriced.push(model.clone()),
        }
        models.push(model);
        most_costs.push(call.most_cost());
    }
    let cap_usd = setup.max_cost_usd.unwrap_or(DEFAULT_CAP);
    if most_cost_usd > cap_usd {
        let message = format!(
            "this lab could cost up to {most_cost_usd}, and its cap is {cap_usd}; raise the cap, or make fewer runs"
        );
        return Err(Error::invalid(message).at("max_cost_usd"));
    }
    Ok((
        LabPlan {
            case: case.title.clone(),
            attempts: count(models.len()) * setup.runs,
            models,
            most_cost_usd,
            unpriced,
            cap_usd,
        },
        most_costs,
    ))
}

/// The call that a route would try first.
async fn pin(context: &Context, name: &str, request: &Incoming<'_>) -> Result<Call> {
    let plan = Plan::new(context.router.resolve(context, name).await?, request, &Wishes::default());
    let plan = plan.map_err(|refusal| Error::invalid(refusal.error.message))?;
    for model in plan.models() {
        let route = context.calls.catalog.route(model).await?;
        if !(plan.subscription_only && route.is_metered()) {
            return Call::of(route, request, Purpose::Lab);
        }
    }
    Err(Error::invalid(format!("{name} has no model for this conversation")))
}
