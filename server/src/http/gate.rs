//! What every request must pass: the Host check, the cross-site check, sign-in and its role.

use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use assay_core::calls::header;
use assay_model::{
    Error, ErrorKind,
    operations::{Access, OPERATIONS},
};
use axum::{
    extract::{ConnectInfo, Request, State},
    http::{
        HeaderMap, HeaderValue, Method, StatusCode,
        header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS},
        uri::Authority,
    },
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};

use super::{Failure, Site, session};

pub async fn gate(
    State(site): State<Arc<Site>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = admit(&site, peer.ip(), request, next).await.into_response();
    for (name, value) in [
        // Pages replace this with a policy that lets their own scripts run.
        (CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

async fn admit(site: &Site, address: IpAddr, mut request: Request, next: Next) -> Result<Response, Failure> {
    let path = request.uri().path();
    if path == "/ready" {
        return Ok(next.run(request).await);
    }
    check_host(site, request.headers())?;
    if path.starts_with("/pkg/") {
        return Ok(next.run(request).await);
    }
    if !request.method().is_safe() {
        check_same_origin(request.headers())?;
    }

    let context = Arc::new(session::identify(site, request.headers(), address).await?);
    let is_page = request.method() == Method::GET
        && !["/api/", "/events/", "/media/", "/metrics", "/upload/"]
            .iter()
            .any(|root| path.starts_with(root));
    let is_forbidden = match access(site, path).check(context.role()) {
        Ok(()) => false,
        Err(error) if !is_page => return Err(error.into()),
        Err(error) if error.kind == ErrorKind::Unauthenticated => return Ok(sign_in_first(&request)),
        // The page explains. Its own operations are refused, so it has nothing to show.
        Err(_) => true,
    };

    let is_secure = header(request.headers(), "origin").is_some_and(|origin| origin.starts_with("https://"));
    request.extensions_mut().insert(context.clone());
    let mut response = next.run(request).await;
    if is_forbidden {
        *response.status_mut() = StatusCode::FORBIDDEN;
    }
    if let Some(change) = context.take_session_change() {
        session::set_cookie(site, &change, is_secure, &mut response);
    }
    Ok(response)
}

/// Anything not named here needs sign-in, so a new route is closed until it is opened.
fn access(site: &Site, path: &str) -> Access {
    match path {
        "/sign-in" | "/setup" => Access::Anyone,
        "/enter" if site.options.demo_session.is_some() => Access::Anyone,
        _ if ["/settings", "/gateway", "/workbench", "/metrics"]
            .iter()
            .any(|root| path.starts_with(root)) =>
        {
            Access::Admin
        }
        _ => OPERATIONS
            .iter()
            .find(|(operation, _)| *operation == path)
            .map_or(Access::Member, |(_, access)| *access),
    }
}

/// Another site can point its own name at this address, but cannot make the browser send another name.
pub fn check_host(site: &Site, headers: &HeaderMap) -> Result<(), Error> {
    let authority = header(headers, HOST.as_str()).and_then(|host| host.parse::<Authority>().ok());
    let host = authority.as_ref().map_or("", Authority::host);
    let names = site.options.allowed_hosts.iter().map(String::as_str).chain(["localhost"]);
    if host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || names.into_iter().any(|name| name.eq_ignore_ascii_case(host))
    {
        return Ok(());
    }
    let message = format!(
        "this server does not answer to the name `{host}`; start it with --allow-host {host} to allow that"
    );
    Err(Error::new(ErrorKind::Forbidden, message))
}

/// Browsers say where a request comes from. A client that does not must send what no plain form can.
fn check_same_origin(headers: &HeaderMap) -> Result<(), Error> {
    let is_allowed = match (header(headers, "sec-fetch-site"), header(headers, "origin")) {
        (Some(site), _) => site == "same-origin",
        (None, Some(origin)) => {
            origin.split_once("://").map(|(_, host)| host) == header(headers, HOST.as_str())
        }
        (None, None) => {
            !headers.contains_key("cookie")
                || header(headers, "content-type").is_some_and(|kind| kind.starts_with("application/json"))
        }
    };
    is_allowed
        .then_some(())
        .ok_or_else(|| Error::new(ErrorKind::Forbidden, "requests from other sites are refused"))
}

fn sign_in_first(request: &Request) -> Response {
    let wanted = request.uri().path_and_query().map_or("/", |wanted| wanted.as_str());
    let query = url::form_urlencoded::Serializer::new(String::new()).append_pair("next", wanted).finish();
    Redirect::to(&if wanted == "/" { "/sign-in".to_owned() } else { format!("/sign-in?{query}") })
        .into_response()
}
