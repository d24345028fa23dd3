//! Finding the images and other base64 data in a request. No I/O.

use assay_model::{
    RunId,
    conversation::{Message, Part},
    experiments::RunMedia,
};
use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use bytes::Bytes;
use serde_json::Value;

/// None of these can hold a script, as SVG can.
const RASTER_TYPES: [&str; 7] =
    ["image/png", "image/jpeg", "image/jpg", "image/gif", "image/webp", "image/avif", "image/bmp"];
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);
const MAX_INLINE_IMAGE_BYTES: usize = 100_000;
const MAX_SHOWN_BASE64_BYTES: usize = 4096;
const EXCERPT_BYTES: usize = 64;

#[derive(Clone)]
pub struct Raster {
    pub content_type: &'static str,
    pub bytes: Bytes,
}

/// Puts an address in place of each raster image, and cuts other bulky data short.
pub fn lighten(messages: &mut [Message], run: RunId) {
    let mut addresses = (0..).map(|index| RunMedia::Image(index).path(run));
    for_each_part(messages, |part| match part {
        Part::Image(image) if embedded_raster(&image.url).is_some() => {
            image.url = addresses.next().unwrap_or_default();
        }
        Part::Image(image) if image.url.len() > MAX_INLINE_IMAGE_BYTES => {
            // The quotation mark keeps a page from taking it for a URL.
            image.url = format!("“{}”", excerpt(&image.url));
        }
        Part::Other { json, .. } => {
            if let Ok(mut value) = serde_json::from_str(json)
                && shorten_base64(&mut value)
            {
                *json = value.to_string();
            }
        }
        _ => {}
    });
}

/// The images in the order of [`lighten`]'s addresses. One whose base64 is broken is `None`.
pub fn rasters(mut messages: Vec<Message>) -> Vec<Option<Raster>> {
    let mut rasters = Vec::new();
    for_each_part(&mut messages, |part| {
        if let Part::Image(image) = part
            && let Some((content_type, data)) = embedded_raster(&image.url)
        {
            let unwrapped = |_| BASE64.decode(data.split_ascii_whitespace().collect::<String>());
            let bytes = BASE64.decode(data).or_else(unwrapped).ok();
            rasters.push(bytes.map(|bytes| Raster { content_type, bytes: bytes.into() }));
        }
    });
    rasters
}

/// Says whether it cut anything.
pub fn shorten_base64(value: &mut Value) -> bool {
    let cut = |any: bool, inner: &mut Value| shorten_base64(inner) | any;
    match value {
        Value::String(text) if text.len() > MAX_SHOWN_BASE64_BYTES && is_base64(text) => {
            *text = excerpt(text);
            true
        }
        Value::Array(items) => items.iter_mut().fold(false, cut),
        Value::Object(members) => members.values_mut().fold(false, cut),
        _ => false,
    }
}

fn for_each_part(messages: &mut [Message], mut visit: impl FnMut(&mut Part)) {
    for part in messages.iter_mut().flat_map(|message| &mut message.parts) {
        match part {
            Part::ToolResult(result) => result.parts.iter_mut().for_each(&mut visit),
            _ => visit(part),
        }
    }
}

fn embedded_raster(url: &str) -> Option<(&'static str, &str)> {
    let (declared, data) = split_data_url(url)?;
    let content_type = RASTER_TYPES.into_iter().find(|known| known.eq_ignore_ascii_case(declared))?;
    Some((content_type, data))
}

/// The media type and the data of a base64 `data:` URL.
fn split_data_url(url: &str) -> Option<(&str, &str)> {
    let (header, data) = url.strip_prefix("data:")?.split_once(',')?;
    Some((header.strip_suffix(";base64")?.split(';').next()?, data))
}

/// Without a `data:` header a line break counts against it, since a list of words has nothing else.
fn is_base64(text: &str) -> bool {
    split_data_url(text).is_some()
        || text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=-_".contains(&byte))
}

fn excerpt(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(EXCERPT_BYTES)];
    format!("{start}… ({} more bytes)", text.len() - start.len())
}
