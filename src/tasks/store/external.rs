//! Reading a user's query from a PostgreSQL that is not Assay's own.

use std::{collections::HashSet, time::Duration};

use assay_model::{Error, Result, tasks::RowSample};
use futures::TryStreamExt;
use sqlx::{AssertSqlSafe, Column, Connection, Executor, PgConnection, SqlSafeStr, Statement};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Gives each row as a JSON object, and then the number of rows in the whole result.
/// The transaction is read-only, and a prepared statement cannot hold a second command.
pub async fn query(
    url: &str,
    query: &str,
    sample: Option<RowSample>,
    mut take: impl FnMut(&str) -> Result<()>,
) -> Result<u64> {
    // A driver's own words on a bad URL may quote it.
    let unreachable = |cause: String| Error::upstream(format!("cannot connect to the database: {cause}"));
    let mut connection = match tokio::time::timeout(CONNECT_TIMEOUT, PgConnection::connect(url)).await {
        Ok(Ok(connection)) => connection,
        Ok(Err(sqlx::Error::Configuration(_))) => {
            return Err(unreachable("its variable does not hold a postgres:// URL".to_owned()));
        }
        Ok(Err(error)) => return Err(unreachable(error.to_string())),
        Err(_) => return Err(unreachable("it did not answer within 10 s".to_owned())),
    };
    let failed = |error: sqlx::Error| {
        let cause =
            error.as_database_error().map_or_else(|| error.to_string(), |error| error.message().to_owned());
        Error::invalid(format!("the query failed: {cause}")).at("query")
    };
    sqlx::raw_sql("BEGIN READ ONLY; SET LOCAL statement_timeout = '10min'")
        .execute(&mut connection)
        .await
        .map_err(failed)?;
    let query = query.trim().trim_end_matches(';');
    let prepared = connection.prepare(AssertSqlSafe(query).into_sql_str()).await.map_err(failed)?;
    let mut names = HashSet::new();
    if let Some(name) = prepared.columns().iter().map(Column::name).find(|&name| !names.insert(name)) {
        return Err(
            Error::invalid(format!("the query has two columns named `{name}`; rename one")).at("query")
        );
    }
    let rows = format!("SELECT row_to_json(assay_row)::text AS row FROM (\n{}\n) AS assay_row", query);
    let statement = match sample {
        // By content, since a query's order may change. Equal rows are numbered, so that they are drawn apart.
        Some(RowSample { size, seed }) => format!(
            "SELECT row, count(*) OVER () FROM ({rows}) AS rows
             ORDER BY md5('{seed}:' || row || row_number() OVER (PARTITION BY row)) LIMIT {size}"
        ),
        None => format!("SELECT row, 0::bigint FROM ({rows}) AS rows"),
    };
    let mut found = sqlx::query_as::<_, (String, i64)>(AssertSqlSafe(statement)).fetch(&mut connection);
    let mut total = 0;
    while let Some((row, whole)) = found.try_next().await.map_err(failed)? {
        take(&row)?;
        total = if sample.is_some() { whole.unsigned_abs() } else { total + 1 };
    }
    Ok(total)
}
