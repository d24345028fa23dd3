//! API keys, and what each may do at the gateway.

use crate::{
    KeyId, Money, Timestamp,
    auth::{Role, Secret},
};

pub const MAX_SHADOW_EVAL_RATE: f64 = 0.2;
/// Also how long the list of requests reaches back.
pub const MAX_KEPT_DAYS: u32 = 90;

keywords! {
    /// Every key can call the gateway. The last two can also call the HTTP API, with that role.
    pub enum KeyRole as "role" {
        Gateway = "gateway", "Gateway only";
        Member = "member", "Member";
        Admin = "admin", "Administrator";
    }
}

keywords! {
    /// What the gateway does about secrets in a key's requests.
    #[derive(Default)]
    pub enum ScanMode as "scan mode" {
        #[default]
        Off = "off", "Do not scan";
        Observe = "observe", "Observe: note them, and send the request unchanged";
        Redact = "redact", "Redact: replace them before sending";
        Block = "block", "Block: refuse the request";
    }
}

records! {
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct KeyControls {
        pub expires_at: Option<Timestamp>,
        /// Models, routes and aliases, where `*` stands for any text. Empty allows all.
        pub allowed_models: Vec<String>,
        pub requests_per_minute: Option<u32>,
        /// For a day in UTC. 0 freezes the key.
        pub daily_budget_usd: Option<Money>,
        pub monthly_budget_usd: Option<Money>,
        /// The share of its routed requests that may be sampled for evaluation, from 0 to 0.2.
        pub shadow_eval_rate: Option<f64>,
        pub secret_scan: ScanMode,
        /// Keeps requests and answers, without their secrets, for this many days.
        pub keep_text_days: Option<u32>,
    }

    pub struct ApiKey {
        pub id: KeyId,
        pub name: String,
        pub role: KeyRole,
        /// The first characters of the key, to tell keys apart.
        pub prefix: String,
        /// The user who made it. The key goes with them, and never has more rights than they do.
        pub owner: Option<String>,
        pub controls: KeyControls,
        pub is_expired: bool,
        /// Known costs, with what calls in flight have reserved. This is what a budget counts.
        pub spent_today_usd: Money,
        pub spent_this_month_usd: Money,
        /// Calls whose cost is unknown, and so is not in the spending.
        pub unpriced_today: u64,
        pub unpriced_this_month: u64,
        /// Some of this month's calls were simulated.
        pub is_simulated: bool,
        pub created_at: Timestamp,
        pub revision: u32,
    }

    pub struct NewApiKey {
        pub id: KeyId,
        /// Shown this once: only its hash is stored.
        pub key: Secret,
    }
}

inputs! {
    pub struct ListKeys {}

    pub struct CreateKey {
        pub name: String,
        pub role: KeyRole,
        #[serde(default)]
        pub controls: KeyControls,
    }

    /// A shorter `keep_text_days` also applies to the text that is already kept.
    pub struct UpdateKey {
        pub id: KeyId,
        pub revision: u32,
        pub name: String,
        pub role: KeyRole,
        pub controls: KeyControls,
    }

    /// Also deletes its kept text. Its spending stays.
    pub struct DeleteKey {
        pub id: KeyId,
    }
}

impl KeyRole {
    /// `None` for a key that cannot call the HTTP API.
    pub fn in_api(self) -> Option<Role> {
        match self {
            Self::Gateway => None,
            Self::Member => Some(Role::Member),
            Self::Admin => Some(Role::Admin),
        }
    }
}

impl KeyControls {
    pub fn has_budget(&self) -> bool {
        self.daily_budget_usd.is_some() || self.monthly_budget_usd.is_some()
    }

    /// Whether it limits what can be called or spent. Replays over the HTTP API would escape that.
    pub fn confines(&self) -> bool {
        self.has_budget() || !self.allowed_models.is_empty()
    }
}

impl CreateKey {
    /// A key without controls.
    pub fn plain(name: &str, role: KeyRole) -> Self {
        Self { name: name.to_owned(), role, controls: KeyControls::default() }
    }
}
