//! The gateway, as applications call it.

mod budgets;
mod cascades;
mod endpoints;
mod faults;
mod intelligence;
mod keys;
mod optimize;
mod refusals;
mod routes;
pub mod support;
mod text;
mod traffic;
