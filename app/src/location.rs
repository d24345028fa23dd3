//! The URL as state: reading its parameters, and linking to variations of it.

use std::str::FromStr;

use assay_model::{Error, Result};
use leptos::prelude::*;
use leptos_router::{
    NavigateOptions,
    hooks::{use_location, use_navigate, use_params_map, use_query_map},
    location::Url,
};
use wasm_bindgen::JsValue;

pub const SIGN_IN: &str = "/sign-in";

/// A query parameter. One that does not parse counts as absent.
pub fn use_parameter<T>(name: &'static str) -> Memo<Option<T>>
where
    T: FromStr + PartialEq + Send + Sync + 'static,
{
    let query = use_query_map();
    Memo::new(move |_| query.read().get_str(name)?.parse().ok())
}

/// The path's `:id`. `thing` is what does not exist when that is no ID: `this lab`.
pub fn use_id<T>(thing: &'static str) -> Memo<Result<T>>
where
    T: FromStr + PartialEq + Send + Sync + 'static,
{
    let parameters = use_params_map();
    Memo::new(move |_| {
        let id = parameters.read().get_str("id").and_then(|id| id.parse().ok());
        id.ok_or_else(|| Error::not_found(thing))
    })
}

/// The current address, from which links and navigation start.
#[derive(Clone, Copy)]
pub struct Address {
    pub path: Memo<String>,
    query: Memo<leptos_router::params::ParamsMap>,
    navigate: Callback<(String, NavigateOptions)>,
}

pub fn use_address() -> Address {
    let navigate = use_navigate();
    let navigate = Callback::new(move |(href, options): (String, _)| navigate(&href, options));
    Address { path: use_location().pathname, query: use_query_map(), navigate }
}

impl Address {
    /// This address with some parameters changed. An empty value removes its parameter.
    pub fn with(self, changes: &[(&str, &str)]) -> String {
        let query = self.query.get();
        let kept = (&query).into_iter().map(|(name, value)| (name.as_ref(), value));
        let kept = kept.filter(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
        let parameters: Vec<_> = kept.chain(changes.iter().copied()).collect();
        link(&self.path.get(), &parameters)
    }

    /// Opens another page.
    pub fn go(self, href: String) {
        self.navigate.run((href, NavigateOptions::default()));
    }

    /// Changes parameters in place, without scrolling or adding to the history.
    pub fn set(self, changes: &[(&str, &str)]) {
        self.change(changes, true);
    }

    /// Like [`set`](Self::set), but Back undoes it.
    pub fn push(self, changes: &[(&str, &str)]) {
        self.change(changes, false);
    }

    fn change(self, changes: &[(&str, &str)], replace: bool) {
        let options = NavigateOptions { replace, scroll: false, ..NavigateOptions::default() };
        self.navigate.run((untrack(|| self.with(changes)), options));
    }
}

#[derive(Clone, Copy, Default)]
struct HistoryGuard(StoredValue<Option<Callback<String, Option<String>>>>);

/// Called once, before the router is made: the window's listeners run in the order in which they were added.
pub fn provide_history_guard() {
    let guard = HistoryGuard::default();
    provide_context(guard);
    // Back cannot be cancelled, so it is hidden from the router and the address is put back.
    let intercept = move |event: web_sys::PopStateEvent| {
        let kept = guard.0.get_value()?.try_run(window().location().href().ok()?)??;
        event.stop_immediate_propagation();
        window().history().ok()?.push_state_with_url(&JsValue::NULL, "", Some(&kept)).ok()
    };
    if !cfg!(feature = "ssr") {
        window_event_listener(leptos::ev::popstate, move |event| {
            untrack(|| intercept(event)).unwrap_or_default()
        });
    }
}

/// While the calling page lasts, `keep` hears where Back or Forward leads, and may give an address to stay at.
pub fn guard_history(keep: Callback<String, Option<String>>) {
    if let Some(HistoryGuard(guard)) = use_context() {
        guard.set_value(Some(keep));
    }
}

/// `path` with the parameters that have a value.
pub fn link(path: &str, parameters: &[(&str, &str)]) -> String {
    let mut href = path.to_owned();
    for (index, (name, value)) in parameters.iter().filter(|(_, value)| !value.is_empty()).enumerate() {
        let separator = if index == 0 { '?' } else { '&' };
        href.push_str(&format!("{separator}{}={}", escape(name), escape(value)));
    }
    href
}

/// Loads a page afresh, which drops everything that the last session had loaded.
pub fn load_page(href: &str) {
    window().location().assign(href).ok();
}

pub fn leave_for_sign_in() {
    let location = window().location();
    let path = location.pathname().unwrap_or_default();
    if path != SIGN_IN && path != "/setup" {
        load_page(&link(SIGN_IN, &[("next", &(path + &location.search().unwrap_or_default()))]));
    }
}

/// Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks before they look.
pub fn is_local_path(path: &str) -> bool {
    path.starts_with('/') && !path.starts_with("//") && !path.contains(|c: char| c == '\\' || c.is_control())
}

fn escape(text: &str) -> String {
    // The server's escaping is stricter than the browser's, and would make IDs hard to read.
    Url::escape(text).replace("%2D", "-")
}
