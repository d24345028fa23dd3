//! A conversation as a timeline: texts, reasoning, images, tool calls and their results.

use std::ops::Range;

use assay_model::{
    Keyword,
    conversation::{Message, Part, Reasoning, ToolCall, ToolResult},
    experiments::RunMedia,
};
use leptos::prelude::*;

use super::{Badge, Button, Disclosure, Glyph, LongText, Modal, Placement, Stepwise, Tone, when};
use crate::format::pretty_json;

const MESSAGES_AT_ONCE: usize = 1000;

#[component]
pub fn Timeline(messages: Vec<Message>) -> impl IntoView {
    let total = messages.len();
    let render = Callback::new(move |range: Range<usize>| {
        let message = |message: &Message| view! { <MessageView speaker=message.speaker.label() parts=message.parts.clone() /> };
        messages[range].iter().map(message).collect_view().into_any()
    });
    view! { <Stepwise total first=MESSAGES_AT_ONCE step=MESSAGES_AT_ONCE noun="more message" render /> }
        .into_any()
}

#[component]
pub fn MessageView(#[prop(into)] speaker: String, parts: Vec<Part>) -> impl IntoView {
    view! {
        <article class="message">
            <h3>{speaker}</h3>
            {parts.is_empty().then(|| view! { <p class="muted">"No content"</p> })}
            {parts.into_iter().map(part).collect_view()}
        </article>
    }
    .into_any()
}

fn part(content: Part) -> AnyView {
    match content {
        Part::Text(text) => view! {
            <div class="text">
                <LongText text />
            </div>
        }
        .into_any(),
        Part::Refusal(text) => view! {
            <Badge label="Refusal" tone=Tone::Warning />
            <div class="text">
                <LongText text />
            </div>
        }
        .into_any(),
        Part::Image(image) => view! { <Thumbnail url=image.url /> }.into_any(),
        Part::Reasoning(Reasoning { text, signature }) => {
            let text = if text.is_empty() { "The provider does not show it.".to_owned() } else { text };
            view! {
                <Disclosure summary="Reasoning">
                    <div class="text muted">
                        <LongText text />
                    </div>
                    {signature.map(|signature| view! { <Badge label=signature.kind.label() /> })}
                </Disclosure>
            }
            .into_any()
        }
        Part::ToolCall(ToolCall { id, name, arguments, .. }) => view! {
            <div class="tool">
                <div class="row">
                    <Badge label="Tool call" />
                    <strong class="code">{name}</strong>
                    <span class="code muted">{id}</span>
                </div>
                <pre>
                    <LongText text=pretty_json(&arguments) />
                </pre>
            </div>
        }
        .into_any(),
        Part::ToolResult(ToolResult { call_id, parts, is_error }) => {
            let (label, tone) =
                if is_error { ("Error from", Tone::Bad) } else { ("Result of", Tone::Neutral) };
            view! {
                <div class="tool">
                    <div class="row">
                        <Badge label tone />
                        <span class="code muted">{call_id}</span>
                    </div>
                    {parts.into_iter().map(part).collect_view()}
                </div>
            }
            .into_any()
        }
        Part::Other { kind, json } => view! {
            <Disclosure summary=kind>
                <pre>
                    <LongText text=pretty_json(&json) />
                </pre>
            </Disclosure>
        }
        .into_any(),
    }
}

/// Loading a remote image tells its host who is looking, so that waits for a click.
#[component]
fn Thumbnail(url: String) -> impl IntoView {
    let is_remote = url.starts_with("https://") || url.starts_with("http://");
    if !is_remote && !url.starts_with("data:image/") && !RunMedia::is_image_path(&url) {
        return view! { <div class="text muted">"An image that cannot be shown: " <LongText text=url first=200 /></div> }
            .into_any();
    }
    let (allowed, enlarged, broken) = (RwSignal::new(!is_remote), RwSignal::new(false), RwSignal::new(false));
    let url = StoredValue::new(url);
    let image = move || {
        view! {
            <img
                loading="lazy"
                decoding="async"
                src=url.get_value()
                alt="Attached image"
                referrerpolicy="no-referrer"
                on:error=move |_| broken.set(true)
            />
        }
    };
    let offer = move || {
        view! {
            <div class="row">
                <Button label="Load remote image" glyph=Glyph::Image on_click=move || allowed.set(true) />
                <span class="code muted">{url.get_value()}</span>
            </div>
        }
    };
    let thumbnail = move || {
        view! {
            <button
                type="button"
                class="thumbnail"
                aria-label="Open the image at full size"
                on:click=move |_| enlarged.set(true)
            >
                {image()}
            </button>
        }
    };
    let full_size = move || {
        view! {
            <Modal title="Image" placement=Placement::Full on_close=move || enlarged.set(false)>
                {image()}
            </Modal>
        }
    };
    view! {
        {when(move || !allowed.get(), offer)}
        {when(move || allowed.get() && !broken.get(), thumbnail)}
        {when(move || broken.get(), || view! { <p class="muted">"The image could not be loaded."</p> })}
        {when(move || enlarged.get(), full_size)}
    }
    .into_any()
}
