//! `assay key`.

use std::{fmt::Display, str::FromStr};

use assay_core::{Context, support::now};
use assay_model::{
    Error, Money, Result, Timestamp,
    keys::{ApiKey, CreateKey, DeleteKey, KeyControls, KeyRole, ListKeys, ScanMode, UpdateKey},
    operations::Backend,
};

use super::{
    Exit,
    io::{Confirm, print},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a key. It is shown this once
    Create {
        name: String,
        #[command(flatten)]
        flags: Flags,
    },
    /// Change a key. `none` removes a limit
    Set {
        /// Its ID or its name
        key: String,
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        flags: Flags,
    },
    /// List keys, with what each has spent
    List,
    /// Revoke a key, and delete its kept text
    Revoke {
        /// Its ID or its name
        key: String,
        #[command(flatten)]
        confirm: Confirm,
    },
}

#[derive(clap::Args)]
pub struct Flags {
    /// gateway, member or admin [default: member, or gateway with a budget or allowed models]
    #[arg(long)]
    role: Option<KeyRole>,
    /// Dollars for a day in UTC; 0 freezes the key
    #[arg(long, value_name = "USD")]
    daily_budget: Option<Removable<Money>>,
    /// Dollars for a calendar month in UTC
    #[arg(long, value_name = "USD")]
    monthly_budget: Option<Removable<Money>>,
    /// The models, routes and aliases that it may call, where * stands for any text
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    allowed_models: Option<Vec<String>>,
    /// The most requests in any minute
    #[arg(long, value_name = "N")]
    requests_per_minute: Option<Removable<u32>>,
    /// A time in UTC, such as 2027-03-01, or days from now, such as 30d
    #[arg(long, value_name = "WHEN")]
    expires: Option<Removable<Expiry>>,
    /// The share of its routed requests that may be sampled for evaluation, from 0 to 0.2
    #[arg(long, value_name = "R")]
    shadow_eval_rate: Option<Removable<f64>>,
    /// off (the default), observe, redact or block
    #[arg(long, value_name = "MODE")]
    secret_scan: Option<ScanMode>,
    /// Keep its requests and answers, without their secrets, for 1 to 90 days
    #[arg(long, value_name = "N")]
    keep_text_days: Option<Removable<u32>>,
}

/// A value, or the word `none`.
#[derive(Clone)]
struct Removable<T>(Option<T>);

#[derive(Clone)]
struct Expiry(Timestamp);

impl Command {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Create { name, flags } => {
                let (role, controls) = flags.apply(KeyControls::default());
                let role =
                    role.unwrap_or(if controls.confines() { KeyRole::Gateway } else { KeyRole::Member });
                print(&context.create_key(CreateKey { name, role, controls }).await?)
            }
            Self::Set { key, name, flags } => {
                let old = find(context, &key).await?;
                let (role, controls) = flags.apply(old.controls);
                let (name, role) = (name.unwrap_or(old.name), role.unwrap_or(old.role));
                context
                    .update_key(UpdateKey { id: old.id, revision: old.revision, name, role, controls })
                    .await?;
                print(&find(context, &old.id.to_string()).await?)
            }
            Self::List => print(&context.list_keys(ListKeys {}).await?),
            Self::Revoke { key, confirm } => {
                let id = find(context, &key).await?.id;
                confirm.delete("key", id, context.delete_key(DeleteKey { id })).await
            }
        }
    }
}

pub async fn find(context: &Context, wanted: &str) -> Result<ApiKey> {
    let mut keys = context.list_keys(ListKeys {}).await?;
    keys.retain(|key| wanted.parse() == Ok(key.id) || key.name == wanted);
    if keys.len() > 1 {
        return Err(Error::invalid(format!(
            "more than one key is named {wanted}; give its ID from `assay key list`"
        )));
    }
    keys.pop().ok_or_else(|| Error::not_found(format_args!("the key {wanted}")))
}

impl Flags {
    fn apply(self, old: KeyControls) -> (Option<KeyRole>, KeyControls) {
        fn pick<T>(new: Option<Removable<T>>, old: Option<T>) -> Option<T> {
            new.map_or(old, |new| new.0)
        }
        let allowed_models =
            self.allowed_models.map(|names| if names == ["none"] { Vec::new() } else { names });
        let controls = KeyControls {
            expires_at: pick(self.expires, old.expires_at.map(Expiry)).map(|expiry| expiry.0),
            allowed_models: allowed_models.unwrap_or(old.allowed_models),
            requests_per_minute: pick(self.requests_per_minute, old.requests_per_minute),
            daily_budget_usd: pick(self.daily_budget, old.daily_budget_usd),
            monthly_budget_usd: pick(self.monthly_budget, old.monthly_budget_usd),
            shadow_eval_rate: pick(self.shadow_eval_rate, old.shadow_eval_rate),
            secret_scan: self.secret_scan.unwrap_or(old.secret_scan),
            keep_text_days: pick(self.keep_text_days, old.keep_text_days),
        };
        (self.role, controls)
    }
}

impl<T: FromStr<Err: Display>> FromStr for Removable<T> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        (!text.eq_ignore_ascii_case("none"))
            .then(|| text.parse().map_err(Error::invalid))
            .transpose()
            .map(Self)
    }
}

impl FromStr for Expiry {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.strip_suffix(['d', 'D']).and_then(|days| days.parse::<u16>().ok()) {
            Some(days) => Ok(Self(now().plus(i64::from(days) * Timestamp::DAY))),
            None => text.parse().map(Self),
        }
    }
}
