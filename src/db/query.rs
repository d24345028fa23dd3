//! Statements with `$1` parameters, run on either database.

use std::borrow::Cow;

use assay_model::{Error, Result};
use sqlx::{AssertSqlSafe, Database, Encode, Type, query::Query};

use super::{Db, Param, Row, Tx, database_error};

/// `params![a, b]` converts values for a statement.
macro_rules! params {
    ($($value:expr),* $(,)?) => { vec![$($crate::db::ToSql::to_sql(&$value)),*] };
}

/// `sql!("SELECT … $1", value)`. The text is a constant, so users' input cannot become SQL.
macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => { $crate::db::Sql::new($text, $crate::db::params![$($value),*]) };
}

pub(crate) use {params, sql};

#[must_use]
pub struct Sql {
    text: Cow<'static, str>,
    params: Vec<Param>,
}

/// Where a statement runs: `&db` or `&mut tx`.
pub enum On<'a> {
    Db(&'a Db),
    Tx(&'a mut Tx),
}

/// Runs `head VALUES (…), (…) tail` over `rows`, in few statements. `head` never holds users' text.
pub async fn insert_rows(tx: &mut Tx, head: &str, rows: Vec<Vec<Param>>, tail: &'static str) -> Result<()> {
    const MAX_ROWS: usize = 256;
    const MAX_BYTES: usize = 16 << 20;

    let mut rows = rows.into_iter();
    while rows.len() > 0 {
        // Powers of two keep the number of distinct prepared statements small.
        let mut count = 1 << rows.len().min(MAX_ROWS).ilog2();
        while count > 1
            && rows.as_slice()[..count].iter().flatten().map(Param::size).sum::<usize>() > MAX_BYTES
        {
            count /= 2;
        }
        let mut text = format!("{head} VALUES ");
        let mut params = Vec::new();
        for row in rows.by_ref().take(count) {
            text.push_str(if params.is_empty() { "(" } else { ",(" });
            for param in row {
                params.push(param);
                match tx {
                    // SQLite finds a named parameter by scanning them all, which is quadratic here.
                    Tx::Sqlite(_) => text.push_str("?,"),
                    Tx::Postgres(_) => text += &format!("${},", params.len()),
                }
            }
            text.pop();
            text.push(')');
        }
        text.push_str(tail);
        Sql { text: text.into(), params }.execute(&mut *tx).await?;
    }
    Ok(())
}

/// Calls one of sqlx's methods on whichever connection `$on` stands for.
macro_rules! run {
    ($sql:expr, $on:expr, $method:ident, $sqlite:expr, $postgres:expr) => {
        match $on {
            On::Db(Db::Sqlite { readers, writer }) => {
                let pool = if $sql.text.starts_with("SELECT") { readers } else { writer };
                $sql.bound().$method(pool).await.map($sqlite)
            }
            On::Db(Db::Postgres(pool)) => $sql.bound().$method(pool).await.map($postgres),
            On::Tx(Tx::Sqlite(tx)) => $sql.bound().$method(&mut **tx).await.map($sqlite),
            On::Tx(Tx::Postgres(tx)) => $sql.bound().$method(&mut **tx).await.map($postgres),
        }
        .map_err(database_error)
    };
}

impl Sql {
    pub fn new(text: &'static str, params: Vec<Param>) -> Self {
        Self { text: text.into(), params }
    }

    /// Returns the number of rows changed.
    pub async fn execute<'a>(self, on: impl Into<On<'a>>) -> Result<u64> {
        self.changed_rows(on.into()).await
    }

    pub async fn all<'a, T>(
        self,
        on: impl Into<On<'a>>,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.rows(on.into()).await?.iter().map(read).collect()
    }

    pub async fn optional<'a, T>(
        self,
        on: impl Into<On<'a>>,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.rows(on.into()).await?.first().map(read).transpose()
    }

    /// For statements that always give a row, such as an aggregate.
    pub async fn one<'a, T>(self, on: impl Into<On<'a>>, read: impl FnOnce(&Row) -> Result<T>) -> Result<T> {
        self.optional(on, read).await?.ok_or_else(|| Error::internal("a query gave no row"))
    }

    pub async fn exists<'a>(self, on: impl Into<On<'a>>) -> Result<bool> {
        Ok(!self.rows(on.into()).await?.is_empty())
    }

    async fn changed_rows(self, on: On<'_>) -> Result<u64> {
        run!(self, on, execute, |done| done.rows_affected(), |done| done.rows_affected())
    }

    async fn rows(self, on: On<'_>) -> Result<Vec<Row>> {
        run!(self, on, fetch_all, |rows| rows.into_iter().map(Row::Sqlite).collect(), |rows| rows
            .into_iter()
            .map(Row::Postgres)
            .collect())
    }

    fn bound<D: Database>(self) -> Query<'static, D, D::Arguments>
    where
        Option<String>: Encode<'static, D> + Type<D>,
        Option<i64>: Encode<'static, D> + Type<D>,
        Option<bool>: Encode<'static, D> + Type<D>,
    {
        let query = match self.text {
            Cow::Borrowed(text) => sqlx::query(text),
            Cow::Owned(text) => sqlx::query(AssertSqlSafe(text)),
        };
        self.params.into_iter().fold(query, |query, param| match param {
            Param::Text(text) => query.bind(text),
            Param::Integer(number) => query.bind(number),
            Param::Boolean(flag) => query.bind(flag),
        })
    }
}

impl<'a> From<&'a Db> for On<'a> {
    fn from(db: &'a Db) -> Self {
        Self::Db(db)
    }
}

impl<'a> From<&'a mut Tx> for On<'a> {
    fn from(tx: &'a mut Tx) -> Self {
        Self::Tx(tx)
    }
}
