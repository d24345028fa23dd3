//! Reads a Messages request into the neutral form.

use assay_model::conversation::{Message, Part, Speaker};
use serde_json::Value;

use super::block::read_blocks;
use crate::protocol::{
    content::{other, read_speaker},
    fields::Fields,
    notes::Notes,
    request::{Effort, Format, Request, Thinking, Tool, ToolChoice, read_effort},
};

pub fn read_request(fields: &mut Fields, notes: &mut Notes) -> Request {
    let mut request = Request {
        output_limit: fields.count("max_tokens"),
        stop: fields.strings("stop_sequences"),
        ..Request::default()
    };
    let system = read_blocks(fields.value("system"), notes);
    if !system.is_empty() {
        request.messages.push(Message { speaker: Speaker::System, parts: system });
    }
    for message in fields.list("messages") {
        read_message(message, &mut request.messages, notes);
    }
    read_tools(fields, &mut request, notes);

    let mut config = fields.object("output_config");
    request.effort = config.read("effort", read_effort);
    let schema = |format: &Value| format.get("schema").cloned();
    let schema = config.read("format", schema).or_else(|| fields.read("output_format", schema));
    request.format = schema.map(|schema| read_format(schema, notes));
    config.finish("`output_config`", notes);

    let mut thinking = fields.object("thinking");
    match (thinking.text("type"), thinking.count("budget_tokens")) {
        (Some("disabled"), _) => request.effort = request.effort.or(Some(Effort::None)),
        (_, Some(budget)) => request.thinking = Some(Thinking::Budget(budget)),
        (Some(_), None) => request.thinking = Some(Thinking::Adaptive),
        (None, None) => {}
    }
    thinking.finish("`thinking`", notes);

    let mut metadata = fields.object("metadata");
    request.user = metadata.string("user_id");
    metadata.finish("`metadata`", notes);
    request
}

/// Tool results come out of the user's turn, into a message ahead of it.
fn read_message(message: &Value, messages: &mut Vec<Message>, notes: &mut Notes) {
    if !message.is_object() {
        return messages.push(Message { speaker: Speaker::User, parts: vec![other(message)] });
    }
    let mut fields = Fields::new(message);
    let speaker = read_speaker(fields.text("role"), notes);
    let blocks = read_blocks(fields.value("content"), notes);
    fields.finish("a message", notes);
    let (results, parts): (Vec<Part>, Vec<Part>) =
        blocks.into_iter().partition(|part| matches!(part, Part::ToolResult(_)));
    let only_results = parts.is_empty() && !results.is_empty();
    messages.extend((!results.is_empty()).then_some(Message { speaker: Speaker::Tool, parts: results }));
    messages.extend((!only_results).then_some(Message { speaker, parts }));
}

fn read_tools(fields: &mut Fields, request: &mut Request, notes: &mut Notes) {
    for tool in fields.list("tools") {
        let mut function = Fields::new(tool);
        if tool.is_object() && function.text("type").is_none_or(|kind| kind == "custom") {
            request.tools.push(Tool::read(&mut function, "input_schema"));
            function.finish("a tool", notes);
        } else {
            Tool::note_hosted(tool, notes);
        }
    }
    let mut choice = fields.object("tool_choice");
    let name = choice.string("name");
    request.tool_choice = choice.read("type", |kind| match kind.as_str()? {
        "auto" => Some(ToolChoice::Auto),
        "none" => Some(ToolChoice::None),
        "any" => Some(ToolChoice::Required),
        "tool" => name.map(ToolChoice::Named),
        _ => None,
    });
    request.parallel_tool_calls = choice.flag("disable_parallel_tool_use").map(|disabled| !disabled);
    choice.finish("`tool_choice`", notes);
}

/// Messages always enforces a schema. The others refuse to when it has optional or open properties.
fn read_format(schema: Value, notes: &mut Notes) -> Format {
    let strict = is_closed(&schema);
    if !strict {
        notes.add("the output schema is sent but not enforced, since it has optional or open properties");
    }
    Format::Schema(Tool { name: "output".to_owned(), description: None, schema, strict: Some(strict) })
}

fn is_closed(schema: &Value) -> bool {
    match schema {
        Value::Array(entries) => entries.iter().all(is_closed),
        Value::Object(members) => {
            let properties = schema["properties"].as_object().map_or(0, |properties| properties.len());
            let all_required = schema["required"].as_array().map_or(0, Vec::len) == properties;
            let is_open =
                schema["type"] == "object" && !(all_required && schema["additionalProperties"] == false);
            !is_open && members.values().all(is_closed)
        }
        _ => true,
    }
}
