//! Token counts and reported costs, in each protocol's spelling.

use assay_model::{
    Money,
    conversation::{Protocol, Reply, Usage},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::lenient::Lenient;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Counts<'a> {
    prompt_tokens: Lenient<'a>,
    input_tokens: Lenient<'a>,
    completion_tokens: Lenient<'a>,
    output_tokens: Lenient<'a>,
    total_tokens: Lenient<'a>,
    prompt_tokens_details: Lenient<'a>,
    input_tokens_details: Lenient<'a>,
    completion_tokens_details: Lenient<'a>,
    output_tokens_details: Lenient<'a>,
    prompt_cache_hit_tokens: Lenient<'a>,
    cache_read_input_tokens: Lenient<'a>,
    cache_creation_input_tokens: Lenient<'a>,
    cache_creation: Lenient<'a>,
    cost: Lenient<'a>,
    is_byok: Lenient<'a>,
    cost_details: Lenient<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Details<'a> {
    cached_tokens: Lenient<'a>,
    cache_write_tokens: Lenient<'a>,
    reasoning_tokens: Lenient<'a>,
    thinking_tokens: Lenient<'a>,
    ephemeral_1h_input_tokens: Lenient<'a>,
    upstream_inference_cost: Lenient<'a>,
}

/// Far beyond any model. A larger count is a provider's bug, and would overflow the ledger's sums.
const MAX_PLAUSIBLE_TOKENS: u64 = 100_000_000;

/// Takes in a `usage` object. Streamed counts are cumulative, so each replaces the one before.
pub fn read(protocol: Protocol, usage: Lenient, reply: &mut Reply) {
    if !usage.is_present() {
        return;
    }
    let counts: Counts = usage.parse();
    let usage = match protocol {
        Protocol::Messages => counts.with_cache_apart(reply.usage.unwrap_or_default()),
        Protocol::Chat | Protocol::Responses => counts.with_cache_included(),
    };
    // No call has no tokens: zeros are a placeholder, and must not be priced as free.
    if usage != Usage::default() {
        let Usage { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, .. } = usage;
        let most = input_tokens.max(output_tokens).max(cache_read_tokens).max(cache_write_tokens);
        let states_output = [counts.completion_tokens, counts.output_tokens, counts.total_tokens]
            .iter()
            .any(|count| count.count().is_some());
        let is_whole = states_output || protocol == Protocol::Messages;
        reply.usage = (is_whole && most <= MAX_PLAUSIBLE_TOKENS).then_some(usage);
    }
    if let Some(cost) = counts.cost.number() {
        // With the user's own key, OpenRouter's `cost` is only its fee.
        let upstream = counts.cost_details.parse::<Details>().upstream_inference_cost.number();
        let upstream = upstream.filter(|_| counts.is_byok.parse()).unwrap_or(0.0);
        reply.reported_cost_usd = Money::from_dollars(cost + upstream);
    }
}

/// NanoGPT's `x_nanogpt_pricing`, whose `cost` may be in another currency.
pub fn read_nanogpt_cost(pricing: &Value) -> Option<Money> {
    let in_dollars =
        pricing["currency"].as_str().is_some_and(|currency| currency.eq_ignore_ascii_case("usd"));
    let cost = pricing["cost"].as_f64().or(pricing["amount"].as_f64()).filter(|_| in_dollars);
    Money::from_dollars(pricing["costUsd"].as_f64().or(cost)?)
}

pub fn write(protocol: Protocol, usage: Usage) -> Value {
    let Usage {
        input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens, ..
    } = usage;
    let (input, output) = match protocol {
        Protocol::Chat => ("prompt_tokens", "completion_tokens"),
        Protocol::Responses => ("input_tokens", "output_tokens"),
        Protocol::Messages => {
            return json!({
                "input_tokens": uncached_tokens(usage),
                "cache_creation_input_tokens": cache_write_tokens,
                "cache_read_input_tokens": cache_read_tokens,
                "output_tokens": output_tokens,
                "output_tokens_details": { "thinking_tokens": reasoning_tokens },
            });
        }
    };
    json!({
        input: input_tokens,
        output: output_tokens,
        "total_tokens": input_tokens.saturating_add(output_tokens),
        format!("{input}_details"): { "cached_tokens": cache_read_tokens, "cache_write_tokens": cache_write_tokens },
        format!("{output}_details"): { "reasoning_tokens": reasoning_tokens },
    })
}

impl Counts<'_> {
    fn with_cache_included(&self) -> Usage {
        let input: Details = Lenient(self.prompt_tokens_details.0.or(self.input_tokens_details.0)).parse();
        let output: Details =
            Lenient(self.completion_tokens_details.0.or(self.output_tokens_details.0)).parse();
        let input_tokens = self.prompt_tokens.count().or(self.input_tokens.count());
        let stated_output = self.completion_tokens.count().or(self.output_tokens.count());
        // Gemini counts its thinking only in the total.
        let implied_output =
            self.total_tokens.count().zip(input_tokens).map(|(total, input)| total.saturating_sub(input));
        let output_tokens = stated_output.max(implied_output).unwrap_or(0);
        let unstated_output = output_tokens - stated_output.unwrap_or(output_tokens);
        Usage {
            hour_cache_write_tokens: 0,
            input_tokens: input_tokens.unwrap_or(0),
            output_tokens,
            cache_read_tokens: input
                .cached_tokens
                .count()
                .max(self.prompt_cache_hit_tokens.count())
                .unwrap_or(0),
            cache_write_tokens: input.cache_write_tokens.count().unwrap_or(0),
            reasoning_tokens: output.reasoning_tokens.count().unwrap_or(0).max(unstated_output),
        }
    }

    /// A `message_delta` may repeat only some of the counts in `message_start`.
    fn with_cache_apart(&self, earlier: Usage) -> Usage {
        let uncached =
            self.input_tokens.count().filter(|count| *count > 0 || self.cache_read_input_tokens.is_present());
        let uncached = uncached.unwrap_or(uncached_tokens(earlier));
        let cache_read_tokens = self.cache_read_input_tokens.count().unwrap_or(earlier.cache_read_tokens);
        let cache_write_tokens =
            self.cache_creation_input_tokens.count().unwrap_or(earlier.cache_write_tokens);
        let thinking = self.output_tokens_details.parse::<Details>().thinking_tokens.count();
        let for_an_hour = self.cache_creation.parse::<Details>().ephemeral_1h_input_tokens.count();
        Usage {
            input_tokens: uncached.saturating_add(cache_read_tokens).saturating_add(cache_write_tokens),
            output_tokens: self.output_tokens.count().unwrap_or(earlier.output_tokens),
            cache_read_tokens,
            cache_write_tokens,
            reasoning_tokens: thinking.unwrap_or(earlier.reasoning_tokens),
            hour_cache_write_tokens: for_an_hour.unwrap_or(earlier.hour_cache_write_tokens),
        }
    }
}

fn uncached_tokens(usage: Usage) -> u64 {
    usage.input_tokens.saturating_sub(usage.cache_read_tokens).saturating_sub(usage.cache_write_tokens)
}
