//! What a replay may spend. All the replays of one agent share one cap.

use assay_model::{Error, Money, Result};

use super::{estimate, plan::Case, store::allowance};
use crate::{Mandate, calls::Cap, db::On};

#[derive(Clone, Copy)]
pub struct Allowance {
    pub cap: Cap,
    /// The cap is all that an agent has left.
    is_remainder: bool,
    /// An agent's earlier calls that no cap could hold.
    unpriced_calls: u32,
}

impl Allowance {
    /// An agent gets what it asks for, or else all that it has left.
    pub async fn of(on: On<'_>, mandate: Option<Mandate>, asked: Option<Money>) -> Result<Self> {
        let Some(Mandate { id, allowance: whole, .. }) = mandate else {
            return Ok(Self { cap: Cap::new(asked), is_remainder: false, unpriced_calls: 0 });
        };
        let committed = allowance::committed(on, id).await?;
        let left = whole.amount - committed.known;
        if let Some(asked) = asked.filter(|&asked| asked > left) {
            let message = format!(
                "this agent has {left} left of the {} that it may spend on replays, so a cap of {asked} is \
                 too high; a running replay holds its whole cap, and only a person can allow more",
                whole.amount
            );
            return Err(Error::invalid(message).at("max_cost_usd"));
        }
        let cap = asked.map_or(Cap { amount: left, ..whole }, |_| Cap::new(asked));
        Ok(Self { cap, is_remainder: asked.is_none(), unpriced_calls: committed.unpriced_calls })
    }

    /// Refuses calls that could never be sent under it.
    pub fn check(self, cases: &[Case], repeats: u32) -> Result<()> {
        let Self { cap, is_remainder, mut unpriced_calls } = self;
        for (call, times) in estimate::all_calls(cases, repeats) {
            let model = &call.route.model.id;
            match call.most_cost() {
                None => {
                    unpriced_calls = unpriced_calls.saturating_add(times);
                    cap.allow_unpriced(model, unpriced_calls)?;
                }
                Some(most) if most > cap.amount => {
                    let limit = match is_remainder {
                        true => format!(
                            "and this agent has {} left; wait if a replay of its own holds the rest, ask a person to allow more",
                            cap.amount
                        ),
                        false => format!("which is more than the cap of {}; raise the cap", cap.amount),
                    };
                    let message = format!(
                        "one call to {model} could cost up to {most}, {limit}, \
                         or give the request or the model a lower output limit"
                    );
                    return Err(Error::invalid(message).at("max_cost_usd"));
                }
                Some(_) => {}
            }
        }
        Ok(())
    }
}
