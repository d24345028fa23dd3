//! Validates a bundle whole: each record as if it were made here, and every reference between them.

use std::{
    collections::{HashMap, HashSet},
    fmt::Display,
    hash::Hash,
};

use assay_model::{
    Error, ErrorKind, ExperimentId, JobId, MAX_BODY_BYTES, MAX_IMPORT_BYTES, Money, Result,
    checks::CheckResult,
    conversation::Reply,
    experiments::{CreateCandidate, CreateScenario, MAX_BATCH_RUNS, Observer, RunState},
    jobs::JobKind,
};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::format::{Batch, Bundle, Job, Raw, Run, RunOutput};
use crate::{
    experiments::{changes, discussion, import, observers},
    judging,
    support::{sha256, short_text},
};

pub fn check(bundle: &Bundle) -> Result<()> {
    short_text(&bundle.experiment.title, "title")?;
    check_changes(bundle)?;
    let jobs = index("jobs", &bundle.jobs, |job| job.id)?;
    check_jobs(bundle, &jobs)?;
    check_runs(bundle, &jobs)?;
    check_discussion(bundle, &jobs)
}

fn check_changes(bundle: &Bundle) -> Result<()> {
    let (experiment, protocol): (ExperimentId, _) = (bundle.experiment.id, bundle.experiment.protocol);
    let source = &bundle.source;
    if source.original.len().max(source.response.as_ref().map_or(0, String::len)) > MAX_IMPORT_BYTES {
        return Err(Error::too_large("the source", MAX_IMPORT_BYTES));
    }
    let request: Value = parsed(&source.request, "the source's request")?;
    require(import::has_prompt(&request), "the source's request has neither `messages` nor `input`")?;
    if request.to_string().len() > MAX_BODY_BYTES {
        return Err(Error::too_large("the source's request", MAX_BODY_BYTES));
    }
    each("candidates", &bundle.candidates, |candidate| {
        let input = CreateCandidate {
            experiment,
            label: candidate.label.clone(),
            rationale: candidate.rationale.clone(),
            patch: parsed(&candidate.patch, "patch")?,
            edits: Vec::new(),
            groups: parsed(&candidate.edit_groups, "edit_groups")?,
        };
        let groups = input.groups.clone();
        let made = changes::new_candidate(protocol, &request, input, String::new())?;
        require(made.groups == groups, "a group's requirement or source link is not as Assay writes it")
    })?;
    each("scenarios", &bundle.scenarios, |scenario| {
        let (patch, checks) = (parsed(&scenario.patch, "patch")?, parsed(&scenario.checks, "checks")?);
        let input =
            CreateScenario { experiment, label: scenario.label.clone(), patch, edits: Vec::new(), checks };
        changes::new_scenario(protocol, &request, input, String::new()).map(drop)
    })
}

fn check_jobs(bundle: &Bundle, jobs: &HashMap<JobId, &Job>) -> Result<()> {
    let batches = index("batches", &bundle.batches, |batch| batch.id)?;
    let dispatches = index("dispatches", &bundle.dispatches, |dispatch| dispatch.id)?;
    each("jobs", &bundle.jobs, |job| {
        require(!job.state.is_active(), "it is still running")?;
        require(job.done <= job.total && job.total <= MAX_BATCH_RUNS, "its progress is out of range")?;
        let kinds = (batches.contains_key(&job.id), dispatches.contains_key(&job.id));
        let expected = (job.kind == JobKind::Replay, job.kind == JobKind::Agent);
        require(kinds == expected, "it does not have exactly one batch or dispatch of its kind")
    })?;
    each("batches", &bundle.batches, |batch| {
        find(jobs, batch.id, "job")?;
        optional::<Vec<Observer>>(batch.observers.as_ref(), "observers").map(drop)
    })?;
    // The store sums these.
    let jobs = bundle.jobs.iter().flat_map(|job| [job.spent, job.cap]);
    let amounts = jobs.chain(bundle.runs.iter().filter_map(|run| run.cost));
    let total = amounts.map(|Money(amount)| i128::from(amount).abs()).sum::<i128>();
    require(total < i128::from(i64::MAX / 2), "its costs are out of range")
}

fn check_runs(bundle: &Bundle, jobs: &HashMap<JobId, &Job>) -> Result<()> {
    let batches: HashMap<_, &Batch> = index("batches", &bundle.batches, |batch| batch.id)?;
    let candidates = index("candidates", &bundle.candidates, |candidate| candidate.id)?;
    let scenarios = index("scenarios", &bundle.scenarios, |scenario| scenario.id)?;
    let requests = index("run_requests", &bundle.run_requests, |request| (request.batch_id, &request.hash))?;
    let runs = index("runs", &bundle.runs, |run| run.id)?;
    let outputs = index("run_outputs", &bundle.run_outputs, |output| output.run_id)?;
    index("runs", &bundle.runs, |run| (run.batch_id, run.position))?;

    each("run_requests", &bundle.run_requests, |request| {
        find(&batches, request.batch_id, "batch")?;
        require(
            sha256(&request.body) == request.hash,
            "its body does not match its hash, so it has been altered",
        )?;
        serde_json::from_str::<IgnoredAny>(&request.body)
            .map(drop)
            .map_err(|error| Error::invalid(error).within("body"))
    })?;
    each("run_outputs", &bundle.run_outputs, |output| find(&runs, output.run_id, "run").map(drop))?;
    let mut sizes: HashMap<JobId, u32> = HashMap::new();
    each("runs", &bundle.runs, |run| {
        find(&batches, run.batch_id, "batch")?;
        run.candidate_id.map(|id| find(&candidates, id, "candidate")).transpose()?;
        run.scenario_id.map(|id| find(&scenarios, id, "scenario")).transpose()?;
        require(
            requests.contains_key(&(run.batch_id, &run.request_hash)),
            "its request is not in the bundle",
        )?;
        require(run.position < MAX_BATCH_RUNS, "its position is out of range")?;
        *sizes.entry(run.batch_id).or_default() += 1;
        check_result(run, outputs.get(&run.id).copied())
    })?;
    each("batches", &bundle.batches, |batch| {
        let (size, total) = (sizes.get(&batch.id).copied().unwrap_or(0), jobs[&batch.id].total);
        require(size == total, format_args!("it has {size} runs, but its job says {total}"))
    })
}

fn check_result(run: &Run, output: Option<&RunOutput>) -> Result<()> {
    let field = |field: fn(&RunOutput) -> Option<&Raw>| output.and_then(field);
    let reply: Option<Reply> = optional(field(|output| output.reply.as_ref()), "reply")?;
    require(
        reply.is_some() || !run.state.has_reply(),
        format_args!("it is {}, but has no reply", run.state),
    )?;
    let checks: Vec<CheckResult> =
        optional(field(|output| Some(&output.checks)), "checks")?.unwrap_or_default();
    let is_verdict = matches!(run.state, RunState::Passed | RunState::Failed);
    require(
        !is_verdict || judging::run_state(&checks) == run.state,
        format_args!("it is {}, but its check results say otherwise", run.state),
    )?;
    let evidence: Option<Vec<_>> = optional(run.external_evidence.as_ref(), "external_evidence")?;
    let tracking = optional(field(|output| output.tracking.as_ref()), "tracking")?;
    observers::check_imported_evidence(&evidence.unwrap_or_default(), tracking.as_ref())
}

fn check_discussion(bundle: &Bundle, jobs: &HashMap<JobId, &Job>) -> Result<()> {
    let reviews = index("reviews", &bundle.reviews, |review| review.id)?;
    let threads = index("threads", &bundle.threads, |thread| thread.id)?;
    let dispatches = index("dispatches", &bundle.dispatches, |dispatch| dispatch.id)?;
    let places = index("comments", &bundle.comments, |comment| (comment.review_id, comment.position))?;
    index("comments", &bundle.comments, |comment| comment.id)?;
    index("replies", &bundle.replies, |reply| reply.id)?;
    index("dispatch_output", &bundle.dispatch_output, |chunk| (chunk.dispatch_id, chunk.position))?;

    each("reviews", &bundle.reviews, |review| match review.summary.as_str() {
        "" => Ok(()),
        summary => discussion::check_text(summary, "summary", "summary"),
    })?;
    let commented: HashSet<_> = bundle.comments.iter().map(|comment| comment.thread_id).collect();
    each("threads", &bundle.threads, |thread| require(commented.contains(&thread.id), "it has no comment"))?;
    each("comments", &bundle.comments, |comment| {
        find(&reviews, comment.review_id, "review")?;
        find(&threads, comment.thread_id, "thread")?;
        let follows = |previous| places.contains_key(&(comment.review_id, previous));
        require(
            comment.position.checked_sub(1).is_none_or(follows),
            "the comment before it is not in the bundle",
        )?;
        discussion::check_text(&comment.body, "comment", "text")
    })?;
    each("replies", &bundle.replies, |reply| {
        find(&reviews, reply.review_id, "review")?;
        let exists = |index| places.contains_key(&(reply.review_id, index));
        require(reply.comment_index.is_none_or(exists), "its comment is not in the bundle")?;
        discussion::check_text(&reply.body, "reply", "text")
    })?;
    each("dispatches", &bundle.dispatches, |dispatch| {
        find(jobs, dispatch.id, "job")?;
        find(&reviews, dispatch.review_id, "review").map(drop)
    })?;
    let mut lengths: HashMap<JobId, u32> = HashMap::new();
    each("dispatch_output", &bundle.dispatch_output, |chunk| {
        find(&dispatches, chunk.dispatch_id, "dispatch")?;
        let length = lengths.entry(chunk.dispatch_id).or_default();
        require(std::mem::replace(length, *length + 1) == chunk.position, "it is out of order")
    })
}

/// Puts `list[index]` in front of an error.
fn each<'a, T>(list: &str, records: &'a [T], mut check: impl FnMut(&'a T) -> Result<()>) -> Result<()> {
    records.iter().enumerate().try_for_each(|(index, record)| {
        check(record)
            .map_err(|error| Error::new(ErrorKind::Invalid, format_args!("{list}[{index}]: {error}")))
    })
}

fn index<'a, T, K: Hash + Eq>(
    list: &str,
    records: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Result<HashMap<K, &'a T>> {
    let mut found = HashMap::with_capacity(records.len());
    each(list, records, |record| {
        require(found.insert(key(record), record).is_none(), "it repeats an earlier one")
    })?;
    Ok(found)
}

fn find<K: Hash + Eq + Display, T: Copy>(records: &HashMap<K, T>, id: K, noun: &str) -> Result<T> {
    records.get(&id).copied().ok_or_else(|| Error::invalid(format!("its {noun} {id} is not in the bundle")))
}

/// As the store will read it.
fn parsed<T: DeserializeOwned>(raw: &Raw, name: &str) -> Result<T> {
    serde_json::from_str(raw.0.get()).map_err(|error| Error::invalid(error).within(name))
}

fn optional<T: DeserializeOwned>(raw: Option<&Raw>, name: &str) -> Result<Option<T>> {
    raw.map(|raw| parsed(raw, name)).transpose()
}

fn require(condition: bool, fault: impl Display) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::invalid(fault)) }
}
