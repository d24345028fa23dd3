//! What a step made, and why.
//!
//! `GET /download/results/RUN/TASK?format=F&rows=R` gives it as a file. `F` is a [`TableFormat`](super::TableFormat),
//! the table's own unless given, and `R` an [`ExportRows`].

use crate::{JobId, JudgmentId, Money, Timestamp, providers::ModelRef};

pub const RESULT_PAGE_ROWS: u32 = 100;

keywords! {
    #[derive(Default)]
    pub enum ExportRows as "choice of rows" {
        /// The table's own rows with their cells unchanged, and the columns that tasks added.
        #[default]
        Input = "input", "Original rows with the results";
        /// As the task left them: cleaned, contracted, and with the columns selected.
        Output = "output", "The task's own output";
    }
}

keywords! {
    pub enum RowStatus as "row status" {
        /// In a cluster with other rows.
        Matched = "matched", "Matched";
        /// In a cluster of its own.
        Unique = "unique", "Unique";
        Done = "done", "Done";
        /// Work on it is unfinished, so what it shows may be lacking.
        Unchecked = "unchecked", "Unchecked";
    }
}

keywords! {
    pub enum JudgmentState as "judgment state" {
        Answered = "answered", "Answered";
        Invalid = "invalid", "Invalid answer";
        Failed = "failed", "Failed";
        /// It may have reached the model, but its answer was never saved.
        Interrupted = "interrupted", "Interrupted";
    }
}

keywords! {
    /// Why two rows are in one cluster, or are not. The first four are merges.
    pub enum PairReason as "reason" {
        Contracted = "contracted", "They were contracted earlier, as exact duplicates";
        Identical = "identical", "They are the same in every column that the model sees";
        Judged = "judged", "The model judged them the same";
        Implied = "implied", "Other rows link them";
        Different = "different", "The model judged them, or other members of their clusters, different";
        BelowThreshold = "below_threshold", "The model judged them the same, with a confidence below the threshold";
        Contradicted = "contradicted", "The model judged them the same, but other answers outweigh that";
        Doubted = "doubted", "The model judged them the same, but such answers on rows like these are more often wrong";
        ThinBridge = "thin_bridge", "The model judged them the same, but no other members confirmed it";
        Gated = "gated", "The gate kept them from the model";
        Unlikely = "unlikely", "They are somewhat alike, but too unlikely a match to ask about";
        Incomplete = "incomplete", "The work on them is unfinished";
        NoCandidate = "no_candidate", "They have too little in common to be compared";
    }
}

records! {
    /// Clusters come largest first, a tree depth first, and a ranking from its top.
    pub struct ResultPage {
        pub columns: Vec<String>,
        pub rows: Vec<ResultRow>,
        /// That pass the filters.
        pub total: u32,
    }

    pub struct ResultRow {
        pub key: String,
        pub cells: Vec<String>,
        pub status: RowStatus,
        /// The keys of the rows that were contracted into it.
        pub members: Vec<String>,
        /// Its cluster's number and size.
        pub cluster: Option<(u32, u32)>,
        /// In a tree. A root has 0.
        pub depth: u32,
    }

    pub struct PairExplanation {
        pub is_merged: bool,
        pub reason: PairReason,
        /// The two rows, with every column but the key and the cluster.
        pub rows: Vec<HandRow>,
        /// From 0 to 1, where the index paired them.
        pub similarity: Option<f32>,
        /// The hands that held both.
        pub judgments: Vec<HandJudgment>,
    }

    /// One call: a hand of rows, and what the model said of it.
    pub struct HandJudgment {
        pub id: JudgmentId,
        pub state: JudgmentState,
        pub model: ModelRef,
        pub prompt_revision: Option<u32>,
        pub hand: Vec<HandRow>,
        pub findings: Vec<Finding>,
        /// What was wrong.
        pub error: Option<String>,
        /// The answer as it came, where it was invalid.
        pub raw: Option<String>,
        pub cost_usd: Option<Money>,
        /// Another run paid for it.
        pub is_reused: bool,
        pub simulated: bool,
        pub created_at: Timestamp,
    }

    pub struct HandRow {
        /// `None` for a row of a reused hand that this run does not have.
        pub key: Option<String>,
        pub fields: Vec<(String, String)>,
    }

    /// One statement in an answer.
    pub struct Finding {
        /// Places in the hand, from 0: a group's rows, a narrower and a broader row, a ranking, or one row.
        pub rows: Vec<u32>,
        /// What was said of one row: its verdict, label or fields.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub value: Option<serde_json::Value>,
        pub confidence: f32,
        pub reason: String,
    }

    pub struct JudgmentPage {
        pub judgments: Vec<HandJudgment>,
        pub next: Option<JudgmentId>,
    }
}

inputs! {
    pub struct GetResults {
        pub run: JobId,
        pub task: String,
        /// In any cell or the key, in any case. It finds whole clusters.
        pub search: Option<String>,
        pub status: Option<RowStatus>,
        #[serde(default)]
        pub offset: u32,
    }

    /// Of a SemCluster step, by the rows' keys.
    pub struct ExplainPair {
        pub run: JobId,
        pub task: String,
        pub left: String,
        pub right: String,
    }

    pub struct ListJudgments {
        pub run: JobId,
        pub task: String,
        /// Only the hands that held the row with this key.
        pub key: Option<String>,
        #[serde(default)]
        pub incomplete_only: bool,
        pub after: Option<JudgmentId>,
    }

    pub struct OpenJudgment {
        pub id: JudgmentId,
    }
}

impl PairReason {
    pub fn is_merge(self) -> bool {
        self <= Self::Implied
    }
}
