//! What a runner must do with a sample: find it, run it, select from it, and prove its fix.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::{Checks, Sample};
use crate::evidence::{self, Suite, Verdict};
use crate::plugin::types::runner::{Change, Output, Places, Role, Selection};
use crate::run::Session;
use crate::skills::{Catalogue, ProjectRunner, TestSettings, choose_runners};
use crate::testbed::{self, FileRoleOverrides, Testbed};
use crate::text::{self, pluralize};
use crate::workspace::{Scratch, Tree};

impl Checks<'_> {
    pub(super) fn try_runner(&mut self, sample: &Sample) {
        let mut runners = Vec::new();
        let advice = "`when` in skill.toml must match a file, and `detect` must give a project, as surely as any built-in of its language.";
        let detected = self.expect("detect", advice, |own| {
            let mut skills = Catalogue::load(None, &[], None).skills;
            skills.retain(|skill| skill.name != own.skill.name);
            skills.insert(0, own.skill.clone());
            runners = choose_runners(&own.engine, &skills, &sample.tree, &TestSettings::default())?;
            let others: Vec<_> = runners
                .extract_if(.., |chosen| chosen.skill.name != own.skill.name)
                .collect();
            if let (None, Some(other)) = (runners.first(), others.first()) {
                bail!("the runner {} is chosen instead", other.skill.name);
            }
            let found = runners
                .iter()
                .map(|chosen| format!("{}/ ({})", chosen.label(), chosen.project.reason));
            Ok(found.collect::<Vec<_>>().join(", "))
        });
        let Some(first) = runners.first().filter(|_| detected).cloned() else {
            return;
        };
        self.expect(
            "damage",
            "`parse` must not panic, nor call a report complete that may be cut.",
            |_| damaged_output(&first, &sample.tree),
        );

        let grant = if self.skill.lacks_grant() {
            " It has no grant here: pass --grant."
        } else {
            ""
        };
        let mut bench = None;
        self.expect(
            "set-up",
            &format!("The commands from `prepare` must succeed in the sandbox.{grant}"),
            |own| {
                bench = Some(own.bench(sample, runners)?);
                Ok("its commands succeed".into())
            },
        );
        let Some(mut bench) = bench else { return };

        let (tree, mut all) = (&sample.tree, Suite::default());
        let advice = format!(
            "`parse` must give the cases and call the report complete, and the exit status must be 0 exactly when nothing failed. -v shows the commands.{grant}"
        );
        if !self.expect("all tests", &advice, |_| {
            all = run(&bench, tree, &[], None)?;
            ensure!(
                all.counts().passed > 0,
                "no test passed: {}",
                evidence::suite_text(&all,)
            );
            Ok(all.counts().to_string())
        }) {
            return;
        }
        self.expect(
            "ids",
            "Leave times and positions out of `case.name`, and give `case.file` from the repository's root.",
            |_| steady_names(&all, &run(&bench, tree, &[], None)?, tree),
        );
        self.expect(
            "selection",
            "`invoke` may run more than a selection asks for, never less.",
            |_| selections(&bench, tree, &all),
        );
        self.try_fix(sample, &first, &mut bench);
    }

    fn try_fix(&mut self, sample: &Sample, chosen: &ProjectRunner, bench: &mut Testbed) {
        let Some(fixed) = sample.fixed().transpose() else {
            return self.session.warn(
                "This sample has no fix/, so `classify` and failing tests are not checked on it.",
            );
        };
        let advice = "fix/ needs a change to the code and a test that fails without it, and `classify` must tell the two apart.";
        self.expect("fix", advice, |own| {
            let (fixed, overrides) = (fixed?, FileRoleOverrides::new(&[], &[]));
            let evidence = testbed::measure(bench, &fixed, &overrides, &|_| {})?;
            let (verdict, reason) = evidence::verdict(&evidence);
            let split = format!(
                "Tests: {:?}. Code: {:?}.",
                evidence.test_files, evidence.code_files
            );
            ensure!(
                verdict == Verdict::Verified,
                "{reason} {split}\n{}",
                evidence::report_text(&evidence, true).trim_end()
            );
            definitions(
                own.session,
                chosen,
                &sample.tree,
                &fixed,
                &run(bench, &fixed, &[], None)?,
            )?;
            Ok(format!("verified by {}", evidence.fixed[0].id))
        });
    }
}

/// The first project's results, which must be whole.
fn run(bench: &Testbed, tree: &Tree, files: &[String], name: Option<&str>) -> Result<Suite> {
    let (_, suite) = testbed::run_tests(bench, tree, &Scratch::new()?, files, name)?
        .into_iter()
        .next()
        .context("no project ran")?;
    match &suite.unfinished {
        Some(problem) => bail!(
            "after {}, {problem}",
            pluralize(suite.cases().len(), "case")
        ),
        None => Ok(suite),
    }
}

fn damaged_output(chosen: &ProjectRunner, tree: &Tree) -> Result<String> {
    let place = || "/nowhere".to_owned();
    let places = Places {
        tree: place(),
        environment: place(),
        downloads: place(),
        build: place(),
        exchange: place(),
    };
    for (what, exit_status, text) in [
        ("a timeout", None, ""),
        ("garbled output", Some(139), "<a {\"\u{fffd}\n\n1"),
    ] {
        let output = Output {
            exit_status,
            text: text.into(),
            reports: vec![text.into(); 8],
        };
        let report =
            chosen
                .runner
                .parse(tree, &chosen.project, &places, &Selection::All, &output)?;
        ensure!(!report.complete, "it calls the report of {what} complete");
    }
    Ok("a timeout and garbled output are incomplete".into())
}

fn steady_names(first: &Suite, second: &Suite, tree: &Tree) -> Result<String> {
    let names = |suite: &Suite| {
        suite
            .cases()
            .iter()
            .map(|case| (case.file.clone(), case.name.clone()))
            .collect()
    };
    let (names, again): (BTreeSet<_>, BTreeSet<_>) = (names(first), names(second));
    if let Some((file, name)) = names.symmetric_difference(&again).next() {
        bail!("{name:?} in {file:?} is in only one of two runs");
    }
    let exists = |file: &str| tree.files().keys().any(|path| path.starts_with(file));
    if let Some((file, name)) = names.iter().find(|(file, _)| !exists(file)) {
        bail!("{name:?} is said to be in {file:?}, which the repository does not have");
    }
    Ok("a second run gives the same".into())
}

fn selections(bench: &Testbed, tree: &Tree, all: &Suite) -> Result<String> {
    let Some(case) = all.cases().iter().rfind(|case| !case.file.is_empty()) else {
        return Ok("no case names its file, so every selection runs all".into());
    };
    for (how, name) in [("file", None), ("name", Some(case.name.as_str()))] {
        let suite = run(bench, tree, std::slice::from_ref(&case.file), name)
            .with_context(|| format!("by {how}"))?;
        let is_there = suite
            .cases()
            .iter()
            .any(|other| (&other.file, &other.name) == (&case.file, &case.name));
        ensure!(is_there, "selected by its {how}, {} did not run", case.id);
    }
    Ok(format!("{} runs by its file and by its name", case.id))
}

/// The tests that `classify` finds in a file must be ones that `parse` reports.
fn definitions(
    session: Session,
    chosen: &ProjectRunner,
    base: &Tree,
    fixed: &Tree,
    suite: &Suite,
) -> Result<()> {
    for path in base.changed_paths(fixed) {
        let [base, patched] = [base, fixed].map(|tree| tree.read(&path, 4 << 20));
        let (size, path) = (
            patched.as_ref().map_or(0, Vec::len),
            path.to_string_lossy().into_owned(),
        );
        let change = Change {
            path: path.clone(),
            base,
            patched,
        };
        let splits = chosen.runner.classify(fixed, &chosen.project, &[change])?;
        let cases = suite
            .cases()
            .iter()
            .filter(|case| case.file == path)
            .count();
        if cases > 1 && splits.iter().all(|split| split.patched_tests.is_empty()) {
            session.warn(format!(
                "`classify` finds no test in {path}, which has {cases}. A renamed one may count as lost."
            ));
        }
        for test in splits
            .iter()
            .filter(|split| !matches!(split.role, Role::Code))
            .flat_map(|split| &split.patched_tests)
        {
            ensure!(
                test.start <= test.end && test.end as usize <= size,
                "{:?} does not lie within {path}",
                test.name
            );
            let names: Vec<_> = suite
                .cases()
                .iter()
                .map(|case| case.name.as_str())
                .collect();
            ensure!(
                names.contains(&test.name.as_str()),
                "`classify` finds {:?} in {path}, but each `case.name` is another: {}",
                test.name,
                text::truncate(&names.join(", "), 300)
            );
        }
    }
    Ok(())
}
