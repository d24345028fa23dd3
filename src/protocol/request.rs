//! The neutral form of a request, through which every translation goes.

pub use assay_model::lab::Effort;
use assay_model::{
    Error, Keyword, Result,
    conversation::{Message, Protocol},
};
use serde_json::{Number, Value, json};

use super::{
    chat, content::shortened, fields::Fields, messages, notes::Notes, responses, signature, target::Target,
};

/// The longest `user` that OpenAI takes.
const MAX_USER_BYTES: usize = 64;

/// The conversation in a request, its system prompt first. Odd content becomes `Part::Other`.
pub fn read_messages(protocol: Protocol, request: &Value) -> Vec<Message> {
    Request::read(protocol, request, &mut Notes::default()).messages
}

#[derive(Default)]
pub struct Request {
    /// Tool results are always in messages of their own, whose speaker is `Tool`.
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    pub stand_ins: responses::StandIns,
    pub tool_choice: Option<ToolChoice>,
    pub parallel_tool_calls: Option<bool>,
    pub format: Option<Format>,
    pub effort: Option<Effort>,
    pub thinking: Option<Thinking>,
    pub output_limit: Option<u32>,
    pub temperature: Option<Number>,
    pub top_p: Option<Number>,
    pub stop: Vec<String>,
    pub user: Option<String>,
    pub stream: bool,
}

/// A name with a JSON Schema, which describes a tool's input or a structured answer.
pub struct Tool {
    pub name: String,
    pub description: Option<String>,
    pub schema: Value,
    pub strict: Option<bool>,
}

pub enum ToolChoice {
    Auto,
    None,
    Required,
    Named(String),
}

pub enum Format {
    JsonObject,
    Schema(Tool),
}

/// A request to think, and to show it, that is not given as an effort.
#[derive(Clone, Copy)]
pub enum Thinking {
    Adaptive,
    Budget(u32),
}

impl Request {
    pub fn read(protocol: Protocol, request: &Value, notes: &mut Notes) -> Self {
        let mut fields = Fields::new(request);
        fields.skip(&["model", "stream"]);
        let specific = match protocol {
            Protocol::Chat => chat::read_request(&mut fields, notes),
            Protocol::Responses => responses::read_request(&mut fields, notes),
            Protocol::Messages => messages::read_request(&mut fields, notes),
        };
        let mut request =
            Self { temperature: fields.number("temperature"), top_p: fields.number("top_p"), ..specific };
        fields.finish("the request", notes);
        request.messages.iter_mut().for_each(|message| signature::attach_to_calls(&mut message.parts));
        request
    }

    /// The body, and the output limit in it.
    pub fn write(
        mut self,
        from: Protocol,
        target: &Target,
        notes: &mut Notes,
    ) -> Result<(Value, Option<u32>)> {
        if self.messages.is_empty() {
            let field = if from == Protocol::Responses { "input" } else { "messages" };
            let message = format!("the request has no conversation; {} takes it in `{field}`", from.label());
            return Err(Error::invalid(message).at(field));
        }
        for message in &mut self.messages {
            signature::keep_issued(&mut message.parts, target, notes);
        }
        if let Some(user) = self.user.as_mut().filter(|user| user.len() > MAX_USER_BYTES) {
            notes.add(format_args!("shortened the user's ID to {MAX_USER_BYTES} bytes"));
            *user = shortened(user, MAX_USER_BYTES);
        }
        if self.tools.is_empty() {
            self.parallel_tool_calls = None;
            if let Some(ToolChoice::Required | ToolChoice::Named(_)) = self.tool_choice.take() {
                notes.left_out("`tool_choice`", "no tool is left to choose");
            }
        }
        Ok(match target.protocol {
            Protocol::Chat => chat::write_request(&self, target, notes),
            Protocol::Responses => responses::write_request(&self, target, notes),
            Protocol::Messages => messages::write_request(&self, target, notes),
        })
    }

    /// For the protocols in which an effort is the only reasoning setting.
    pub fn effort_alone(&self, target: &Target, notes: &mut Notes) -> Option<Effort> {
        let effort = match (self.effort, self.thinking) {
            (Some(Effort::None), _) if target.is_openai_plain_model() => return None,
            (None, None) => return None,
            (Some(effort), None | Some(Thinking::Adaptive)) => return Some(effort),
            (Some(effort), Some(Thinking::Budget(_))) => effort,
            (None, Some(Thinking::Budget(..4096))) => Effort::Low,
            (None, Some(Thinking::Budget(..16_384) | Thinking::Adaptive)) => Effort::Medium,
            (None, Some(Thinking::Budget(_))) => Effort::High,
        };
        notes.add(format_args!("the thinking setting became the reasoning effort {}", json!(effort)));
        Some(effort)
    }
}

impl Tool {
    pub fn read(fields: &mut Fields, schema_key: &'static str) -> Self {
        let schema = fields.value(schema_key).cloned();
        Self {
            name: fields.string_or_empty("name"),
            description: fields.string("description"),
            schema: schema.unwrap_or_else(|| json!({ "type": "object", "properties": {} })),
            strict: fields.flag("strict"),
        }
    }

    pub fn write(&self, schema_key: &str) -> Value {
        let Self { name, description, schema, strict } = self;
        let tool = json!({ "name": name, "description": description, schema_key: schema, "strict": strict });
        super::content::without_nulls(tool)
    }

    pub fn note_hosted(tool: &Value, notes: &mut Notes) {
        let kind = tool["type"].as_str().unwrap_or("unknown");
        notes.left_out(format_args!("the `{kind}` tool"), "only function tools can be translated");
    }
}

/// The spelling that Chat Completions and Responses share, apart from where a function's name goes.
impl ToolChoice {
    pub fn read(choice: &Value, name_pointer: &str) -> Option<Self> {
        match choice.as_str().or(choice["type"].as_str())? {
            "auto" => Some(Self::Auto),
            "none" => Some(Self::None),
            "required" => Some(Self::Required),
            "function" | "custom" => Some(Self::Named(choice.pointer(name_pointer)?.as_str()?.to_owned())),
            _ => None,
        }
    }

    pub fn write(&self, named: impl FnOnce(&str) -> Value) -> Value {
        match self {
            Self::Auto => "auto".into(),
            Self::None => "none".into(),
            Self::Required => "required".into(),
            Self::Named(name) => named(name),
        }
    }
}

impl Format {
    /// Reads the `type` that Chat Completions and Responses share. Plain text is no format.
    pub fn read(fields: &mut Fields, read_schema: impl FnOnce(&mut Fields) -> Tool) -> Option<Self> {
        let known = |kind: &&str| ["text", "json_object", "json_schema"].contains(kind);
        match fields.read("type", |kind| kind.as_str().filter(known))? {
            "json_object" => Some(Self::JsonObject),
            "json_schema" => Some(Self::Schema(read_schema(fields))),
            _ => None,
        }
    }
}

pub fn read_effort(value: &Value) -> Option<Effort> {
    serde::Deserialize::deserialize(value).ok()
}

pub fn effort_within(effort: Effort, lowest: Effort, highest: Effort, notes: &mut Notes) -> Effort {
    let nearest = effort.clamp(lowest, highest);
    if nearest != effort {
        notes.add(format_args!(
            "the reasoning effort \"{effort}\" became \"{nearest}\", the provider's nearest"
        ));
    }
    nearest
}
