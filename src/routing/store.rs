//! The SQL of routes and the policy.

use assay_model::{Result, policy::PolicyVersion, routes::NamedRoute};

use crate::db::{Json, On, Tx, sql};

const EARLIER_POLICIES: u32 = 20;

pub async fn routes(on: On<'_>) -> Result<Vec<NamedRoute>> {
    let mut routes = sql!("SELECT * FROM routes")
        .all(on, |row| {
            Ok(NamedRoute {
                name: row.get("name")?,
                plan: row.json("plan")?,
                subscription_only: row.get("subscription_only")?,
                revision: row.get("revision")?,
            })
        })
        .await?;
    // The two databases collate differently.
    routes.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(routes)
}

pub async fn save_route(tx: &mut Tx, route: &NamedRoute) -> Result<()> {
    sql!(
        "INSERT INTO routes (name, plan, subscription_only, revision) VALUES ($1, $2, $3, $4)
         ON CONFLICT (name) DO UPDATE SET plan = $2, subscription_only = $3, revision = $4",
        route.name,
        Json(&route.plan),
        route.subscription_only,
        route.revision,
    )
    .execute(tx)
    .await
    .map(drop)
}

pub async fn delete_route(tx: &mut Tx, name: &str) -> Result<()> {
    sql!("DELETE FROM routes WHERE name = $1", name).execute(tx).await.map(drop)
}

/// Newest first.
pub async fn policies(on: On<'_>, limit: Option<u32>) -> Result<Vec<PolicyVersion>> {
    sql!("SELECT * FROM policies ORDER BY version DESC LIMIT $1", limit.unwrap_or(EARLIER_POLICIES + 1))
        .all(on, |row| {
            Ok(PolicyVersion {
                version: row.get("version")?,
                policy: row.json("policy")?,
                created_by: row.get("created_by")?,
                created_at: row.get("created_at")?,
            })
        })
        .await
}

pub async fn insert_policy(tx: &mut Tx, new: &PolicyVersion) -> Result<()> {
    sql!("DELETE FROM policies WHERE version < $1", new.version.saturating_sub(EARLIER_POLICIES))
        .execute(&mut *tx)
        .await?;
    sql!(
        "INSERT INTO policies (version, policy, created_by, created_at) VALUES ($1, $2, $3, $4)",
        new.version,
        Json(&new.policy),
        new.created_by,
        new.created_at,
    )
    .execute(tx)
    .await
    .map(drop)
}
