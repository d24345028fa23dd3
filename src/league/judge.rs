//! Choosing a match's judge, and asking it in both orders.

use std::sync::LazyLock;

use assay_model::{
    Error, Money, Result,
    conversation::Protocol,
    policy::TaskKind,
    providers::ModelRef,
    shadow::{ShadowLimits, ShadowSettings},
    usage::Purpose,
};
use bytes::Bytes;
use regex::Regex;

use super::{evidence::Match, replay::ask};
use crate::{
    Engine,
    calls::{Refusal, Trail, pricing},
    judging::pairwise::{self, Pick, View},
    protocol::{Incoming, InputSize},
    routing::{Plan, Wishes},
};

const INSTRUCTION_BYTES: u64 = 1 << 10;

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
        ![&played.production, &played.candidate].iter().any(|model| folded_name(model) == folded_name(judge))
    });
    Ok(plan.first_model().is_some().then_some(plan))
}

/// The most that one verdict on a sample of this size reserves, at the cheapest of the judges.
pub async fn reservation(
    engine: &Engine,
    judges: &Plan,
    sample_bytes: usize,
    limits: &ShadowLimits,
) -> Money {
    let text_bytes =
        (2 * sample_bytes as u64).min(u64::from(limits.judge_payload_kib) << 10) + INSTRUCTION_BYTES;
    let mut costs = Vec::new();
    for judge in judges.models() {
        let prices = engine.calls.catalog.route(judge).await.ok().and_then(|route| route.model.prices);
        let size = InputSize { text_bytes, ..InputSize::default() };
        costs.extend(prices.map(|prices| pricing::most(&prices, &size, limits.judge_output_tokens.into())));
    }
    costs.into_iter().min().unwrap_or_default()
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

/// What is left of a model's name without its provider's spelling: its maker, punctuation, date and options.
/// Where that joins two models that differ, the only cost is that one does not judge the other.
fn folded_name(model: &ModelRef) -> String {
    const SPELLINGS: [(&str, &str); 4] = [
        (r"^(?:[a-z]+\.)+|-v\d+(?::\d+)?$|:[a-z]+$|^meta-", ""),
        (
            r"[-@](?:\d{4}-\d\d-\d\d|\d\d-\d\d|\d{4,8}|0\d*|latest|preview|exp|turbo|instruct|chat|it|versatile|fp\d+)\b",
            "",
        ),
        (r"v(\d)p(\d)", "$1$2"),
        (r"[^a-z0-9]", ""),
    ];
    static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        SPELLINGS.iter().filter_map(|(from, to)| Some((Regex::new(from).ok()?, *to))).collect()
    });
    PATTERNS
        .iter()
        .fold(model.own_name().to_lowercase(), |name, (from, to)| from.replace_all(&name, *to).into_owned())
}

#[cfg(test)]
#[test]
fn a_model_is_itself_under_any_providers_spelling() {
    let name = |model: &str| folded_name(&model.parse().unwrap());
    for other in
        ["q:anthropic/Claude-Haiku-4.5:nitro", "p:claude-haiku-4-5-20251001", "p:claude-haiku-4-5-latest"]
    {
        assert_eq!(name(other), name("p:claude-haiku-4-5"));
    }
    for (one, other) in [
        ("claude-haiku-4-5", "us.anthropic.claude-haiku-4-5-20251001-v1:0"),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514"),
        ("gpt-4", "gpt-4-0613"),
        ("mistral-large-latest", "mistral-large-2411"),
        ("gemini-2.5-flash", "gemini-2.5-flash-preview-05-20"),
        ("meta-llama/llama-3.3-70b-instruct", "accounts/fireworks/models/llama-v3p3-70b-instruct"),
        ("meta-llama/llama-3.3-70b-instruct", "meta-llama/Llama-3.3-70B-Instruct-Turbo"),
    ] {
        assert_eq!(name(&format!("p:{one}")), name(&format!("q:{other}")));
    }
    assert_ne!(name("p:gpt-5"), name("p:gpt-5-mini"));
    assert_ne!(name("o:llama3:8b"), name("o:llama3:70b"));
}
