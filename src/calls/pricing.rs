//! What tokens cost.

use assay_model::{Money, conversation::Usage, providers::Prices};

use crate::protocol::InputSize;

/// Stands in when neither the request nor the model has an output limit.
pub const ASSUMED_OUTPUT_LIMIT: u32 = 128_000;

/// The dearest known image, at full detail on `gpt-4o-mini`, is about 48,000 tokens.
const MOST_TOKENS_PER_ATTACHMENT: u64 = 50_000;
const USUAL_TOKENS_PER_ATTACHMENT: u64 = 1_000;
/// Providers add a chat template, and a hidden prompt for tools.
const MOST_HIDDEN_TOKENS: u64 = 1_000;
/// For input whose size is not in the request.
const LARGEST_CONTEXT_WINDOW: u64 = 1 << 20;
const USUAL_BYTES_PER_TOKEN: u64 = 4;
/// Above any cap, and low enough that the ledger's sums cannot overflow.
const MAX_CALL_COST: Money = Money::dollars(2_000_000);

/// Prices each token once, rounding up to a nano-dollar.
pub fn cost(prices: &Prices, usage: &Usage) -> Money {
    let cached = usage.cache_read_tokens.saturating_add(usage.cache_write_tokens);
    let for_an_hour = usage.hour_cache_write_tokens.min(usage.cache_write_tokens);
    let per_million: u128 = [
        (usage.input_tokens.saturating_sub(cached), prices.input),
        (usage.cache_read_tokens, prices.cache_read.unwrap_or(prices.input)),
        (usage.cache_write_tokens - for_an_hour, prices.cache_write.unwrap_or(prices.input)),
        (for_an_hour, hour_cache_write(prices)),
        (usage.output_tokens, prices.output),
    ]
    .into_iter()
    .map(|(tokens, price)| u128::from(tokens) * u128::from(price.0.unsigned_abs()))
    .sum();
    Money(per_million.div_ceil(1_000_000).try_into().unwrap_or(i64::MAX)).min(MAX_CALL_COST)
}

/// An upper bound: no tokenizer makes more than one token of a byte.
pub fn most(prices: &Prices, input: &InputSize, output_tokens: u64) -> Money {
    let dearest_input = hour_cache_write(prices);
    let mut input_tokens =
        input.text_bytes + MOST_HIDDEN_TOKENS + u64::from(input.attachments) * MOST_TOKENS_PER_ATTACHMENT;
    if input.is_open_ended {
        input_tokens = input_tokens.max(LARGEST_CONTEXT_WINDOW);
    }
    cost(
        &Prices { input: dearest_input, ..*prices },
        &Usage { input_tokens, output_tokens, ..Usage::default() },
    )
}

/// Anthropic's price, for a model whose cache writes cost extra: twice that of input.
fn hour_cache_write(prices: &Prices) -> Money {
    let dearer = prices.cache_write.filter(|&price| price > prices.input);
    dearer.map_or(prices.input, |price| price.max(prices.input + prices.input))
}

pub fn is_free(prices: &Prices) -> bool {
    [Some(prices.input), Some(prices.output), prices.cache_read, prices.cache_write]
        .into_iter()
        .flatten()
        .all(|price| price == Money::ZERO)
}

pub fn usual_input_tokens(input: &InputSize) -> u64 {
    usual_tokens(input.text_bytes) + u64::from(input.attachments) * USUAL_TOKENS_PER_ATTACHMENT
}

pub fn usual_tokens(text_bytes: u64) -> u64 {
    text_bytes.div_ceil(USUAL_BYTES_PER_TOKEN)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn prices() -> Prices {
        let price = |dollars| Money::from_dollars(dollars).unwrap();
        Prices {
            input: price(3.0),
            output: price(15.0),
            cache_read: Some(price(0.3)),
            cache_write: Some(price(3.75)),
        }
    }

    #[test]
    fn cache_writes_are_not_also_charged_as_input() {
        let usage = Usage {
            input_tokens: 12_307,
            cache_write_tokens: 12_304,
            output_tokens: 550,
            ..Usage::default()
        };
        assert_eq!(cost(&prices(), &usage).exact(), "0.054399");
        let for_an_hour = Usage { hour_cache_write_tokens: 10_000, ..usage };
        assert_eq!(cost(&prices(), &for_an_hour).exact(), "0.076899");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_usage_within_the_limits_costs_more_than_was_reserved(
            plain in 0..100_000_u64, read in 0..100_000_u64, written in 0..100_000_u64, output_tokens in 0..100_000_u64,
        ) {
            let input_tokens = plain + read + written;
            let usage = Usage { input_tokens, output_tokens, cache_read_tokens: read, cache_write_tokens: written, hour_cache_write_tokens: written / 2, reasoning_tokens: 0 };
            let size = InputSize { text_bytes: input_tokens, ..InputSize::default() };
            prop_assert!(cost(&prices(), &usage) <= most(&prices(), &size, output_tokens));
        }
    }
}
