//! Sums of the ledger.

use assay_model::{
    Money, Result, Timestamp,
    usage::{GetUsage, UsageReport, UsageTotals},
};

use super::{catalog::SIMULATOR, store};
use crate::Context;

pub async fn get_usage(context: &Context, input: GetUsage) -> Result<UsageReport> {
    context.calls.flush().await?;
    let (since, blind_since) = (input.since.unwrap_or(Timestamp(0)), store::blind_since(&context.db).await?);
    let models = store::usage_by_model(&context.db, since, blind_since).await?;
    let counted =
        || models.iter().filter(|usage| usage.model.provider != SIMULATOR).map(|usage| &usage.totals);
    let sum = |figure: fn(&UsageTotals) -> u64| counted().map(figure).sum();
    let (calls, unpriced_calls) = (sum(|totals| totals.calls), sum(|totals| totals.unpriced_calls));
    Ok(UsageReport {
        calls,
        cost_usd: known_cost(counted().filter_map(|totals| totals.cost_usd).sum(), calls, unpriced_calls),
        unpriced_calls,
        estimated_calls: sum(|totals| totals.estimated_calls),
        input_tokens: sum(|totals| totals.input_tokens),
        output_tokens: sum(|totals| totals.output_tokens),
        blind_calls: store::count_blind(&context.db, since.max(blind_since)).await?,
        models,
    })
}

/// A sum over no known costs is unknown, not zero.
pub fn known_cost(sum: Money, calls: u64, unpriced_calls: u64) -> Option<Money> {
    (calls == 0 || unpriced_calls < calls).then_some(sum)
}
