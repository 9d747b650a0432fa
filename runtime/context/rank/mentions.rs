//! The files that an issue spells out.

use std::collections::HashSet;

use super::Ranker;
use super::signals::{self, Table};
use crate::context::index::Role;
use crate::context::paths::{Found, Paths};

/// The sureness of a name that fits while its folder does not, as it may be another project's.
const DOUBTFUL: f32 = 0.4;

/// A file that the issue points at.
pub struct Mention {
    pub file: usize,
    /// As a stack frame has.
    pub line: Option<usize>,
    /// Up to 1, which the files that fit the same words share.
    sureness: f32,
}

impl Ranker<'_> {
    pub(super) fn weigh_mentions(&self, table: &mut Table) {
        let (mut named, mut frames) = (vec![0.0f32; self.files.len()], vec![0.0; self.files.len()]);
        let mut depth = 0.0f32;
        for Mention {
            file,
            line,
            sureness,
        } in &self.mentions
        {
            if line.is_none() {
                named[*file] = named[*file].max(*sureness);
            } else if frames[*file] == 0.0 && self.files[*file].role == Role::Code {
                depth += sureness;
                frames[*file] = sureness / depth.max(1.0);
            }
        }
        let crowd = super::with_role(self.files, &named, Role::Code)
            .sum::<f32>()
            .max(1.0)
            .sqrt();
        table.put(
            signals::PATH,
            named.into_iter().map(|sureness| sureness / crowd),
        );
        table.put(signals::FRAME, frames);
    }
}

/// Stack frames come innermost first.
pub fn files(issue: &str, paths: &Paths) -> Vec<Mention> {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"_-./\\:".contains(c);
    let (mut mentions, mut seen, mut end) = (Vec::new(), HashSet::new(), 0);
    for piece in issue.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let path = word
            .split(':')
            .take_while(|part| part.trim_end_matches('.').parse::<u64>().is_err())
            .map(|part| part.len() + 1);
        let path = word[..path.sum::<usize>().saturating_sub(1)].trim_end_matches([':', '.']);
        let line = line_number(&issue[end + path.len()..]);
        end += piece.len();
        if seen.insert((path, line))
            && let Some((files, sureness)) = as_file(path, paths)
        {
            let sureness = sureness / files.len() as f32;
            mentions.extend(files.into_iter().map(|file| Mention {
                file,
                line,
                sureness,
            }));
        }
    }
    if issue.contains("most recent call last") {
        mentions.reverse();
    }
    mentions
}

fn as_file(path: &str, paths: &Paths) -> Option<(Vec<usize>, f32)> {
    let (path, extension) = path.rsplit_once('.')?;
    let parts: Vec<&str> = path
        .split(['/', '\\', ':'])
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let Found {
        files,
        parts: shared,
    } = paths.ending_with(&parts, |file| file.extension() == extension);
    (shared > 0).then_some((
        files,
        if shared > 1 || parts.len() == 1 {
            1.0
        } else {
            DOUBTFUL
        },
    ))
}

/// The number in `:12`, `(12)`, `#L12`, `", line 12` or ` on line 12` at the start of `rest`.
fn line_number(rest: &str) -> Option<usize> {
    let digits = [":", "(", "#L", "\", line ", " on line ", " line "]
        .iter()
        .find_map(|lead| rest.strip_prefix(lead))?;
    digits
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_text_can_be_read() {
        let pieces = [
            "a.rs",
            "/",
            "\\",
            ":",
            "12",
            "99999999999999999999999",
            "é",
            "\", line ",
            ".",
            "_x",
            " ",
            "(",
            "\n",
            "`",
        ];
        for seed in 0..3000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: String = (0..random.usize(..12))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            assert!(
                super::files(&text, &super::Paths::new(&[])).is_empty(),
                "seed {seed}"
            );
        }
    }
}
