//! Measures a request's input without parsing it.

use memchr::memmem;

use super::strings::next_string;

/// For cost reservations and estimates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputSize {
    /// The body without its base64 payloads.
    pub text_bytes: u64,
    /// Images, files and audio.
    pub attachments: u32,
    /// It holds a file or audio, or names something stored, so its bytes do not bound its tokens.
    pub is_open_ended: bool,
}

impl InputSize {
    /// Measures a JSON body of any protocol. Within a string a quote is escaped, so these searches find only keys.
    pub fn of(body: &[u8]) -> Self {
        const TYPE: &[u8] = b"\"type\"";
        let types = memmem::find_iter(body, TYPE).filter_map(|at| next_string(&body[at + TYPE.len()..]));
        let (mut attachments, mut is_open_ended) = (0, false);
        for (_, name, _) in types.filter(|(gap, ..)| gap.trim_ascii() == b":") {
            match name {
                b"image" | b"image_url" | b"input_image" => attachments += 1,
                b"file" | b"input_file" | b"document" | b"input_audio" => {
                    (attachments, is_open_ended) = (attachments + 1, true);
                }
                b"item_reference" => is_open_ended = true,
                _ => {}
            }
        }
        let payload_bytes = if attachments > 0 { payload_bytes(body) } else { 0 };
        Self { text_bytes: (body.len() - payload_bytes) as u64, attachments, is_open_ended }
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

fn is_payload(key: &[u8], string: &[u8]) -> bool {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=\\".contains(byte);
    match key {
        b"url" | b"image_url" | b"file_data" if string.starts_with(b"data:") => true,
        // A plain-text document is under `data` too.
        b"data" | b"file_data" => string.iter().take(256).all(is_base64),
        _ => false,
    }
}
