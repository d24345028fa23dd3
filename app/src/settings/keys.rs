//! API keys, below the users.

use assay_model::{
    Keyword, Money,
    keys::{ApiKey, DeleteKey, KeyControls, ScanMode},
};
use leptos::prelude::*;

use super::key_form::KeyDialog;
use crate::{
    api::{Query, Task},
    components::{
        Badge, Button, DeleteButton, Empty, Glyph, IconButton, Loaded, SectionHeader, SimulatedBadge, Table,
        Tone, when,
    },
    format,
    format::count,
    location::link,
};

const COLUMNS: &[&str] = &["Key", "Role", "Controls", "#Today", "#This month", ""];

#[component]
pub fn Keys(keys: Query<Vec<ApiKey>>) -> impl IntoView {
    let (open, edited) = (RwSignal::new(false), StoredValue::new(None));
    let edit = Callback::new(move |key: Option<ApiKey>| {
        edited.set_value(key);
        open.set(true);
    });
    let table = move |list: Vec<ApiKey>| {
        match list.is_empty() {
        true => view! { <Empty title="No keys" about="Give each application a key of its own, with its own budget." /> }.into_any(),
        false => view! {
            <Table label="API keys" stacks=true columns=COLUMNS>
                {list.into_iter().map(|key| view! { <Row key keys edit /> }).collect_view()}
            </Table>
        }
        .into_any(),
    }
    };
    view! {
        <Loaded query=keys let:list>
            <SectionHeader
                title="API keys"
                about="Applications send one to the gateway, and scripts to the HTTP API."
            >
                <Button label="Create a key" glyph=Glyph::Plus on_click=move || edit.run(None) />
            </SectionHeader>
            {table(list)}
        </Loaded>
        {when(move || open.get(), move || view! { <KeyDialog key=edited.get_value() keys open /> })}
    }
    .into_any()
}

#[component]
fn Row(key: ApiKey, keys: Query<Vec<ApiKey>>, edit: Callback<Option<ApiKey>>) -> impl IntoView {
    let ApiKey { id, name, role, prefix, owner, controls, is_expired, is_simulated, created_at, .. } =
        key.clone();
    let revoke = Callback::new(move |task: Task| task.run(DeleteKey { id }, move |()| keys.reload()));
    let spent = |known: Money, unpriced: u64, budget: Option<Money>| {
        let spent = format::spend(Some(known), unpriced);
        budget.map_or(spent.clone(), |budget| format!("{spent} of {budget}"))
    };
    let today = spent(key.spent_today_usd, key.unpriced_today, controls.daily_budget_usd);
    let this_month = spent(key.spent_this_month_usd, key.unpriced_this_month, controls.monthly_budget_usd);
    let origin =
        format!("Created {created_at}{}", owner.map(|owner| format!(" by {owner}")).unwrap_or_default());
    view! {
        <tr>
            <td class="lead" title=origin>
                <a class="name" href=link("/gateway/traffic", &[("key", &id.to_string())])>
                    {name.clone()}
                </a>
                <div class="code muted">{prefix}"…"</div>
            </td>
            <td>{role.label()}</td>
            <td>
                <span class="badges">
                    {badges(&controls, is_expired)}<SimulatedBadge simulated=is_simulated />
                </span>
            </td>
            <td class="numeric">{today}</td>
            <td class="numeric">{this_month}</td>
            <td class="actions">
                <IconButton
                    label=format!("Edit key “{name}”")
                    glyph=Glyph::Edit
                    on_click=move || edit.run(Some(key.clone()))
                />
                <DeleteButton
                    verb="Revoke"
                    thing=format!("key “{name}”")
                    consequence="Whatever uses it stops working, and its kept text is deleted."
                    on_confirm=revoke
                />
            </td>
        </tr>
    }
    .into_any()
}

fn badges(controls: &KeyControls, is_expired: bool) -> AnyView {
    let is_frozen = [controls.daily_budget_usd, controls.monthly_budget_usd].contains(&Some(Money::ZERO));
    let stopped = [is_expired.then_some("Expired"), is_frozen.then_some("Frozen")].into_iter().flatten();
    let stopped = stopped.map(|label| view! { <Badge label tone=Tone::Bad glyph=Glyph::Alert /> }.into_any());
    let models = match controls.allowed_models.as_slice() {
        [] => None,
        [only] if only.len() <= 30 => Some(format!("Only {only}")),
        names => Some(count(names.len() as u64, "allowed model")),
    };
    let labels = [
        models,
        controls.requests_per_minute.map(|rate| format!("{rate} a minute")),
        controls.expires_at.filter(|_| !is_expired).map(|expiry| format!("Until {expiry}")),
        (controls.secret_scan != ScanMode::Off).then(|| format!("Secrets: {}", controls.secret_scan)),
        controls.keep_text_days.map(|days| format!("Keeps text {}", count(days, "day"))),
        controls.shadow_eval_rate.filter(|rate| *rate > 0.0).map(|rate| format!("Shadow rate {rate}")),
    ];
    let labels = labels.into_iter().flatten().map(|label| view! { <Badge label /> }.into_any());
    stopped.chain(labels).collect_view().into_any()
}
