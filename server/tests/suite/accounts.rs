//! Set-up, sign-in, users and keys.

use assay_core::auth;
use assay_model::{ErrorKind, operations::prelude::*};

use crate::support::*;

async fn status_with(app: &TestApp, header: &str, value: &str) -> u16 {
    app.post(&ListExperiments::default()).header(header, value).send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn the_set_up_link_makes_one_administrator_even_when_raced() {
    let app = TestApp::plain().await;
    let token = auth::issue_setup_token(&app.context.db).await.unwrap().unwrap();
    let set_up = |token: &Secret, name: &str, password| SetUp {
        token: token.clone(),
        name: name.into(),
        password: secret(password),
    };
    assert_has(&app.refusal(set_up(&secret("wrong"), "first", PASSWORD)).await, "wrong or has been used");
    assert_has(&app.refusal(set_up(&token, "first", "short")).await, "10 to 1024 characters");

    let (first, second) = tokio::join!(
        app.call(set_up(&token, "first", PASSWORD)),
        app.call(set_up(&token, "second", PASSWORD))
    );
    assert_ne!(first.is_ok(), second.is_ok());
    assert_eq!(app.ok(ListUsers {}).await.iter().map(|user| user.role).collect::<Vec<_>>(), [Role::Admin]);
    assert!(auth::issue_setup_token(&app.context.db).await.unwrap().is_none());
}

#[tokio::test]
async fn a_session_lasts_until_sign_out_and_scripts_cannot_read_it() {
    let app = TestApp::plain().await;
    app.sign_in_as("Ünal", Role::Member).await;
    let response =
        app.post(&SignIn { name: " ünal ".into(), password: secret(PASSWORD) }).send().await.unwrap();
    assert_has(response.headers()["set-cookie"].to_str().unwrap(), "HttpOnly; SameSite=Lax");
    let cookie = cookie(&response);
    assert_eq!(status_with(&app, "cookie", &cookie).await, 200);
    app.post(&SignOut {}).header("cookie", &cookie).send().await.unwrap();
    assert_eq!(status_with(&app, "cookie", &cookie).await, 401);
}

#[tokio::test]
async fn parallel_guesses_are_throttled_and_do_not_lock_out_others() {
    let app = TestApp::plain().await;
    app.sign_in_as("guessed", Role::Member).await;
    let guess = |password: &str| app.call(SignIn { name: "guessed".into(), password: secret(password) });
    let outcomes = futures::future::join_all((0..12).map(|_| guess("not the password"))).await;
    let checked =
        outcomes.iter().filter(|outcome| outcome.as_ref().unwrap_err().kind == ErrorKind::Unauthenticated);
    assert_eq!(checked.count(), 5);
    assert_eq!(guess(PASSWORD).await.unwrap_err().kind, ErrorKind::Throttled);
    assert_eq!(status_with(&app, "cookie", &app.sign_in_as("other", Role::Member).await).await, 200);
}

#[tokio::test]
async fn a_new_password_ends_the_other_sessions() {
    let app = TestApp::plain().await;
    let old = app.sign_in_as("member", Role::Member).await;
    let change = |current| {
        app.post(&ChangePassword { current: secret(current), password: secret("another long one") })
    };
    assert_eq!(change("a wrong one").header("cookie", &old).send().await.unwrap().status(), 400);
    let new = cookie(&change(PASSWORD).header("cookie", &old).send().await.unwrap());
    assert_eq!(
        (status_with(&app, "cookie", &old).await, status_with(&app, "cookie", &new).await),
        (401, 200)
    );
    app.ok(SignIn { name: "member".into(), password: secret("another long one") }).await;
}

#[tokio::test]
async fn the_last_administrator_stays_and_stale_edits_are_refused() {
    let app = TestApp::plain().await;
    let create = |name: &str| CreateUser { name: name.into(), password: secret(PASSWORD), role: Role::Admin };
    let first = app.ok(create("first")).await;
    assert_has(&app.refusal(create("FIRST")).await, "already a user");
    let demote = UpdateUser { id: first.id, revision: first.revision, role: Role::Member, password: None };
    assert_has(&app.refusal(demote.clone()).await, "only administrator");
    assert_has(&app.refusal(DeleteUser { id: first.id }).await, "only administrator");

    app.ok(create("second")).await;
    assert_eq!(app.ok(demote.clone()).await.role, Role::Member);
    assert_has(&app.refusal(demote).await, "has changed");
}

#[tokio::test]
async fn a_key_follows_its_owners_rights_and_can_be_revoked() {
    let app = TestApp::plain().await;
    let cookie = app.sign_in_as("owner", Role::Admin).await;
    app.sign_in_as("other", Role::Admin).await;
    let create = app.post(&CreateKey::plain("script", KeyRole::Admin)).header("cookie", &cookie);
    let key: NewApiKey = create.send().await.unwrap().json().await.unwrap();
    let list_users = async || app.post(&ListUsers {}).bearer_auth(&key.key.0).send().await.unwrap().status();
    assert_eq!(list_users().await, 200);

    let owner = app.ok(ListUsers {}).await.remove(0);
    app.ok(UpdateUser { id: owner.id, revision: owner.revision, role: Role::Member, password: None }).await;
    assert_eq!(list_users().await, 403);
    app.ok(DeleteKey { id: key.id }).await;
    assert_eq!(list_users().await, 401);
}

#[tokio::test]
async fn only_hashes_of_passwords_keys_and_sessions_are_stored() {
    let app = TestApp::plain().await;
    let cookie = app.sign_in_as("member", Role::Member).await;
    let query = "SELECT password_hash || token_hash || key_hash AS stored FROM users, sessions, api_keys";
    let stored: String = assay_core::db::Sql::new(query, Vec::new())
        .one(&app.context.db, |row| row.get("stored"))
        .await
        .unwrap();
    assert!(stored.starts_with("$argon2id$"));
    for secret in [PASSWORD, cookie.split_once('=').unwrap().1, &app.admin_key[6..]] {
        assert!(!stored.contains(secret));
    }
}
