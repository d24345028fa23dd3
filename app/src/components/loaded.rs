//! The one wrapper for loading and its errors.

use assay_model::{Error, ErrorKind, Keyword, Result};
use leptos::prelude::*;
use serde::de::DeserializeOwned;

use super::{Button, Empty, ErrorNotice, LinkButton, PageTitle};
use crate::{
    api::{Answer, Query, Slot, decode, set_status},
    format::sentence,
};

/// Shows its children once `query` has answered, and again whenever the answer is a different one.
///
/// State that must outlive a new answer belongs outside. Do not nest it in what the server renders.
#[component]
pub fn Loaded<T, F, V>(
    query: Query<T>,
    /// The page cannot do without this: an error replaces all that follows, and sets the HTTP status.
    #[prop(optional)]
    essential: bool,
    /// Offered with the error that replaces the page.
    #[prop(optional, into)]
    on_retry: Option<Callback<()>>,
    children: F,
) -> impl IntoView
where
    T: DeserializeOwned + 'static,
    F: Fn(T) -> V + Send + 'static,
    V: IntoView + 'static,
{
    boundary(query.slot, essential, on_retry, Box::new(move |json| Ok(children(decode(json)?).into_any())))
}

/// A page that cannot be shown.
#[component]
pub fn Problem(error: Error, #[prop(optional_no_strip)] on_retry: Option<Callback<()>>) -> impl IntoView {
    set_status(error.kind);
    let on_retry = on_retry.filter(|_| error.kind != ErrorKind::Forbidden);
    let (title, about) = match error.kind {
        ErrorKind::Forbidden => {
            ("Administrators only", "Ask an administrator if something here needs to change.".to_owned())
        }
        kind => (kind.label(), sentence(&error.message)),
    };
    view! {
        <PageTitle text=title />
        <div class="problem">
            <Empty title about>
                {on_retry.map(|on_click| view! { <Button label="Retry" on_click /> })}
                <LinkButton label="Go to experiments" href="/" />
            </Empty>
        </div>
    }
    .into_any()
}

type Render = Box<dyn Fn(&str) -> Result<AnyView> + Send>;

fn boundary(slot: Slot, essential: bool, on_retry: Option<Callback<()>>, render: Render) -> AnyView {
    let show = move |answer: Answer| match answer
        .and_then(|text| text.map(|text| render(text.0.get())).transpose())
    {
        Ok(content) => content.into_any(),
        Err(error) if essential => view! { <Problem error on_retry /> }.into_any(),
        Err(error) => view! { <ErrorNotice error /> }.into_any(),
    };
    slot.view(Box::new(show))
}
