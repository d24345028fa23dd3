//! Shadow evaluation and the league, from gateway traffic to a changed policy.

mod data;
mod proposals;
mod runs;
mod sampling;
mod support;
mod votes;
