//! What a version of the policy changed, in words.

use assay_model::policy::{Policy, PolicyModel};

pub fn changes(old: &Policy, new: &Policy) -> String {
    let [before, after] = [(old, new), (new, old)].map(|(policy, other)| {
        let shared = policy.models.iter().filter(|entry| find(other, entry).is_some());
        shared.map(|entry| &entry.model).collect::<Vec<_>>()
    });
    let rules = |policy: &Policy| Policy { models: Vec::new(), ..policy.clone() };
    let changes = [
        list("added", new, |entry| find(old, entry).is_none()),
        list("removed", old, |entry| find(new, entry).is_none()),
        list("edited", new, |entry| find(old, entry).is_some_and(|was| was != entry)),
        (before != after).then(|| "reordered the models".to_owned()),
        (rules(old) != rules(new)).then(|| "changed the rules".to_owned()),
    ];
    let changes: Vec<_> = changes.into_iter().flatten().collect();
    if changes.is_empty() { "no change".to_owned() } else { changes.join("; ") }
}

fn find<'a>(policy: &'a Policy, entry: &PolicyModel) -> Option<&'a PolicyModel> {
    policy.models.iter().find(|other| other.model == entry.model)
}

fn list(verb: &str, policy: &Policy, applies: impl Fn(&PolicyModel) -> bool) -> Option<String> {
    let entries = policy.models.iter().filter(|entry| applies(entry));
    let names: Vec<_> = entries.map(|entry| entry.model.to_string()).collect();
    match names.len() {
        0 => None,
        1..=3 => Some(format!("{verb} {}", names.join(", "))),
        many => Some(format!("{verb} {many} models")),
    }
}
