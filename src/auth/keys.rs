//! API keys.

use assay_model::{
    Error, ErrorKind, KeyId, Result,
    auth::{Role, Secret, Viewer},
    keys::{
        ApiKey, CreateKey, DeleteKey, KeyControls, KeyRole, ListKeys, MAX_KEPT_DAYS, MAX_SHADOW_EVAL_RATE,
        NewApiKey, UpdateKey,
    },
};
use http::{HeaderMap, header::AUTHORIZATION};

use super::{key_store as store, new_token, token_hash};
use crate::{
    Context,
    db::Db,
    support::{new_id, now, short_text},
};

const PREFIX: &str = "assay_";
const MAX_ALLOWED_MODELS: usize = 200;

/// A key that a caller has presented.
pub struct Key {
    pub id: KeyId,
    pub name: String,
    pub role: KeyRole,
    pub owner_role: Option<Role>,
    pub controls: KeyControls,
}

impl Key {
    pub async fn find(db: &Db, token: &Secret) -> Result<Self> {
        let unknown = || Error::new(ErrorKind::Unauthenticated, "this API key is wrong, or has been revoked");
        store::key(db, &token_hash(token)).await?.ok_or_else(unknown)
    }

    pub fn is_ours(token: &str) -> bool {
        token.starts_with(PREFIX)
    }

    pub fn check_expiry(&self) -> Result<()> {
        match self.controls.expires_at {
            Some(expiry) if expiry <= now() => {
                Err(Error::new(ErrorKind::Unauthenticated, format_args!("this API key expired on {expiry}")))
            }
            _ => Ok(()),
        }
    }
}

pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// A key never has more rights than its owner has now.
pub async fn viewer_of_key(db: &Db, token: &Secret) -> Result<Viewer> {
    let key = Key::find(db, token).await?;
    key.check_expiry()?;
    let role = key.role.in_api().ok_or_else(|| {
        Error::new(ErrorKind::Forbidden, "this API key is for the gateway only, whose paths start with /v1")
    })?;
    Ok(Viewer {
        name: format!("key {}", key.name),
        role: role.min(key.owner_role.unwrap_or(role)),
        user: None,
    })
}

pub async fn list_keys(context: &Context, _: ListKeys) -> Result<Vec<ApiKey>> {
    context.calls.catch_up().await;
    store::keys(&context.db).await
}

pub async fn create_key(context: &Context, input: CreateKey) -> Result<NewApiKey> {
    let CreateKey { name, role, controls } = input;
    if let Some(expiry) = controls.expires_at.filter(|&expiry| expiry <= now()) {
        return Err(Error::invalid(format!("{expiry} has passed; give a later time")).at("expires_at"));
    }
    let input = CreateKey { name: short_text(&name, "name")?, role, controls: checked(controls, role)? };
    let (id, key) = (new_id(), Secret(format!("{PREFIX}{}", new_token()?.0)));
    let owner = context.viewer.as_ref().and_then(|viewer| viewer.user);

    let mut tx = context.db.begin().await?;
    store::insert(&mut tx, id, &input, (&key.0[..PREFIX.len() + 6], &token_hash(&key)), owner).await?;
    tx.commit().await?;
    Ok(NewApiKey { id, key })
}

pub async fn update_key(context: &Context, input: UpdateKey) -> Result<()> {
    let (name, controls) = (short_text(&input.name, "name")?, checked(input.controls, input.role)?);
    let input = UpdateKey { name, controls, ..input };
    let mut tx = context.db.begin().await?;
    if !store::update(&mut tx, &input).await? {
        return Err(Error::stale("the key"));
    }
    store::limit_kept_text(&mut tx, input.id, input.controls.keep_text_days.unwrap_or(0)).await?;
    if input.controls.shadow_eval_rate.is_none_or(|rate| rate == 0.0) {
        store::delete_samples(&mut tx, input.id).await?;
    }
    tx.commit().await
}

pub async fn delete_key(context: &Context, input: DeleteKey) -> Result<()> {
    context.calls.catch_up().await;
    let mut tx = context.db.begin().await?;
    if !store::delete(&mut tx, input.id).await? {
        return Err(Error::not_found(format_args!("the key {}", input.id)));
    }
    tx.commit().await
}

fn checked(controls: KeyControls, role: KeyRole) -> Result<KeyControls> {
    let (field, fault) = if controls.confines() && role != KeyRole::Gateway {
        let fault = "a key with a budget or allowed models must have the role `gateway`, \
                     since a replay over the HTTP API would escape them";
        ("role", fault.to_owned())
    } else if controls.requests_per_minute == Some(0) {
        ("requests_per_minute", "the rate must be at least 1; a budget of 0 freezes a key".to_owned())
    } else if controls.shadow_eval_rate.is_some_and(|rate| !(0.0..=MAX_SHADOW_EVAL_RATE).contains(&rate)) {
        ("shadow_eval_rate", format!("the shadow evaluation rate must be from 0 to {MAX_SHADOW_EVAL_RATE}"))
    } else if controls.keep_text_days.is_some_and(|days| !(1..=MAX_KEPT_DAYS).contains(&days)) {
        ("keep_text_days", format!("text can be kept for 1 to {MAX_KEPT_DAYS} days"))
    } else if controls.allowed_models.len() > MAX_ALLOWED_MODELS {
        ("allowed_models", format!("a key can list up to {MAX_ALLOWED_MODELS} models; use * for a family"))
    } else {
        let name =
            |name: &String| short_text(name, "allowed model").map_err(|error| error.at("allowed_models"));
        let allowed_models = controls.allowed_models.iter().map(name).collect::<Result<_>>()?;
        return Ok(KeyControls { allowed_models, ..controls });
    };
    Err(Error::invalid(fault).at(field))
}
