//! The review page's diffs, and the snapshots that comments take of them.

mod outcome;
mod unified;

use assay_model::{
    Error, ErrorKind, ExperimentId, Result,
    experiments::{
        Anchor, Artifact, Candidate, CandidateRef, Comparison, GetDiff, Scenario, ScenarioRef, Side, Snapshot,
    },
};
use serde_json::Value;

pub use self::unified::UnifiedDiff;
use super::{groups, origin, patch, replay, store};
use crate::{
    Context,
    db::Db,
    diff::{Sides, quote::Quote},
    support::blocking,
};

const BASELINE: &str = "Baseline";
const ORIGINAL: &str = "Original";

/// What a diff is about. `None` is the baseline, or the original input.
struct Subject {
    experiment: ExperimentId,
    artifact: Artifact,
    candidate: Option<Candidate>,
    scenario: Option<Scenario>,
}

/// A diff before its lines are aligned.
struct Loaded {
    subject: Subject,
    labels: [Side; 2],
    contents: Contents,
}

enum Contents {
    Documents(Value, Value),
    Texts(String, String),
}

pub async fn get_diff(context: &Context, input: GetDiff) -> Result<Comparison> {
    let Loaded { subject, labels: [left, right], contents } = load(&context.db, input).await?;
    blocking(move || {
        let (sides, artifact) = (contents.sides(), subject.artifact);
        let diff = sides.compare();
        let groups = match (&contents, &subject.candidate) {
            (Contents::Documents(source, _), Some(candidate)) if artifact == Artifact::Prompt => {
                groups::split(source, candidate, &sides, &diff)?
            }
            _ => Vec::new(),
        };
        let (candidate, scenario) = subject.references();
        Ok(Comparison { artifact, candidate, scenario, left, right, diff, digest: sides.digest(), groups })
    })
    .await
}

/// What a diff is about where no candidate is named. The baseline, if there is none.
pub async fn latest_candidate(context: &Context, experiment: ExperimentId) -> Result<CandidateRef> {
    Ok(store::latest_candidate(&context.db, experiment).await?.into())
}

pub async fn snapshot(db: &Db, experiment: ExperimentId, anchor: Anchor) -> Result<Snapshot> {
    let Loaded { subject, labels: [left, right], contents } = load(db, diff_at(experiment, anchor)).await?;
    blocking(move || {
        let sides = contents.sides();
        let Quote { first, last, place, pointer, before, after } = sides.quote(anchor.first, anchor.last)?;
        Ok(Snapshot {
            anchor: Anchor { first, last, runs: anchor.artifact.runs(&left, &right), ..anchor },
            candidate_label: subject.candidate_label().to_owned(),
            scenario_label: subject.scenario.map_or("Original input".to_owned(), |scenario| scenario.label),
            place,
            pointer,
            before,
            after,
            digest: sides.digest(),
        })
    })
    .await
}

/// The digest that the diff at this anchor has now, with the latest runs.
pub async fn latest_digest(db: &Db, experiment: ExperimentId, anchor: Anchor) -> Result<String> {
    let loaded = load(db, GetDiff { runs: None, ..diff_at(experiment, anchor) }).await?;
    blocking(move || Ok(loaded.contents.sides().digest())).await
}

/// Whether the candidate, the scenario and the runs that an anchor names are all still there.
pub async fn remains(db: &Db, experiment: ExperimentId, anchor: Anchor) -> Result<bool> {
    let check = async {
        let subject = subject(db, diff_at(experiment, anchor)).await?;
        if anchor.runs.is_some() {
            outcome::sides(db, &subject, anchor.runs).await?;
        }
        Ok::<_, Error>(true)
    };
    check.await.or_else(|error| if error.kind == ErrorKind::NotFound { Ok(false) } else { Err(error) })
}

fn diff_at(experiment: ExperimentId, anchor: Anchor) -> GetDiff {
    let Anchor { candidate, scenario, artifact, runs, .. } = anchor;
    GetDiff { experiment, candidate, scenario: Some(scenario), artifact, runs }
}

async fn subject(db: &Db, input: GetDiff) -> Result<Subject> {
    let GetDiff { experiment, candidate, scenario, artifact, .. } = input;
    store::check_exists(db, experiment).await?;
    let scenario = match scenario {
        Some(scenario) => scenario,
        None if artifact.depends_on_scenario() => replay::latest_scenario(db, experiment, candidate).await?,
        None => ScenarioRef::Original,
    };
    let mut subject = Subject { experiment, artifact, candidate: None, scenario: None };
    if let Some(id) = candidate.id() {
        subject.candidate = Some(store::candidate(db, experiment, id).await?);
    }
    if let Some(id) = scenario.id() {
        subject.scenario = Some(store::scenario(db, experiment, id).await?);
    }
    Ok(subject)
}

async fn load(db: &Db, input: GetDiff) -> Result<Loaded> {
    let runs = input.runs;
    let subject = subject(db, input).await?;
    match subject.artifact {
        Artifact::Prompt | Artifact::Input | Artifact::Request => requests(db, subject).await,
        Artifact::Source => source(db, subject).await,
        Artifact::Response | Artifact::Checks => {
            let [(left, before), (right, after)] = outcome::sides(db, &subject, runs).await?;
            Ok(Loaded { subject, labels: [left, right], contents: Contents::Texts(before, after) })
        }
    }
}

async fn requests(db: &Db, subject: Subject) -> Result<Loaded> {
    let source = store::base(db, subject.experiment).await?.request;
    blocking(move || {
        let candidate = subject.candidate.as_ref().filter(|_| subject.artifact.depends_on_candidate());
        let scenario = subject.scenario.as_ref().filter(|_| subject.artifact.depends_on_scenario());
        let changed = patch::compose(
            &source,
            scenario.map_or(&[], |scenario| &scenario.patch),
            candidate.map_or(&[], |candidate| &candidate.patch),
        )?;
        let labels =
            [candidate.map(|candidate| &*candidate.label), scenario.map(|scenario| &*scenario.label)];
        let label = labels.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        let labels = [side(ORIGINAL), side(if label.is_empty() { ORIGINAL } else { &label })];
        Ok(Loaded { subject, labels, contents: Contents::Documents(source, changed) })
    })
    .await
}

async fn source(db: &Db, subject: Subject) -> Result<Loaded> {
    let source = store::source(db, subject.experiment).await?;
    blocking(move || {
        let document =
            serde_json::from_str(&source.original).unwrap_or_else(|_| Value::from(source.original));
        let (pointer, imported) = origin::of(&source.request, document);
        let place = if pointer.is_empty() { String::new() } else { format!(", at {pointer}") };
        let labels = [side(&format!("Imported document{place}")), side("Request to replay")];
        Ok(Loaded { subject, labels, contents: Contents::Documents(imported, source.request) })
    })
    .await
}

fn side(label: &str) -> Side {
    Side { label: label.to_owned(), missing: None, run: None }
}

impl Subject {
    fn references(&self) -> (CandidateRef, ScenarioRef) {
        let candidate = self.candidate.as_ref().map(|candidate| candidate.id);
        (candidate.into(), self.scenario.as_ref().map(|scenario| scenario.id).into())
    }

    fn candidate_label(&self) -> &str {
        self.candidate.as_ref().map_or(BASELINE, |candidate| &candidate.label)
    }
}

impl Contents {
    fn sides(&self) -> Sides<'_> {
        match self {
            Self::Documents(left, right) => Sides::of_json(Some(left), Some(right)),
            Self::Texts(left, right) => Sides::of_text(left, right),
        }
    }
}
