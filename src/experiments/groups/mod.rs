//! Grouping a candidate's edits by requirement, and splitting its diff to match.

#[cfg(test)]
mod tests;

use assay_model::{
    Error, Result,
    checks::excerpt,
    diff::Diff,
    experiments::{
        Candidate, EditGroup, EditSummary, GroupEdits, GroupedDiff, ListEdits, MAX_COMMENT_BYTES, MAX_GROUPS,
    },
};
use serde_json::{Value, json};
use url::Url;

use super::{patch, store};
use crate::{
    Context,
    diff::{Sides, blame::Blame},
    json, markdown, secrets,
    support::{blocking, short_text},
};

const MAX_SOURCES: usize = 20;

pub async fn list_edits(context: &Context, input: ListEdits) -> Result<Vec<EditSummary>> {
    let candidate = store::candidate(&context.db, input.experiment, input.candidate).await?;
    let base = store::base(&context.db, input.experiment).await?;
    blocking(move || patch::summarise(&base.request, &candidate.patch)).await
}

pub async fn group_edits(context: &Context, input: GroupEdits) -> Result<Candidate> {
    let GroupEdits { experiment, candidate: id, revision, groups } = input;
    context.allow_changes_to(experiment)?;
    let candidate = store::candidate(&context.db, experiment, id).await?;
    let base = store::base(&context.db, experiment).await?;
    let groups = blocking(move || checked(&base.request, &candidate.patch, groups)).await?;
    if !store::set_groups(&context.db, id, revision, &groups).await? {
        return Err(Error::stale("the candidate's grouping"));
    }
    store::candidate(&context.db, experiment, id).await
}

/// Reads a JSON array of groups, or a single one. `name` reads as a noun: `groups.json`.
pub fn parse_groups(text: &str, name: &str) -> Result<Vec<EditGroup>> {
    if text.trim_start().starts_with('{') {
        Ok(vec![json::parse(text, name)?])
    } else {
        json::parse(text, name)
    }
}

/// Validates groups against the patch whose operations they name.
pub fn checked(source: &Value, patch: &[Value], groups: Vec<EditGroup>) -> Result<Vec<EditGroup>> {
    if groups.is_empty() {
        return Ok(groups);
    }
    if groups.len() > MAX_GROUPS {
        return Err(Error::invalid(format!("a candidate has at most {MAX_GROUPS} groups")).at("groups"));
    }
    secrets::refuse_credentials(&json!(groups), "the grouping").map_err(|error| error.at("groups"))?;
    let tidy = |(index, group)| tidied(group).map_err(|error| in_group(index, error));
    let groups = groups.into_iter().enumerate().map(tidy).collect::<Result<Vec<_>>>()?;

    let changed = patch::apply(source, patch)?;
    let sides = Sides::of_json(Some(source), Some(&changed));
    let shares = shares(source, patch, &groups, &sides, &sides.compare())?;
    match shares[..groups.len()].iter().position(|share| share.blocks.is_empty()) {
        Some(index) => {
            let cause = "its edits leave no trace in the diff; they change nothing, or later edits undo them";
            Err(in_group(index, Error::invalid(cause)))
        }
        None => Ok(groups),
    }
}

/// `diff` is the comparison of `sides`, which are the source and the patched source.
pub fn split(source: &Value, candidate: &Candidate, sides: &Sides, diff: &Diff) -> Result<Vec<GroupedDiff>> {
    if candidate.groups.is_empty() {
        return Ok(Vec::new());
    }
    let others = EditGroup { requirement: "Other edits".to_owned(), ..EditGroup::default() };
    let shares = shares(source, &candidate.patch, &candidate.groups, sides, diff)?;
    let groups = candidate.groups.iter().cloned().chain([others]).zip(shares);
    let grouped = groups.filter(|(_, diff)| !diff.blocks.is_empty()).map(|(group, diff)| GroupedDiff {
        requirement: group.requirement,
        rationale: markdown::rendered(group.rationale),
        expected_effect: markdown::rendered(group.expected_effect),
        sources: group.sources,
        diff,
    });
    Ok(grouped.collect())
}

/// A diff for each group, and a last one for the edits in none.
fn shares(
    source: &Value,
    patch: &[Value],
    groups: &[EditGroup],
    sides: &Sides,
    diff: &Diff,
) -> Result<Vec<Diff>> {
    let owners = owners(patch, groups)?;
    let mut blame = Blame::new(source);
    patch::trace(source, patch, |edit, document, touch| blame.record(document, touch, owners[edit]))?;
    Ok(blame.shares(sides, diff, groups.len() + 1))
}

/// The index of each operation's group, or the number of groups where it has none.
fn owners(patch: &[Value], groups: &[EditGroup]) -> Result<Vec<usize>> {
    let mut owners = vec![groups.len(); patch.len()];
    for (index, group) in groups.iter().enumerate() {
        for &edit in &group.edits {
            let cause = match owners.get_mut(edit as usize) {
                Some(owner) if *owner == groups.len() => {
                    *owner = index;
                    continue;
                }
                Some(owner) => format!("edit {edit} is already in group {}", *owner + 1),
                None => format!(
                    "there is no edit {edit}; the patch's operations are numbered from 0 to {}",
                    patch.len().saturating_sub(1)
                ),
            };
            return Err(in_group(index, Error::invalid(cause)));
        }
    }
    Ok(owners)
}

fn tidied(group: EditGroup) -> Result<EditGroup> {
    let requirement = short_text(&group.requirement, "requirement")?;
    if group.edits.is_empty() {
        return Err(Error::invalid("it has no edits; give it one, or remove it"));
    }
    let texts = [&group.rationale, &group.expected_effect].into_iter().chain(&group.sources);
    if texts.map(String::len).sum::<usize>() > MAX_COMMENT_BYTES || group.sources.len() > MAX_SOURCES {
        let limit = MAX_COMMENT_BYTES >> 10;
        return Err(Error::invalid(format!(
            "a group holds at most {limit} KiB of text and {MAX_SOURCES} sources"
        )));
    }
    let sources = group.sources.iter().map(|source| link(source.trim())).collect::<Result<_>>()?;
    Ok(EditGroup { requirement, sources, ..group })
}

fn link(source: &str) -> Result<String> {
    let url = Url::parse(source).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| {
        let source = excerpt(source);
        Error::invalid(format!(
            "the source `{source}` is not an http or https link; name a file in the rationale"
        ))
    })?;
    if url.password().is_some() || url.query_pairs().any(|(name, _)| secrets::is_credential_parameter(&name))
    {
        return Err(Error::invalid("a source link carries a credential; remove it"));
    }
    Ok(url.into())
}

fn in_group(index: usize, error: Error) -> Error {
    error.within(format_args!("group {}", index + 1)).at(&format!("groups.{index}"))
}
