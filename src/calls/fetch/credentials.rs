//! A log service's credentials: variables of its own, which are never a provider's key.

use assay_model::{Error, Result, experiments::SourceCredentials};
use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};

use super::echoes::Echoes;
use crate::calls::{Calls, catalog::checked_variable};

impl Calls {
    /// An error points at `token_env`, `user_env` or `password_env`. A variable need not be set yet.
    pub async fn check_log_credentials(&self, credentials: &SourceCredentials) -> Result<()> {
        let refuse = |message, field| Err(Error::invalid(message).at(field));
        match (&credentials.token_env, &credentials.user_env, &credentials.password_env) {
            (_, None, None) | (None, Some(_), Some(_)) => {}
            (Some(_), ..) => {
                return refuse("give a token, or a user and a password, but not both", "token_env");
            }
            (None, Some(_), None) => return refuse("a user needs a password's variable too", "password_env"),
            (None, None, Some(_)) => return refuse("a password needs a user's variable too", "user_env"),
        }
        for (field, variable) in variables(credentials) {
            checked_variable(variable, "LOGS_TOKEN").map_err(|error| error.at(field))?;
            if let Some(provider) = self.catalog.provider_keyed_by(variable).await? {
                let message = format!(
                    "{variable} holds the key of the provider {provider}, which never goes to a log service; \
                     give the logs a credential of their own"
                );
                return Err(Error::invalid(message).at(field));
            }
        }
        Ok(())
    }
}

/// The variables that this process does not have.
pub fn unset_variables(credentials: &SourceCredentials) -> Vec<String> {
    let unset = variables(credentials).filter(|(_, variable)| value_of(variable).is_err());
    unset.map(|(_, variable)| variable.to_owned()).collect()
}

pub(super) fn read(credentials: &SourceCredentials) -> Result<(HeaderMap, Echoes)> {
    let (authorization, echoes) = match credentials {
        SourceCredentials { token_env: Some(variable), .. } => {
            let token = value_of(variable)?;
            let authorization = format!("Bearer {}", token.trim());
            let echoes = Echoes::of(token.trim(), &[&authorization])?;
            (authorization, echoes)
        }
        SourceCredentials { user_env: Some(user), password_env: Some(password), .. } => {
            let password = value_of(password)?;
            let pair = format!("{}:{password}", value_of(user)?);
            let encoded = BASE64_STANDARD.encode(&pair);
            (format!("Basic {encoded}"), Echoes::of(&password, &[&pair, &encoded])?)
        }
        _ => return Ok(Default::default()),
    };
    let mut value = HeaderValue::try_from(authorization).map_err(|_| {
        Error::invalid("the token holds characters that no token has; set its variable again")
    })?;
    value.set_sensitive(true);
    Ok((HeaderMap::from_iter([(AUTHORIZATION, value)]), echoes))
}

fn variables(credentials: &SourceCredentials) -> impl Iterator<Item = (&'static str, &str)> {
    let SourceCredentials { token_env, user_env, password_env } = credentials;
    let all = [("token_env", token_env), ("user_env", user_env), ("password_env", password_env)];
    Vec::from_iter(all.into_iter().filter_map(|(field, variable)| Some((field, variable.as_deref()?))))
        .into_iter()
}

fn value_of(variable: &str) -> Result<String> {
    std::env::var(variable).ok().filter(|value| !value.trim().is_empty()).ok_or_else(|| {
        Error::invalid(format!("the environment variable {variable} is not set; set it where Assay starts"))
    })
}
