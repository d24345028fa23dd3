//! The store: SQLite or PostgreSQL behind one type, so that each query is written once.

mod migrate;
mod query;
mod value;

use std::{path::Path, time::Duration};

use assay_model::{Error, Result};
use sqlx::{
    PgPool, Postgres, Sqlite, SqlitePool, Transaction,
    postgres::PgPoolOptions,
    sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteSynchronous},
};

pub use query::{On, Sql, insert_rows};
pub(crate) use query::{params, sql};
pub use value::{FromSql, Json, Param, Row, ToSql};

#[derive(Clone)]
pub enum Db {
    /// SQLite has one writer, so writes queue for one connection instead of polling for the lock.
    Sqlite {
        readers: SqlitePool,
        writer: SqlitePool,
    },
    Postgres(PgPool),
}

/// Rolls back unless committed. While one is open, write only through it: SQLite has one writer.
pub enum Tx {
    Sqlite(Transaction<'static, Sqlite>),
    Postgres(Transaction<'static, Postgres>),
}

const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

impl Db {
    pub async fn open_sqlite(file: &Path) -> Result<Self> {
        let options = SqliteConnectOptions::new()
            .filename(file)
            .create_if_missing(true)
            // A reservation must outlive a power cut, or its call could be sent again.
            .synchronous(SqliteSynchronous::Full)
            // Text that is deleted must not stay in the file's free pages.
            .pragma("secure_delete", "on")
            .busy_timeout(LOCK_TIMEOUT);
        let pool = |size| {
            let pool = SqlitePoolOptions::new().max_connections(size).test_before_acquire(false);
            pool.connect_lazy_with(options.clone())
        };
        let db = Self::Sqlite { readers: pool(4), writer: pool(1) };
        migrate::run(&db)
            .await
            .map_err(|error| error.within(format_args!("cannot open {}", file.display())))?;
        Ok(db)
    }

    pub async fn open_postgres(url: &str) -> Result<Self> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(Error::invalid(
                "ASSAY_DATABASE_URL must start with postgres://; unset it to use SQLite",
            ));
        }
        let options = PgPoolOptions::new().max_connections(16).acquire_timeout(Duration::from_secs(10));
        let pool = options.connect(url).await.map_err(|error| {
            Error::invalid(format!("cannot connect to the database in ASSAY_DATABASE_URL: {error}"))
        })?;
        let db = Self::Postgres(pool);
        migrate::run(&db).await?;
        Ok(db)
    }

    pub async fn begin(&self) -> Result<Tx> {
        match self {
            Self::Sqlite { writer, .. } => writer.begin_with("BEGIN IMMEDIATE").await.map(Tx::Sqlite),
            Self::Postgres(pool) => pool.begin().await.map(Tx::Postgres),
        }
        .map_err(database_error)
    }

    /// A transaction that runs alone among those with the same `name`, to check and then write.
    pub async fn begin_exclusive(&self, name: &str) -> Result<Tx> {
        let mut tx = self.begin().await?;
        if let Tx::Postgres(_) = tx {
            sql!("SELECT pg_advisory_xact_lock(hashtext($1))", name).execute(&mut tx).await?;
        }
        Ok(tx)
    }

    /// A transaction that only reads, and sees the store as it was at one moment.
    pub async fn begin_snapshot(&self) -> Result<Tx> {
        match self {
            Self::Sqlite { readers, .. } => readers.begin().await.map(Tx::Sqlite),
            Self::Postgres(pool) => {
                pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await.map(Tx::Postgres)
            }
        }
        .map_err(database_error)
    }

    /// Empties SQLite's log, in which deleted text would otherwise stay until it is overwritten.
    pub async fn scrub(&self) -> Result<()> {
        if let Self::Sqlite { writer, .. } = self {
            sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(writer).await.map_err(database_error)?;
        }
        Ok(())
    }

    pub async fn close(&self) {
        match self {
            Self::Sqlite { readers, writer } => {
                readers.close().await;
                writer.close().await;
            }
            Self::Postgres(pool) => pool.close().await,
        }
    }
}

impl Tx {
    pub async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(tx) => tx.commit().await,
            Self::Postgres(tx) => tx.commit().await,
        }
        .map_err(database_error)
    }
}

fn database_error(error: sqlx::Error) -> Error {
    match error.as_database_error() {
        Some(cause) if cause.is_foreign_key_violation() => {
            Error::conflict("something that this refers to has just been deleted; reload and try again")
        }
        _ => Error::internal(format_args!("database: {error}")),
    }
}
