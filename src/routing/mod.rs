//! From the name that a client sends to the model that answers: resolve, plan, and walk the plan.

mod answer;
mod checks;
mod classify;
mod definitions;
mod eligibility;
mod free;
mod intelligence;
mod plan;
mod policy;
mod store;
mod table;
mod walk;

pub use answer::{Answer, Whole};
pub use classify::classify;
pub use definitions::check_model;
pub use plan::{Plan, Wishes};
pub use policy::{current as current_policy, revise as revise_policy};
pub use table::{Destination, Router, Table, matches};
pub use walk::{Answered, Errand};

pub(crate) mod operations {
    pub use super::{
        definitions::{delete_route, list_routes, save_route},
        policy::{get_policy, save_policy},
    };
}
