//! Playing an operator's rounds: each hand is answered by a saved judgment, or else bought.
//!
//! Other runs' judgments are known from the start. This step's own, from before a stop, are met again as the same
//! hands come up, so a resumed run takes the course that it would have taken.

mod buying;

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use assay_model::{
    Result,
    tasks::{JudgmentState, Step},
};

use super::{Setting, Units};
use crate::{
    Engine, calls,
    jobs::Running,
    support::{blocking, count, sha256},
    tasks::{
        semantic::{Answer, Hand, Strategy, Unit},
        store::{
            judgments::{self, Link, Saved},
            runs, turns,
        },
    },
};

/// Units are in the order of a hash, so the first few are a fair sample.
const COMPARED_ROWS: u32 = 256;
const TURN_POLL: Duration = Duration::from_millis(200);

pub struct Dealer<'a> {
    pub engine: &'a Engine,
    pub job: &'a Running,
    pub step: &'a mut Step,
    pub units: &'a Units,
    pub setting: Setting,
    pub concurrency: usize,
    pub output_tokens: u32,
}

pub struct Played<S> {
    pub strategy: S,
    /// By unit.
    pub unchecked: Vec<bool>,
    /// The job was halted with hands left to ask.
    pub is_stopped: bool,
}

/// What is known of the hands so far, by their rows' digests.
#[derive(Default)]
struct Table {
    own: HashMap<Vec<u64>, Saved>,
    dealt: HashSet<Vec<u64>>,
    /// Not yet learned.
    answers: Vec<Answer>,
    /// Units of hands that failed. They are not dealt again in this run, so nothing is billed twice.
    retired: Vec<bool>,
    to_buy: Vec<Order>,
    /// So far in a row.
    failures: u32,
    refusals: usize,
}

#[derive(Clone)]
struct Order {
    hand: Hand,
    /// An invalid answer leads to its two halves, but theirs lead nowhere.
    may_split: bool,
}

impl Table {
    fn retire(&mut self, hand: &[Unit]) {
        hand.iter().for_each(|&unit| self.retired[unit as usize] = true);
    }
}

impl Dealer<'_> {
    pub async fn play<S: Strategy>(mut self, mut strategy: S) -> Result<Played<S>> {
        self.wait_for_turn().await?;
        let mut table = self.recall().await?;
        let reached = HashMap::from_iter(calls::reached_by_job(&self.engine.db, self.job.id).await?);
        let asker = self.asker();
        let is_stopped = loop {
            let (answers, retired, hands);
            (answers, retired) = (std::mem::take(&mut table.answers), table.retired.clone());
            (strategy, hands) = blocking(move || {
                strategy.learn(answers)?;
                let hands = strategy.deal(&retired);
                Ok((strategy, hands))
            })
            .await?;
            let is_done = hands.is_empty();
            hands.into_iter().for_each(|hand| self.place(&mut table, Order { hand, may_split: true }));
            // Another run's new judgments can change the course. What was bought on the old one still counts.
            if (is_done || !table.to_buy.is_empty()) && !table.own.is_empty() {
                table
                    .to_buy
                    .drain(..)
                    .for_each(|order| _ = table.dealt.remove(&self.units.digests(&order.hand)));
                for (digests, saved) in std::mem::take(&mut table.own) {
                    table.dealt.insert(digests);
                    table.answers.extend(self.answer(saved));
                }
                continue;
            }
            if is_done || self.job.halt.is_cancelled() {
                break !is_done;
            }
            while !table.to_buy.is_empty() && !self.job.halt.is_cancelled() {
                self.buy(&mut table, &asker, &reached).await?;
            }
            if self.job.halt.is_cancelled() {
                break true;
            }
        };
        turns::leave(&self.engine.db, self.job.id).await?;
        blocking(move || {
            if !table.answers.is_empty() {
                strategy.learn(table.answers)?;
            }
            Ok(Played { unchecked: strategy.unchecked(&table.retired, is_stopped), strategy, is_stopped })
        })
        .await
    }

    /// Waits while an earlier run asks the same of the same rows, whose judgments are then free.
    async fn wait_for_turn(&self) -> Result<()> {
        let (db, run) = (&self.engine.db, self.job.id);
        let some_rows = self.units.digests(&Vec::from_iter(0..count(self.units.count()).min(COMPARED_ROWS)));
        turns::join(db, run, &self.setting.context, &some_rows).await?;
        let is_shared = |digest: &u64| self.units.with_digest(*digest).is_some();
        while !self.job.halt.is_cancelled() && turns::ahead(db, run).await?.iter().flatten().any(is_shared) {
            tokio::time::sleep(TURN_POLL).await;
        }
        Ok(())
    }

    async fn recall(&mut self) -> Result<Table> {
        let (db, run, task) = (&self.engine.db, self.job.id, self.step.task.clone());
        let mut table = Table { retired: vec![false; self.units.count()], ..Table::default() };
        let (mut links, mut simulated) = (Vec::new(), false);
        judgments::each_compatible(db, &self.setting.context, run, &task, |saved| {
            let hand = self.present(&saved);
            if saved.is_own {
                table.own.insert(saved.hand.clone(), saved);
            } else if hand.iter().flatten().count() >= self.least_rows()
                && table.dealt.insert(saved.hand.clone())
            {
                simulated |= saved.simulated;
                links.push(self.link(&saved));
                table.answers.extend(self.answer(saved));
            }
        })
        .await?;
        self.step.spending.reused += count(links.len());
        self.step.spending.simulated |= simulated;
        for some in links.chunks(2_000) {
            let mut tx = db.begin().await?;
            judgments::link(&mut tx, run, &task, some, true).await?;
            tx.commit().await?;
        }
        runs::save_step(db.into(), run, self.step).await.map(|()| table)
    }

    fn place(&self, table: &mut Table, order: Order) {
        let digests = self.units.digests(&order.hand);
        match (table.own.remove(&digests), table.dealt.insert(digests)) {
            (Some(saved), true) => self.take(table, order, saved),
            (None, true) => table.to_buy.push(order),
            // Only a hand whose answer was invalid comes up again.
            (_, false) => table.retire(&order.hand),
        }
    }

    fn take(&self, table: &mut Table, order: Order, saved: Saved) {
        match saved.state {
            JudgmentState::Answered => table.answers.extend(self.answer(saved)),
            JudgmentState::Invalid if order.may_split && order.hand.len() >= 2 * self.least_rows() => {
                // Packing keeps related rows side by side, often in twos.
                let middle = (order.hand.len() / 2).next_multiple_of(self.least_rows());
                let halves = order.hand.split_at(middle);
                for hand in [halves.0, halves.1] {
                    self.place(table, Order { hand: hand.to_vec(), may_split: false });
                }
            }
            _ => table.retire(&order.hand),
        }
    }

    fn least_rows(&self) -> usize {
        if self.setting.form.is_per_row() { 1 } else { 2 }
    }

    fn present(&self, saved: &Saved) -> Vec<Option<Unit>> {
        saved.hand.iter().map(|&digest| self.units.with_digest(digest)).collect()
    }

    fn answer(&self, saved: Saved) -> Option<Answer> {
        (saved.state == JudgmentState::Answered)
            .then(|| Answer { hand: self.present(&saved), findings: saved.findings })
    }

    fn link(&self, saved: &Saved) -> Link {
        let keys = self.present(saved).into_iter().map(|unit| Some(self.units.row(unit?).key.clone()));
        Link { judgment: saved.id, keys: keys.collect() }
    }

    /// What the ledger calls a hand.
    fn subject(&self, hand: &[Unit]) -> String {
        sha256(format!("{} {} {:?}", self.step.task, self.setting.context, self.units.digests(hand)))[..32]
            .to_owned()
    }
}
