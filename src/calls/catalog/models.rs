//! Models, with the prices and output limits that calls to them use.

use assay_model::{
    Error, Result,
    providers::{
        Billing, DeleteModel, DiscoverModels, GetModel, ListModelChoices, ListModels, Model, ModelChoices,
        ModelList, PriceSource, Prices, SetModel,
    },
};

use super::{
    discovery, known_models,
    store::{self, StoredModel, Terms},
};
use crate::{Context, support::short_text};

pub async fn list_models(context: &Context, input: ListModels) -> Result<ModelList> {
    let providers = match input.provider {
        Some(name) => vec![store::provider(&context.db, &name).await?],
        None => store::providers(&context.db).await?,
    };
    let mut models = Vec::new();
    for provider in providers {
        let stored = store::models(&context.db, &provider.name).await?;
        models.extend(stored.into_iter().map(|model| resolve(model, provider.settings.billing)));
    }
    Ok(ModelList { models, table_date: known_models::TABLE_DATE.to_owned() })
}

pub async fn list_model_choices(context: &Context, _: ListModelChoices) -> Result<Vec<ModelChoices>> {
    let mut choices = Vec::new();
    for provider in store::providers(&context.db).await? {
        let models =
            store::models(&context.db, &provider.name).await?.into_iter().map(|model| model.id.model);
        choices.push(ModelChoices {
            provider: provider.name,
            protocol: provider.settings.protocol,
            models: models.collect(),
        });
    }
    Ok(choices)
}

pub async fn discover_models(context: &Context, input: DiscoverModels) -> Result<ModelList> {
    let provider = store::provider(&context.db, &input.name).await?;
    let endpoint = context.calls.catalog.endpoint(&provider)?;
    let listed = discovery::list_models(
        context.calls.clients.reaching(&endpoint.call_url)?,
        &endpoint,
        provider.settings.preset.as_deref(),
    )
    .await?;

    let mut tx = context.db.begin().await?;
    store::replace_listed(&mut tx, &provider.name, listed.into_iter()).await?;
    tx.commit().await?;
    list_models(context, ListModels { provider: Some(provider.name) }).await
}

pub async fn get_model(context: &Context, input: GetModel) -> Result<Model> {
    let provider = store::provider(&context.db, &input.id.provider).await?;
    Ok(resolve(store::model(&context.db, &input.id).await?, provider.settings.billing))
}

pub async fn set_model(context: &Context, input: SetModel) -> Result<Model> {
    let SetModel { id, revision, prices, max_output_tokens } = input;
    short_text(&id.model, "model")?;
    if max_output_tokens == Some(0) {
        return Err(Error::invalid("the output limit must be at least 1").at("max_output_tokens"));
    }
    let billing = store::provider(&context.db, &id.provider).await?.settings.billing;
    let stored = store::model(&context.db, &id).await?;

    // A form sends back what it showed. Only what differs from the unedited model is an edit.
    let unedited = resolve(StoredModel { edited: Terms::default(), ..stored }, billing);
    let edited = Terms {
        prices: prices.filter(|_| prices != unedited.prices),
        output_limit: max_output_tokens.filter(|_| max_output_tokens != unedited.max_output_tokens),
    };
    if !store::save_edited(&context.db, &id, revision, edited).await? {
        return Err(Error::stale(format_args!("the model {id}")));
    }
    get_model(context, GetModel { id }).await
}

pub async fn delete_model(context: &Context, input: DeleteModel) -> Result<()> {
    if store::delete_model(&context.db, &input.id).await? == 0 {
        return Err(Error::not_found(format_args!("the model {}", input.id)));
    }
    Ok(())
}

/// The first source that knows wins: an edit, the billing class, the provider's list, the table.
pub fn resolve(stored: StoredModel, billing: Billing) -> Model {
    let (known_prices, known_limit) = known_models::find(&stored.id.model).unzip();
    let (prices, price_source) = [
        (stored.edited.prices, PriceSource::Edited),
        ((billing != Billing::Metered).then(Prices::default), PriceSource::Billing),
        (stored.listed.prices, PriceSource::Provider),
        (known_prices, PriceSource::Table),
    ]
    .into_iter()
    .find_map(|(prices, source)| Some((prices?, source)))
    .unzip();
    let max_output_tokens =
        stored.edited.output_limit.or(stored.listed.output_limit).or(known_limit.flatten());
    Model { id: stored.id, prices, price_source, max_output_tokens, revision: stored.revision }
}
