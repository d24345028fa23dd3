//! `scripts/bench operators`: the semantic operators' quality, calls and time, through the command line, against the
//! oracle. `docs/operators.md` has the figures.

mod clusters;
mod harness;
mod others;
mod scale;

#[tokio::main]
async fn main() -> harness::Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let wants = |part: &str| wanted.is_empty() || wanted.iter().any(|name| name == part);
    if wants("clusters") {
        clusters::simulated().await?;
        clusters::recorded().await?;
    }
    if wants("headlines") {
        clusters::headlines().await?;
    }
    if wants("sort") {
        others::sort().await?;
    }
    if wants("taxonomy") {
        others::taxonomy().await?;
    }
    if wants("scale") {
        scale::run().await?;
    }
    Ok(())
}
