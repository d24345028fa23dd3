//! Choosing a match's judge, and asking it in both orders.

use assay_model::{
    Error, Result, conversation::Protocol, policy::TaskKind, providers::ModelRef, shadow::ShadowSettings,
    usage::Purpose,
};
use bytes::Bytes;

use super::{evidence::Match, replay::ask};
use crate::{
    Engine,
    calls::{Refusal, Trail},
    judging::pairwise::{self, Pick, View},
    protocol::Incoming,
    routing::{Plan, Wishes},
};

pub struct Judgment {
    pub judge: ModelRef,
    /// With the candidate's answer first, and then second.
    pub picks: [Pick; 2],
    pub reasons: Vec<String>,
    pub simulated: bool,
}

/// Every model that may be asked to judge.
pub async fn models(engine: &Engine, settings: &ShadowSettings) -> Result<Vec<ModelRef>> {
    Ok(plan(engine, settings).await?.models().cloned().collect())
}

/// `None` if every judge is one of the match's models, at whatever provider.
pub async fn plan_for(engine: &Engine, settings: &ShadowSettings, played: &Match) -> Result<Option<Plan>> {
    let mut plan = plan(engine, settings).await?;
    plan.retain(|judge| settings.recipients.contains(&judge.provider));
    if plan.first_model().is_none() {
        let message = format!(
            "{} now leads only to providers that were not confirmed; save the settings again",
            settings.judge
        );
        return Err(Error::invalid(message));
    }
    plan.retain(|judge| {
        ![&played.production, &played.candidate].iter().any(|model| model.own_name() == judge.own_name())
    });
    Ok(plan.first_model().is_some().then_some(plan))
}

/// `view` has the candidate's answer first. The model that gives the first verdict gives the second too.
pub async fn judge(
    engine: &Engine,
    trail: &mut Trail,
    mut plan: Plan,
    task: TaskKind,
    view: &View,
    output_tokens: u32,
) -> Result<Judgment, Refusal> {
    let starts_swapped = fastrand::bool();
    let (mut picks, mut reasons, mut simulated) = ([Pick::Tie; 2], Vec::new(), false);
    for swapped in [starts_swapped, !starts_swapped] {
        let request = pairwise::request(task, &view.payload(swapped), output_tokens);
        let (judge, reply, outcome) = ask(engine, trail, &plan, &request, Purpose::Judge).await?;
        let verdict = pairwise::read(&reply.text()).map_err(|fault| {
            Refusal::new(502, "invalid_answer", format_args!("the verdict of {judge} {fault}"))
        })?;
        let place = if swapped { "B" } else { "A" };
        reasons
            .extend(verdict.reasons.iter().map(|reason| format!("With the candidate as {place}: {reason}")));
        (picks[usize::from(swapped)], simulated) = (verdict.pick, simulated || outcome.simulated);
        plan.retain(|model| *model == judge);
    }
    let judge = plan.first_model().cloned().ok_or_else(|| Error::internal("the judge is gone"))?;
    Ok(Judgment { judge, picks, reasons, simulated })
}

/// Gemini judges only when it is named.
async fn plan(engine: &Engine, settings: &ShadowSettings) -> Result<Plan> {
    let at_judge = |message: String| Error::invalid(message).at("judge");
    let destination =
        engine.router.resolve(engine, &settings.judge).await.map_err(|error| at_judge(error.message))?;
    let is_route = destination.is_route();
    let body =
        Bytes::from(pairwise::request(TaskKind::Chat, "", settings.limits.judge_output_tokens).to_string());
    let wishes = Wishes { task: Some(TaskKind::Reasoning), ..Wishes::default() };
    let plan = Plan::new(destination, &Incoming::parse(Protocol::Chat, &body)?, &wishes);
    let mut plan = plan.map_err(|refusal| at_judge(refusal.error.message))?;
    plan.retain(|model| !is_route || !model.to_string().to_lowercase().contains("gemini"));
    match plan.first_model() {
        _ if plan.is_cascade() => {
            Err(at_judge("a cascade cannot judge; name a model, or an auto or free route".to_owned()))
        }
        None => {
            Err(at_judge(format!("{} has only Gemini models, which judge only when named", settings.judge)))
        }
        Some(_) => Ok(plan),
    }
}
