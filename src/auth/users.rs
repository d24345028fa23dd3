//! User management.

use assay_model::{
    Error, Result,
    auth::{CreateUser, DeleteUser, ListUsers, Role, UpdateUser, User},
};

use super::{password, store};
use crate::{
    Context,
    db::Tx,
    support::{new_id, now, short_text},
};

pub async fn list_users(context: &Context, _: ListUsers) -> Result<Vec<User>> {
    store::users(&context.db).await
}

pub async fn create_user(context: &Context, input: CreateUser) -> Result<User> {
    let user = new_user(&input.name, input.role)?;
    let hash = password::hash(input.password).await?;
    let mut tx = context.db.begin_exclusive("users").await?;
    store::insert_user(&mut tx, &user, &hash).await?;
    tx.commit().await?;
    Ok(user)
}

pub async fn update_user(context: &Context, input: UpdateUser) -> Result<User> {
    let hash = match input.password {
        Some(password) => Some(password::hash(password).await?),
        None => None,
    };
    let mut tx = context.db.begin_exclusive("users").await?;
    let before = store::user(&mut tx, input.id).await?;
    if before.revision != input.revision {
        return Err(Error::stale(format_args!("the user {}", before.name)));
    }
    let user = store::set_role(&mut tx, input.id, input.role).await?;
    if let Some(hash) = hash {
        store::replace_password(&mut tx, input.id, &hash).await?;
    }
    commit_with_an_administrator(tx, &before).await?;
    Ok(user)
}

pub async fn delete_user(context: &Context, input: DeleteUser) -> Result<()> {
    let mut tx = context.db.begin_exclusive("users").await?;
    let before = store::user(&mut tx, input.id).await?;
    store::delete_user(&mut tx, input.id).await?;
    commit_with_an_administrator(tx, &before).await
}

pub fn new_user(name: &str, role: Role) -> Result<User> {
    Ok(User { id: new_id(), name: short_text(name, "name")?, role, created_at: now(), revision: 1 })
}

async fn commit_with_an_administrator(mut tx: Tx, changed: &User) -> Result<()> {
    if changed.role == Role::Admin && !store::has_administrator((&mut tx).into()).await? {
        return Err(Error::conflict(format!(
            "{} is the only administrator; add another first",
            changed.name
        )));
    }
    tx.commit().await
}
