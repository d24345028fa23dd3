//! What a run has spent, where that is not known exactly.

use assay_model::{Money, tasks::PipelineRun};

use crate::format::spend;

pub const IN_FLIGHT: &str = "Calls that were in flight when a run stopped may have been billed, so they count at the most they could cost.";

/// The job counts the calls that it lost at their worst case, and the steps leave them out.
pub fn has_lost_calls(run: &PipelineRun) -> bool {
    !run.job.state.is_active() && run.job.spent_usd > settled(run)
}

pub fn spent(run: &PipelineRun) -> String {
    match (has_lost_calls(run), run.job.unpriced_calls) {
        (true, 0) => format!("at most {}", run.job.spent_usd),
        // Calls without a price leave no upper bound.
        (true, unpriced) => spend(Some(settled(run)), unpriced.into()),
        (false, unpriced) => spend(Some(run.job.spent_usd), unpriced.into()),
    }
}

fn settled(run: &PipelineRun) -> Money {
    run.steps.iter().map(|step| step.spending.cost_usd).sum()
}
