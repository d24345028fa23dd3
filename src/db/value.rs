//! How Rust values go into columns and come out of them.

use assay_model::{
    CallId, CandidateId, CommentId, Error, ExperimentId, JobId, JudgmentId, KeyId, LabId, MatchId, Money,
    PipelineId, ReplyId, Result, ReviewId, RunId, ScenarioId, TableId, ThreadId, Timestamp, UserId,
    auth::Role,
    conversation::Protocol,
    experiments::{ImportFormat, ReviewKind, RunState},
    jobs::{JobKind, JobState},
    keys::KeyRole,
    lab::{Effort, TrialState},
    policy::TaskKind,
    providers::ModelRef,
    shadow::MatchOutcome,
    tasks::JudgmentState,
    usage::{CallState, Cost, CostBasis, Purpose},
};
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{Row as _, postgres::PgRow, sqlite::SqliteRow};

use super::database_error;

/// Even a NULL has a type, because PostgreSQL asks for one.
#[derive(Clone)]
pub enum Param {
    Text(Option<String>),
    Integer(Option<i64>),
    Boolean(Option<bool>),
}

pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

/// A value stored as JSON text.
#[derive(Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct Json<T>(pub T);

pub trait ToSql {
    const NULL: Param;

    fn to_sql(&self) -> Param;
}

pub trait FromSql: Sized {
    /// `None` for NULL.
    fn from_sql(row: &Row, column: &str) -> Result<Option<Self>>;
}

impl Row {
    pub fn get<T: FromSql>(&self, column: &str) -> Result<T> {
        self.optional(column)?.ok_or_else(|| Error::internal(format_args!("the column {column} is NULL")))
    }

    pub fn optional<T: FromSql>(&self, column: &str) -> Result<Option<T>> {
        T::from_sql(self, column)
    }

    pub fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        self.get(column).map(|Json(value)| value)
    }

    pub fn optional_json<T: DeserializeOwned>(&self, column: &str) -> Result<Option<T>> {
        Ok(self.optional(column)?.map(|Json(value)| value))
    }

    /// Reads the columns `cost` and `cost_basis`.
    pub fn cost(&self) -> Result<Option<Cost>> {
        Ok(self.optional("cost")?.zip(self.optional("cost_basis")?).map(|(usd, basis)| Cost { usd, basis }))
    }
}

impl Param {
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Text(Some(text)) => text.len(),
            _ => 8,
        }
    }
}

macro_rules! native {
    ($row:expr, $column:expr) => {
        match $row {
            Row::Sqlite(row) => row.try_get($column),
            Row::Postgres(row) => row.try_get($column),
        }
        .map_err(database_error)
    };
}

/// PostgreSQL refuses NUL in text, which models do produce. This noncharacter escapes it, and itself.
const ESCAPE: &str = "\u{FDD0}";
const ESCAPED_NUL: &str = "\u{FDD0}0";
const ESCAPED_ESCAPE: &str = "\u{FDD0}1";

impl ToSql for str {
    const NULL: Param = Param::Text(None);

    fn to_sql(&self) -> Param {
        text_param(self.to_owned())
    }
}

fn text_param(text: String) -> Param {
    let is_plain = memchr::memchr2(0, ESCAPE.as_bytes()[0], text.as_bytes()).is_none();
    Param::Text(Some(if is_plain {
        text
    } else {
        text.replace(ESCAPE, ESCAPED_ESCAPE).replace('\0', ESCAPED_NUL)
    }))
}

impl FromSql for String {
    fn from_sql(row: &Row, column: &str) -> Result<Option<Self>> {
        let text: Option<Self> = native!(row, column)?;
        Ok(text.map(|text| match memchr::memmem::find(text.as_bytes(), ESCAPE.as_bytes()) {
            Some(_) => text.replace(ESCAPED_NUL, "\0").replace(ESCAPED_ESCAPE, ESCAPE),
            None => text,
        }))
    }
}

impl ToSql for String {
    const NULL: Param = Param::Text(None);

    fn to_sql(&self) -> Param {
        self.as_str().to_sql()
    }
}

impl ToSql for bool {
    const NULL: Param = Param::Boolean(None);

    fn to_sql(&self) -> Param {
        Param::Boolean(Some(*self))
    }
}

impl FromSql for bool {
    fn from_sql(row: &Row, column: &str) -> Result<Option<Self>> {
        native!(row, column)
    }
}

impl<T: ToSql + ?Sized> ToSql for &T {
    const NULL: Param = T::NULL;

    fn to_sql(&self) -> Param {
        T::to_sql(self)
    }
}

impl<T: ToSql> ToSql for Option<T> {
    const NULL: Param = T::NULL;

    fn to_sql(&self) -> Param {
        self.as_ref().map_or(T::NULL, T::to_sql)
    }
}

impl<T: Serialize> ToSql for Json<T> {
    const NULL: Param = Param::Text(None);

    fn to_sql(&self) -> Param {
        // Only a map with keys that are not strings fails to serialise, and no stored type has one.
        serde_json::to_string(&self.0).map_or(Self::NULL, text_param)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn from_sql(row: &Row, column: &str) -> Result<Option<Self>> {
        let parse = |text: String| serde_json::from_str(&text).map(Self).map_err(Error::internal);
        row.optional(column)?.map(parse).transpose()
    }
}

macro_rules! stored_as_integer {
    ($($type:ty: $to:expr, $from:expr;)+) => {$(
        impl ToSql for $type {
            const NULL: Param = Param::Integer(None);

            fn to_sql(&self) -> Param {
                Param::Integer(Some($to(*self)))
            }
        }

        impl FromSql for $type {
            fn from_sql(row: &Row, column: &str) -> Result<Option<Self>> {
                let number: Option<i64> = native!(row, column)?;
                Ok(number.map($from))
            }
        }
    )+};
}

stored_as_integer! {
    i64: i64::from, i64::from;
    u16: i64::from, |number| u16::try_from(number).unwrap_or(u16::MAX);
    u32: i64::from, |number| u32::try_from(number).unwrap_or(u32::MAX);
    u64: |number| i64::try_from(number).unwrap_or(i64::MAX), i64::unsigned_abs;
    Money: |Money(nanos)| nanos, Money;
    Timestamp: |Timestamp(milliseconds)| milliseconds, Timestamp;
}

/// Stores types as the text that their `Display` and `FromStr` agree on.
macro_rules! stored_as_text {
    ($($type:ty),+) => {$(
        impl ToSql for $type {
            const NULL: Param = Param::Text(None);

            fn to_sql(&self) -> Param {
                text_param(self.to_string())
            }
        }

        impl FromSql for $type {
            fn from_sql(row: &Row, column: &str) -> Result<Option<Self>> {
                let parse = |text: String| text.parse().map_err(Error::internal);
                row.optional(column)?.map(parse).transpose()
            }
        }
    )+};
}

stored_as_text!(UserId, KeyId, CallId, JobId, ExperimentId, CandidateId, ScenarioId, RunId, ModelRef);
stored_as_text!(ReviewId, ThreadId, CommentId, ReplyId, ReviewKind, KeyRole);
stored_as_text!(TableId, PipelineId, JudgmentId, JudgmentState);
stored_as_text!(LabId, MatchId, Effort, TrialState, TaskKind, MatchOutcome);
stored_as_text!(Role, Protocol, CostBasis, JobKind, JobState, ImportFormat, RunState, CallState, Purpose);
