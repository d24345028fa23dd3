//! Listing, saving and deleting routes and aliases.

use std::collections::HashSet;

use assay_model::{
    Error, Result,
    providers::{GetModel, ModelRef},
    routes::{
        Cascade, CascadeCheck, DeleteRoute, FREE_POOLS, INTELLIGENCE, ListRoutes, NamedRoute, RouteList,
        RoutePlan, SaveRoute,
    },
};

use super::{free, store};
use crate::{
    Context,
    calls::{self, catalog::SIMULATOR, pricing},
    support::short_text,
};

const MAX_MODELS: usize = 32;
const TIERS: std::ops::RangeInclusive<usize> = 2..=4;

pub async fn list_routes(context: &Context, _: ListRoutes) -> Result<RouteList> {
    let mut routes = store::routes((&context.db).into()).await?;
    let listed = context.calls.catalog.listed().await?;
    for name in FREE_POOLS {
        if routes.iter().all(|route| route.name != name) {
            let plan = RoutePlan::Free(free::pool(&listed, name));
            routes.push(NamedRoute { name: name.to_owned(), plan, subscription_only: false, revision: 0 });
        }
    }
    Ok(RouteList { routes, cooldowns: context.calls.catalog.cooldowns() })
}

pub async fn save_route(context: &Context, input: SaveRoute) -> Result<NamedRoute> {
    let SaveRoute { name, revision, mut plan, subscription_only } = input;
    let name = checked_name(&name, &plan)?;
    match &mut plan {
        RoutePlan::Alias(target) => {
            *target = checked_target(context, target).await.map_err(|error| error.at("target"))?
        }
        RoutePlan::Auto(models) => check_models(context, &Vec::from_iter(&*models)).await?,
        RoutePlan::Free(models) => check_free(context, models).await?,
        RoutePlan::Cascade(cascade) => check_cascade(context, cascade).await?,
    }
    let route = NamedRoute { name, plan, subscription_only, revision: revision + 1 };

    let mut tx = context.db.begin_exclusive("routes").await?;
    let mut routes = store::routes((&mut tx).into()).await?;
    match routes.extract_if(.., |other| other.name == route.name).last().map_or(0, |old| old.revision) {
        stored if stored == revision => {}
        _ if revision == 0 => {
            return Err(Error::conflict(format!("{} exists already", route.name)).at("name"));
        }
        _ => return Err(Error::stale(format_args!("the route {}", route.name))),
    }
    routes.push(route.clone());
    check_aliases(&routes).map_err(|error| error.at("target"))?;
    store::save_route(&mut tx, &route).await?;
    tx.commit().await?;
    Ok(route)
}

pub async fn delete_route(context: &Context, DeleteRoute { name }: DeleteRoute) -> Result<()> {
    let mut tx = context.db.begin_exclusive("routes").await?;
    let mut routes = store::routes((&mut tx).into()).await?;
    if routes.extract_if(.., |route| route.name == name).count() == 0 {
        return Err(Error::not_found(format_args!("the route {name}")));
    }
    check_aliases(&routes)
        .map_err(|error| Error::conflict(format!("after that, {error}; change the alias first")))?;
    store::delete_route(&mut tx, &name).await?;
    tx.commit().await
}

pub(super) fn is_route_name(name: &str) -> bool {
    name.split_once(':').is_some_and(|(kind, _)| matches!(kind, "auto" | "cascade" | "free"))
}

/// There are some, none is there twice, and each has a provider.
pub(super) async fn check_models(context: &Context, models: &[&ModelRef]) -> Result<()> {
    if !(1..=MAX_MODELS).contains(&models.len()) {
        return Err(Error::invalid(format!("a route needs 1 to {MAX_MODELS} models")).at("models"));
    }
    let mut seen = HashSet::new();
    for model in models {
        if !seen.insert(model) {
            return Err(Error::invalid(format!("{model} is listed twice; remove one")).at("models"));
        }
        check_model(context, model).await.map_err(|error| error.at("models"))?;
    }
    Ok(())
}

pub async fn check_model(context: &Context, model: &ModelRef) -> Result<()> {
    if is_route_name(&short_text(&model.to_string(), "model")?) {
        return Err(Error::invalid(format!(
            "{model} is a route, and a route lists only models; write PROVIDER:MODEL"
        )));
    }
    if model.provider != SIMULATOR {
        context.calls.catalog.provider_name(&model.provider).await?;
    }
    Ok(())
}

fn checked_name(name: &str, plan: &RoutePlan) -> Result<String> {
    let name = short_text(name, "name")?;
    let prefix = match plan {
        RoutePlan::Alias(_) => "",
        RoutePlan::Auto(_) => "auto:",
        RoutePlan::Cascade(_) => "cascade:",
        RoutePlan::Free(_) => "free:",
    };
    let is_plain = |own: &str| {
        !own.is_empty() && own.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
    };
    let fault = if name == INTELLIGENCE {
        format!("{INTELLIGENCE} takes its models from the policy; edit that instead")
    } else if !prefix.is_empty() && !name.strip_prefix(prefix).is_some_and(is_plain) {
        format!("this kind of route is named {prefix}NAME, where NAME has letters, digits, dots and dashes")
    } else {
        return Ok(name);
    };
    Err(Error::invalid(fault).at("name"))
}

async fn checked_target(context: &Context, target: &str) -> Result<String> {
    let target = short_text(target, "target")?;
    if is_route_name(&target) {
        return Ok(target);
    }
    let model: ModelRef = target.parse().map_err(|_| {
        Error::invalid(format!(
            "`{target}` is not a route or PROVIDER:MODEL, and an alias cannot stand for an alias"
        ))
        .at("target")
    })?;
    check_model(context, &model).await?;
    Ok(model.to_string())
}

/// An alias that names a route must reach it in one step.
fn check_aliases(routes: &[NamedRoute]) -> Result<()> {
    for alias in routes {
        let RoutePlan::Alias(target) = &alias.plan else { continue };
        let fault = match routes.iter().find(|route| route.name == *target).map(|route| &route.plan) {
            _ if !is_route_name(target) => continue,
            Some(RoutePlan::Alias(_)) => "is an alias itself",
            None if target != INTELLIGENCE && !FREE_POOLS.contains(&target.as_str()) => "does not exist",
            _ => continue,
        };
        return Err(Error::invalid(format!(
            "the alias {} would lead to {target}, which {fault}",
            alias.name
        )));
    }
    Ok(())
}

async fn check_free(context: &Context, models: &[ModelRef]) -> Result<()> {
    check_models(context, &Vec::from_iter(models)).await?;
    for id in models.iter().filter(|id| id.provider != SIMULATOR) {
        let model = calls::operations::get_model(context, GetModel { id: id.clone() }).await?;
        if !model.prices.as_ref().is_some_and(pricing::is_free) {
            let message =
                format!("{id} is not priced at zero; if it is free for you, set its prices to 0 first");
            return Err(Error::invalid(message).at("models"));
        }
    }
    Ok(())
}

async fn check_cascade(context: &Context, cascade: &mut Cascade) -> Result<()> {
    cascade.checks.sort();
    cascade.checks.dedup();
    let (field, fault) = match (&cascade.judge, cascade.checks.contains(&CascadeCheck::Judge)) {
        _ if !TIERS.contains(&cascade.tiers.len()) => {
            ("models", "a cascade has 2 to 4 tiers, the cheapest first")
        }
        _ if cascade.tiers.iter().any(|tier| tier.max_output_tokens == Some(0)) => {
            ("models", "a tier's output limit must be at least 1")
        }
        _ if cascade.checks.is_empty() => {
            ("checks", "a cascade needs a check; without any, use an auto route")
        }
        (None, true) => ("judge", "the check `judge` needs a model to judge"),
        (Some(_), false) => ("judge", "a judge is given, but `judge` is not among the checks"),
        (Some(judge), true) if judge.min_score > 10 => {
            ("min_score", "the lowest passing score is from 0 to 10")
        }
        (judge, _) => {
            // One model may be two tiers, with different limits.
            for tier in &cascade.tiers {
                check_model(context, &tier.model).await.map_err(|error| error.at("models"))?;
            }
            let Some(judge) = judge else { return Ok(()) };
            return check_model(context, &judge.model).await.map_err(|error| error.at("judge"));
        }
    };
    Err(Error::invalid(fault).at(field))
}
