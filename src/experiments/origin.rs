//! Finding where in an imported document its request came from, so that the two can be set side by side.

use serde_json::Value;

use super::import;
use crate::json::pointer_token;

/// The object in `document` that has the most of `request`, and its JSON Pointer.
///
/// An observability tool scatters a request over its record, so there the pieces are gathered, as logged.
pub fn of(request: &Value, document: Value) -> (String, Value) {
    if let Some(logged) = import::as_logged(&document) {
        return (String::new(), logged);
    }
    let mut best = None;
    search(request, &document, String::new(), &mut best);
    best.map_or((String::new(), document), |(_, pointer, object)| (pointer, object))
}

fn search(request: &Value, value: &Value, pointer: String, best: &mut Option<(usize, String, Value)>) {
    match value {
        Value::Object(members) => {
            let mut shared_bytes = 0;
            for (key, member) in members {
                if request.get(key) == Some(member) {
                    shared_bytes += member.to_string().len();
                } else {
                    search(request, member, format!("{pointer}/{}", pointer_token(key)), best);
                }
            }
            if shared_bytes > best.as_ref().map_or(0, |(bytes, ..)| *bytes) {
                *best = Some((shared_bytes, pointer, value.clone()));
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                search(request, item, format!("{pointer}/{index}"), best);
            }
        }
        // An HTTP envelope may hold its body as text.
        Value::String(text) if text.trim_start().starts_with('{') => {
            if let Ok(body) = serde_json::from_str(text) {
                search(request, &body, pointer, best);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_request_is_found_however_it_was_wrapped() {
        let request = json!({"model": "m", "messages": [{"role": "user", "content": "Hi"}]});
        for (document, pointer) in [
            (request.clone(), ""),
            (json!({"p": {"res": {"model": "m"}, "req": request}}), "/p/req"),
            (json!([{"request": {"body": request.to_string()}}]), "/0/request/body"),
        ] {
            assert_eq!(super::of(&request, document), (pointer.to_owned(), request.clone()));
        }
    }
}
