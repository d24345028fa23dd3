//! Who is calling: users, sessions and API keys. Only hashes of passwords and tokens are stored.

mod key_store;
mod keys;
mod password;
mod sessions;
mod store;
mod throttle;
mod users;

use assay_model::{Error, Result, auth::Secret};

pub use keys::{Key, bearer_token, viewer_of_key};
pub use sessions::{SESSION_LIFETIME, issue_setup_token, start_session, viewer_of_session};

pub(crate) mod operations {
    pub use super::{
        keys::{create_key, delete_key, list_keys, update_key},
        sessions::{change_password, get_sign_in_state, set_up, sign_in, sign_out},
        users::{create_user, delete_user, list_users, update_user},
    };
}

/// 256 random bits. Unlike a password it cannot be guessed, so a quick hash protects it.
pub fn new_token() -> Result<Secret> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(Secret(hex::encode(bytes)))
}

fn token_hash(token: &Secret) -> String {
    crate::support::sha256(&token.0)
}
