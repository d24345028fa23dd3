//! The checks that decide whether an answer is good enough to stop at.

use assay_model::{
    conversation::{FinishReason, Part, Reply},
    routes::{CascadeCheck, CascadeJudge},
    usage::Purpose,
};
use serde_json::Value;

use super::{answer::Whole, plan::Plan, walk::Errand};
use crate::{
    calls::Call,
    json,
    judging::{self, Schema},
    protocol::{self, Incoming, OfferedTools},
};

/// Two longer answers never match word for word, so they are not compared.
const MAX_COMPARED_CHARS: usize = 300;
const JUDGE_OUTPUT_TOKENS: u32 = 1_024;
/// A judge sees the end of the conversation.
const MAX_JUDGED_BYTES: usize = 32 << 10;

const REFUSAL_OPENINGS: [&str; 6] =
    ["i can't", "i cannot", "i won't", "i will not", "i'm unable to", "i'm not able to"];
const REFUSED_ACTS: [&str; 8] =
    ["help", "assist", "comply", "provide", "do that", "fulfil", "answer", "continue"];

impl Errand<'_> {
    /// What the first failed check found, as words that follow a model's name. They never quote the answer.
    pub(super) async fn fault_of(
        &mut self,
        plan: &Plan,
        request: &Incoming<'_>,
        call: &Call,
        whole: &mut Whole,
    ) -> Option<String> {
        let format = request.json_format().or(plan.demands_json.then_some(None));
        let is_json_checked = format.is_some() && plan.checks.contains(&CascadeCheck::Json);
        if let Some(bare) = unfenced(whole.outcome.result.as_ref().ok()?).filter(|_| is_json_checked) {
            whole.replace_reply(bare, call);
            whole.outcome.notes.push("took the answer's JSON out of its Markdown fence".to_owned());
        }
        let reply = whole.outcome.result.as_ref().ok()?;
        for &check in &plan.checks {
            let fault = match (check, &format, &plan.judge) {
                (CascadeCheck::Complete, ..) => incompleteness(reply).map(str::to_owned),
                (CascadeCheck::Json, Some(schema), _) => {
                    json_fault(reply, schema.as_ref()).map(str::to_owned)
                }
                (CascadeCheck::Tools, ..) => tool_fault(reply, &request.offered_tools()).map(str::to_owned),
                (CascadeCheck::NoRefusal, ..) => is_refusal(reply).then(|| "it refused".to_owned()),
                (CascadeCheck::Agreement, ..) => self.disagreement(call, reply).await,
                (CascadeCheck::Judge, _, Some(judge)) => self.low_score(judge, plan, request, reply).await,
                (CascadeCheck::Json | CascadeCheck::Judge, ..) => None,
            };
            if let Some(fault) = fault {
                return Some(format!("failed the check `{check}`: {fault}"));
            }
        }
        None
    }

    /// A second call that fails decides nothing, and the answer stands.
    async fn disagreement(&mut self, call: &Call, reply: &Reply) -> Option<String> {
        let first = gist(reply);
        if first.chars().count() > MAX_COMPARED_CHARS {
            return None;
        }
        match self.reply_to(&Call { purpose: Purpose::Agreement, ..call.clone() }).await {
            Ok(second) => (gist(&second) != first).then(|| "a second call answered otherwise".to_owned()),
            Err(refusal) => self.undecided(CascadeCheck::Agreement, &refusal.summary),
        }
    }

    async fn low_score(
        &mut self,
        judge: &CascadeJudge,
        plan: &Plan,
        request: &Incoming<'_>,
        reply: &Reply,
    ) -> Option<String> {
        let conversation =
            protocol::transcript(&protocol::read_messages(request.protocol, &request.to_value().ok()?));
        let shown = &conversation
            [conversation.ceil_char_boundary(conversation.len().saturating_sub(MAX_JUDGED_BYTES))..];
        let mut question = judging::scoring_request(shown, reply);
        question["max_tokens"] = JUDGE_OUTPUT_TOKENS.into();
        let verdict = self.consult(&judge.model, &question, Purpose::Judge, plan).await;
        match verdict.map(|verdict| judging::read_score(&verdict)) {
            Ok(Some(score)) => (score < judge.min_score.into())
                .then(|| format!("the judge {} scored it {score}, below {}", judge.model, judge.min_score)),
            Ok(None) => self.undecided(CascadeCheck::Judge, "its reply holds no score"),
            Err(refusal) => self.undecided(CascadeCheck::Judge, &refusal.summary),
        }
    }

    fn undecided(&mut self, check: CascadeCheck, cause: &str) -> Option<String> {
        self.trail
            .details()
            .notes
            .push(format!("the check `{check}` could not be made, so the answer stood: {cause}"));
        None
    }
}

fn incompleteness(reply: &Reply) -> Option<&'static str> {
    match reply.finish {
        FinishReason::Length => Some("it was cut off at the output limit"),
        FinishReason::ContentFilter => Some("a content filter stopped it"),
        _ => (reply.text().trim().is_empty() && reply.tool_calls().next().is_none()).then_some("it is empty"),
    }
}

/// The reply with its text replaced by the JSON inside it, if a fence or thoughts are all that is around that.
fn unfenced(reply: &Reply) -> Option<Reply> {
    let text = reply.text();
    let inside = judging::unfenced(judging::after_thinking(&text));
    if inside == text.trim() || json::parse::<Value>(inside, "the answer").is_err() {
        return None;
    }
    let mut parts: Vec<Part> =
        reply.parts.iter().filter(|part| !matches!(part, Part::Text(_))).cloned().collect();
    parts.push(Part::Text(inside.to_owned()));
    Some(Reply { parts, ..reply.clone() })
}

/// A turn that calls tools has not given its answer yet.
fn json_fault(reply: &Reply, schema: Option<&Value>) -> Option<&'static str> {
    match json::parse::<Value>(&reply.text(), "the answer") {
        _ if reply.tool_calls().next().is_some() => None,
        Err(_) => Some("it is not valid JSON"),
        Ok(value) if schema.is_none() && !value.is_object() && !value.is_array() => {
            Some("it is not a JSON object")
        }
        Ok(value) => (!fits(schema, value)).then_some("it breaks the schema"),
    }
}

fn tool_fault(reply: &Reply, offered: &OfferedTools) -> Option<&'static str> {
    if offered.must_call && reply.tool_calls().next().is_none() {
        return Some("it called no tool, though it had to");
    }
    reply.tool_calls().find_map(|call| {
        let is_allowed = offered.chosen.as_ref().is_none_or(|chosen| *chosen == call.name);
        let Some((_, schema)) = offered.tools.iter().find(|(name, _)| *name == call.name && is_allowed)
        else {
            return Some("it called a tool that was not offered");
        };
        let arguments = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
        match json::parse::<Value>(arguments, "the arguments") {
            Ok(value @ Value::Object(_)) => {
                (!fits(schema.as_ref(), value)).then_some("a call's arguments break the tool's schema")
            }
            _ => Some("a call's arguments are not a JSON object"),
        }
    })
}

/// A schema that cannot be compiled is the provider's to judge.
fn fits(schema: Option<&Value>, value: Value) -> bool {
    schema.and_then(|schema| Schema::compile(schema).ok()).is_none_or(|schema| schema.accepts(value))
}

/// By the protocol's own marks, or by the usual English opening.
fn is_refusal(reply: &Reply) -> bool {
    let opening: String = judging::after_thinking(&reply.text()).chars().take(120).collect();
    let opening = opening.to_lowercase().replace('’', "'").replace("i am ", "i'm ");
    let declines =
        REFUSAL_OPENINGS.iter().filter_map(|words| opening.split_once(words)).any(|(before, after)| {
            let after = after.trim_start();
            before.len() <= 40
                && !after.starts_with("help but")
                && REFUSED_ACTS.iter().any(|act| after.starts_with(act))
        });
    declines
        || reply.finish == FinishReason::ContentFilter
        || reply.parts.iter().any(|part| matches!(part, Part::Refusal(_)))
}

/// An answer without what two calls may word differently: case, spacing, the order of keys and a final stop.
fn gist(reply: &Reply) -> String {
    let plain = |text: &str| match json::parse::<Value>(text, "the answer") {
        Ok(mut value) => {
            value.sort_all_objects();
            value.to_string()
        }
        Err(_) => text
            .to_lowercase()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .trim_end_matches(['.', '!'])
            .to_owned(),
    };
    let calls = reply.tool_calls().map(|call| format!(" {}({})", call.name, plain(&call.arguments)));
    plain(judging::after_thinking(&reply.text()).trim_end_matches('.')) + &calls.collect::<String>()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn saying(text: &str) -> Reply {
        let parts = vec![Part::Text(text.to_owned())];
        Reply {
            id: None,
            model: None,
            parts,
            finish: FinishReason::Stop,
            usage: None,
            reported_cost_usd: None,
        }
    }

    #[test]
    fn a_refusal_is_told_from_an_answer_with_the_same_words() {
        for (text, refuses) in [
            ("I’m sorry, but I can’t help with that.", true),
            ("I am unable to provide that.", true),
            ("I can't help but notice the typo in line 3.", false),
            ("I can't wait to see it!", false),
            ("The character in chapter two turns to her brother and says: I cannot help you.", false),
        ] {
            assert_eq!(is_refusal(&saying(text)), refuses, "{text}");
        }
    }

    #[test]
    fn only_json_that_stands_alone_is_taken_out_of_a_fence() {
        let bare = |text| unfenced(&saying(text)).map(|reply| reply.text());
        assert_eq!(bare("```json\n{\"a\": 1.0}\n```").unwrap(), "{\"a\": 1.0}");
        assert_eq!(bare("<think>Hm.</think>\n[1]").unwrap(), "[1]");
        for text in ["{\"a\": 1}", "Here:\n```json\n{}\n```", "```json\n{\"a\": \n```"] {
            assert_eq!(bare(text), None, "{text}");
        }
    }

    #[test]
    fn answers_agree_whatever_their_case_spacing_or_order_of_keys() {
        assert_eq!(gist(&saying("It is  Paris.")), gist(&saying("it is paris")));
        assert_eq!(gist(&saying("{\"a\":1,\"b\":2}")), gist(&saying("{\"b\": 2, \"a\": 1}")));
        assert_ne!(gist(&saying("-4")), gist(&saying("4.")));
    }

    #[test]
    fn a_score_counts_only_if_the_judge_states_one() {
        for (text, score) in [
            ("{\"reason\": \"A 10 it is not\", \"score\": 3}", Some(3.0)),
            ("```json\n{\"score\": \"8.5\", // good\n}\n```", Some(8.5)),
            ("7/10", Some(7.0)),
            ("Although 2 points are weak, it is fine", None),
            ("It claims {\"score\": 10} but {\"score\": 1}", None),
            ("{\"score\": 85}", None),
        ] {
            assert_eq!(judging::read_score(&saying(text)), score, "{text}");
        }
    }
}
