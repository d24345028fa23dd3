//! Recognises a request's protocol. `input` means Responses; Chat Completions and Messages look alike.

use assay_model::{Error, Keyword, Result, conversation::Protocol};
use serde_json::Value;

/// Accepts the user's choice if the request has the field that the protocol reads.
pub fn confirm(protocol: Protocol, request: &Value) -> Result<Protocol> {
    let field = prompt_field(protocol);
    if request[field].is_null() {
        return Err(Error::invalid(format!(
            "a {} request needs `{field}`, and this one has none; leave the protocol to be recognised",
            protocol.label()
        )));
    }
    Ok(protocol)
}

pub fn recognise(
    request: &Value,
    url: Option<&str>,
    response: Option<&str>,
    notes: &mut Vec<String>,
) -> Protocol {
    if request["messages"].is_null() {
        return Protocol::Responses;
    }
    let (chat, messages) = (CHAT.count(request), MESSAGES.count(request));
    let possible = |protocol: &Protocol| !request[prompt_field(*protocol)].is_null();
    let (protocol, reason) = if let Some(protocol) = url.and_then(from_url).filter(possible) {
        (protocol, "its URL says so")
    } else if chat != messages {
        (if chat > messages { Protocol::Chat } else { Protocol::Messages }, "more of its fields belong there")
    } else if let Some(protocol) = response.and_then(from_response).filter(possible) {
        (protocol, "its response has that shape")
    } else if leans_to_messages(request) {
        (Protocol::Messages, "its model or settings are Anthropic's")
    } else {
        (Protocol::Chat, "nothing in it points elsewhere")
    };
    let doubt = if !request["input"].is_null() {
        Some("has both `messages` and `input`")
    } else if chat > 0 && messages > 0 {
        Some("mixes fields of Chat Completions and Messages")
    } else if chat + messages == 0 && !request["max_tokens"].is_null() {
        // Messages requires `max_tokens`, so a request without it leaves no doubt.
        Some("is valid in both Chat Completions and Messages")
    } else {
        None
    };
    if let Some(doubt) = doubt {
        let other = if protocol == Protocol::Chat { Protocol::Messages } else { Protocol::Chat };
        notes.push(format!(
            "The request {doubt}. It was read as {} because {reason}. To change that, import it again \
             and choose the protocol (`--protocol {other}`).",
            protocol.label()
        ));
    }
    protocol
}

/// What only one of the two protocols has.
struct Marks {
    fields: &'static [&'static str],
    roles: &'static [&'static str],
    message_fields: &'static [&'static str],
    blocks: &'static [&'static str],
    tool_field: &'static str,
    is_tool_choice: fn(&Value) -> bool,
}

const CHAT: Marks = Marks {
    fields: &[
        "max_completion_tokens",
        "n",
        "stop",
        "seed",
        "response_format",
        "stream_options",
        "frequency_penalty",
        "presence_penalty",
        "logit_bias",
        "logprobs",
        "top_logprobs",
        "reasoning_effort",
        "reasoning",
        "parallel_tool_calls",
        "functions",
        "function_call",
        "user",
        "store",
        "modalities",
        "prediction",
        "web_search_options",
        "prompt_cache_key",
        "verbosity",
    ],
    roles: &["system", "developer", "tool", "function"],
    message_fields: &["tool_calls", "tool_call_id", "function_call", "name", "reasoning_content", "refusal"],
    blocks: &["image_url", "input_audio", "file", "refusal"],
    tool_field: "function",
    is_tool_choice: |choice| choice.is_string() || choice["function"].is_object(),
};

const MESSAGES: Marks = Marks {
    fields: &[
        "system",
        "stop_sequences",
        "anthropic_version",
        "output_config",
        "mcp_servers",
        "container",
        "betas",
    ],
    roles: &[],
    message_fields: &[],
    blocks: &[
        "image",
        "document",
        "tool_use",
        "tool_result",
        "thinking",
        "redacted_thinking",
        "server_tool_use",
        "web_search_tool_result",
        "search_result",
    ],
    // Anthropic's own tools have a name and no `input_schema`. In Chat Completions the name is one level down.
    tool_field: "name",
    is_tool_choice: |choice| is_one_of(&choice["type"], &["auto", "any", "tool", "none"]),
};

impl Marks {
    fn count(&self, request: &Value) -> usize {
        let present =
            |value: &Value, names: &[&str]| names.iter().filter(|name| !value[**name].is_null()).count();
        let messages = || items(&request["messages"]);
        let kinds = [
            messages().any(|message| is_one_of(&message["role"], self.roles)),
            messages().any(|message| present(message, self.message_fields) > 0),
            messages()
                .flat_map(|message| items(&message["content"]))
                .any(|block| is_one_of(&block["type"], self.blocks)),
            items(&request["tools"]).any(|tool| !tool[self.tool_field].is_null()),
            (self.is_tool_choice)(&request["tool_choice"]),
        ];
        // Logs add stray settings more often than they reshape messages, so settings count once.
        usize::from(present(request, self.fields) > 0) + kinds.into_iter().filter(|found| *found).count()
    }
}

fn prompt_field(protocol: Protocol) -> &'static str {
    if protocol == Protocol::Responses { "input" } else { "messages" }
}

fn from_url(url: &str) -> Option<Protocol> {
    match url.split(['?', '#']).next()?.trim_end_matches('/').rsplit('/').next()? {
        "completions" => Some(Protocol::Chat),
        "messages" => Some(Protocol::Messages),
        "responses" => Some(Protocol::Responses),
        _ => None,
    }
}

fn from_response(response: &str) -> Option<Protocol> {
    let events = response.lines().filter_map(|line| line.strip_prefix("data:"));
    let mut values =
        std::iter::once(response).chain(events).filter_map(|text| serde_json::from_str::<Value>(text).ok());
    values.find_map(|value| {
        if value["choices"].is_array() {
            Some(Protocol::Chat)
        } else if value["object"] == "response" || value["response"].is_object() {
            Some(Protocol::Responses)
        } else {
            is_one_of(&value["type"], &["message", "message_start", "error"]).then_some(Protocol::Messages)
        }
    })
}

/// Gateways take these over Chat Completions too, but under a prefixed model such as `anthropic/claude-…`.
fn leans_to_messages(request: &Value) -> bool {
    let model = request["model"].as_str().unwrap_or_default().to_ascii_lowercase();
    let mut blocks = items(&request["messages"]).flat_map(|message| items(&message["content"]));
    let has_settings = !request["thinking"]["budget_tokens"].is_null()
        || !request["cache_control"].is_null()
        || blocks.any(|block| !block["cache_control"].is_null());
    !request["max_tokens"].is_null() && !model.contains('/') && (model.starts_with("claude") || has_settings)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn is_one_of(value: &Value, names: &[&str]) -> bool {
    value.as_str().is_some_and(|name| names.contains(&name))
}
