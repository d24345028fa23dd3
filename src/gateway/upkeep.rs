//! What a serving process does by the clock.

use std::time::Duration;

use super::{Gateway, traffic};

const TICK: Duration = Duration::from_secs(5);
const CLEAN_EVERY: Duration = Duration::from_secs(60);

impl Gateway {
    /// Renews this process's reservations, and deletes what has expired. It never returns.
    pub async fn keep_up(&self) {
        let renew = async {
            loop {
                self.engine.calls.renew_reservations();
                tokio::time::sleep(TICK).await;
            }
        };
        let clean = async {
            loop {
                if let Err(error) = traffic::delete_expired(&self.engine.db).await {
                    tracing::error!("expired traffic will be deleted later: {error}");
                }
                tokio::time::sleep(CLEAN_EVERY).await;
            }
        };
        tokio::join!(renew, clean);
    }
}
