//! The SQL of users, sessions and sign-in attempts.

use assay_model::{
    Error, Result, Timestamp, UserId,
    auth::{Role, User},
};

use crate::{
    db::{Db, On, Row, Tx, sql},
    support::now,
};

/// Names match in any letter case.
pub fn fold(name: &str) -> String {
    name.trim().to_lowercase()
}

pub async fn users(db: &Db) -> Result<Vec<User>> {
    sql!("SELECT * FROM users ORDER BY id").all(db, read_user).await
}

pub async fn user(tx: &mut Tx, id: UserId) -> Result<User> {
    let user = sql!("SELECT * FROM users WHERE id = $1", id).optional(tx, read_user).await?;
    user.ok_or_else(|| Error::not_found(format_args!("the user {id}")))
}

/// The user with their password's hash.
pub async fn user_by_name(db: &Db, name: &str) -> Result<Option<(User, String)>> {
    sql!("SELECT * FROM users WHERE folded_name = $1", fold(name))
        .optional(db, |row| Ok((read_user(row)?, row.get("password_hash")?)))
        .await
}

pub async fn has_administrator(on: On<'_>) -> Result<bool> {
    sql!("SELECT id FROM users WHERE role = $1 LIMIT 1", Role::Admin).exists(on).await
}

pub async fn insert_user(tx: &mut Tx, user: &User, password_hash: &str) -> Result<()> {
    let inserted = sql!(
        "INSERT INTO users (id, name, folded_name, role, password_hash, revision, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
        user.id,
        user.name,
        fold(&user.name),
        user.role,
        password_hash,
        user.revision,
        user.created_at,
    );
    match inserted.execute(tx).await? {
        0 => Err(Error::conflict(format!("there is already a user named {}", user.name)).at("name")),
        _ => Ok(()),
    }
}

pub async fn set_role(tx: &mut Tx, id: UserId, role: Role) -> Result<User> {
    sql!("UPDATE users SET role = $2, revision = revision + 1 WHERE id = $1 RETURNING *", id, role)
        .one(tx, read_user)
        .await
}

/// Also ends every session that the old password started.
pub async fn replace_password(tx: &mut Tx, id: UserId, password_hash: &str) -> Result<()> {
    sql!("UPDATE users SET password_hash = $2 WHERE id = $1", id, password_hash).execute(&mut *tx).await?;
    sql!("DELETE FROM sessions WHERE user_id = $1", id).execute(tx).await.map(drop)
}

pub async fn delete_user(tx: &mut Tx, id: UserId) -> Result<()> {
    sql!("DELETE FROM request_texts WHERE key_id IN (SELECT id FROM api_keys WHERE user_id = $1)", id)
        .execute(&mut *tx)
        .await?;
    sql!("DELETE FROM users WHERE id = $1", id).execute(tx).await.map(drop)
}

pub async fn insert_session(db: &Db, token_hash: &str, user: UserId, expires_at: Timestamp) -> Result<()> {
    sql!(
        "INSERT INTO sessions (token_hash, user_id, expires_at) VALUES ($1, $2, $3)",
        token_hash,
        user,
        expires_at
    )
    .execute(db)
    .await
    .map(drop)
}

pub async fn user_of_session(db: &Db, token_hash: &str) -> Result<Option<User>> {
    sql!(
        "SELECT users.* FROM sessions JOIN users ON users.id = user_id WHERE token_hash = $1 AND expires_at > $2",
        token_hash,
        now(),
    )
    .optional(db, read_user)
    .await
}

pub async fn delete_session(db: &Db, token_hash: &str) -> Result<()> {
    sql!("DELETE FROM sessions WHERE token_hash = $1", token_hash).execute(db).await.map(drop)
}

pub async fn insert_setup_token(db: &Db, token_hash: &str) -> Result<()> {
    sql!("INSERT INTO setup_tokens (token_hash) VALUES ($1)", token_hash).execute(db).await.map(drop)
}

pub async fn setup_token_exists(db: &Db, token_hash: &str) -> Result<bool> {
    sql!("SELECT token_hash FROM setup_tokens WHERE token_hash = $1", token_hash).exists(db).await
}

pub async fn delete_setup_tokens(tx: &mut Tx) -> Result<()> {
    sql!("DELETE FROM setup_tokens").execute(tx).await.map(drop)
}

pub async fn forget_expired(db: &Db) -> Result<()> {
    sql!("DELETE FROM sign_in_attempts WHERE expires_at <= $1", now()).execute(db).await?;
    sql!("DELETE FROM sessions WHERE expires_at <= $1", now()).execute(db).await.map(drop)
}

/// Returns the bucket's attempts, this one included, and when its window ends.
pub async fn count_attempt(db: &Db, bucket: &str, expires_at: Timestamp) -> Result<(u32, Timestamp)> {
    sql!(
        "INSERT INTO sign_in_attempts (bucket, attempts, expires_at) VALUES ($1, 1, $2)
         ON CONFLICT (bucket) DO UPDATE SET attempts = sign_in_attempts.attempts + 1
         RETURNING attempts, expires_at",
        bucket,
        expires_at,
    )
    .one(db, |row| Ok((row.get("attempts")?, row.get("expires_at")?)))
    .await
}

/// Clears one bucket, and takes the attempt back from the shared ones.
pub async fn forgive_attempt(db: &Db, own: &str, shared: [&str; 2]) -> Result<()> {
    sql!(
        "UPDATE sign_in_attempts SET attempts = CASE WHEN bucket = $1 THEN 0 ELSE attempts - 1 END
         WHERE bucket IN ($1, $2, $3) AND attempts > 0",
        own,
        shared[0],
        shared[1],
    )
    .execute(db)
    .await
    .map(drop)
}

fn read_user(row: &Row) -> Result<User> {
    Ok(User {
        id: row.get("id")?,
        name: row.get("name")?,
        role: row.get("role")?,
        created_at: row.get("created_at")?,
        revision: row.get("revision")?,
    })
}
