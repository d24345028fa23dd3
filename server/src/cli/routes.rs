//! `assay route`.

use std::path::PathBuf;

use assay_core::{Context, json};
use assay_model::{
    Error, Result,
    operations::{Backend, prelude::*},
};

use super::{
    Exit,
    io::{self, Confirm, print},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add or replace a route. Any name but auto:…, cascade:… and free:… becomes an alias of one target
    Set {
        name: String,
        /// PROVIDER:MODEL, in the order in which they are tried
        #[arg(required = true, value_name = "MODEL")]
        models: Vec<String>,
        /// Pass over every metered model
        #[arg(long)]
        subscription_only: bool,
        #[command(flatten)]
        cascade: CascadeFlags,
    },
    /// Make a name that clients send stand for a route or a model. * stands for any text
    Alias {
        name: String,
        target: String,
        /// Pass over every metered model
        #[arg(long)]
        subscription_only: bool,
    },
    /// List routes and aliases
    List,
    /// Delete a route or an alias
    Remove {
        name: String,
        #[command(flatten)]
        confirm: Confirm,
    },
    /// Show the policy behind auto:intelligence, or replace it
    Policy {
        /// Save this JSON as the next version
        #[arg(long, value_name = "FILE")]
        file: Option<PathBuf>,
        /// Save an earlier version as the next
        #[arg(long, value_name = "VERSION", conflicts_with = "file")]
        restore: Option<u32>,
        /// Show the earlier versions too
        #[arg(long, conflicts_with_all = ["file", "restore"])]
        history: bool,
    },
    /// Set a model's task scores in the policy, adding the model if it is new
    Score {
        model: ModelRef,
        /// From 0 to 100, such as coding=85. The tasks are coding, extraction, writing, reasoning and chat
        #[arg(value_name = "TASK=SCORE", value_parser = score)]
        scores: Vec<(TaskKind, u8)>,
        /// Higher is stronger
        #[arg(long)]
        tier: Option<u8>,
    },
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "For a cascade")]
pub struct CascadeFlags {
    /// Of complete, json, tools, no_refusal, agreement and judge [default: the first four]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    checks: Option<Vec<CascadeCheck>>,
    /// The model that scores answers, which adds the check `judge`
    #[arg(long, value_name = "MODEL")]
    judge: Option<ModelRef>,
    /// The lowest passing score, from 0 to 10 [default: 7]
    #[arg(long, value_name = "N", requires = "judge")]
    min_score: Option<u8>,
    /// Output limits of the first tiers, in order
    #[arg(long, value_name = "N,N", value_delimiter = ',')]
    max_output_tokens: Vec<u32>,
}

impl Command {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Set { name, models, subscription_only, cascade } => {
                let kind = name.split_once(':').map_or("", |(kind, _)| kind);
                if kind != "cascade" && cascade != CascadeFlags::default() {
                    return Err(Error::invalid(
                        "checks, a judge and tiers' limits are for a route named cascade:NAME",
                    ));
                }
                let parsed = || models.iter().map(|model| model.parse()).collect::<Result<Vec<ModelRef>>>();
                let plan = match (kind, models.as_slice()) {
                    _ if name == INTELLIGENCE => {
                        return list_in_policy(context, parsed()?, subscription_only).await;
                    }
                    ("auto", _) => RoutePlan::Auto(parsed()?),
                    ("free", _) => RoutePlan::Free(parsed()?),
                    ("cascade", _) => RoutePlan::Cascade(cascade.over(parsed()?)?),
                    (_, [target]) => RoutePlan::Alias(target.clone()),
                    _ => {
                        return Err(Error::invalid(
                            "a route with several models is named auto:NAME, cascade:NAME or free:NAME",
                        ));
                    }
                };
                save(context, name, plan, subscription_only).await
            }
            Self::Alias { name, target, subscription_only } => {
                save(context, name, RoutePlan::Alias(target), subscription_only).await
            }
            Self::List => print(&context.list_routes(ListRoutes {}).await?.routes),
            Self::Remove { name, confirm } => {
                confirm.delete("route", &name, context.delete_route(DeleteRoute { name: name.clone() })).await
            }
            Self::Policy { file, restore, history } => {
                let known = context.get_policy(GetPolicy {}).await?;
                let policy = match (file, restore) {
                    (Some(file), _) => io::parse(Some(&file), read_policy)?,
                    (None, Some(version)) => {
                        let found = known.earlier.into_iter().find(|earlier| earlier.version == version);
                        found
                            .ok_or_else(|| Error::not_found(format_args!("the earlier version {version}")))?
                            .policy
                    }
                    (None, None) if history => return print(&known),
                    (None, None) => return print(&known.current),
                };
                print(&context.save_policy(SavePolicy { version: known.current.version, policy }).await?)
            }
            Self::Score { model, scores, tier } => {
                let PolicyVersion { version, mut policy, .. } =
                    context.get_policy(GetPolicy {}).await?.current;
                if policy.models.iter().all(|entry| entry.model != model) {
                    policy.models.push(PolicyModel::unscored(model.clone()));
                }
                if let Some(entry) = policy.models.iter_mut().find(|entry| entry.model == model) {
                    entry.task_scores.extend(scores);
                    entry.tier = tier.unwrap_or(entry.tier);
                }
                print(&context.save_policy(SavePolicy { version, policy }).await?)
            }
        }
    }
}

impl CascadeFlags {
    fn over(self, models: Vec<ModelRef>) -> Result<Cascade> {
        if self.max_output_tokens.len() > models.len() {
            return Err(Error::invalid("--max-output-tokens has more limits than the cascade has tiers"));
        }
        let mut limits = self.max_output_tokens.into_iter();
        let mut checks = self.checks.unwrap_or(Cascade::DEFAULT_CHECKS.to_vec());
        checks.extend(self.judge.is_some().then_some(CascadeCheck::Judge));
        let min_score = self.min_score.unwrap_or(CascadeJudge::DEFAULT_MIN_SCORE);
        Ok(Cascade {
            tiers: models.into_iter().map(|model| Tier { model, max_output_tokens: limits.next() }).collect(),
            checks,
            judge: self.judge.map(|model| CascadeJudge { model, min_score }),
        })
    }
}

async fn save(context: &Context, name: String, plan: RoutePlan, subscription_only: bool) -> Result<Exit> {
    let routes = context.list_routes(ListRoutes {}).await?.routes;
    let revision = routes.iter().find(|route| route.name == name.trim()).map_or(0, |route| route.revision);
    let route = context.save_route(SaveRoute { name, revision, plan, subscription_only }).await?;
    io::print_with_id(&route.name, &route)
}

/// A model that stays keeps its scores.
async fn list_in_policy(context: &Context, models: Vec<ModelRef>, subscription_only: bool) -> Result<Exit> {
    let PolicyVersion { version, policy, .. } = context.get_policy(GetPolicy {}).await?.current;
    let entry = |model: ModelRef| {
        policy
            .models
            .iter()
            .find(|entry| entry.model == model)
            .cloned()
            .unwrap_or(PolicyModel::unscored(model))
    };
    let policy = Policy { models: models.into_iter().map(entry).collect(), subscription_only, ..policy };
    io::print_with_id(INTELLIGENCE, &context.save_policy(SavePolicy { version, policy }).await?)
}

/// Takes what `assay route policy` prints, too.
fn read_policy(text: &str, name: &str) -> Result<Policy> {
    match json::parse::<serde_json::Value>(text, name)?.get("policy") {
        Some(policy) => json::parse(&format!("{policy:#}"), &format!("`policy` in {name}")),
        None => json::parse(text, name),
    }
}

fn score(text: &str) -> Result<(TaskKind, u8)> {
    let invalid = || Error::invalid("write a task and a score from 0 to 100, such as coding=85");
    let (task, score) = text.split_once('=').ok_or_else(invalid)?;
    Ok((task.parse()?, score.trim().parse().map_err(|_| invalid())?))
}
