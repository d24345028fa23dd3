//! Adding, changing and testing providers.

use std::{iter, time::Instant};

use assay_model::{
    Error, Result,
    auth::Secret,
    providers::{
        Connection, CreateProvider, DeleteProvider, KeyState, ListPresets, ListProviders, Preset, Provider,
        ProviderSettings, TestProvider, UpdateProvider,
    },
};

use super::{
    Catalog, SIMULATOR,
    credentials::{checked_variable, origin},
    discovery, presets, store,
};
use crate::{
    Context, calls,
    support::{count, milliseconds},
};

pub async fn list_presets(_: &Context, _: ListPresets) -> Result<Vec<Preset>> {
    Ok(presets::all().collect())
}

pub async fn list_providers(context: &Context, _: ListProviders) -> Result<Vec<Provider>> {
    let providers = store::providers(&context.db).await?;
    Ok(providers.into_iter().map(|provider| context.calls.catalog.present(provider)).collect())
}

pub async fn create_provider(context: &Context, input: CreateProvider) -> Result<Provider> {
    let catalog = &context.calls.catalog;
    let name = checked_name(&input.name)?;
    let key = checked_key(input.api_key.as_ref())?;
    let settings = checked_settings(input.settings, key.is_some())?;

    let mut tx = context.db.begin().await?;
    if !store::insert_provider(&mut tx, &name, &settings).await? {
        return Err(Error::conflict(format!("there is already a provider named {name}")).at("name"));
    }
    match key {
        Some(key) => catalog.credentials.save(&name, &settings, key)?,
        None => catalog.credentials.remove(&name)?,
    }
    tx.commit().await?;
    Ok(catalog.present(store::provider(&context.db, &name).await?))
}

pub async fn update_provider(context: &Context, input: UpdateProvider) -> Result<Provider> {
    let catalog = &context.calls.catalog;
    let before = catalog.present(store::provider(&context.db, &input.name).await?);
    let name = &before.name;
    let key = checked_key(input.api_key.as_ref())?;
    let settings = checked_settings(input.settings, key.is_some())?;
    let moved = origin(&settings.base_url) != origin(&before.settings.base_url);
    let keeps_key = input.api_key.is_none() && settings.api_key_env.is_none();
    if moved && keeps_key && before.key == KeyState::Pasted {
        let message =
            "the saved key goes only to the address that it was pasted for; paste it again, or remove it";
        return Err(Error::invalid(message).at("api_key"));
    }

    let mut tx = context.db.begin().await?;
    if !store::update_provider(&mut tx, name, input.revision, &settings).await? {
        return Err(Error::stale(format_args!("the provider {name}")));
    }
    if settings.base_url != before.settings.base_url {
        store::replace_listed(&mut tx, name, iter::empty()).await?;
    }
    match key {
        Some(key) => catalog.credentials.save(name, &settings, key)?,
        None if keeps_key => {}
        None => catalog.credentials.remove(name)?,
    }
    tx.commit().await?;
    Ok(catalog.present(store::provider(&context.db, name).await?))
}

pub async fn delete_provider(context: &Context, input: DeleteProvider) -> Result<()> {
    let name = store::provider(&context.db, &input.name).await?.name;
    store::delete_provider(&context.db, &name).await?;
    context.calls.catalog.credentials.remove(&name)
}

pub async fn test_provider(context: &Context, input: TestProvider) -> Result<Connection> {
    let provider = store::provider(&context.db, &input.name).await?;
    let endpoint = context.calls.catalog.endpoint(&provider)?;
    let client = context.calls.clients.reaching(&endpoint.call_url)?;
    let started = Instant::now();
    let models = discovery::list_models(client, &endpoint, provider.settings.preset.as_deref()).await?;
    let latency_ms = milliseconds(started.elapsed());
    let caveat = (endpoint.has_key() && !discovery::proves_key(client, &endpoint).await?).then(|| {
        "This provider lists its models without a key, so only a real call can test the key.".to_owned()
    });
    Ok(Connection { models: count(models.len()), latency_ms, caveat })
}

impl Catalog {
    fn present(&self, provider: store::StoredProvider) -> Provider {
        let store::StoredProvider { name, settings, models, revision } = provider;
        Provider { key: self.credentials.state(&name, &settings), name, settings, models, revision }
    }
}

/// The name also names a file and a URL path, and `auto:`, `cascade:` and the like name routes.
fn checked_name(name: &str) -> Result<String> {
    // The prefixes of routes, and the paths that a provider's own would collide with.
    const RESERVED: &[&str] =
        &[SIMULATOR, "auto", "cascade", "free", "roleplay", "api", "intelligence", "optimize", "pkg", "v1"];
    let name = name.trim().to_ascii_lowercase();
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    let fault = if !is_plain || name.len() > 40 {
        "a provider's name is 1 to 40 letters, digits, dots, dashes and underscores, such as my-server"
            .to_owned()
    } else if RESERVED.contains(&name.as_str()) {
        format!("the name {name} is reserved; choose another")
    } else {
        return Ok(name);
    };
    Err(Error::invalid(fault).at("name"))
}

fn checked_key(key: Option<&Secret>) -> Result<Option<&str>> {
    match key.map(|key| key.0.trim()).filter(|key| !key.is_empty()) {
        Some(key) if !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Err(Error::invalid("a key has no spaces, line breaks or accents; paste the key alone")
                .at("api_key"))
        }
        key => Ok(key),
    }
}

fn checked_settings(mut settings: ProviderSettings, key_is_pasted: bool) -> Result<ProviderSettings> {
    settings.base_url = checked_base_url(&settings.base_url).map_err(|error| error.at("base_url"))?;
    let variable =
        settings.api_key_env.as_deref().map(str::trim).filter(|name| !name.is_empty() && !key_is_pasted);
    settings.api_key_env = variable
        .map(|name| checked_variable(name, "OPENAI_API_KEY"))
        .transpose()
        .map_err(|error| error.at("api_key_env"))?;
    settings.preset = match settings.preset {
        Some(name) if presets::all().any(|preset| preset.name == name) => Some(name),
        Some(name) => return Err(Error::invalid(format!("there is no preset named {name}")).at("preset")),
        // A local port says nothing about what serves it.
        None => presets::all()
            .find(|preset| preset.api_key_env.is_some() && preset.base_url == settings.base_url)
            .map(|preset| preset.name),
    };
    for (field, value) in [
        ("max_concurrency", settings.max_concurrency),
        ("requests_per_minute", settings.requests_per_minute),
        ("timeout_seconds", settings.timeout_seconds),
    ] {
        if value == Some(0) {
            return Err(Error::invalid(format!("{} must be at least 1", field.replace('_', " "))).at(field));
        }
    }
    Ok(settings)
}

fn checked_base_url(text: &str) -> Result<String> {
    let base = calls::checked_base_url(text)?;
    let endpoints = ["/chat/completions", "/responses", "/messages"];
    Ok(endpoints.iter().find_map(|path| base.strip_suffix(path)).unwrap_or(&base).to_owned())
}
