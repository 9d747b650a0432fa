//! The signals that make up a file's score, with their weights.
//!
//! A signal's value lies between 0 and about 1, so its weight is roughly the most that it can add
//! to a score. `benchmarks/fit_weights.py` fits the weights to real issues whose fixes are known.
//! It models the chance that a file is the right one as proportional to `exp(score)`, so one more
//! point makes a file about 2.7 times as likely. The signals overlap, so after changing one, fit
//! them all again. `docs/locating.md` says how much accuracy each one adds.

/// One kind of evidence that the fix for an issue belongs in a file.
#[derive(Clone, Copy)]
pub struct Signal {
    /// The name under which `locate --explain` shows the signal, and the benchmarks read it.
    pub name: &'static str,
    pub weight: f32,
    /// A file is listed only if it has some signal that depends on the issue.
    pub depends_on_issue: bool,
}

const fn issue_signal(name: &'static str, weight: f32) -> Signal {
    Signal {
        name,
        weight,
        depends_on_issue: true,
    }
}

/// A prior says how likely a file is to need a fix, whatever the issue is.
const fn prior(name: &'static str, weight: f32) -> Signal {
    Signal {
        name,
        weight,
        depends_on_issue: false,
    }
}

/// The file's text matches the whole issue.
pub const WORDS: Signal = issue_signal("words", 0.8);
/// The file's text matches the issue's title.
pub const TITLE: Signal = issue_signal("title", 1.4);
/// The issue uses the file's whole name as a word, as `HttpClient` names `http_client.c`.
pub const NAMED: Signal = issue_signal("named", 0.6);
/// The words of the file's name match the issue's title.
pub const NAME_IN_TITLE: Signal = issue_signal("name_in_title", 0.8);
/// The words in the path of the file's folder match the issue.
pub const FOLDER: Signal = issue_signal("folder", 0.5);
/// The issue gives the file's path without a line number.
pub const PATH: Signal = issue_signal("path", 0.2);
/// The issue gives the file's path with a line number, as a frame of a stack trace does.
pub const FRAME: Signal = issue_signal("frame", 1.6);
/// The messages of the commits that changed the file match the issue.
pub const COMMITS: Signal = issue_signal("commits", 1.5);
/// The file has changed together with tests that match the issue.
pub const TESTS: Signal = issue_signal("tests", 0.9);
/// The file's best few passages match the issue. Only files of the second pass have this signal.
pub const PASSAGES: Signal = issue_signal("passages", 2.5);
/// The best files import this file.
pub const IMPORTED: Signal = issue_signal("imported", 1.1);
/// A passage of the file is close to the issue in meaning. This needs an embedding model, and the
/// weight was fitted for a small one.
pub const MEANING: Signal = issue_signal("meaning", 0.6);

/// The file is in a language that much of the project's code is in.
pub const LANGUAGE: Signal = prior("language", 1.9);

// The last three weights are chosen and not fitted. Every fix in the benchmark data is in product
// code, so the data cannot say how far behind it the other files belong.

/// The file is a sample, a benchmark, build output or vendored code.
pub const IS_AUXILIARY: Signal = prior("is_aside", -2.5);
/// The file is prose, settings or data.
pub const IS_TEXT: Signal = prior("is_text", -2.5);
/// The file is a test. Tests match an issue's words well, but the fix is seldom in them.
pub const IS_TEST: Signal = prior("is_test", -6.0);
