//! Operators that ask about each unit once: SemFilter, SemClassify, SemMap and embeddings.

use assay_model::{Result, tasks::Finding};

use super::{Answer, Hand, Strategy, Unit};

pub struct PerRow {
    pub findings: Vec<Option<Finding>>,
    hand_size: usize,
}

impl PerRow {
    pub fn new(units: usize, hand_size: usize) -> Self {
        Self { findings: vec![None; units], hand_size }
    }
}

impl Strategy for PerRow {
    fn learn(&mut self, answers: Vec<Answer>) -> Result<()> {
        for Answer { hand, findings } in answers {
            for finding in findings {
                if let Some(&Some(unit)) = finding.rows.first().and_then(|&place| hand.get(place as usize)) {
                    self.findings[unit as usize].get_or_insert(finding);
                }
            }
        }
        Ok(())
    }

    fn deal(&mut self, retired: &[bool]) -> Vec<Hand> {
        let open = (0..self.findings.len()).filter(|&unit| self.findings[unit].is_none() && !retired[unit]);
        Vec::from_iter(open.map(|unit| unit as Unit)).chunks(self.hand_size).map(Hand::from).collect()
    }

    fn unchecked(&self, _: &[bool], _: bool) -> Vec<bool> {
        self.findings.iter().map(Option::is_none).collect()
    }
}
