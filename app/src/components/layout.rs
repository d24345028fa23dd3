//! The frames that content sits in.

use leptos::prelude::*;
use leptos_meta::Title;

use crate::format;

/// The name of the browser's tab.
#[component]
pub fn PageTitle(#[prop(into)] text: String) -> impl IntoView {
    // On the server, `Title` writes its text into the page unescaped.
    let text = if cfg!(feature = "ssr") { format::escape_html(&text) } else { text };
    view! { <Title text=format!("{text} · Assay") /> }.into_any()
}

/// A page's heading, with its actions as children.
#[component]
pub fn PageHeader(
    #[prop(into)] title: String,
    #[prop(optional)] about: Option<&'static str>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <PageTitle text=title.clone() />
        <header class="page-header">
            <div>
                <h1>{title}</h1>
                {about.map(|about| view! { <p class="muted">{about}</p> })}
            </div>
            <div class="row">{children.map(|actions| actions())}</div>
        </header>
    }
    .into_any()
}

/// The heading of a page's further part, with its actions as children.
#[component]
pub fn SectionHeader(
    title: &'static str,
    #[prop(optional)] about: Option<&'static str>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <header class="page-header section-header">
            <div>
                <h2>{title}</h2>
                {about.map(|about| view! { <p class="muted">{about}</p> })}
            </div>
            <div class="row">{children.map(|actions| actions())}</div>
        </header>
    }
    .into_any()
}

#[component]
pub fn Card(
    #[prop(into)] title: String,
    /// Shown at the far end of the heading.
    #[prop(optional, into)]
    aside: ViewFnOnce,
    children: Children,
) -> impl IntoView {
    view! {
        <section class="card" aria-label=title.clone()>
            <header>
                <h2>{title.clone()}</h2>
                <div class="row">{aside.run()}</div>
            </header>
            <div class="card-body">{children()}</div>
        </section>
    }
    .into_any()
}

/// Stands where content will be: it says what the place is for, and its children offer the next step.
#[component]
pub fn Empty(
    #[prop(into)] title: String,
    #[prop(into)] about: String,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <div class="empty">
            <h2>{title}</h2>
            <p class="muted">{about}</p>
            <div class="row">{children.map(|actions| actions())}</div>
        </div>
    }
    .into_any()
}

#[component]
pub fn Disclosure(
    #[prop(into)] summary: String,
    #[prop(optional)] open: bool,
    children: Children,
) -> impl IntoView {
    view! {
        <details class="disclosure" open=open>
            <summary>{summary}</summary>
            <div class="stack">{children()}</div>
        </details>
    }
    .into_any()
}

/// A table whose children are its rows. A column's name starts with `#` for numbers, and is empty for actions.
#[component]
pub fn Table(
    label: &'static str,
    columns: &'static [&'static str],
    /// On a narrow screen its cells wrap, without their headings.
    #[prop(optional)]
    stacks: bool,
    children: Children,
) -> impl IntoView {
    let heading = |name: &'static str| match name.strip_prefix('#') {
        Some(name) => view! { <th class="numeric">{name}</th> }.into_any(),
        None if name.is_empty() => view! { <th aria-label="Actions"></th> }.into_any(),
        None => view! { <th>{name}</th> }.into_any(),
    };
    view! {
        <div class="table" class:stacks=stacks>
            <table aria-label=label>
                <thead>
                    <tr>{columns.iter().copied().map(heading).collect_view()}</tr>
                </thead>
                <tbody>{children()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

/// One entry of a `<dl class="facts">` or a `<dl class="figures">`.
#[component]
pub fn Fact(#[prop(into)] name: String, #[prop(into)] value: String) -> impl IntoView {
    view! {
        <div>
            <dt>{name}</dt>
            <dd>{value}</dd>
        </div>
    }
    .into_any()
}
