//! What the tab keeps of the Planner's work on a table, so that a reload loses no paid draft.

use assay_model::{TableId, tasks::PlannerDraft};

use crate::browser::Memory;

#[derive(Clone, Copy)]
pub struct Kept(pub TableId);

impl Kept {
    pub fn goal(self) -> Option<String> {
        Memory::Tab.recall(&self.key("goal"))
    }

    pub fn set_goal(self, goal: &str) {
        Memory::Tab.remember(&self.key("goal"), goal);
    }

    pub fn draft(self) -> Option<PlannerDraft> {
        serde_json::from_str(&Memory::Tab.recall(&self.key("draft"))?).ok()
    }

    pub fn set_draft(self, draft: Option<&PlannerDraft>) {
        let json = draft.and_then(|draft| serde_json::to_string(draft).ok());
        Memory::Tab.remember(&self.key("draft"), &json.unwrap_or_default());
    }

    pub fn forget(self) {
        self.set_goal("");
        self.set_draft(None);
    }

    fn key(self, part: &str) -> String {
        format!("planner.{}.{part}", self.0)
    }
}
