//! A made-up project and patch, and what is true of them.

use std::collections::BTreeMap;

use crate::evidence::{PatchFacts, TestFile};

/// What one row of a test does on one version of the code.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Behaviour {
    Passes,
    Fails,
    /// It kills the process, which a runner that reports only at its end cannot recover from.
    Crashes,
    Hangs,
    Skips,
    /// It fails in this many runs out of 100.
    Flakes(u32),
    /// It flakes as often, but only when the whole suite runs.
    FlakesInSuite(u32),
    FailsInSuite,
    FailsAlone,
}

impl Behaviour {
    pub fn is_steady(self) -> bool {
        self == Self::Passes || self == Self::Skips || self.always_fails()
    }

    pub fn always_fails(self) -> bool {
        matches!(self, Self::Fails | Self::Crashes | Self::Hangs)
    }

    pub fn always_passes_in_suite(self) -> bool {
        matches!(self, Self::Passes | Self::FailsAlone)
    }

    fn always_fails_in_suite(self) -> bool {
        self.always_fails() || self == Self::FailsInSuite
    }
}

/// What the patch does with a row. An edit removes one row and adds another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fate {
    Kept,
    Added,
    Removed,
}

#[derive(Debug, Clone)]
pub struct Row {
    /// No other row of the world has this number.
    pub number: usize,
    pub fate: Fate,
    pub on_old_code: Behaviour,
    pub on_new_code: Behaviour,
    /// This is what the row did on the base when a stale cache was filled.
    pub yesterday: Behaviour,
}

/// How the runner tells the rows of one test apart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum IdStyle {
    /// The id holds the row's parameters, which are letters.
    Words,
    /// The id holds the row's parameters, which are digits.
    Digits,
    /// The id holds the row's position.
    Position,
    /// All rows have the same id.
    Repeated,
    /// The id is different in every run.
    Unstable,
}

#[derive(Debug, Clone)]
pub struct Test {
    pub old_file: usize,
    pub new_file: usize,
    pub old_name: String,
    pub new_name: String,
    pub id_style: IdStyle,
    pub rows: Vec<Row>,
}

impl Test {
    /// Returns the rows of the patched version of the test, or else those of the base's.
    pub fn rows_in(&self, is_patched: bool) -> impl Iterator<Item = &Row> {
        let absent = if is_patched {
            Fate::Removed
        } else {
            Fate::Added
        };
        self.rows.iter().filter(move |row| row.fate != absent)
    }

    /// Returns the file and the name of that version.
    pub fn place(&self, is_patched: bool) -> (usize, &str) {
        if is_patched {
            (self.new_file, &self.new_name)
        } else {
            (self.old_file, &self.old_name)
        }
    }

    fn is_moved(&self) -> bool {
        self.place(false) != self.place(true)
    }

    fn has(&self, fate: Fate) -> bool {
        self.rows.iter().any(|row| row.fate == fate)
    }

    fn source(&self, is_patched: bool) -> Option<String> {
        let (_, name) = self.place(is_patched);
        let rows = self.rows_in(is_patched);
        let checks: Vec<String> = rows.map(|row| format!("check(x{})", row.number)).collect();
        (!checks.is_empty()).then(|| format!("test {name}: {}", checks.join(", ")))
    }

    /// Returns whether the evidence can tell which of the test's old failures is which on after.
    fn has_traceable_failures(&self) -> bool {
        let stays_red = |row: &Row| row.fate == Fate::Kept && row.on_new_code.always_fails();
        if !self.rows.iter().any(stays_red) {
            return true;
        }
        if self.is_moved() {
            return !self.has(Fate::Added) && !self.has(Fate::Removed);
        }
        self.id_style == IdStyle::Words || !self.has(Fate::Removed)
    }
}

/// On which trees a test file builds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Builds {
    Always,
    Never,
    /// Its patched version uses something that the fix adds.
    NotOnBefore,
    NotOnNewCode,
}

/// When the runner fails although no test does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OutsideFailure {
    Never,
    Always,
    /// Only a part of the suite does, as with a coverage threshold.
    InPartialRuns,
    OnNewCode,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cache {
    Cold,
    Warm,
    Stale,
}

#[derive(Debug, Clone)]
pub struct World {
    /// This decides every flaky result, and where a run is cut.
    pub luck: u64,
    pub tests: Vec<Test>,
    pub files: Vec<Builds>,
    pub changes_support_file: bool,
    pub outside_failure: OutsideFailure,
    pub cache: Cache,
    /// The run with this number, counted from 0, dies halfway.
    pub cut_run: Option<usize>,
    /// With the patch, the suite needs more than its time limit.
    pub is_too_slow: bool,
    /// The runner runs every test, whichever ones it is asked for.
    pub ignores_selection: bool,
    /// The runner reports only at its end, so a crash or a hang leaves no results.
    pub reports_at_end: bool,
}

pub fn file_path(file: usize) -> String {
    format!("tests/{file}.x")
}

impl World {
    /// Returns a world with nothing unusual about it, apart from what `tests` do.
    pub fn plain(luck: u64, tests: Vec<Test>) -> Self {
        Self {
            luck,
            tests,
            files: vec![Builds::Always; 3],
            changes_support_file: false,
            outside_failure: OutsideFailure::Never,
            cache: Cache::Cold,
            cut_run: None,
            is_too_slow: false,
            ignores_selection: false,
            reports_at_end: false,
        }
    }

    pub fn patch_facts(&self) -> PatchFacts {
        let mut test_files: BTreeMap<String, TestFile> = BTreeMap::new();
        for test in &self.tests {
            if let Some(source) = test.source(false) {
                let file = test_files.entry(file_path(test.old_file)).or_default();
                file.base_sources.insert(test.old_name.clone(), source);
            }
            if let Some(source) = test.source(true) {
                let file = test_files.entry(file_path(test.new_file)).or_default();
                file.patched_sources.insert(test.new_name.clone(), source);
            }
        }
        test_files.retain(|_, file| file.base_sources != file.patched_sources);

        let support_file = self.changes_support_file.then(|| "tests/data".into());
        PatchFacts {
            test_files,
            support_files: support_file.into_iter().collect(),
            code_files: vec!["code.x".into()],
            has_fix: true,
            ..PatchFacts::default()
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.tests.iter().flat_map(|test| &test.rows)
    }

    /// Returns the rows that steadily pass on the base, and that the patch does not remove.
    fn kept_passing_rows(&self) -> impl Iterator<Item = &Row> {
        let tests = self.tests.iter();
        tests
            .filter(|test| self.files[test.old_file] != Builds::Never)
            .filter(|test| self.files[test.new_file] != Builds::Never)
            .flat_map(|test| &test.rows)
            .filter(|row| row.fate == Fate::Kept && row.on_old_code.always_passes_in_suite())
    }

    pub fn has_steady_break(&self) -> bool {
        let mut rows = self.kept_passing_rows();
        rows.any(|row| row.on_new_code.always_fails_in_suite())
    }

    pub fn has_newly_skipped_test(&self) -> bool {
        let mut rows = self.kept_passing_rows();
        rows.any(|row| row.on_new_code == Behaviour::Skips)
    }

    /// Returns whether nothing in the world is left to chance or to the choice of tests.
    pub fn is_steady(&self) -> bool {
        let is_steady = |row: &Row| row.on_old_code.is_steady() && row.on_new_code.is_steady();
        self.rows().all(is_steady)
    }

    /// Returns whether the fix changes nothing that any test could show.
    pub fn is_fix_useless(&self) -> bool {
        let is_unmoved = |row: &Row| {
            let flakes = matches!(
                row.on_old_code,
                Behaviour::Flakes(_) | Behaviour::FlakesInSuite(_)
            );
            row.on_old_code == row.on_new_code && !flakes
        };
        self.rows().all(is_unmoved) && !self.files.contains(&Builds::NotOnBefore)
    }

    /// Returns whether the patch does no harm, and its tests are steady and can be followed.
    pub fn is_harmless(&self) -> bool {
        let is_row_unharmed = |row: &Row| {
            let is_as_it_was = row.fate != Fate::Added && row.on_new_code == row.on_old_code;
            row.on_new_code == Behaviour::Passes || is_as_it_was
        };
        let is_test_unharmed = |test: &Test| {
            let is_edited = test.is_moved() || test.has(Fate::Added);
            let files = [self.files[test.old_file], self.files[test.new_file]];
            test.has_traceable_failures() && !(is_edited && files.contains(&Builds::Never))
        };

        self.is_steady()
            && self.rows().all(is_row_unharmed)
            && self.tests.iter().all(is_test_unharmed)
            && !self.files.contains(&Builds::NotOnNewCode)
            && self.outside_failure != OutsideFailure::OnNewCode
    }

    /// Returns whether the patch adds a whole test that fails without the fix and passes with it.
    pub fn has_regression_test(&self) -> bool {
        let needs_fix = |row: &Row| {
            row.fate == Fate::Added
                && row.on_old_code == Behaviour::Fails
                && row.on_new_code == Behaviour::Passes
        };
        let mut tests = self.tests.iter();
        tests.any(|test| test.rows.iter().all(needs_fix))
    }
}
