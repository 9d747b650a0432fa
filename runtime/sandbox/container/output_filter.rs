//! Separates a command's output from that of the container engine, which shares its pipe.
//!
//! An engine that fails exits with a status, just as a failing test does. So the scripts in the
//! container print one marker before the command and one after it. Only those markers show that
//! the command started and that it ran to its end.

use anyhow::Result;

use crate::failure::FailureKind;
use crate::text;

const START_MARKER: &[u8] = b"\0began";
const END_MARKER: &[u8] = b"\0ended";
/// This shell command prints [`START_MARKER`].
pub const PRINT_START_MARKER: &str = r"printf '\0began'";
/// This shell command prints [`END_MARKER`].
pub const PRINT_END_MARKER: &str = r"printf '\0ended'";

/// A container exits with this status after SIGKILL, as when it runs out of memory.
const KILLED_STATUS: i32 = 137;
const MAX_ENGINE_OUTPUT_BYTES: usize = 2000;
/// An error message quotes at most this much of the engine's output.
const MAX_QUOTED_BYTES: usize = 600;

/// How far a container's output has come.
#[derive(Clone, Copy, Default, PartialEq)]
enum CommandPhase {
    #[default]
    Before,
    During,
    After,
}

/// Reads a container's output as it arrives, and passes on only what lies between the two markers.
#[derive(Default)]
pub struct OutputFilter {
    phase: CommandPhase,
    /// These bytes ended the last chunk, and may turn out to be the start of a marker.
    partial_marker: Vec<u8>,
    engine_output: Vec<u8>,
}

impl OutputFilter {
    /// Takes the next chunk of output, and calls `forward` with the command's part of it.
    pub fn push(&mut self, chunk: &[u8], mut forward: impl FnMut(&[u8])) {
        let bytes = [&std::mem::take(&mut self.partial_marker), chunk].concat();
        let mut rest = bytes.as_slice();

        while !rest.is_empty() {
            let (marker, next_phase) = match self.phase {
                CommandPhase::Before => (START_MARKER, CommandPhase::During),
                CommandPhase::During => (END_MARKER, CommandPhase::After),
                CommandPhase::After => {
                    self.keep_engine_output(rest);
                    return;
                }
            };

            let marker_start = find_marker(rest, marker).unwrap_or(rest.len());
            let (before_marker, from_marker) = rest.split_at(marker_start);
            if self.phase == CommandPhase::During {
                forward(before_marker);
            } else {
                self.keep_engine_output(before_marker);
            }

            let Some(after_marker) = from_marker.strip_prefix(marker) else {
                self.partial_marker = from_marker.to_vec();
                return;
            };
            rest = after_marker;
            self.phase = next_phase;
        }
    }

    /// Fails if the output shows that `status` came from the engine and not from the command.
    /// `status` is `None` for a command that was stopped at its deadline.
    pub fn check_engine(&self, status: Option<i32>) -> Result<()> {
        let problem = match (self.phase, status) {
            (CommandPhase::Before, _) => {
                let engine_output = String::from_utf8_lossy(&self.engine_output);
                let excerpt = text::truncate_middle(engine_output.trim(), MAX_QUOTED_BYTES);
                format!("the container did not start: {excerpt}")
            }
            // A deadline or a lack of memory can kill the process that prints the end marker.
            (CommandPhase::During, None | Some(KILLED_STATUS)) => return Ok(()),
            (CommandPhase::During, Some(status)) => {
                format!("the container's engine broke off with status {status}")
            }
            (CommandPhase::After, _) => return Ok(()),
        };
        Err(FailureKind::External.error(
            problem,
            "The image needs /bin/sh and env. `patchproof doctor` checks the engine.",
        ))
    }

    fn keep_engine_output(&mut self, bytes: &[u8]) {
        let room = MAX_ENGINE_OUTPUT_BYTES.saturating_sub(self.engine_output.len());
        self.engine_output.extend(bytes.iter().take(room));
    }
}

/// Finds where `marker` starts in `bytes`, even if `bytes` end before the marker does.
fn find_marker(bytes: &[u8], marker: &[u8]) -> Option<usize> {
    // Both markers start with a NUL, which is rare in output and quick to search for.
    if !bytes.contains(&0) {
        return None;
    }
    (0..bytes.len()).find(|&start| {
        let rest = &bytes[start..];
        rest.starts_with(marker) || marker.starts_with(rest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commands_output_comes_through_however_it_is_cut() {
        let pieces: [&[u8]; 5] = [b"\0", b"\0end", b"\0began", b"x", b"\n"];
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut command_output = Vec::new();
            for _ in 0..random.usize(..9) {
                command_output.extend_from_slice(pieces[random.usize(..pieces.len())]);
            }
            let stream = [
                b"warning",
                START_MARKER,
                &command_output,
                END_MARKER,
                b"more",
            ]
            .concat();

            let mut filter = OutputFilter::default();
            let mut forwarded = Vec::new();
            for chunk in stream.chunks(random.usize(1..20)) {
                let has_ended = filter.phase == CommandPhase::After;
                assert!(has_ended || filter.check_engine(Some(1)).is_err());
                filter.push(chunk, |bytes| forwarded.extend_from_slice(bytes));
            }

            assert_eq!(forwarded, command_output, "seed {seed}");
            assert!(filter.check_engine(Some(1)).is_ok(), "seed {seed}");
        }
    }
}
