//! `/settings/providers`: the list, and the form that adds one.

use assay_model::{
    Keyword, Result,
    providers::{CreateProvider, DiscoverModels, KeyState, ListPresets, ListProviders, Preset, Provider},
};
use leptos::prelude::*;

use super::provider_form::{ProviderDraft, ProviderFields};
use crate::{
    api::{Query, Task, call},
    components::{
        Badge, Card, Form, FormActions, Glyph, Input, Loaded, Notice, PageHeader, SelectField, Table,
        TextField, Tone,
    },
    format,
};

/// A provider that was just added, and how many models it lists.
#[derive(Clone)]
struct Added {
    name: String,
    discovered: Result<usize>,
}

#[component]
pub fn ProvidersPage() -> impl IntoView {
    let (providers, presets) = (Query::new(|| ListProviders {}), Query::new(|| ListPresets {}));
    let added = RwSignal::new(None);
    let on_added = Callback::new(move |outcome| {
        added.set(Some(outcome));
        providers.reload();
    });
    let list = |providers: Vec<Provider>| {
        view! {
            <PageHeader title="Providers" about="Where Assay sends its model calls." />
            {(!providers.is_empty())
                .then(|| {
                    view! {
                        <Table label="Providers" columns=&["Name", "Base URL", "Protocol", "Key", "#Models"]>
                            {providers.into_iter().map(|provider| view! { <Row provider /> }).collect_view()}
                        </Table>
                    }
                })}
        }
    };
    view! {
        <Loaded query=providers essential=true children=list />
        {move || added.get().map(|added| view! { <Outcome added /> }).into_any()}
        <Loaded query=presets let:presets>
            <AddProvider presets on_added />
        </Loaded>
    }
    .into_any()
}

#[component]
pub fn KeyBadge(provider: Provider) -> impl IntoView {
    let variable = provider.settings.api_key_env.unwrap_or_default();
    match provider.key {
        KeyState::Missing => {
            view! { <Badge label=format!("{variable} is not set") tone=Tone::Warning glyph=Glyph::Alert /> }
                .into_any()
        }
        KeyState::Environment => view! { <Badge label=format!("From {variable}") /> }.into_any(),
        state => view! { <Badge label=state.label() /> }.into_any(),
    }
}

#[component]
fn Row(provider: Provider) -> impl IntoView {
    let Provider { name, settings, models, .. } = provider.clone();
    view! {
        <tr>
            <td>
                <a class="row-link" href=page_of(&name)>
                    {name.clone()}
                </a>
            </td>
            <td class="code muted">{settings.base_url}</td>
            <td>{settings.protocol.label()}</td>
            <td>
                <KeyBadge provider />
            </td>
            <td class="numeric">{format::number(models)}</td>
        </tr>
    }
    .into_any()
}

#[component]
fn Outcome(added: Added) -> impl IntoView {
    let Added { name, discovered } = added;
    let href = page_of(&name);
    match discovered {
        Ok(models) => view! {
            <Notice tone=Tone::Good>
                {format!("Added {name} and found {}. ", format::count(models as u64, "model"))}
                <a href=href>"Check the prices"</a> " or " <a href="/import">"import a request"</a> "."
            </Notice>
        }
        .into_any(),
        Err(error) => view! {
            <Notice tone=Tone::Warning>
                <p>{format!("Added {name}, but could not list its models: {error}")}</p>
                <a href=href>"Change its settings, or add a model by name"</a>
            </Notice>
        }
        .into_any(),
    }
}

#[component]
fn AddProvider(presets: Vec<Preset>, on_added: Callback<Added>) -> impl IntoView {
    let (task, name, draft) = (Task::new(), RwSignal::new(String::new()), ProviderDraft::default());
    let known = presets.iter().map(|preset| (preset.name.clone(), preset.label.clone()));
    let choices = [(String::new(), "Any base URL".to_owned())].into_iter().chain(known).collect();
    draft.start_from(None);
    let apply_preset = move |chosen: &String, _: Option<&String>, _| {
        draft.start_from(presets.iter().find(|preset| preset.name == *chosen));
        name.set(chosen.clone());
    };
    Effect::watch(move || draft.preset.get(), apply_preset, false);
    let submit = move || {
        let operation =
            draft.read().map(|(settings, api_key)| CreateProvider { name: name.get(), settings, api_key });
        let add = async {
            let name = call(operation?).await?.name;
            let discovered = call(DiscoverModels { name: name.clone() }).await.map(|list| list.models.len());
            Ok(Added { name, discovered })
        };
        task.spawn(add, move |added| {
            draft.preset.set(String::new());
            on_added.run(added);
        });
    };
    view! {
        <Card title="Add a provider">
            <Form task on_submit=submit>
                <div class="columns">
                    <SelectField label="Preset" name="preset" value=draft.preset choices />
                    <TextField
                        label="Name"
                        name="name"
                        value=name
                        input=Input::Code
                        hint="Its models are then written NAME:MODEL."
                        required=true
                    />
                </div>
                <ProviderFields draft />
                <FormActions submit="Add provider" />
            </Form>
        </Card>
    }
    .into_any()
}

fn page_of(name: &str) -> String {
    format!("/settings/providers/{name}")
}
