//! `/workbench/evaluation`.

use std::time::Duration;

use assay_model::{
    Keyword, Money,
    shadow::{
        Evaluation, GetEvaluation, PurgeEvaluation, RunEvaluation, SamplingCounters, ShadowRun,
        ShadowSettings, StopEvaluation,
    },
};
use leptos::prelude::*;

use super::settings::SettingsDialog;
use crate::{
    api::{Query, Task},
    browser::{pause_polling, run_while_shown},
    components::{
        Badge, Button, Card, DeleteButton, Emphasis, Fact, Glyph, Loaded, Notice, PageHeader, SectionHeader,
        TaskError, Tone, when,
    },
    format::{count, listed, number, sentence},
};

const POLL_PAUSE: Duration = Duration::from_secs(1);

#[component]
pub fn EvaluationPage() -> impl IntoView {
    let (evaluation, task) = (Query::new(|| GetEvaluation {}), Task::new());
    let (is_editing, is_purging) = (RwSignal::new(false), RwSignal::new(false));
    let reload = Callback::new(move |()| evaluation.reload());
    Effect::new(move || {
        if evaluation.get().is_some_and(|evaluation| is_active(&evaluation)) && !is_purging.get() {
            run_while_shown(async move {
                loop {
                    pause_polling(POLL_PAUSE).await;
                    evaluation.reload();
                }
            });
        }
    });
    let purge = Callback::new(move |task: Task| {
        task.run(PurgeEvaluation { confirmed: true }, move |()| {
            is_purging.set(false);
            evaluation.reload();
        })
    });
    let show = move |evaluation: Evaluation| {
        let is_enabled = evaluation.settings.enabled;
        let (run, stop) = (
            move || task.run(RunEvaluation {}, move |()| reload.run(())),
            move || task.run(StopEvaluation {}, move |()| reload.run(())),
        );
        let action = match is_active(&evaluation) {
            true => view! { <Button label="Stop" disabled=task.pending on_click=stop /> }.into_any(),
            false => {
                let disabled = Signal::derive(move || !is_enabled || task.pending.get());
                view! { <Button label="Run now" glyph=Glyph::Play disabled on_click=run /> }.into_any()
            }
        };
        let emphasis = if is_enabled { Emphasis::Normal } else { Emphasis::Primary };
        view! {
            <PageHeader
                title="Evaluation"
                about="Every five minutes, sampled requests are replayed on candidate models, and a judge compares the answers."
            >
                <DeleteButton
                    verb="Purge"
                    thing="every sample and result"
                    caption="Purge"
                    consequence="The league starts again. Today's allowance, the counters and the policy's versions stay."
                    on_confirm=purge
                    open=is_purging
                />
                {action}
                <Button label="Edit settings" emphasis on_click=move || is_editing.set(true) />
            </PageHeader>
            <TaskError task />
            <State evaluation />
        }
    };
    let dialog = move || {
        evaluation.get().map(|Evaluation { settings, revision, .. }| {
            view! { <SettingsDialog settings revision open=is_editing on_change=reload /> }
        })
    };
    view! {
        <Loaded query=evaluation essential=true on_retry=reload children=show />
        {when(move || is_editing.get(), dialog)}
    }
    .into_any()
}

fn is_active(evaluation: &Evaluation) -> bool {
    evaluation.latest_run.as_ref().is_some_and(|run| run.is_active)
}

#[component]
fn State(evaluation: Evaluation) -> impl IntoView {
    let Evaluation {
        settings,
        counters,
        sampling_keys,
        samples,
        replays_today,
        spent_today_usd,
        latest_run,
        ..
    } = evaluation;
    let no_keys = (sampling_keys == 0).then(|| {
        view! {
            <Notice tone=Tone::Warning>
                "No key is sampled. Give one a shadow evaluation rate under "
                <a href="/settings/users">"Users and keys"</a> "."
            </Notice>
        }
    });
    let budget = settings.daily_budget_usd.map(|budget| format!(" of {budget}")).unwrap_or_default();
    view! {
        {no_keys}
        <dl class="figures large">
            <Fact name="Sampling keys" value=number(sampling_keys) />
            <Fact name="Samples" value=number(samples) />
            <Fact
                name="Replays today"
                value=format!("{replays_today} of {}", settings.limits.replays_per_day)
            />
            <Fact name="Known spend today" value=format!("{spent_today_usd}{budget}") />
        </dl>
        <div class="columns wide-columns">{summary(settings)} {run(latest_run)}</div>
        <SectionHeader
            title="Sampling"
            about="Since this server started. These are diagnostics, and do not add up exactly."
        />
        {sampling(counters)}
    }
    .into_any()
}

fn summary(settings: ShadowSettings) -> AnyView {
    let (label, tone) = if settings.enabled { ("Enabled", Tone::Good) } else { ("Off", Tone::Neutral) };
    let budget = |budget: Option<Money>| budget.map_or("None".to_owned(), |budget| budget.to_string());
    let candidates = settings
        .candidates
        .iter()
        .map(|(task, models)| (format!("{} candidates", task.label()), listed(models)));
    let others = [
        ("Judge", settings.judge.clone()),
        ("Text may go to", listed(&settings.recipients)),
        ("Daily budget", budget(settings.daily_budget_usd)),
        ("Monthly budget", budget(settings.monthly_budget_usd)),
    ];
    let facts = candidates.chain(others.map(|(name, value)| (name.to_owned(), value)));
    let facts = facts
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| view! { <Fact name value /> })
        .collect_view();
    view! {
        <Card title="Settings" aside=move || view! { <Badge label tone /> }>
            <dl class="facts">{facts}</dl>
        </Card>
    }
    .into_any()
}

fn run(run: Option<ShadowRun>) -> AnyView {
    let Some(ShadowRun { started_at, is_active, replays, spent_usd, message }) = run else {
        return view! {
            <Card title="Latest run">
                <p class="muted">"There has been none yet."</p>
            </Card>
        }
        .into_any();
    };
    let (label, tone) = if is_active { ("Running", Tone::Accent) } else { ("Ended", Tone::Neutral) };
    view! {
        <Card title="Latest run" aside=move || view! { <Badge label tone /> }>
            <dl class="facts">
                <Fact name="Started" value=started_at.to_string() />
                <Fact name="Done" value=count(replays, "replay") />
                <Fact name="Known spend" value=spent_usd.to_string() />
            </dl>
            <p>{sentence(&message)}</p>
        </Card>
    }
    .into_any()
}

fn sampling(counters: SamplingCounters) -> AnyView {
    let counter = |(name, value): (&str, u64)| {
        let name = sentence(&name.replace('_', " ")).replace("Skipped ", "Skipped: ");
        view! { <Fact name value=number(value) /> }
    };
    view! { <dl class="figures">{counters.named().into_iter().map(counter).collect_view()}</dl> }.into_any()
}
