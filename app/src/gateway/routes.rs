//! `/gateway/routes`.

use assay_model::{
    policy::{GetPolicy, PolicyHistory},
    routes::{Cooldown, DeleteRoute, INTELLIGENCE, ListRoutes, NamedRoute, RouteList, RoutePlan},
};
use leptos::prelude::*;

use super::route_form::RouteDialog;
use crate::{
    api::{Query, Task},
    components::{
        Badge, Button, DeleteButton, Emphasis, Glyph, IconButton, Loaded, Notice, PageHeader, Table, Tone,
        when,
    },
    format::count,
};

/// A built-in pool may hold hundreds.
const SHOWN_MODELS: usize = 8;

#[component]
pub fn RoutesPage() -> impl IntoView {
    let (routes, policy) = (Query::new(|| ListRoutes {}), Query::new(|| GetPolicy {}));
    let (open, edited) = (RwSignal::new(false), StoredValue::new(None));
    let edit = Callback::new(move |route: Option<NamedRoute>| {
        edited.set_value(route);
        open.set(true);
    });
    let page = move |list: RouteList| {
        view! {
            <PageHeader
                title="Routes"
                about="Names that applications send as their model. A change takes effect at once."
            >
                <Button
                    label="Add a route"
                    glyph=Glyph::Plus
                    emphasis=Emphasis::Primary
                    on_click=move || edit.run(None)
                />
            </PageHeader>
            {list.cooldowns.into_iter().take(SHOWN_MODELS).map(cooldown).collect_view()}
            <Table label="Routes" stacks=true columns=&["Name", "Kind", "Leads to", ""]>
                {list.routes.into_iter().map(|route| view! { <Row route routes edit /> }).collect_view()}
            </Table>
        }
    };
    let intelligence = |history: PolicyHistory| {
        let models = count(
            history.current.policy.models.iter().filter(|entry| !entry.disabled).count() as u64,
            "model",
        );
        view! {
            <p class="muted">
                <span class="code">{INTELLIGENCE}</span>
                " picks by task from "
                <a href="/gateway/policy">{format!("the policy, which has {models}")}</a>
                ". Any "
                <span class="code">"PROVIDER:MODEL"</span>
                " works without a route."
            </p>
        }
    };
    view! {
        <Loaded query=routes essential=true children=page />
        <Loaded query=policy children=intelligence />
        {when(move || open.get(), move || view! { <RouteDialog route=edited.get_value() routes open /> })}
    }
    .into_any()
}

#[component]
fn Row(route: NamedRoute, routes: Query<RouteList>, edit: Callback<Option<NamedRoute>>) -> impl IntoView {
    let NamedRoute { name, plan, subscription_only, revision } = route.clone();
    let mut targets: Vec<String> = plan.models().iter().map(ToString::to_string).collect();
    let (kind, remark) = match &plan {
        RoutePlan::Alias(target) => {
            targets.push(target.clone());
            ("Alias", None)
        }
        RoutePlan::Auto(_) => ("Fallback", None),
        RoutePlan::Free(models) if revision == 0 => {
            let remark = if models.is_empty() {
                "No suitable model is priced at zero yet."
            } else {
                "Every suitable model that is priced at zero."
            };
            ("Built-in pool", Some(remark.to_owned()))
        }
        RoutePlan::Free(_) => ("Free pool", None),
        RoutePlan::Cascade(cascade) => {
            let checks: Vec<String> = cascade.checks.iter().map(ToString::to_string).collect();
            let judge = cascade
                .judge
                .as_ref()
                .map(|judge| format!(" ({}, at least {})", judge.model, judge.min_score));
            ("Cascade", Some(format!("Checks: {}{}", checks.join(", "), judge.unwrap_or_default())))
        }
    };
    if targets.len() > SHOWN_MODELS {
        let rest = targets.split_off(SHOWN_MODELS).len();
        targets.push(format!("{rest} more"));
    }
    let deletion = DeleteRoute { name: name.clone() };
    let delete = Callback::new(move |task: Task| task.run(deletion.clone(), move |()| routes.reload()));
    let delete = (revision > 0).then(|| {
        let consequence = match assay_model::routes::FREE_POOLS.contains(&name.as_str()) {
            true => "The built-in pool takes its place.",
            false => "Requests that name it will fail.",
        };
        view! { <DeleteButton thing=format!("route “{name}”") consequence on_confirm=delete /> }
    });
    view! {
        <tr>
            <td>
                <span class="code name">{name.clone()}</span>
            </td>
            <td>
                <span class="badges">
                    <Badge label=kind />
                    {subscription_only
                        .then(|| view! { <Badge label="Subscription only" tone=Tone::Accent /> })}
                </span>
            </td>
            <td>
                <div class="code targets">{targets.join(" → ")}</div>
                <div class="muted small">{remark}</div>
            </td>
            <td class="actions">
                <IconButton
                    label=format!("Edit {name}")
                    glyph=Glyph::Edit
                    on_click=move || edit.run(Some(route.clone()))
                />
                {delete}
            </td>
        </tr>
    }
    .into_any()
}

fn cooldown(Cooldown { provider, model, cause, until }: Cooldown) -> AnyView {
    let name = model.map_or(provider.clone(), |model| format!("{provider}:{model}"));
    let text = format!("Routes pass over {name} until {} UTC: {cause}.", &until.rfc3339()[11..19]);
    view! { <Notice tone=Tone::Warning>{text}</Notice> }.into_any()
}
