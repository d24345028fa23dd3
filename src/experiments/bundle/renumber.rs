//! Gives everything in a bundle a new ID.

use std::collections::BTreeMap;

use assay_model::experiments::{CandidateRef, ScenarioRef};
use uuid::Uuid;

use super::format::Bundle;

/// New IDs sort as the old ones did, since lists are ordered by ID.
pub fn renumber(bundle: &mut Bundle) {
    let mut ids = BTreeMap::new();
    each_id(bundle, |id| ids.extend([(*id, *id)]));
    ids.values_mut().for_each(|id| *id = Uuid::now_v7());
    each_id(bundle, |id| *id = ids[id]);
}

/// Both definitions and references. A snapshot may refer to something that was deleted.
fn each_id(bundle: &mut Bundle, mut visit: impl FnMut(&mut Uuid)) {
    macro_rules! visit {
        ($list:ident: $($field:ident),+ $(; $($optional:ident),+)?) => {
            for record in &mut bundle.$list {
                $(visit(&mut record.$field.0);)+
                $($(record.$optional.iter_mut().for_each(|id| visit(&mut id.0));)+)?
            }
        };
    }
    visit(&mut bundle.experiment.id.0);
    visit!(candidates: id);
    visit!(scenarios: id);
    visit!(jobs: id);
    visit!(batches: id; allowance_id);
    visit!(run_requests: batch_id);
    visit!(runs: id, batch_id; candidate_id, scenario_id);
    visit!(run_outputs: run_id);
    visit!(reviews: id);
    visit!(threads: id);
    visit!(comments: id, thread_id, review_id);
    visit!(replies: id, review_id);
    visit!(dispatches: id, review_id);
    visit!(dispatch_output: dispatch_id);
    for anchor in bundle.threads.iter_mut().map(|thread| &mut thread.snapshot.0.anchor) {
        if let CandidateRef::Id(id) = &mut anchor.candidate {
            visit(&mut id.0);
        }
        if let ScenarioRef::Id(id) = &mut anchor.scenario {
            visit(&mut id.0);
        }
        let runs = anchor.runs.iter_mut().flat_map(|runs| [&mut runs.left, &mut runs.right]);
        runs.flatten().for_each(|id| visit(&mut id.0));
    }
}
