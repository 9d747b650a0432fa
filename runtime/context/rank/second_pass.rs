//! The signals that need a parser, and so come only from the best files of the first pass.

use std::collections::BTreeMap;

use super::analysis::FileAnalysis;
use super::candidates::Candidates;
use super::score_table::{ScoreTable, ScoredFile};
use super::signals;

/// In a file's passage signal, each passage counts this much as the next better one. So a file
/// gains from dealing with the subject in many places, but not from its size alone.
const PASSAGE_DECAY: f32 = 0.8;
/// A file that scores this much below the best file passes on 1/e as much to its imports.
const IMPORTER_SCORE_DECAY: f32 = 1.2;

/// Adds the signals for passages and imports. The keys of `analyses` are file indexes.
pub fn add_analysis_signals(
    table: &mut ScoreTable,
    candidates: &Candidates,
    analyses: &BTreeMap<usize, FileAnalysis>,
) {
    let mut passage_scores = vec![0.0; candidates.files.len()];
    for (&file_index, analysis) in analyses {
        let worst_first = analysis.passages.iter().rev();
        passage_scores[file_index] =
            worst_first.fold(0.0, |sum, passage| passage.score + PASSAGE_DECAY * sum);
    }
    table.add_normalized(signals::PASSAGES, passage_scores);

    // This ranking already includes the passages.
    let import_scores = score_imports(candidates, &table.ranking(), analyses);
    table.add_normalized(signals::IMPORTED, import_scores);
}

/// Returns for each file how much the best files import it.
///
/// An issue is often written in the words of a public interface, while the bug is in code that the
/// interface calls. So each analysed file passes on some credit to its imports: more if it ranks
/// high, and less to each if it has many.
fn score_imports(
    candidates: &Candidates,
    ranking: &[ScoredFile],
    analyses: &BTreeMap<usize, FileAnalysis>,
) -> Vec<f32> {
    let mut scores = vec![0.0; candidates.files.len()];
    for importer in ranking {
        let Some(analysis) = analyses.get(&importer.file_index) else {
            continue;
        };
        let importer_file = &candidates.files[importer.file_index];
        let imports = &analysis.document.outline.imports;
        let imported_files = candidates.paths.resolve_imports(importer_file, imports);

        let importer_weight = ((importer.score - ranking[0].score) / IMPORTER_SCORE_DECAY).exp();
        let credit = importer_weight / (imported_files.len() as f32).sqrt();
        for file_index in imported_files {
            scores[file_index] += credit;
        }
    }

    // The square root keeps a file that everything imports from dwarfing the others.
    scores.into_iter().map(f32::sqrt).collect()
}
