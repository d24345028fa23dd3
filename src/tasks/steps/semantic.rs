//! A semantic step: its units, its index, and its operator's play.

use std::sync::Arc;

use assay_model::{
    Error, Result,
    providers::ModelRef,
    tasks::{Operator, RowStatus, Step},
};
use rayon::prelude::*;

use super::{Output, Runner, arranging};
use crate::{
    json,
    support::{blocking, count},
    tasks::{
        estimate,
        frame::Frame,
        graph::Task,
        judge::{Dealer, EMBEDDING_HAND, Form, Played, Setting, Units, hand_size, vector},
        semantic::{
            Gate, Strategy, Unit,
            cluster::{self, Clustering},
            index::{Index, Vectors},
            per_row::PerRow,
            relations::{self, Relating},
            sort::{self, Sorting},
        },
        store::{chunks::CHUNK_ITEMS, runs},
    },
};

struct Stage<'a> {
    runner: &'a Runner<'a>,
    step: &'a mut Step,
    task: &'a Task,
    units: Arc<Units>,
    /// By unit, from every play so far.
    unchecked: Vec<bool>,
    is_stopped: bool,
}

impl Runner<'_> {
    pub(super) async fn judge(&self, step: &mut Step, task: &Task, frame: Frame) -> Result<Output> {
        let (own, kind) = (task.clone(), task.spec.kind);
        let units = Arc::new(blocking(move || Ok(Units::new(frame, &own))).await?);
        let (size, hand_size) = (units.count(), hand_size(task, units.usual_bytes));
        let embeddings = task.spec.embedding_model.as_ref().map_or(0, |_| size.div_ceil(EMBEDDING_HAND));
        step.expected_calls = estimate::calls(task, size, hand_size)[1] + count(embeddings);
        let mut stage =
            Stage { runner: self, step, task, units, unchecked: vec![false; size], is_stopped: false };

        let (confidence_threshold, max_passes) =
            (task.number("confidence_threshold") as f32, task.number("max_passes"));
        let column = task.input.len();
        match kind {
            Operator::SemCluster => {
                let settings = cluster::Settings {
                    hand_size,
                    confidence_threshold,
                    min_yield: task.number("min_yield") as f32,
                    max_passes,
                };
                let clustering =
                    stage.indexed(move |index, gate| Clustering::new(index, gate, settings)).await?;
                let clustering = stage.play(clustering).await?;
                let clustering = stage.save_pairs(clustering).await?;
                let is_unshown =
                    |&&unit: &&Unit| !clustering.was_shown(unit) && !stage.unchecked[unit as usize];
                let unshown =
                    if size > 1 { stage.units.of_row.iter().flatten().filter(is_unshown).count() } else { 0 };
                let (candidates, clusters) = (clustering.index.tally(), clustering.into_clusters());
                let arrange =
                    move |frame, of_row: &[_], _: &[_]| arranging::clusters(frame, of_row, &clusters, column);
                let mut output = stage.finish(Some(candidates), arrange).await?;
                output.result.unshown_rows = count(unshown);
                Ok(output)
            }
            Operator::SemTaxonomy | Operator::SemHierarchy => {
                let settings = relations::Settings {
                    hand_size,
                    confidence_threshold,
                    broad_units: task.whole("broad_rows"),
                    max_passes,
                };
                let relating = stage.indexed(move |index, gate| Relating::new(index, gate, settings)).await?;
                let relating = stage.play(relating).await?;
                let (candidates, parents) = (relating.index.tally(), relating.into_parents());
                let is_tree = kind == Operator::SemHierarchy;
                stage
                    .finish(Some(candidates), move |frame, of_row, firsts| {
                        arranging::tree(frame, of_row, firsts, &parents, is_tree, column)
                    })
                    .await
            }
            Operator::SemSort => {
                let top = Some(task.whole("top_k")).filter(|&top| top > 0).unwrap_or(u32::MAX as usize);
                let order = stage
                    .play(Sorting::new(size, sort::Settings { hand_size, top, max_passes }))
                    .await?
                    .ranked();
                stage
                    .finish(None, move |frame, of_row, _| {
                        arranging::ranking(frame, of_row, &order, top, column)
                    })
                    .await
            }
            _ => {
                let mut findings = stage.play(PerRow::new(size, hand_size)).await?.findings;
                for (finding, unchecked) in findings.iter_mut().zip(&mut stage.unchecked) {
                    *unchecked |=
                        finding.take_if(|finding| finding.confidence < confidence_threshold).is_some();
                }
                let task = task.clone();
                stage
                    .finish(None, move |frame, of_row, _| arranging::per_row(frame, of_row, &findings, &task))
                    .await
            }
        }
    }
}

impl Stage<'_> {
    async fn play<S: Strategy>(&mut self, strategy: S) -> Result<S> {
        let spec = &self.task.spec;
        let (form, model) = Form::of(spec)
            .zip(spec.model.as_ref())
            .ok_or_else(|| Error::internal("a semantic task has no model"))?;
        self.play_with(model, form, &spec.prompt, strategy).await
    }

    async fn play_with<S: Strategy>(
        &mut self,
        model: &ModelRef,
        form: Form,
        prompt: &str,
        strategy: S,
    ) -> Result<S> {
        let Runner { engine, job, concurrency } = *self.runner;
        let (setting, output_tokens) =
            (Setting::new(engine, model, form, prompt).await?, count(self.task.whole("max_output_tokens")));
        let dealer =
            Dealer { engine, job, step: self.step, units: &self.units, setting, concurrency, output_tokens };
        let Played { strategy, unchecked, is_stopped } = dealer.play(strategy).await?;
        self.unchecked.iter_mut().zip(unchecked).for_each(|(before, now)| *before |= now);
        self.is_stopped |= is_stopped;
        Ok(strategy)
    }

    /// Builds the index and the gate, and an operator from them.
    async fn indexed<S: Strategy>(
        &mut self,
        make: impl FnOnce(Index, Option<Gate>) -> Result<S> + Send + 'static,
    ) -> Result<S> {
        let (task, mut findings) = (self.task, None);
        if let Some(model) = &task.spec.embedding_model {
            findings = Some(
                self.play_with(model, Form::Embeddings, "", PerRow::new(self.units.count(), EMBEDDING_HAND))
                    .await?
                    .findings,
            );
        }
        let (units, neighbours, function) =
            (self.units.clone(), task.whole("neighbours"), self.runner.function(task).await?);
        blocking(move || {
            let vectors =
                findings.map(|findings| Vectors::new(findings.into_par_iter().map(vector).collect()));
            let index =
                Index::new(units.count(), |unit| units.values(units.row(unit as Unit)), vectors, neighbours);
            let gate = function.map(|mut function| -> Gate {
                Box::new(move |pairs| {
                    let values = function
                        .call(pairs.iter().map(|&(one, other)| [units.row(one), units.row(other)]))?;
                    Ok(values.into_iter().map(|value| value == true).collect())
                })
            });
            make(index, gate)
        })
        .await
    }

    /// Records why each pair ended as it did, some thousands of rows at a time.
    async fn save_pairs(&self, clustering: Clustering) -> Result<Clustering> {
        let (part, rows) = (runs::pairs(self.runner.job.id, &self.step.task), self.units.of_row.len());
        let shared = Arc::new((clustering, self.units.clone(), self.unchecked.clone()));
        for chunks in Vec::from_iter(0..rows.div_ceil(CHUNK_ITEMS)).chunks(32) {
            let (first, chunks, shared) = (chunks[0], chunks.to_vec(), shared.clone());
            let texts = blocking(move || {
                let (clustering, units, unchecked) = &*shared;
                let pairs = |row| arranging::pairs(clustering, units, unchecked, row);
                let text = |chunk| {
                    json::to_text(&Vec::from_iter((chunk * CHUNK_ITEMS..rows).take(CHUNK_ITEMS).map(pairs)))
                };
                chunks.into_par_iter().map(text).collect()
            });
            part.put(&self.runner.engine.db, first, texts.await?).await?;
        }
        Ok(Arc::into_inner(shared).ok_or_else(|| Error::internal("a clustering is still shared"))?.0)
    }

    /// `arrange` is given the rows, each row's unit and each unit's first row.
    async fn finish(
        self,
        candidates: Option<(u64, u64)>,
        arrange: impl FnOnce(Frame, &[Option<Unit>], &[u32]) -> Output + Send + 'static,
    ) -> Result<Output> {
        let Self { units, unchecked, is_stopped, .. } = self;
        let units =
            Arc::into_inner(units).ok_or_else(|| Error::internal("a step's rows are still shared"))?;
        blocking(move || {
            let firsts: Vec<u32> = (0..units.count() as Unit).map(|unit| units.first_row(unit)).collect();
            let Units { mut frame, of_row, .. } = units;
            for (row, unit) in of_row.iter().enumerate() {
                let first = unit.map(|unit| firsts[unit as usize] as usize).filter(|&first| first != row);
                frame.rows[row].shown_as = first.map(|first| frame.rows[first].key.clone());
                if unit.is_some_and(|unit| unchecked[unit as usize]) {
                    frame.rows[row].mark(RowStatus::Unchecked);
                }
            }
            let mut output = Output {
                is_stopped,
                is_incomplete: unchecked.contains(&true),
                ..arrange(frame, &of_row, &firsts)
            };
            output.result.candidates = candidates;
            Ok(output)
        })
        .await
    }
}
