//! API keys.

use assay_model::{
    Error, Result,
    auth::{ApiKey, CreateKey, DeleteKey, ListKeys, NewApiKey, Secret, Viewer},
};

use super::{new_token, store, token_hash};
use crate::{
    Context,
    db::Db,
    support::{new_id, now, short_text},
};

const PREFIX: &str = "assay_";

pub async fn viewer_of_key(db: &Db, key: &Secret) -> Result<Option<Viewer>> {
    store::viewer_of_key(db, &token_hash(key)).await
}

pub async fn list_keys(context: &Context, _: ListKeys) -> Result<Vec<ApiKey>> {
    store::keys(&context.db).await
}

pub async fn create_key(context: &Context, input: CreateKey) -> Result<NewApiKey> {
    let key = Secret(format!("{PREFIX}{}", new_token()?.0));
    let listing = ApiKey {
        id: new_id(),
        name: short_text(&input.name, "name")?,
        role: input.role,
        prefix: key.0[..PREFIX.len() + 6].to_owned(),
        owner: None,
        created_at: now(),
    };
    let owner = context.viewer.as_ref().and_then(|viewer| viewer.user);
    store::insert_key(&context.db, &listing, &token_hash(&key), owner).await?;
    Ok(NewApiKey { id: listing.id, key })
}

pub async fn delete_key(context: &Context, input: DeleteKey) -> Result<()> {
    match store::delete_key(&context.db, input.id).await? {
        0 => Err(Error::not_found(format_args!("the key {}", input.id))),
        _ => Ok(()),
    }
}
