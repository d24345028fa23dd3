//! A pipeline, resolved against its table's columns. No I/O.

mod order;
mod task;

use assay_model::{
    Error, Result,
    checks::excerpt,
    tasks::{GroupSpec, MAX_TASKS, PipelineSpec},
};

use crate::{support::short_text, tables::is_named};

pub use order::with_ancestors;
pub use task::{Task, fault};

pub struct Graph {
    /// In dependency order.
    pub tasks: Vec<Task>,
    /// The key's column, as the table spells it.
    pub key: Option<String>,
}

/// Keeps the first fault, so that the rest of a draft can still be resolved for its editor.
#[derive(Default)]
struct Faults(Option<Error>);

impl Graph {
    pub fn new(spec: &PipelineSpec, columns: &[String]) -> Result<Self> {
        let (graph, fault) = Self::draft(spec, columns);
        fault.map_or(Ok(graph), Err)
    }

    /// As far as it can be resolved, with its first fault.
    pub fn draft(spec: &PipelineSpec, columns: &[String]) -> (Self, Option<Error>) {
        let mut faults = Faults::default();
        faults.note(short_text(&spec.name, "name"));
        let key = spec
            .key
            .as_ref()
            .and_then(|key| faults.note(find_column(columns, key).map_err(|error| error.at("key"))));
        let mut graph = Self { tasks: Vec::new(), key: key.map(|place| columns[place].clone()) };
        if !(1..=MAX_TASKS).contains(&spec.tasks.len()) {
            return (
                graph,
                Some(Error::invalid(format!("a pipeline has from 1 to {MAX_TASKS} tasks")).at("tasks")),
            );
        }
        let mut taken = columns.to_vec();
        for spec in order::dependency_order(spec, &mut faults) {
            let mut input = if spec.after.is_empty() { columns.to_vec() } else { Vec::new() };
            for column in spec.after.iter().filter_map(|id| graph.task(id)).flat_map(|parent| &parent.output)
            {
                input.extend((!input.contains(column)).then(|| column.clone()));
            }
            let task = Task::new(spec, input, graph.key.as_deref(), &mut taken, &mut faults);
            graph.tasks.push(task);
        }
        for (place, group) in spec.groups.iter().enumerate() {
            faults.note(check_group(spec, group, &spec.groups[..place]).map_err(|error| error.at("groups")));
        }
        (graph, faults.0)
    }

    pub fn task(&self, id: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.spec.id == id)
    }
}

impl Faults {
    fn note<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.0.get_or_insert(error).kind).ok()
    }
}

/// By its exact name, or else in any case and spacing.
pub fn find_column(columns: &[String], name: &str) -> Result<usize> {
    let alike: Vec<usize> = (0..columns.len()).filter(|&place| is_named(&columns[place], name)).collect();
    let only = if let [only] = alike[..] { Some(only) } else { None };
    columns.iter().position(|column| column == name).or(only).ok_or_else(|| {
        Error::invalid(format!(
            "there is no column `{}`; there are: {}",
            excerpt(name),
            excerpt(&columns.join(", "))
        ))
    })
}

/// The deterministic tasks whose only purpose is to prepare a task's rows, in the pipeline's order.
pub fn predecessors(spec: &PipelineSpec, task: &str) -> Vec<String> {
    let mut inside = vec![task];
    loop {
        let serves_only_these = |id: &str| {
            let mut readers =
                spec.tasks.iter().filter(|reader| reader.after.iter().any(|after| after == id)).peekable();
            readers.peek().is_some() && readers.all(|reader| inside.contains(&reader.id.as_str()))
        };
        let outside = spec
            .tasks
            .iter()
            .filter(|other| !other.kind.is_semantic() && !inside.contains(&other.id.as_str()));
        let Some(next) = outside.map(|other| other.id.as_str()).find(|id| serves_only_these(id)) else {
            break;
        };
        inside.push(next);
    }
    spec.tasks.iter().map(|other| other.id.clone()).filter(|id| inside[1..].contains(&id.as_str())).collect()
}

fn check_group(spec: &PipelineSpec, group: &GroupSpec, earlier: &[GroupSpec]) -> Result<()> {
    let (id, task) = (excerpt(&group.id), excerpt(&group.task));
    order::check_id(&group.id)?;
    short_text(&group.name, "group's name")?;
    let allowed = predecessors(spec, &group.task);
    let fault = if earlier.iter().any(|other| other.id == group.id || other.task == group.task) {
        "has the ID or the task of another group".to_owned()
    } else if !spec.task(&group.task).is_some_and(|task| task.kind.is_semantic()) {
        format!("needs a semantic task, and `{task}` is none")
    } else if let Some(other) = group.predecessors.iter().find(|other| !allowed.contains(other)) {
        format!(
            "cannot hold `{}`, which is not a deterministic task that serves only `{task}`",
            excerpt(other)
        )
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("the group `{id}` {fault}")))
}
