//! Tells a command's output from its engine's. An engine that fails gives an exit status as a command does, so only
//! the two marks show that the command began and that it came to its end.

use anyhow::Result;

use crate::failure::Kind;
use crate::text;

/// As `printf` takes them.
pub(super) const PRINT_START: &str = r"printf '\0began'";
pub(super) const PRINT_END: &str = r"printf '\0ended'";
const MARKS: [&[u8]; 2] = [b"\0began", b"\0ended"];
/// Running out of memory may end the process that prints the mark.
const KILLED: i32 = 137;
const MOST_ENGINE_BYTES: usize = 2000;

#[derive(Default)]
pub struct Frame {
    marks_seen: usize,
    /// What may be the start of a mark.
    undecided: Vec<u8>,
    from_engine: Vec<u8>,
}

impl Frame {
    /// Passes the command's part of `bytes` on.
    pub fn push(&mut self, bytes: &[u8], mut pass_on: impl FnMut(&[u8])) {
        let mut rest = [&std::mem::take(&mut self.undecided), bytes].concat();
        while !rest.is_empty() {
            let mark = MARKS.get(self.marks_seen).filter(|_| rest.contains(&0));
            let begins = |mark: &&[u8]| {
                (0..rest.len())
                    .find(|at| rest[*at..].starts_with(mark) || mark.starts_with(&rest[*at..]))
            };
            let tail = rest.split_off(mark.and_then(begins).unwrap_or(rest.len()));
            match self.marks_seen {
                1 => pass_on(&rest),
                _ => self.from_engine.extend(
                    rest.iter()
                        .take(MOST_ENGINE_BYTES.saturating_sub(self.from_engine.len())),
                ),
            }
            let Some(after) = mark.and_then(|mark| tail.strip_prefix(*mark)) else {
                self.undecided = tail;
                return;
            };
            (rest, self.marks_seen) = (after.to_vec(), self.marks_seen + 1);
        }
    }

    /// `status` is `None` for a command that was stopped at its deadline.
    pub fn check(&self, status: Option<i32>) -> Result<()> {
        let problem = match (self.marks_seen, status) {
            (0, _) => format!(
                "the container did not start: {}",
                text::ends(String::from_utf8_lossy(&self.from_engine).trim(), 600)
            ),
            (1, Some(status)) if status != KILLED => {
                format!("the container's engine broke off with status {status}")
            }
            _ => return Ok(()),
        };
        Err(Kind::Outside.error(
            problem,
            "The image needs /bin/sh and env. `patchproof doctor` checks the engine.",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commands_output_comes_through_however_it_is_cut() {
        let pieces: [&[u8]; 5] = [b"\0", b"\0end", b"\0began", b"x", b"\n"];
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let own: Vec<u8> = (0..random.usize(..9))
                .flat_map(|_| pieces[random.usize(..5)])
                .copied()
                .collect();
            let (mut frame, mut passed) = (Frame::default(), Vec::new());
            for chunk in [b"warning", MARKS[0], &own, MARKS[1], b"more"]
                .concat()
                .chunks(random.usize(1..20))
            {
                assert!(frame.marks_seen == 2 || frame.check(Some(1)).is_err());
                frame.push(chunk, |bytes| passed.extend_from_slice(bytes));
            }
            assert_eq!(
                (passed, frame.check(Some(1)).is_ok()),
                (own, true),
                "seed {seed}"
            );
        }
    }
}
