//! HTTP archives, as browsers and proxies save them.

use assay_model::{Error, Result, experiments::ImportFormat};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::http::Dropped;
use crate::{
    experiments::import::{
        raw::{self, Raw},
        record::Record,
        shapes::{Exchange, object},
    },
    secrets::{self, Known},
};

/// Where an entry holds its request and its response.
pub const BODIES: [&str; 2] = ["/request/postData/text", "/response/content/text"];

/// The list of entries, if these are the members of an archive.
pub fn entries<'a>(members: &[(&str, &'a str)]) -> Option<&'a str> {
    let Raw::Object(log) = Raw::parse(raw::member(members, "log")?) else { return None };
    raw::member(&log, "entries").filter(|entries| entries.starts_with('['))
}

pub fn is_entry(record: &Value) -> bool {
    let request = &record["request"];
    request["postData"].is_object()
        || (request["url"].is_string() && request["body"].is_null() && record["startedDateTime"].is_string())
        || (request["url"].is_string() && record["response"]["content"]["mimeType"].is_string())
}

/// The part of an entry that is worth storing, if it is a model call.
pub fn record(entry: &Value) -> Option<Record<'static>> {
    let (request, response) = (&entry["request"], &entry["response"]);
    let (mut dropped, mut notes) = (Dropped::default(), Vec::new());
    let url = dropped.url(request["url"].as_str().unwrap_or_default());
    let sent = body(&request["postData"], "request", &mut notes);
    if !is_model_call(&request["method"], &url, sent["text"].as_str().unwrap_or_default()) {
        return None;
    }
    if request["cookies"][0].is_object() || response["cookies"][0].is_object() {
        dropped.add("cookie");
    }
    let mut headers = |message: &Value| -> Value {
        let all = message["headers"].as_array().into_iter().flatten();
        all.filter(|header| header["name"].as_str().is_some_and(|name| dropped.keeps_header(name)))
            .cloned()
            .collect()
    };
    let kept = json!({
        "startedDateTime": entry["startedDateTime"],
        "time": entry["time"],
        "request": {"method": request["method"], "url": url, "headers": headers(request), "postData": sent},
        "response": {
            "status": response["status"],
            "headers": headers(response),
            "content": body(&response["content"], "response", &mut notes),
        },
    });
    notes.push("Of the HAR, only this call's time, URL, bodies and plain headers are stored.".to_owned());
    notes.extend(dropped.note());
    // An error's text may quote the key that was refused.
    let text = sent_keys(request).redact(kept.to_string().into()).into_owned();
    Some(Record { notes, ..Record::new(text, &kept, Some(ImportFormat::Har)) })
}

fn sent_keys(request: &Value) -> Known {
    let pairs = ["headers", "queryString"].into_iter().filter_map(|list| request[list].as_array()).flatten();
    let keys = pairs.filter(|pair| pair["name"].as_str().is_some_and(secrets::is_credential_parameter));
    Known::new(keys.filter_map(|pair| pair["value"].as_str().map(str::to_owned))).distinct()
}

pub fn exchange<'a>(entry: &'a Value, notes: &mut Vec<String>) -> Result<Exchange<'a>> {
    let [sent, received] = BODIES.map(|pointer| entry.pointer(pointer).filter(|text| !super::is_blank(text)));
    let sent = sent.ok_or_else(|| {
        Error::invalid("the HAR was saved without this request's body; export it again, with content")
    })?;
    match (received, entry["response"]["status"].as_u64()) {
        (None, _) => notes.push("The HAR holds no response body for this call.".to_owned()),
        (_, Some(status @ 300..)) => notes.push(format!("The response had the status {status}.")),
        _ => {}
    }
    Ok(Exchange {
        format: ImportFormat::Har,
        request: object(sent, "the request's body", &mut Vec::new())?,
        response: received.cloned(),
        url: entry["request"]["url"].as_str(),
    })
}

fn is_model_call(method: &Value, url: &str, body: &str) -> bool {
    let path = url.split('?').next().unwrap_or_default().trim_end_matches('/');
    let endpoints = ["/chat/completions", "/v1/responses", "/v1/messages", "enerateContent"];
    if endpoints.iter().any(|ending| path.ends_with(ending)) {
        return method.as_str().is_none_or(|method| method.eq_ignore_ascii_case("POST"));
    }
    serde_json::from_str::<Value>(body).is_ok_and(|body| {
        body["messages"][0]["role"].is_string() || (body["model"].is_string() && !body["input"].is_null())
    })
}

/// Base64 is decoded before storing, because it would hide a credential from the scrubber.
fn body(content: &Value, name: &str, notes: &mut Vec<String>) -> Value {
    let text = match content["text"].as_str() {
        Some(text) if content["encoding"] == "base64" => {
            let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
            let text = bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok());
            notes.push(match text {
                Some(_) => format!("The {name}'s body was decoded from base64."),
                None => format!("The {name}'s body was left out: it is not base64 of UTF-8 text."),
            });
            text
        }
        text => text.map(str::to_owned),
    };
    json!({"mimeType": content["mimeType"], "text": text})
}
