//! Password hashing with Argon2id.

use argon2::{
    Argon2, PasswordHash, PasswordHasher, PasswordVerifier,
    password_hash::{Salt, SaltString},
};
use assay_model::{
    Error, Result,
    auth::{MIN_PASSWORD_CHARS, Secret},
};
use tokio::sync::Semaphore;

use crate::support::blocking;

const MAX_PASSWORD_CHARS: usize = 1024;

/// Each hash takes 19 MiB, so a flood of sign-ins waits here instead of exhausting memory.
static HASHERS: Semaphore = Semaphore::const_new(4);

/// Checks a new password's length, then hashes it.
pub async fn hash(password: Secret) -> Result<String> {
    if !(MIN_PASSWORD_CHARS..=MAX_PASSWORD_CHARS).contains(&password.0.chars().count()) {
        let message = format!("a password needs {MIN_PASSWORD_CHARS} to {MAX_PASSWORD_CHARS} characters");
        return Err(Error::invalid(message).at("password"));
    }
    let _turn = HASHERS.acquire().await;
    blocking(move || salted_hash(&password)).await
}

/// Without a stored hash it does the same work, so that timing does not tell which names exist.
pub async fn verify(password: Secret, stored: Option<String>) -> Result<bool> {
    let _turn = HASHERS.acquire().await;
    blocking(move || match stored {
        Some(stored) => {
            let stored = PasswordHash::new(&stored).map_err(Error::internal)?;
            Ok(Argon2::default().verify_password(password.0.as_bytes(), &stored).is_ok())
        }
        None => salted_hash(&password).map(|_| false),
    })
    .await
}

fn salted_hash(password: &Secret) -> Result<String> {
    let mut salt = [0; Salt::RECOMMENDED_LENGTH];
    getrandom::fill(&mut salt).map_err(Error::internal)?;
    let salt = SaltString::encode_b64(&salt).map_err(Error::internal)?;
    let hash = Argon2::default().hash_password(password.0.as_bytes(), &salt).map_err(Error::internal)?;
    Ok(hash.to_string())
}
