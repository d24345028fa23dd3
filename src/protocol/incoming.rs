//! A client's request, read only as deep as each question about it needs.

use std::borrow::Cow;

use assay_model::{
    Result,
    conversation::{Part, Protocol, Speaker},
};
use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};

use super::{
    InputSize,
    lenient::Lenient,
    notes::Notes,
    request::{Format, Request, ToolChoice, read_messages},
    responses::{flat_name, flattened},
    splice::Splice,
};

/// Each edit gives new bytes, in which nothing else has changed.
pub struct Incoming<'a> {
    pub protocol: Protocol,
    pub body: &'a Bytes,
    pub(super) splice: Splice<'a>,
}

/// What a request allows its answer to call.
pub struct OfferedTools {
    /// Each name, with its arguments' schema if it has one.
    pub tools: Vec<(String, Option<Value>)>,
    pub must_call: bool,
    pub chosen: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Turn<'a> {
    role: Lenient<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct HostedTool<'a> {
    model: Lenient<'a>,
}

impl<'a> Incoming<'a> {
    pub fn parse(protocol: Protocol, body: &'a Bytes) -> Result<Self> {
        Ok(Self { protocol, body, splice: Splice::parse(body)? })
    }

    pub fn model(&self) -> Result<Cow<'a, str>> {
        Ok(self.splice.get("model")?.text())
    }

    /// A top-level field's JSON, unless it is absent or null.
    pub fn field(&self, name: &str) -> Result<Option<&'a str>> {
        Ok(self.splice.get(name)?.json())
    }

    /// The first of these fields that is there and not false.
    pub fn first_set(&self, names: &[&'static str]) -> Result<Option<&'static str>> {
        for name in names {
            if self.field(name)?.is_some_and(|json| json != "false") {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    pub fn has_tools(&self) -> bool {
        let has_entries = |json: &str| !json.trim_start_matches('[').trim_start().starts_with(']');
        ["tools", "functions"].iter().any(|name| self.field(name).ok().flatten().is_some_and(has_entries))
    }

    /// Whether a hosted tool names a model of its own to call.
    pub fn has_tool_with_model(&self) -> bool {
        let tools = self.splice.get("tools").unwrap_or_default().parse::<Vec<&RawValue>>();
        tools.into_iter().any(|tool| Lenient(Some(tool)).parse::<HostedTool>().model.is_present())
    }

    /// The first field that names text which the provider keeps.
    pub fn stored_context(&self) -> Result<Option<&'static str>> {
        match self.protocol {
            Protocol::Responses => self.first_set(&["previous_response_id", "conversation", "prompt"]),
            _ => Ok(None),
        }
    }

    /// Whether it holds all of its input, and that is text.
    pub fn is_all_text(&self) -> bool {
        let size = self.size();
        size.attachments == 0 && !size.is_open_ended && matches!(self.stored_context(), Ok(None))
    }

    pub fn size(&self) -> InputSize {
        InputSize::of(self.body)
    }

    /// `Some` if the answer must be JSON, with its schema if it has one.
    pub fn json_format(&self) -> Option<Option<Value>> {
        match self.settings(&["response_format", "text", "output_config", "output_format"]).format? {
            Format::JsonObject => Some(None),
            Format::Schema(format) => Some(Some(format.schema)),
        }
    }

    pub fn offered_tools(&self) -> OfferedTools {
        let lists = ["tools", "functions"].map(|name| self.value(name));
        let mut tools = Vec::new();
        for (namespace, tool) in lists.iter().filter_map(Value::as_array).flat_map(|list| flattened(list)) {
            let tool = tool.get("function").unwrap_or(tool);
            let schema =
                tool.get("parameters").or(tool.get("input_schema")).filter(|schema| schema.is_object());
            let Some(name) = tool["name"].as_str() else { continue };
            tools.push((name.to_owned(), schema.cloned()));
            tools.extend(namespace.map(|_| (flat_name(namespace, name), schema.cloned())));
        }
        let (must_call, chosen) = match self.settings(&["tool_choice"]).tool_choice {
            Some(ToolChoice::Named(name)) => (true, Some(name)),
            choice => (matches!(choice, Some(ToolChoice::Required)), None),
        };
        OfferedTools { tools, must_call, chosen }
    }

    /// The latest text from the user. Earlier turns are skipped over, not parsed.
    pub fn last_user_text(&self) -> String {
        let name = if self.protocol == Protocol::Responses { "input" } else { "messages" };
        let conversation = self.splice.get(name).unwrap_or_default();
        let turns = conversation.parse::<Vec<&RawValue>>().into_iter().map(|turn| Lenient(Some(turn)));
        let from_user = turns.rev().filter(|turn| turn.parse::<Turn>().role.text() == "user");
        let mut texts = from_user.map(|turn| {
            let messages = read_messages(self.protocol, &json!({ name: [turn.value()] }));
            let parts = messages.into_iter().filter(|message| message.speaker == Speaker::User);
            let texts = parts.flat_map(|message| message.parts).filter_map(|part| match part {
                Part::Text(text) => Some(text),
                _ => None,
            });
            texts.collect::<Vec<_>>().join("\n")
        });
        texts.find(|text| !text.is_empty()).unwrap_or_else(|| conversation.text().into_owned())
    }

    pub fn with(&self, name: &'static str, value: &Value) -> Bytes {
        self.edited(|splice| splice.set(name, value))
    }

    pub fn without(&self, name: &str) -> Bytes {
        self.edited(|splice| splice.remove(name))
    }

    /// Lowers the output limit, or sets one.
    pub fn with_output_limit(&self, most: u32) -> Bytes {
        let names: &[&str] = match self.protocol {
            Protocol::Chat => &["max_tokens", "max_completion_tokens"],
            Protocol::Responses => &["max_output_tokens"],
            Protocol::Messages => &["max_tokens"],
        };
        self.edited(|splice| {
            let limits = names.iter().filter_map(|&name| Some((name, self.splice.get(name).ok()?.number()?)));
            let mut limits: Vec<_> = limits.collect();
            if limits.is_empty() {
                limits.push((names[0], 0.0));
            }
            for (name, _) in limits.into_iter().filter(|(_, own)| !(1.0..=f64::from(most)).contains(own)) {
                splice.set(name, &most.into());
            }
        })
    }

    /// Asks for a JSON object. Messages has no such mode.
    pub fn with_json_mode(&self) -> Bytes {
        let mode = json!({ "type": "json_object" });
        match (self.protocol, self.value("text")) {
            (Protocol::Chat, _) => self.with("response_format", &mode),
            (Protocol::Responses, mut text @ (Value::Null | Value::Object(_))) => {
                text["format"] = mode;
                self.with("text", &text)
            }
            _ => self.body.clone(),
        }
    }

    pub fn to_value(&self) -> Result<Value> {
        crate::json::parse(self.splice.text(), "the request")
    }

    fn value(&self, name: &str) -> Value {
        self.splice.get(name).unwrap_or_default().value()
    }

    fn settings(&self, names: &[&str]) -> Request {
        let members = names.iter().map(|name| (name, self.value(name))).filter(|(_, value)| !value.is_null());
        let members: Map<_, _> = members.map(|(&name, value)| (name.to_owned(), value)).collect();
        Request::read(self.protocol, &members.into(), &mut Notes::default())
    }

    fn edited(&self, edit: impl FnOnce(&mut Splice)) -> Bytes {
        let mut splice = self.splice.clone();
        edit(&mut splice);
        splice.finish().unwrap_or_else(|| self.body.clone())
    }
}
