//! What the editor holds, and the changes that touch more than one task.

use assay_model::{
    Error, Keyword, Result, TableId,
    tasks::{FunctionRole, GroupSpec, Operator, OperatorGuide, PipelineSpec, TaskSpec},
};
use leptos::prelude::*;

use super::{function::fitted, rows::Rows, task_draft::TaskDraft};
use crate::tasks::fields::{key_of, without};

#[derive(Clone, Copy)]
pub struct Draft {
    table: TableId,
    guides: StoredValue<Vec<OperatorGuide>>,
    pub name: RwSignal<String>,
    pub key: RwSignal<String>,
    pub tasks: Rows<TaskDraft>,
    pub groups: RwSignal<Vec<GroupSpec>>,
}

pub fn default_id(kind: Operator) -> &'static str {
    kind.as_str().trim_start_matches("sem_")
}

impl Draft {
    pub fn new(table: TableId, guides: Vec<OperatorGuide>, spec: PipelineSpec) -> Self {
        let [name, key] = Default::default();
        let (guides, tasks, groups) = (StoredValue::new(guides), Rows::of(Vec::new()), RwSignal::default());
        let draft = Self { table, guides, name, key, tasks, groups };
        draft.load(spec);
        draft
    }

    /// The table stays the editor's own, whichever `spec` names.
    pub fn load(self, spec: PipelineSpec) {
        self.name.set(spec.name);
        self.key.set(spec.key.unwrap_or_default());
        self.groups.set(spec.groups);
        self.tasks.replace(|| spec.tasks.into_iter().map(|task| self.task_draft(task)).collect());
    }

    pub fn read(self) -> Result<PipelineSpec> {
        Ok(PipelineSpec {
            name: self.name.get(),
            table: Some(self.table),
            key: key_of(self.key),
            tasks: self.tasks.items.get().into_iter().map(TaskDraft::read).collect::<Result<_>>()?,
            groups: self.groups.get(),
        })
    }

    pub fn guide(self, kind: Operator) -> Option<OperatorGuide> {
        self.guides.read_value().iter().find(|guide| guide.operator == kind).cloned()
    }

    pub fn ids(self) -> Vec<String> {
        self.tasks.items.read().iter().map(|task| task.id()).collect()
    }

    /// The new task reads the last one, which leaves it `columns`. Gives its ID.
    pub fn add(self, kind: Operator, columns: Vec<String>) -> String {
        let (ids, stem) = (self.ids(), default_id(kind));
        let numbered = (2..ids.len() + 2).map(|number| format!("{stem}-{number}"));
        let id =
            [stem.to_owned()].into_iter().chain(numbered).find(|id| !ids.contains(id)).unwrap_or_default();
        let needs_function = kind.function_role().is_some_and(|role| role != FunctionRole::Gate);
        let example = self.guide(kind).and_then(|guide| guide.functions.into_iter().next());
        let columns = without(columns, &self.key.read());
        let task = TaskSpec {
            after: ids.last().cloned().into_iter().collect(),
            model: self
                .tasks
                .items
                .read()
                .iter()
                .rev()
                .find_map(|task| task.model.read().parse().ok())
                .filter(|_| kind.is_semantic()),
            function: example.filter(|_| needs_function).map(|example| fitted(example.function, &columns)),
            ..TaskSpec::new(&id, kind)
        };
        self.tasks.add(|| self.task_draft(task));
        id
    }

    /// Its readers read what it read, and a group cannot outlive its task.
    pub fn remove(self, task: TaskDraft) {
        let id = task.id();
        self.tasks.remove(task);
        if self.ids().contains(&id) {
            return;
        }
        self.redirect(&id, &without(task.after.get(), &id));
        self.groups.update(|groups| {
            groups.retain(|group| group.task != id);
            groups.iter_mut().for_each(|group| group.predecessors.retain(|other| *other != id));
        });
    }

    pub fn rename(self, task: TaskDraft, new: String) -> Result<()> {
        let old = task.id();
        if new.is_empty()
            || !new.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
        {
            return Err(Error::invalid("write it with letters, digits, `-` and `_`").at("id"));
        }
        if new != old && self.ids().contains(&new) {
            return Err(Error::invalid(format!("another task is called `{new}`; choose another ID")).at("id"));
        }
        let renamed = self.tasks.make(|| task.with_id(new.clone()));
        self.tasks
            .items
            .write()
            .iter_mut()
            .filter(|other| **other == task)
            .for_each(|other| *other = renamed);
        // A file may have given two tasks one ID. What names it then stays with the other.
        if !self.ids().contains(&old) {
            self.redirect(&old, std::slice::from_ref(&new));
            self.groups.update(|groups| {
                let named = groups
                    .iter_mut()
                    .flat_map(|group| group.predecessors.iter_mut().chain([&mut group.task]));
                named.filter(|id| **id == old).for_each(|id| id.clone_from(&new));
            });
        }
        Ok(())
    }

    /// Makes the readers of `old` read `new`.
    fn redirect(self, old: &str, new: &[String]) {
        for task in self.tasks.items.get() {
            task.after.update(|after| {
                if let Some(place) = after.iter().position(|id| id == old) {
                    let added: Vec<_> =
                        new.iter().filter(|id| !after.contains(id) && **id != task.id()).cloned().collect();
                    after.splice(place..=place, added);
                }
            });
        }
    }

    fn task_draft(self, task: TaskSpec) -> TaskDraft {
        let parameters = self.guide(task.kind).map(|guide| guide.parameters).unwrap_or_default();
        TaskDraft::of(task, parameters)
    }
}
