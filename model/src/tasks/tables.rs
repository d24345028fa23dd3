//! Users' tables. `POST /upload/table` takes a file of any size as the part `file`, and gives a [`DataTable`].

use crate::{TableId, Timestamp, experiments::SourceCredentials};

pub const MAX_TABLE_ROWS: u32 = 2_000_000;
pub const MAX_TABLE_COLUMNS: usize = 1_000;
pub const PREVIEW_ROWS: u32 = 20;

keywords! {
    /// The spelling is the file's extension.
    pub enum TableFormat as "table format" {
        Csv = "csv", "CSV";
        Tsv = "tsv", "TSV";
        Lines = "jsonl", "JSON Lines";
        Json = "json", "JSON";
        Xlsx = "xlsx", "Excel";
    }
}

keywords! {
    pub enum Paging as "kind of paging" {
        None = "none", "One answer holds everything";
        Page = "page", "Page numbers";
        Offset = "offset", "Row offsets";
        Cursor = "cursor", "A cursor in each answer";
        Link = "link", "A link in each answer";
    }
}

inputs! {
    /// Rows that stay where they are until a run asks for them.
    #[serde(rename_all = "snake_case")]
    pub enum Connector {
        /// On the server. Outside the command line, only within the workspace's folder `tables`.
        File { path: String },
        /// `url_env` names the environment variable that holds the database's URL.
        Postgres { url_env: String, query: String },
        Http(HttpConnector),
    }

    pub struct HttpConnector {
        /// Of the first page.
        pub url: String,
        #[serde(default)]
        pub credentials: SourceCredentials,
        /// A JSON Pointer to the list of rows. Without it, the answer's one list of objects.
        pub rows_at: Option<String>,
        pub paging: Paging,
        /// The query parameter for the page, offset or cursor, if it has another name than that.
        pub parameter: Option<String>,
        /// A JSON Pointer to the next cursor or link.
        pub next_at: Option<String>,
        /// A JSON Pointer to the number of rows, which lets a sample draw pages from all over.
        pub total_at: Option<String>,
    }
}

records! {
    pub struct DataTable {
        pub id: TableId,
        pub name: String,
        pub format: TableFormat,
        /// Of a CSV file.
        pub separator: char,
        pub columns: Vec<String>,
        /// `None` where a connector does not say.
        pub rows: Option<u32>,
        /// A column named like a key, whose values all differ.
        pub suggested_key: Option<String>,
        pub connector: Option<Connector>,
        pub created_by: String,
        pub created_at: Timestamp,
    }

    pub struct TablePreview {
        pub table: DataTable,
        /// An upload's first rows, or a sample from when the connector was made.
        pub rows: Vec<Vec<String>>,
    }
}

inputs! {
    pub struct ListTables {}

    pub struct GetTable {
        pub id: TableId,
    }

    pub struct ImportTable {
        pub name: String,
        /// CSV, JSON or JSON Lines.
        pub text: String,
    }

    pub struct ConnectTable {
        pub name: String,
        pub connector: Connector,
    }

    pub struct DeleteTable {
        pub id: TableId,
    }
}
