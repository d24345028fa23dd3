//! Reads a Chat Completions request into the neutral form.

use super::message::read_message;
use crate::protocol::{
    fields::Fields,
    notes::Notes,
    request::{Effort, Format, Request, Thinking, Tool, ToolChoice, read_effort},
};

pub fn read_request(fields: &mut Fields, notes: &mut Notes) -> Request {
    let mut request = Request {
        messages: fields.list("messages").iter().map(|message| read_message(message, notes)).collect(),
        tool_choice: fields.read("tool_choice", |choice| ToolChoice::read(choice, "/function/name")),
        parallel_tool_calls: fields.flag("parallel_tool_calls"),
        format: read_format(fields.object("response_format"), notes),
        output_limit: fields.count("max_completion_tokens").or_else(|| fields.count("max_tokens")),
        stop: fields.strings("stop"),
        user: fields.string("user"),
        ..Request::default()
    };
    for tool in fields.list("tools") {
        if !tool["function"].is_object() {
            Tool::note_hosted(tool, notes);
            continue;
        }
        let mut outer = Fields::new(tool);
        let mut function = outer.object("function");
        request.tools.push(Tool::read(&mut function, "parameters"));
        outer.skip(&["type"]);
        outer.finish("a tool", notes);
        function.finish("a tool", notes);
    }

    // OpenRouter's spelling.
    let mut reasoning = fields.object("reasoning");
    let enabled = reasoning.flag("enabled");
    request.effort = fields
        .read("reasoning_effort", read_effort)
        .or_else(|| reasoning.read("effort", read_effort))
        .or((enabled == Some(false)).then_some(Effort::None));
    request.thinking = reasoning
        .count("max_tokens")
        .map(Thinking::Budget)
        .or((enabled == Some(true)).then_some(Thinking::Adaptive));
    reasoning.finish("`reasoning`", notes);

    let mut stream_options = fields.object("stream_options");
    stream_options.skip(&["include_usage"]);
    stream_options.finish("`stream_options`", notes);
    if let Some(choices @ 2..) = fields.count("n") {
        notes.add(format_args!("`n` asks for {choices} choices, but a translated request gets one"));
    }
    for (key, default) in [("frequency_penalty", 0), ("presence_penalty", 0)] {
        fields.skip_default(key, default);
    }
    for key in ["logprobs", "store"] {
        fields.skip_default(key, false);
    }
    request
}

fn read_format(mut fields: Fields, notes: &mut Notes) -> Option<Format> {
    let mut definition = fields.object("json_schema");
    let format = Format::read(&mut fields, |_| Tool::read(&mut definition, "schema"));
    definition.finish("`response_format`", notes);
    fields.finish("`response_format`", notes);
    format
}
