//! The last step of enabling evaluation: who will receive sampled text, and at what cost.

use assay_model::{
    Money, Result,
    shadow::{EvaluationPlan, Recipient, ShadowSettings},
};
use leptos::prelude::*;

use crate::{
    api::Task,
    components::{Button, Fact, Form, Input, Submit, TextField, parsed},
    format::{cost, listed, or_empty},
    workbench::cells::unpriced_notice,
};

#[component]
pub fn Consent(
    mut settings: ShadowSettings,
    plan: EvaluationPlan,
    task: Task,
    save: Callback<Result<ShadowSettings>>,
    back: Callback<()>,
) -> impl IntoView {
    let EvaluationPlan { recipients, replay_cost_usd, proposed_daily_budget_usd, unpriced } = plan;
    settings.recipients = recipients.iter().map(|recipient| recipient.provider.clone()).collect();
    let daily =
        RwSignal::new(or_empty(settings.daily_budget_usd.or(proposed_daily_budget_usd).map(Money::exact)));
    let confirm = move || {
        let budget = parsed(daily, "daily_budget_usd");
        save.run(budget.map(|daily_budget_usd| ShadowSettings { daily_budget_usd, ..settings.clone() }));
    };
    view! {
        <Form task on_submit=confirm>
            <p>
                "The text of sampled requests and their answers will be sent to these providers, and to no other."
            </p>
            <ul class="list" aria-label="Recipients">
                {recipients.into_iter().map(recipient).collect_view()}
            </ul>
            <dl class="facts">
                <Fact name="One replay with its two verdicts" value=cost(replay_cost_usd) />
                <Fact name="Proposed daily budget" value=cost(proposed_daily_budget_usd) />
            </dl>
            {unpriced_notice(&unpriced, "a budget refuses such calls")}
            <TextField
                label="Daily budget"
                name="daily_budget_usd"
                value=daily
                input=Input::Number
                placeholder="No limit"
                hint="Dollars for a day in UTC."
            />
            <div class="form-actions">
                <Button label="Back" on_click=back />
                <Submit label="Confirm and enable" />
            </div>
        </Form>
    }
    .into_any()
}

fn recipient(Recipient { provider, candidates, judges }: Recipient) -> AnyView {
    let role = |name: &str, models: Vec<String>| {
        (!models.is_empty())
            .then(|| view! { <div class="small text">{format!("{name}: {}", listed(&models))}</div> })
    };
    view! {
        <li>
            <div class="list-main">
                <strong>{provider}</strong>
                {role("Candidates", candidates)}
                {role("Judges", judges)}
            </div>
        </li>
    }
    .into_any()
}
