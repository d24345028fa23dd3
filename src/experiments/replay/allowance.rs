//! Keeps all the replays of one agent within one cap.

use assay_model::{Error, Money, Result};

use super::store::allowance;
use crate::{Mandate, calls::Cap, db::On};

/// The cap of an agent's next replay: what it asks for, or else all that it has left.
pub async fn cap(on: On<'_>, mandate: Mandate, asked: Option<Money>) -> Result<Cap> {
    let whole = mandate.allowance.amount;
    let left = whole - allowance::committed(on, mandate.id).await?;
    match asked {
        Some(asked) if asked > left => Err(Error::invalid(format!(
            "this agent has {left} left of the {whole} that it may spend on replays, so a cap of {asked} is \
             too high; a running replay holds its whole cap, and only a person can allow more"
        ))
        .at("max_cost_usd")),
        Some(_) => Ok(Cap::new(asked)),
        None => Ok(Cap { amount: left, ..mandate.allowance }),
    }
}
