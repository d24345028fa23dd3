//! The escapes of `$'…'`, which browsers use for any body with an apostrophe or a control character.

use super::cursor::Cursor;

/// Reads up to the closing quote. `None` if there is none.
pub fn read(cursor: &mut Cursor) -> Option<String> {
    let mut bytes = Vec::new();
    loop {
        let character = match cursor.take()? {
            '\'' => break,
            '\\' => {
                let byte = if cursor.skip("x") { digits(cursor, 16, 2) } else { digits(cursor, 8, 3) };
                if let Some(byte) = byte {
                    bytes.push(byte as u8);
                    continue;
                }
                match cursor.take()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'u' => code_unit(cursor),
                    'U' => {
                        digits(cursor, 16, 8).and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER)
                    }
                    plain @ ('\\' | '\'' | '"' | '?') => plain,
                    other => {
                        bytes.push(b'\\');
                        other
                    }
                }
            }
            other => other,
        };
        bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    }
    // To a shell `\xe9` is a byte of UTF-8, but Firefox writes it for é.
    let chunks = bytes.utf8_chunks();
    Some(
        chunks
            .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().copied().map(char::from)))
            .collect(),
    )
}

/// Firefox writes an emoji as two UTF-16 units.
fn code_unit(cursor: &mut Cursor) -> char {
    let first = digits(cursor, 16, 4);
    let is_pair = matches!(first, Some(0xD800..0xDC00)) && cursor.skip("\\u");
    let units = first.into_iter().chain(is_pair.then(|| digits(cursor, 16, 4)).flatten());
    char::decode_utf16(units.map(|unit| unit as u16))
        .next()
        .and_then(Result::ok)
        .unwrap_or(char::REPLACEMENT_CHARACTER)
}

fn digits(cursor: &mut Cursor, radix: u32, most: usize) -> Option<u32> {
    let mut seen = 0;
    let digits = cursor.take_while(|next| {
        seen += 1;
        seen <= most && next.is_digit(radix)
    });
    u32::from_str_radix(digits, radix).ok()
}
