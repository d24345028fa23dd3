//! The policy behind `auto:intelligence`: how good each model is at each kind of task.

use std::collections::BTreeMap;

use crate::{Timestamp, providers::ModelRef};

keywords! {
    pub enum TaskKind as "task" {
        Coding = "coding", "Coding";
        Extraction = "extraction", "Extraction";
        Writing = "writing", "Writing";
        Reasoning = "reasoning", "Reasoning";
        Chat = "chat", "Chat";
    }
}

keywords! {
    /// How the policy's models are ordered for a request.
    #[derive(Default)]
    pub enum Profile as "profile" {
        #[default]
        Quality = "quality", "Quality: by task score, then tier, then speed";
        Balanced = "balanced", "Balanced: as listed";
        Fast = "fast", "Fast: by the time for 512 tokens";
    }
}

keywords! {
    pub enum Capability as "capability" {
        Tools = "tools", "Tools";
        Vision = "vision", "Images";
        Json = "json", "JSON output";
    }
}

records! {
    #[serde(default, deny_unknown_fields)]
    pub struct Policy {
        pub models: Vec<PolicyModel>,
        /// For requests that name none.
        pub profile: Profile,
        pub subscription_only: bool,
        /// A request can lower this and the next two, and never raise them.
        pub max_attempts: u32,
        /// How often invalid JSON or tool calls may send a request on to a higher tier.
        pub max_escalations: u32,
        /// No further attempt starts after this time.
        pub deadline_ms: u32,
    }

    #[serde(deny_unknown_fields)]
    pub struct PolicyModel {
        pub model: ModelRef,
        #[serde(default)]
        pub disabled: bool,
        /// From 0 to 100. A model without a score for a task comes after those with one.
        #[serde(default)]
        pub task_scores: BTreeMap<TaskKind, u8>,
        /// Higher is stronger.
        #[serde(default)]
        pub tier: u8,
        /// Requests that need one of these go elsewhere.
        #[serde(default)]
        pub lacks: Vec<Capability>,
        /// In tokens. Longer requests go elsewhere.
        pub context_window: Option<u32>,
        pub latency_ms: Option<u32>,
        pub tokens_per_second: Option<u32>,
    }

    pub struct PolicyVersion {
        /// 0 until a policy is saved.
        pub version: u32,
        pub policy: Policy,
        pub created_by: String,
        pub created_at: Timestamp,
    }

    pub struct PolicyHistory {
        pub current: PolicyVersion,
        /// Up to 20, newest first. Saving one again restores it.
        pub earlier: Vec<PolicyVersion>,
    }
}

inputs! {
    pub struct GetPolicy {}

    pub struct SavePolicy {
        /// The current version, which this one follows.
        pub version: u32,
        pub policy: Policy,
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            models: Vec::new(),
            profile: Profile::default(),
            subscription_only: false,
            max_attempts: 3,
            max_escalations: 1,
            deadline_ms: 45_000,
        }
    }
}

impl PolicyModel {
    pub fn unscored(model: ModelRef) -> Self {
        Self {
            model,
            disabled: false,
            task_scores: BTreeMap::new(),
            tier: 0,
            lacks: Vec::new(),
            context_window: None,
            latency_ms: None,
            tokens_per_second: None,
        }
    }
}
