//! Makes the reply that a rule gives to a request.

use assay_core::protocol::{ProviderError, read_messages};
use assay_model::conversation::{
    FinishReason, Message, Part, Protocol, Reasoning, Reply, Signature, SignatureKind, Speaker, ToolCall,
    Usage,
};
use serde_json::{Value, json};

use crate::{
    delivery::Payload,
    oracle::{self, Truth},
    sample::sample,
    script::{Rule, ScriptedCall},
};

const BYTES_PER_TOKEN: usize = 4;

pub struct Question<'a> {
    /// Every text in the messages and the system prompt.
    pub texts: Vec<String>,
    protocol: Protocol,
    request: &'a Value,
    model: &'a str,
    messages: Vec<Message>,
}

impl<'a> Question<'a> {
    pub fn read(protocol: Protocol, request: &'a Value, model: &'a str) -> Result<Self, ProviderError> {
        let messages = read_messages(protocol, request);
        if messages.is_empty() {
            return Err(ProviderError::from_status(400, "the request has no messages"));
        }
        if protocol == Protocol::Messages && !request["max_tokens"].is_number() {
            return Err(ProviderError::from_status(400, "the request has no `max_tokens`"));
        }
        let texts = messages.iter().flat_map(|message| texts_of(&message.parts)).collect();
        Ok(Self { texts, protocol, request, model, messages })
    }

    /// What the model's name asks for.
    pub fn built_in_rule(&self) -> Rule {
        let mut rule = Rule::for_model(self.model);
        match self.model {
            "reasoning" => rule.reasoning = Some("The user wants the message repeated.".to_owned()),
            "json" => {
                let places = [
                    "/response_format/json_schema/schema",
                    "/text/format/schema",
                    "/output_config/format/schema",
                ];
                let answer = self
                    .find(&places)
                    .map_or_else(|| json!({ "answer": self.last_text(Speaker::User) }), sample);
                rule.text = Some(answer.to_string());
            }
            "tools" if self.messages.last().is_some_and(|last| last.speaker == Speaker::Tool) => {
                rule.text = Some(self.last_text(Speaker::Tool));
            }
            "tools" => rule.tool_calls = self.calls_to_every_tool(),
            _ => {}
        }
        rule
    }

    /// `None` unless the model is the oracle.
    pub fn ask_oracle(&self, truth: Option<&Truth>) -> Result<Option<String>, ProviderError> {
        let ask = |judge| {
            oracle::answer(truth, judge, &self.last_text(Speaker::System), &self.last_text(Speaker::User))
        };
        let answer = oracle::judge_named(self.model).map(ask).transpose();
        Ok(answer.map_err(|fault| ProviderError::from_status(400, fault))?.map(|answer| answer.to_string()))
    }

    /// `number` makes the IDs unique.
    pub fn answer(&self, rule: &Rule, number: u64) -> Payload {
        let mut parts = self.parts(rule, number);
        let limit = self
            .find(&["/max_completion_tokens", "/max_tokens", "/max_output_tokens"])
            .and_then(Value::as_u64);
        let was_cut =
            limit.is_some_and(|limit| cut(&mut parts, (limit as usize).saturating_mul(BYTES_PER_TOKEN)));
        let natural_finish =
            if rule.tool_calls.is_empty() { FinishReason::Stop } else { FinishReason::ToolCalls };
        let reply = Reply {
            id: Some(format!("simulated-{number}")),
            model: Some(self.model.to_owned()),
            finish: if was_cut { FinishReason::Length } else { rule.finish.unwrap_or(natural_finish) },
            usage: (!rule.omit_usage).then(|| self.usage(rule, &parts)),
            parts,
            reported_cost_usd: None,
        };
        if self.request["stream"] == true {
            Payload::Stream { reply, hide_usage: self.request["stream_options"]["include_usage"] != true }
        } else {
            Payload::Reply(reply)
        }
    }

    fn parts(&self, rule: &Rule, number: u64) -> Vec<Part> {
        let signed = |kind, id| Signature { kind, data: format!("simulated-signature-{number}"), id };
        let signature = || match self.protocol {
            Protocol::Chat => None,
            Protocol::Responses => {
                Some(signed(SignatureKind::OpenAi, Some(format!("rs_simulated_{number}"))))
            }
            Protocol::Messages => Some(signed(SignatureKind::Anthropic, None)),
        };
        let reasoning =
            rule.reasoning.clone().map(|text| Part::Reasoning(Reasoning { text, signature: signature() }));
        let text =
            rule.text.clone().or_else(|| rule.tool_calls.is_empty().then(|| self.last_text(Speaker::User)));
        let calls = rule.tool_calls.iter().enumerate().map(|(index, ScriptedCall { name, arguments })| {
            let arguments = match arguments {
                Value::Null => "{}".to_owned(),
                Value::String(text) => text.clone(),
                value => value.to_string(),
            };
            Part::ToolCall(ToolCall {
                id: format!("call_{number}_{index}"),
                name: name.clone(),
                arguments,
                signature: None,
            })
        });
        reasoning
            .into_iter()
            .chain(text.filter(|text| !text.is_empty()).map(Part::Text))
            .chain(calls)
            .collect()
    }

    fn usage(&self, rule: &Rule, parts: &[Part]) -> Usage {
        let scripted = rule.usage.unwrap_or_default();
        let cached = scripted.cache_read_tokens.saturating_add(scripted.cache_write_tokens);
        let output_tokens = scripted.output_tokens.unwrap_or_else(|| count_tokens(&texts_of(parts)));
        let reasoning = parts.iter().take_while(|part| matches!(part, Part::Reasoning(_))).count();
        Usage {
            hour_cache_write_tokens: 0,
            input_tokens: scripted
                .input_tokens
                .unwrap_or_else(|| count_tokens(&self.texts).max(1).saturating_add(cached)),
            output_tokens,
            cache_read_tokens: scripted.cache_read_tokens,
            cache_write_tokens: scripted.cache_write_tokens,
            reasoning_tokens: count_tokens(&texts_of(&parts[..reasoning])).min(output_tokens),
        }
    }

    fn calls_to_every_tool(&self) -> Vec<ScriptedCall> {
        let tools = self.request["tools"].as_array().into_iter().flatten();
        let calls = tools.map(|tool| tool.get("function").unwrap_or(tool)).filter_map(|tool| {
            let arguments =
                tool.get("parameters").or(tool.get("input_schema")).map(sample).unwrap_or_default();
            Some(ScriptedCall { name: tool["name"].as_str()?.to_owned(), arguments })
        });
        let mut calls: Vec<ScriptedCall> = calls.collect();
        if calls.is_empty() {
            calls.push(ScriptedCall {
                name: "lookup".to_owned(),
                arguments: json!({ "query": self.last_text(Speaker::User) }),
            });
        }
        calls
    }

    fn last_text(&self, speaker: Speaker) -> String {
        let last = self.messages.iter().rfind(|message| message.speaker == speaker);
        last.map(|message| texts_of(&message.parts).join("\n")).unwrap_or_default()
    }

    fn find(&self, pointers: &[&str]) -> Option<&'a Value> {
        pointers.iter().filter_map(|pointer| self.request.pointer(pointer)).find(|value| !value.is_null())
    }
}

pub fn count_tokens(texts: &[String]) -> u64 {
    texts.iter().map(String::len).sum::<usize>().div_ceil(BYTES_PER_TOKEN) as u64
}

fn texts_of(parts: &[Part]) -> Vec<String> {
    let texts = parts.iter().flat_map(|part| match part {
        Part::Text(text) | Part::Refusal(text) | Part::Reasoning(Reasoning { text, .. }) => {
            vec![text.clone()]
        }
        Part::ToolCall(call) => vec![call.arguments.clone()],
        Part::ToolResult(result) => texts_of(&result.parts),
        Part::Image(_) | Part::Other { .. } => Vec::new(),
    });
    texts.collect()
}

/// Keeps the first `room` bytes of the parts, and returns whether there were more.
fn cut(parts: &mut Vec<Part>, mut room: usize) -> bool {
    let mut was_cut = false;
    parts.retain_mut(|part| {
        let (Part::Text(text)
        | Part::Reasoning(Reasoning { text, .. })
        | Part::ToolCall(ToolCall { arguments: text, .. })) = part
        else {
            return true;
        };
        let length = text.len();
        text.truncate(text.floor_char_boundary(room));
        was_cut |= length > room;
        room = room.saturating_sub(length);
        !(was_cut && text.is_empty())
    });
    was_cut
}
