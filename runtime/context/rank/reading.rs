//! Signals from the outlines and passages of the best files.

use std::collections::BTreeMap;

use super::signals::{self, Table};
use super::{Ranker, Reading};

const PASSAGES_COUNTED: usize = 3;
/// A file that scores this much lower passes on 1/e as much through its imports.
const IMPORT_FALLOFF: f32 = 1.2;

impl Ranker<'_> {
    pub(super) fn weigh_readings(&self, table: &mut Table, readings: &BTreeMap<usize, Reading>) {
        let best = |reading: &Reading| {
            reading
                .passages
                .iter()
                .take(PASSAGES_COUNTED)
                .map(|each| each.score)
                .sum()
        };
        table.put_relative(
            signals::PASSAGES,
            (0..self.files.len()).map(|at| readings.get(&at).map_or(0.0, best)),
        );
        table.put_relative(
            signals::IMPORTED,
            self.follow_imports(&table.ranking(), readings),
        );
    }

    fn follow_imports(
        &self,
        ranking: &[(usize, f32)],
        readings: &BTreeMap<usize, Reading>,
    ) -> Vec<f32> {
        let mut imported = vec![0.0; self.files.len()];
        for (at, score) in ranking {
            let Some(reading) = readings.get(at) else {
                continue;
            };
            let targets = self
                .paths
                .imported(&self.files[*at], &reading.document.outline.imports);
            let share =
                ((score - ranking[0].1) / IMPORT_FALLOFF).exp() / (targets.len() as f32).sqrt();
            targets
                .into_iter()
                .for_each(|target| imported[target] += share);
        }
        imported.into_iter().map(f32::sqrt).collect()
    }
}
