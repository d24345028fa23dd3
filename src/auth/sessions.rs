//! Signing in and out, and the one-use link that creates the first administrator.

use std::time::Duration;

use assay_model::{
    Error, ErrorKind, Result, UserId,
    auth::{ChangePassword, GetSignInState, Role, Secret, SetUp, SignIn, SignInState, SignOut, User, Viewer},
};

use super::{new_token, password, store, throttle, token_hash, users};
use crate::{Channel, Context, SessionChange, db::Db, support::after};

pub const SESSION_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub async fn viewer_of_session(db: &Db, token: &Secret) -> Result<Option<Viewer>> {
    Ok(store::user_of_session(db, &token_hash(token)).await?.map(viewer))
}

pub async fn start_session(db: &Db, user: UserId) -> Result<Secret> {
    let token = new_token()?;
    store::insert_session(db, &token_hash(&token), user, after(SESSION_LIFETIME)).await?;
    Ok(token)
}

/// A token for the set-up link, or `None` once there is an administrator.
pub async fn issue_setup_token(db: &Db) -> Result<Option<Secret>> {
    if store::has_administrator(db.into()).await? {
        return Ok(None);
    }
    let token = new_token()?;
    store::insert_setup_token(db, &token_hash(&token)).await?;
    Ok(Some(token))
}

pub async fn get_sign_in_state(context: &Context, _: GetSignInState) -> Result<SignInState> {
    let needs_setup = context.viewer.is_none() && !store::has_administrator((&context.db).into()).await?;
    Ok(SignInState { viewer: context.viewer.clone(), needs_setup })
}

pub async fn sign_in(context: &Context, input: SignIn) -> Result<Viewer> {
    let (user, stored) = store::user_by_name(&context.db, &input.name).await?.unzip();
    let is_right = throttle::verify(context, &input.name, input.password, stored).await?;
    match user.filter(|_| is_right) {
        Some(user) => admit(context, user).await,
        None => Err(Error::new(ErrorKind::Unauthenticated, "the name or the password is wrong")),
    }
}

pub async fn set_up(context: &Context, input: SetUp) -> Result<Viewer> {
    let spent = || {
        let message =
            "this set-up link is wrong or has been used; sign in, or use the link that `assay serve` printed";
        Error::new(ErrorKind::Forbidden, message)
    };
    if !store::setup_token_exists(&context.db, &token_hash(&input.token)).await? {
        return Err(spent());
    }
    let user = users::new_user(&input.name, Role::Admin)?;
    let hash = password::hash(input.password).await?;

    let mut tx = context.db.begin_exclusive("users").await?;
    if store::has_administrator((&mut tx).into()).await? {
        return Err(spent());
    }
    store::insert_user(&mut tx, &user, &hash).await?;
    store::delete_setup_tokens(&mut tx).await?;
    tx.commit().await?;
    admit(context, user).await
}

pub async fn sign_out(context: &Context, _: SignOut) -> Result<()> {
    if let Channel::Http { session: Some(token), .. } = &context.channel {
        store::delete_session(&context.db, &token_hash(token)).await?;
    }
    context.change_session(SessionChange::End);
    Ok(())
}

pub async fn change_password(context: &Context, input: ChangePassword) -> Result<()> {
    let Some(Viewer { name, user: Some(id), .. }) = &context.viewer else {
        return Err(Error::invalid("only a signed-in user has a password to change"));
    };
    let stored = store::user_by_name(&context.db, name).await?.map(|(_, hash)| hash);
    if !throttle::verify(context, name, input.current, stored).await? {
        return Err(Error::invalid("that is not your current password").at("current"));
    }
    let hash = password::hash(input.password).await?;

    let mut tx = context.db.begin().await?;
    store::replace_password(&mut tx, *id, &hash).await?;
    tx.commit().await?;
    context.change_session(SessionChange::Start(start_session(&context.db, *id).await?));
    Ok(())
}

async fn admit(context: &Context, user: User) -> Result<Viewer> {
    context.change_session(SessionChange::Start(start_session(&context.db, user.id).await?));
    Ok(viewer(user))
}

fn viewer(user: User) -> Viewer {
    Viewer { name: user.name, role: user.role, user: Some(user.id) }
}
