//! Measures a request's input without parsing it.

use memchr::{memchr, memchr2, memmem};

/// For cost reservations and estimates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputSize {
    /// The body without its base64 payloads.
    pub text_bytes: u64,
    /// Images, files and audio.
    pub attachments: u32,
}

impl InputSize {
    /// Measures a JSON body of any protocol. Within a string a quote is escaped, so these searches find only keys.
    pub fn of(body: &[u8]) -> Self {
        const TYPE: &[u8] = b"\"type\"";
        let types = memmem::find_iter(body, TYPE).filter_map(|at| next_string(&body[at + TYPE.len()..]));
        let attachments =
            types.filter(|(gap, name, _)| gap.trim_ascii() == b":" && is_attachment_type(name)).count();
        let payload_bytes = if attachments > 0 { payload_bytes(body) } else { 0 };
        Self { text_bytes: (body.len() - payload_bytes) as u64, attachments: attachments as u32 }
    }
}

/// Jumps from string to string.
fn payload_bytes(body: &[u8]) -> usize {
    let (mut bytes, mut previous, mut rest): (_, &[u8], _) = (0, b"", body);
    while let Some((gap, string, after)) = next_string(rest) {
        if gap.trim_ascii() == b":" && is_payload(previous, string) {
            bytes += string.len();
        }
        (previous, rest) = (string, after);
    }
    bytes
}

/// What precedes the next string, its undecoded content, and what follows it.
fn next_string(json: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let start = memchr(b'"', json)? + 1;
    let mut end = start;
    loop {
        end += memchr2(b'"', b'\\', json.get(end..)?)?;
        if json[end] == b'"' {
            return Some((&json[..start - 1], &json[start..end], &json[end + 1..]));
        }
        end += 2;
    }
}

fn is_attachment_type(name: &[u8]) -> bool {
    matches!(
        name,
        b"image" | b"image_url" | b"input_image" | b"file" | b"input_file" | b"document" | b"input_audio"
    )
}

fn is_payload(key: &[u8], string: &[u8]) -> bool {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=\\".contains(byte);
    match key {
        b"url" | b"image_url" | b"file_data" if string.starts_with(b"data:") => true,
        // A plain-text document is under `data` too.
        b"data" | b"file_data" => string.iter().take(256).all(is_base64),
        _ => false,
    }
}
