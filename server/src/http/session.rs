//! Reading a request's credentials, and writing the session cookie.

use std::{net::IpAddr, sync::Arc};

use assay_core::{Channel, Context, SessionChange, auth, support::sha256};
use assay_model::{Error, ErrorKind, Result, auth::Secret};
use axum::{
    extract::{Query, State},
    http::{
        HeaderMap, HeaderValue,
        header::{COOKIE, SET_COOKIE},
    },
    response::{IntoResponse, Redirect, Response},
};

use super::{Failure, Site};

#[derive(serde::Deserialize)]
pub struct Link {
    token: Secret,
}

/// A bearer key, else the session cookie, else nobody. A wrong key never falls back to the cookie.
pub async fn identify(site: &Site, headers: &HeaderMap, address: IpAddr) -> Result<Context> {
    let db = &site.engine.db;
    let key = auth::bearer_token(headers).map(|key| Secret(key.to_owned()));
    let session = if key.is_none() { cookie(site, headers) } else { None };
    let viewer = match (&key, &session) {
        (Some(key), _) => auth::viewer_of_key(db, key).await.map(Some),
        (None, Some(token)) => auth::viewer_of_session(db, token).await,
        (None, None) => Ok(None),
    };

    let mut context = Context::new(site.engine.clone(), None, Channel::Http { address, session });
    context.viewer = viewer.map_err(|error| context.conceal(error, "sign-in"))?;
    Ok(context)
}

pub fn set_cookie(site: &Site, change: &SessionChange, is_secure: bool, response: &mut Response) {
    let (token, seconds) = match change {
        SessionChange::Start(token) => (token.0.as_str(), auth::SESSION_LIFETIME.as_secs()),
        SessionChange::End => ("", 0),
    };
    let secure = if is_secure { "; Secure" } else { "" };
    let cookie =
        format!("{}={token}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", site.cookie_name);
    response.headers_mut().extend(HeaderValue::try_from(cookie).map(|value| (SET_COOKIE, value)));
}

/// The link that `assay demo` prints.
pub async fn enter_demo(
    State(site): State<Arc<Site>>,
    Query(link): Query<Link>,
) -> Result<Response, Failure> {
    // Comparing hashes keeps the comparison's timing from saying anything about the token.
    if site.options.demo_session.as_ref().map(|token| sha256(&token.0)) != Some(sha256(&link.token.0)) {
        return Err(
            Error::new(ErrorKind::Forbidden, "this link is not the one that `assay demo` printed").into()
        );
    }
    let mut response = Redirect::to("/").into_response();
    set_cookie(&site, &SessionChange::Start(link.token), false, &mut response);
    Ok(response)
}

fn cookie(site: &Site, headers: &HeaderMap) -> Option<Secret> {
    let pairs = headers.get_all(COOKIE).iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    let mut pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
    pairs.find(|(name, _)| *name == site.cookie_name).map(|(_, token)| Secret(token.to_owned()))
}
