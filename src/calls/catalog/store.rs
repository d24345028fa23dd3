//! The SQL of providers and models.

use assay_model::{
    Error, Result,
    providers::{ModelRef, Prices, ProviderSettings},
};

use crate::db::{Db, Json, Row, Tx, insert_rows, params, sql};

pub struct StoredProvider {
    pub name: String,
    pub settings: ProviderSettings,
    pub models: u32,
    pub revision: u32,
}

pub struct StoredModel {
    pub id: ModelRef,
    pub listed: Terms,
    pub edited: Terms,
    pub sees_images: Option<bool>,
    pub revision: u32,
}

/// What a provider's list says about a model.
pub struct Listing {
    pub terms: Terms,
    pub sees_images: Option<bool>,
}

/// What one source says about a model.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Terms {
    pub prices: Option<Prices>,
    pub output_limit: Option<u32>,
}

pub async fn providers(db: &Db) -> Result<Vec<StoredProvider>> {
    sql!(
        "SELECT providers.*, (SELECT COUNT(*) FROM models WHERE provider = providers.name) AS models
         FROM providers ORDER BY name"
    )
    .all(db, |row| {
        Ok(StoredProvider {
            name: row.get("name")?,
            settings: row.json("settings")?,
            models: row.get("models")?,
            revision: row.get("revision")?,
        })
    })
    .await
}

pub async fn provider(db: &Db, name: &str) -> Result<StoredProvider> {
    let mut all = providers(db).await?;
    if let Some(index) = all.iter().position(|provider| provider.name.eq_ignore_ascii_case(name.trim())) {
        return Ok(all.swap_remove(index));
    }
    let names: Vec<String> = all.into_iter().map(|provider| provider.name).collect();
    let mut error = Error::not_found(format_args!("the provider {name}")).at("provider");
    error.message += &match names.as_slice() {
        [] => "; add it in Settings, or with `assay provider add`".to_owned(),
        names => format!("; the providers are: {}", names.join(", ")),
    };
    Err(error)
}

/// False when the name is taken.
pub async fn insert_provider(tx: &mut Tx, name: &str, settings: &ProviderSettings) -> Result<bool> {
    let insert = sql!(
        "INSERT INTO providers (name, settings, revision) VALUES ($1, $2, 1) ON CONFLICT DO NOTHING",
        name,
        Json(settings)
    );
    Ok(insert.execute(tx).await? == 1)
}

/// False when the revision is stale.
pub async fn update_provider(
    tx: &mut Tx,
    name: &str,
    revision: u32,
    settings: &ProviderSettings,
) -> Result<bool> {
    let update = sql!(
        "UPDATE providers SET settings = $3, revision = revision + 1 WHERE name = $1 AND revision = $2",
        name,
        revision,
        Json(settings),
    );
    Ok(update.execute(tx).await? == 1)
}

pub async fn delete_provider(db: &Db, name: &str) -> Result<()> {
    sql!("DELETE FROM providers WHERE name = $1", name).execute(db).await.map(drop)
}

pub async fn models(db: &Db, provider: &str) -> Result<Vec<StoredModel>> {
    let mut models = sql!("SELECT * FROM models WHERE provider = $1", provider).all(db, read_model).await?;
    // The two databases collate differently.
    models.sort_by(|left, right| left.id.cmp(&right.id));
    Ok(models)
}

/// A model that is not stored can still be called; it has revision 0.
pub async fn model(db: &Db, id: &ModelRef) -> Result<StoredModel> {
    let stored = sql!("SELECT * FROM models WHERE provider = $1 AND name = $2", id.provider, id.model);
    let unstored = || StoredModel {
        id: id.clone(),
        listed: Terms::default(),
        edited: Terms::default(),
        sees_images: None,
        revision: 0,
    };
    Ok(stored.optional(db, read_model).await?.unwrap_or_else(unstored))
}

/// False when the revision is stale.
pub async fn save_edited(db: &Db, id: &ModelRef, revision: u32, edited: Terms) -> Result<bool> {
    let upsert = sql!(
        "INSERT INTO models (provider, name, edited_prices, edited_output_limit, revision) VALUES ($1, $2, $3, $4, $5 + 1)
         ON CONFLICT (provider, name) DO UPDATE
         SET edited_prices = $3, edited_output_limit = $4, revision = $5 + 1 WHERE models.revision = $5",
        id.provider,
        id.model,
        edited.prices.map(Json),
        edited.output_limit,
        revision,
    );
    Ok(upsert.execute(db).await? == 1)
}

/// Replaces what the provider lists. A model that it dropped stays only if someone edited it.
pub async fn replace_listed(
    tx: &mut Tx,
    provider: &str,
    listed: impl Iterator<Item = (String, Listing)>,
) -> Result<()> {
    sql!("DELETE FROM models WHERE provider = $1 AND revision = 0", provider).execute(&mut *tx).await?;
    sql!("UPDATE models SET listed_prices = NULL, listed_output_limit = NULL, sees_images = NULL WHERE provider = $1", provider)
        .execute(&mut *tx)
        .await?;
    let rows = listed.map(|(name, Listing { terms, sees_images })| {
        params![provider, name, terms.prices.map(Json), terms.output_limit, sees_images, 0_u32]
    });
    insert_rows(
        tx,
        "INSERT INTO models (provider, name, listed_prices, listed_output_limit, sees_images, revision)",
        rows.collect(),
        " ON CONFLICT (provider, name) DO UPDATE
          SET listed_prices = excluded.listed_prices, listed_output_limit = excluded.listed_output_limit,
              sees_images = excluded.sees_images",
    )
    .await
}

pub async fn delete_model(db: &Db, id: &ModelRef) -> Result<u64> {
    sql!("DELETE FROM models WHERE provider = $1 AND name = $2", id.provider, id.model).execute(db).await
}

fn read_model(row: &Row) -> Result<StoredModel> {
    Ok(StoredModel {
        id: ModelRef { provider: row.get("provider")?, model: row.get("name")? },
        listed: Terms {
            prices: row.optional_json("listed_prices")?,
            output_limit: row.optional("listed_output_limit")?,
        },
        edited: Terms {
            prices: row.optional_json("edited_prices")?,
            output_limit: row.optional("edited_output_limit")?,
        },
        sees_images: row.optional("sees_images")?,
        revision: row.get("revision")?,
    })
}
