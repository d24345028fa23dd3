//! Shadow evaluation's settings, and who would receive text under them.

use std::collections::{BTreeMap, BTreeSet};

use assay_model::{
    Error, KeyId, Money, Result, Timestamp,
    conversation::Usage,
    providers::{ModelRef, Prices},
    shadow::{
        Evaluation, EvaluationPlan, GetEvaluation, PlanEvaluation, Recipient, SaveEvaluation, ShadowSettings,
    },
};
use uuid::Uuid;

use super::{evidence::mean_cost, judge, store};
use crate::{
    Context, Engine,
    calls::{Payer, pricing},
    db::Db,
    protocol::InputSize,
    routing,
    support::{count, now, short_text},
};

/// `internal:shadow-evaluation`.
const KEY: KeyId = KeyId(Uuid::from_u128(0x0000_0000_0000_7000_8000_0000_0000_0001));
const MAX_CANDIDATES: usize = 8;
/// The bytes of a request and an answer, for an estimate before there are samples.
const USUAL_SAMPLE: (u64, u64) = (8 << 10, 2 << 10);
const USUAL_VERDICT_TOKENS: u64 = 200;

pub async fn current(db: &Db) -> Result<ShadowSettings> {
    Ok(store::state(db).await?.settings.unwrap_or_else(seeded))
}

/// With only those recipients that are still at the address that was confirmed.
pub async fn confirmed(engine: &Engine) -> Result<ShadowSettings> {
    let state = store::state(&engine.db).await?;
    let (mut settings, present) = (
        state.settings.unwrap_or_else(seeded),
        engine.calls.catalog.by_provider(|settings| settings.base_url).await?,
    );
    settings.recipients.retain(|provider| present.get(provider) == state.addresses.get(provider));
    Ok(settings)
}

/// Of the tighter budget, if there is one.
pub async fn budget_left(db: &Db, settings: &ShadowSettings) -> Result<Option<Money>> {
    let mut left = Vec::new();
    for (budget, since) in [
        (settings.daily_budget_usd, now().floor(Timestamp::DAY)),
        (settings.monthly_budget_usd, now().start_of_month()),
    ] {
        let spent = store::spent_since(db, KEY, since).await?;
        left.extend(budget.map(|budget| budget - spent.min(budget)));
    }
    Ok(left.into_iter().min())
}

pub fn payer(settings: &ShadowSettings) -> Payer {
    Payer { key: KEY, daily: settings.daily_budget_usd, monthly: settings.monthly_budget_usd }
}

pub async fn get_evaluation(context: &Context, _: GetEvaluation) -> Result<Evaluation> {
    context.calls.catch_up().await;
    let (db, state) = (&context.db, store::state(&context.db).await?);
    let sampling_keys = store::sampling_keys(&mut db.begin_snapshot().await?).await?;
    Ok(Evaluation {
        settings: state.settings.unwrap_or_else(seeded),
        revision: state.revision,
        counters: context.sampler.counters(),
        sampling_keys: count(sampling_keys.len()),
        samples: store::sample_sizes(db).await?.0,
        replays_today: state.replays_today,
        spent_today_usd: store::spent_since(db, KEY, now().floor(Timestamp::DAY)).await?,
        latest_run: state.latest_run,
    })
}

pub async fn plan_evaluation(context: &Context, input: PlanEvaluation) -> Result<EvaluationPlan> {
    let settings = checked(context, input.settings).await?;
    let candidates: BTreeSet<&ModelRef> = settings.candidates.values().flatten().collect();
    if candidates.is_empty() {
        return Err(Error::invalid("evaluation needs a candidate for at least one task").at("candidates"));
    }
    let judges = judge::models(context, &settings).await?;

    let (mut recipients, mut prices, mut unpriced) = (BTreeMap::new(), BTreeMap::new(), BTreeSet::new());
    let roles =
        candidates.iter().map(|&model| (model, false)).chain(judges.iter().map(|model| (model, true)));
    for (model, is_judge) in roles {
        let new =
            || Recipient { provider: model.provider.clone(), candidates: Vec::new(), judges: Vec::new() };
        let Recipient { candidates, judges, .. } = recipients.entry(&model.provider).or_insert_with(new);
        (if is_judge { judges } else { candidates }).push(model.model.clone());
        match context.calls.catalog.route(model).await?.model.prices {
            Some(known) => prices.extend([(model, known)]),
            None => unpriced.extend([model.clone()]),
        }
    }

    let (request, answer) = store::sample_sizes(&context.db).await?.1.unwrap_or(USUAL_SAMPLE);
    let limits = &settings.limits;
    let cost = |prices: &Prices, input_bytes, output_tokens| {
        pricing::cost(
            prices,
            &Usage { input_tokens: pricing::usual_tokens(input_bytes), output_tokens, ..Usage::default() },
        )
    };
    let answering = candidates
        .iter()
        .filter_map(|model| Some(cost(prices.get(model)?, request, pricing::usual_tokens(answer))));
    let judging = judges
        .first()
        .and_then(|model| Some(cost(prices.get(model)?, request + 2 * answer, USUAL_VERDICT_TOKENS)));
    let replay = mean_cost(answering)
        .zip(judging)
        .map(|(answer, verdict)| answer + verdict * 2)
        .filter(|_| unpriced.is_empty());
    let largest = InputSize {
        text_bytes: u64::from(limits.request_kib.max(limits.judge_payload_kib)) << 10,
        ..InputSize::default()
    };
    let reserved =
        prices.values().map(|prices| pricing::most(prices, &largest, limits.replay_max_tokens.into())).max();
    let proposed =
        replay.zip(reserved).map(|(replay, reserved)| replay * (2 * limits.replays_per_day) + reserved);
    Ok(EvaluationPlan {
        recipients: recipients.into_values().collect(),
        replay_cost_usd: replay,
        // In whole cents, and never zero, which would stop even free calls.
        proposed_daily_budget_usd: proposed.map(|budget| Money((budget.0 / 10_000_000 + 1) * 10_000_000)),
        unpriced: unpriced.into_iter().collect(),
    })
}

pub async fn save_evaluation(context: &Context, input: SaveEvaluation) -> Result<()> {
    let mut settings = checked(context, input.settings).await?;
    if settings.enabled {
        let plan = plan_evaluation(context, PlanEvaluation { settings: settings.clone() }).await?;
        let providers: Vec<String> =
            plan.recipients.into_iter().map(|recipient| recipient.provider).collect();
        if !providers.iter().all(|provider| settings.recipients.contains(provider)) {
            let message = format!("sampled text would go to {}; confirm each of them", providers.join(", "));
            return Err(Error::invalid(message).at("recipients"));
        }
        if let Some(model) = plan.unpriced.first().filter(|_| payer(&settings).has_budget()) {
            let message =
                format!("{model} has no price, so a budget cannot hold; set its price, or remove the budget");
            return Err(Error::invalid(message).at("daily_budget_usd"));
        }
        settings.recipients = providers;
    }
    let mut addresses = context.calls.catalog.by_provider(|settings| settings.base_url).await?;
    addresses.retain(|provider, _| settings.recipients.contains(provider));
    if !store::save_settings(&context.db, input.revision, &settings, &addresses).await? {
        return Err(Error::stale("the evaluation"));
    }
    if !settings.enabled {
        store::request_stop(&context.db).await?;
    }
    store::retain(&context.db, &settings.limits).await
}

/// The settings until some are saved.
fn seeded() -> ShadowSettings {
    let variable =
        |name: &str| std::env::var(format!("SHADOW_EVAL_{name}")).ok().filter(|text| !text.trim().is_empty());
    let defaults = ShadowSettings::default();
    // An unreadable budget allows nothing, instead of everything.
    let budget = |name| variable(name).map(|text| text.parse().unwrap_or(Money::ZERO));
    ShadowSettings {
        judge: variable("JUDGE_MODEL").unwrap_or(defaults.judge),
        daily_budget_usd: budget("DAILY_BUDGET_USD"),
        monthly_budget_usd: budget("MONTHLY_BUDGET_USD"),
        ..defaults
    }
}

async fn checked(context: &Context, mut settings: ShadowSettings) -> Result<ShadowSettings> {
    settings.judge = short_text(&settings.judge, "judge")?;
    settings.candidates.retain(|_, models| !models.is_empty());
    for (name, label, most, value) in settings.limits.fields() {
        if !(1..=most).contains(value) {
            return Err(Error::invalid(format!("“{label}” must be from 1 to {most}")).at(name));
        }
    }
    if settings.limits.replay_min_tokens > settings.limits.replay_max_tokens {
        return Err(Error::invalid("the lowest replay limit is above the highest").at("replay_min_tokens"));
    }
    for (task, models) in &settings.candidates {
        if models.len() > MAX_CANDIDATES || BTreeSet::from_iter(models).len() < models.len() {
            let message = format!("{task} takes up to {MAX_CANDIDATES} candidates, each once");
            return Err(Error::invalid(message).at("candidates"));
        }
        // Turning it off must work even when a provider has gone.
        for model in models.iter().filter(|_| settings.enabled) {
            routing::check_model(context, model).await.map_err(|error| error.at("candidates"))?;
        }
    }
    Ok(settings)
}
