//! Routes: names that clients send as a model, and the models behind them.

use crate::{Timestamp, providers::ModelRef};

pub const INTELLIGENCE: &str = "auto:intelligence";
/// These exist without being defined, over every model that costs nothing.
pub const FREE_POOLS: [&str; 3] = ["free:text", "free:vision", "free:json"];

keywords! {
    /// In the order in which they run.
    pub enum CascadeCheck as "check" {
        Complete = "complete", "Complete: not empty, and not cut off";
        Json = "json", "JSON: valid, and true to the schema, where the request asks for JSON";
        Tools = "tools", "Tools: calls name an offered tool, with valid arguments";
        NoRefusal = "no_refusal", "No refusal";
        Agreement = "agreement", "Agreement: a second call gives the same short answer";
        Judge = "judge", "Judge: a model scores the answer highly enough";
    }
}

records! {
    #[serde(rename_all = "snake_case")]
    pub enum RoutePlan {
        /// Another name for a route or a `PROVIDER:MODEL`.
        Alias(String),
        /// The first model that does not refuse.
        Auto(Vec<ModelRef>),
        Cascade(Cascade),
        /// The first of these models that costs nothing and does not refuse.
        Free(Vec<ModelRef>),
    }

    /// The first tier whose answer passes the checks. The last tier is not checked.
    #[serde(deny_unknown_fields)]
    pub struct Cascade {
        pub tiers: Vec<Tier>,
        pub checks: Vec<CascadeCheck>,
        /// For the check `judge`.
        pub judge: Option<CascadeJudge>,
    }

    #[serde(deny_unknown_fields)]
    pub struct Tier {
        pub model: ModelRef,
        /// Lowers the request's own limit.
        pub max_output_tokens: Option<u32>,
    }

    #[serde(deny_unknown_fields)]
    pub struct CascadeJudge {
        pub model: ModelRef,
        /// From 0 to 10.
        pub min_score: u8,
    }

    pub struct NamedRoute {
        pub name: String,
        pub plan: RoutePlan,
        /// Passes over every metered model.
        pub subscription_only: bool,
        /// 0 for a free pool that nobody has defined.
        pub revision: u32,
    }

    /// A model, or all of a provider's, that routes pass over for now.
    pub struct Cooldown {
        pub provider: String,
        pub model: Option<String>,
        pub cause: String,
        pub until: Timestamp,
    }

    pub struct RouteList {
        pub routes: Vec<NamedRoute>,
        /// Those of the process that answers.
        pub cooldowns: Vec<Cooldown>,
    }
}

inputs! {
    pub struct ListRoutes {}

    pub struct SaveRoute {
        /// `auto:NAME`, `cascade:NAME` or `free:NAME`. An alias takes any name, where `*` stands for any text.
        pub name: String,
        /// 0 adds the route.
        #[serde(default)]
        pub revision: u32,
        pub plan: RoutePlan,
        #[serde(default)]
        pub subscription_only: bool,
    }

    pub struct DeleteRoute {
        pub name: String,
    }
}

impl Cascade {
    pub const DEFAULT_CHECKS: [CascadeCheck; 4] =
        [CascadeCheck::Complete, CascadeCheck::Json, CascadeCheck::Tools, CascadeCheck::NoRefusal];
}

impl CascadeJudge {
    pub const DEFAULT_MIN_SCORE: u8 = 7;
}

impl RoutePlan {
    /// The models that may answer, in order. An alias has none of its own.
    pub fn models(&self) -> Vec<&ModelRef> {
        match self {
            Self::Alias(_) => Vec::new(),
            Self::Auto(models) | Self::Free(models) => models.iter().collect(),
            Self::Cascade(cascade) => cascade.tiers.iter().map(|tier| &tier.model).collect(),
        }
    }
}
