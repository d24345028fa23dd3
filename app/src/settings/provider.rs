//! `/settings/providers/:name`: one provider's settings and models.

use assay_model::{
    Error,
    experiments::ListObservers,
    providers::{
        DeleteProvider, DiscoverModels, ListModels, ListProviders, Provider, TestProvider, UpdateProvider,
    },
};
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;

use super::{
    models::Models,
    observers::Observers,
    provider_form::{ProviderDraft, ProviderFields},
    providers::KeyBadge,
};
use crate::{
    api::{Query, Task},
    components::{
        Button, Card, DeleteButton, Form, FormActions, Loaded, Notice, PageHeader, Problem, TaskError, Tone,
    },
    format,
    location::use_address,
};

#[component]
pub fn ProviderPage() -> impl IntoView {
    let parameters = use_params_map();
    let name = Memo::new(move |_| parameters.read().get("name").unwrap_or_default());
    let providers = Query::new(move || {
        name.track();
        ListProviders {}
    });
    let models = Query::after(providers, move |_| Some(ListModels { provider: Some(name.get()) }));
    let observers = Query::after(providers, |_| Some(ListObservers {}));
    let (outcome, reload) = (RwSignal::new(None), Callback::new(move |()| providers.reload()));
    let content = move |providers: Vec<Provider>| match providers
        .into_iter()
        .find(|provider| provider.name == name.get())
    {
        None => view! { <Problem error=Error::not_found(format!("provider `{}`", name.get())) /> }.into_any(),
        Some(provider) => view! {
            <Actions provider=provider.clone() outcome reload />
            <Settings provider outcome reload />
        }
        .into_any(),
    };
    view! {
        <Loaded query=providers essential=true children=content />
        <Observers provider=name query=observers />
        <Models provider=name models />
    }
    .into_any()
}

/// `outcome` is what the last action has to report.
#[component]
fn Actions(provider: Provider, outcome: RwSignal<Option<String>>, reload: Callback<()>) -> impl IntoView {
    let (address, task, name) = (use_address(), Task::new(), StoredValue::new(provider.name.clone()));
    let test = move || {
        outcome.set(None);
        task.run(TestProvider { name: name.get_value() }, move |connection| {
            let (time, models) =
                (format::duration(connection.latency_ms), format::count(connection.models, "model"));
            outcome.set(Some(format!("Connected in {time}. It lists {models}.")));
        });
    };
    let discover = move || {
        outcome.set(None);
        task.run(DiscoverModels { name: name.get_value() }, move |list| {
            outcome.set(Some(format!("Found {}.", format::count(list.models.len() as u64, "model"))));
            reload.run(());
        });
    };
    let delete = Callback::new(move |task: Task| {
        task.run(DeleteProvider { name: name.get_value() }, move |()| {
            address.go("/settings/providers".to_owned())
        });
    });
    view! {
        <PageHeader title=name.get_value()>
            <KeyBadge provider />
            <Button label="Test connection" on_click=test disabled=task.pending />
            <Button label="Discover models" on_click=discover disabled=task.pending />
            <DeleteButton
                thing=format!("provider “{}”", name.get_value())
                consequence="Its models, their prices and its saved key go with it. Past runs stay."
                on_confirm=delete
            />
        </PageHeader>
        <TaskError task />
        {move || outcome.get().map(|text| view! { <Notice tone=Tone::Good>{text}</Notice> }).into_any()}
    }
    .into_any()
}

#[component]
fn Settings(provider: Provider, outcome: RwSignal<Option<String>>, reload: Callback<()>) -> impl IntoView {
    let (task, draft) = (Task::new(), ProviderDraft::of(&provider));
    let Provider { name, revision, .. } = provider;
    let submit = move || {
        outcome.set(None);
        let operation = draft.read().map(|(settings, api_key)| UpdateProvider {
            name: name.clone(),
            revision,
            settings,
            api_key,
        });
        task.submit(operation, move |_| {
            outcome.set(Some("Saved.".to_owned()));
            reload.run(());
        });
    };
    view! {
        <Card title="Connection">
            <Form task on_submit=submit>
                <ProviderFields draft />
                <FormActions submit="Save" />
            </Form>
        </Card>
    }
    .into_any()
}
