//! Limits on password guesses. They are counted in the store, so they hold across processes.

use std::time::Duration;

use assay_model::{Error, ErrorKind, Result, auth::Secret};

use super::{password, store};
use crate::{
    Channel, Context,
    support::{after, now, sha256},
};

const WINDOW: Duration = Duration::from_secs(15 * 60);

/// Verifies a password, counting the attempt first so that parallel guesses cannot slip past.
pub async fn verify(context: &Context, name: &str, guess: Secret, stored: Option<String>) -> Result<bool> {
    let address = match &context.channel {
        Channel::Http { address, .. } => address.to_string(),
        Channel::CommandLine => String::new(),
    };
    let name = store::fold(name);
    // The tight limit is on the pair, so a stranger elsewhere cannot easily lock a user out.
    // Buckets are hashed because people type passwords into the name field.
    let buckets = [
        (format!("pair {address} {name}"), 5),
        (format!("address {address}"), 50),
        (format!("name {name}"), 100),
    ]
    .map(|(bucket, limit)| (sha256(bucket), limit));

    store::forget_expired(&context.db).await?;
    for (bucket, limit) in &buckets {
        let (attempts, expires_at) = store::count_attempt(&context.db, bucket, after(WINDOW)).await?;
        if attempts > *limit {
            let minutes = (expires_at.0 - now().0) / 60_000 + 1;
            let message = format!("too many wrong passwords; try again in {minutes} min");
            return Err(Error::new(ErrorKind::Throttled, message));
        }
    }

    let is_right = password::verify(guess, stored).await?;
    if is_right {
        let [(pair, _), (address, _), (name, _)] = &buckets;
        store::forgive_attempt(&context.db, pair, [address, name]).await?;
    }
    Ok(is_right)
}
