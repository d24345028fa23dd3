//! Writes the neutral form as a Messages request, within what the model's generation accepts.

use assay_model::conversation::Protocol;
use serde_json::{Number, Value, json};

use super::{block::write_text, turns::Turns};
use crate::protocol::{
    content::{string_or_list, without_nulls},
    fields::holds_something,
    notes::Notes,
    request::{Effort, Format, Request, Thinking, ToolChoice, effort_within},
    target::Target,
};

const MIN_THINKING_BUDGET: u32 = 1024;
/// The first versions of Claude that think by effort, and that refuse sampling settings.
const THINKS_BY_EFFORT: (u8, u8) = (4, 6);
const REFUSES_SAMPLING: (u8, u8) = (4, 7);

pub fn write_request(request: &Request, target: &Target, notes: &mut Notes) -> (Value, Option<u32>) {
    let output_limit = request.output_limit.unwrap_or_else(|| target.default_output_limit(notes));
    let mut turns = Turns::arrange(&request.messages, notes);
    let format = write_format(request, &mut turns.system, notes);
    let (thinking, effort) = write_thinking(request, target, output_limit, &turns.messages, notes);
    let (temperature, top_p) = write_sampling(request, target, thinking.is_some(), notes);
    let tools = request.tools.iter().map(|tool| tool.write("input_schema"));

    let (blank, stop): (Vec<_>, Vec<_>) = request.stop.iter().partition(|stop| stop.trim().is_empty());
    if !blank.is_empty() {
        notes.left_out(format_args!("the stop strings {blank:?}"), "Messages refuses blank ones");
    }

    let mut body = json!({
        "model": target.model,
        "max_tokens": output_limit,
        "system": (!turns.system.is_empty()).then(|| string_or_list(turns.system)),
        "messages": null,
        "tools": (!request.tools.is_empty()).then(|| tools.collect::<Value>()),
        "tool_choice": write_tool_choice(request),
        "thinking": thinking,
        "output_config": Some(without_nulls(json!({ "effort": effort, "format": format }))).filter(holds_something),
        "temperature": temperature,
        "top_p": top_p,
        "stop_sequences": (!stop.is_empty()).then_some(stop),
        "metadata": request.user.as_ref().map(|user| json!({ "user_id": user })),
        "stream": request.stream.then_some(true),
    });
    body["messages"] = turns.messages.into();
    (without_nulls(body), Some(output_limit))
}

fn write_tool_choice(request: &Request) -> Option<Value> {
    let one_at_a_time = (request.parallel_tool_calls == Some(false)).then_some(true);
    let (kind, name) = match &request.tool_choice {
        None if one_at_a_time.is_none() => return None,
        Some(ToolChoice::None) => return Some(json!({ "type": "none" })),
        None | Some(ToolChoice::Auto) => ("auto", None),
        Some(ToolChoice::Required) => ("any", None),
        Some(ToolChoice::Named(name)) => ("tool", Some(name)),
    };
    Some(without_nulls(json!({ "type": kind, "name": name, "disable_parallel_tool_use": one_at_a_time })))
}

fn write_format(request: &Request, system: &mut Vec<Value>, notes: &mut Notes) -> Option<Value> {
    match request.format.as_ref()? {
        Format::JsonObject => {
            notes.add("JSON mode became a line of the system prompt, since Messages enforces only schemas");
            system.push(write_text("Answer with one JSON object and nothing else."));
            None
        }
        Format::Schema(format) => {
            let label = if format.description.is_some() { "name and description" } else { "name" };
            notes.no_place(format_args!("the output schema's {label}"), Protocol::Messages);
            Some(json!({ "type": "json_schema", "schema": format.schema }))
        }
    }
}

/// The `thinking` setting, and the effort that goes with it.
fn write_thinking(
    request: &Request,
    target: &Target,
    output_limit: u32,
    messages: &[Value],
    notes: &mut Notes,
) -> (Option<Value>, Option<Effort>) {
    if request.effort == Some(Effort::None) || (request.effort.is_none() && request.thinking.is_none()) {
        return (None, None);
    }
    let by_effort = target.version_of("claude").is_none_or(|version| version >= THINKS_BY_EFFORT);
    let obstacle = if matches!(request.tool_choice, Some(ToolChoice::Required | ToolChoice::Named(_))) {
        "Messages cannot think when a tool is forced"
    } else if by_effort {
        let effort = request
            .effort_alone(target, notes)
            .map(|effort| effort_within(effort, Effort::Low, Effort::Max, notes));
        return (Some(json!({ "type": "adaptive" })), effort);
    } else if output_limit <= MIN_THINKING_BUDGET {
        "the output limit leaves no room for the least thinking budget, 1024 tokens"
    } else if continues_unsigned_tool_turn(messages) {
        "this model cannot start thinking in the middle of a tool turn"
    } else {
        // At most half of the limit, so that an answer can follow.
        let budget = asked_budget(request).min(output_limit / 2).max(MIN_THINKING_BUDGET);
        notes.add(format_args!("the reasoning setting became a thinking budget of {budget} tokens"));
        return (Some(json!({ "type": "enabled", "budget_tokens": budget })), None);
    };
    notes.left_out("the reasoning setting", obstacle);
    (None, None)
}

fn asked_budget(request: &Request) -> u32 {
    match (request.thinking, request.effort) {
        (Some(Thinking::Budget(budget)), _) => budget,
        (_, Some(Effort::None | Effort::Minimal)) => MIN_THINKING_BUDGET,
        (_, Some(Effort::Low)) => 2048,
        (_, Some(Effort::Medium) | None) => 8192,
        (_, Some(Effort::High)) => 16_384,
        (_, Some(Effort::Xhigh | Effort::Max)) => 32_768,
    }
}

/// Whether the last turn gives results to a run of tool calls that did not open with thinking.
fn continues_unsigned_tool_turn(messages: &[Value]) -> bool {
    let opens_with = |message: &Value| message["content"][0]["type"].as_str().unwrap_or_default().to_owned();
    let in_tool_turn =
        |message: &&Value| message["role"] == "assistant" || opens_with(message) == "tool_result";
    let first = messages.iter().rev().take_while(in_tool_turn).last();
    first.is_some_and(|message| !opens_with(message).ends_with("thinking"))
}

fn write_sampling(
    request: &Request,
    target: &Target,
    thinks: bool,
    notes: &mut Notes,
) -> (Option<Number>, Option<Number>) {
    let version = target.version_of("claude");
    let (mut temperature, mut top_p) = (request.temperature.clone(), request.top_p.clone());
    if thinks || version.is_some_and(|version| version >= REFUSES_SAMPLING) {
        let reason = if thinks { "Messages refuses it while thinking" } else { "this model refuses it" };
        for (name, setting) in [("`temperature`", temperature), ("`top_p`", top_p)] {
            if setting.is_some_and(|number| number.as_f64() != Some(1.0)) {
                notes.left_out(name, reason);
            }
        }
        return (None, None);
    }
    if let Some(high) =
        temperature.as_mut().filter(|number| number.as_f64().is_some_and(|number| number > 1.0))
    {
        notes.add(format_args!("lowered `temperature` from {high} to 1, the most that Messages takes"));
        *high = 1.into();
    }
    if version.is_some_and(|version| version > (4, 0)) && temperature.is_some() && top_p.take().is_some() {
        notes.left_out("`top_p`", "this model refuses it beside a temperature");
    }
    (temperature, top_p)
}
