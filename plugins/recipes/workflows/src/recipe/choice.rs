//! Finds the jobs that test a project, and the matrix entry of each that suits a recipe best.

use std::cmp::Reverse;

use super::versions::Version;
use crate::call::{Variables, is_within};
use crate::commands::{Effect, Item, Reason, TestRun, interpret, version_request};
use crate::github::{Event, Job, Value, Variant, events};
use crate::names::{is_for_checks, is_listed, mentions};
use crate::target::Target;

/// The entries are tried from the best one on, until one runs tests.
const MAX_TRIED_VARIANTS: usize = 12;
const MAX_COMPARED_VARIANTS: usize = 40;
/// A job or an entry with one of these words tests with unusual versions, tools or machines.
const UNUSUAL_WORDS: &str = "\
    msrv min minimal minimum minver oldest lowest old legacy nightly beta canary dev devel head \
    master main tip gotip next pre prerelease rc ea unstable experimental upstream downstream \
    ecosystem compat cron weekly daily scheduled pypy pypy3 graalpy graalvm jruby truffleruby \
    bun deno wasm wasm32 wasi miri sanitizer sanitizers sanitize asan tsan ubsan valgrind cross \
    arm arm64 aarch64 i686 386 s390x musl alpine android ios windows macos conda remote smoke \
    example examples bench benchmark benchmarks fuzz fuzzing";
/// A job with one of these words runs a part of the tests, or runs them for another purpose.
const SECONDARY_WORDS: &str =
    "coverage cov codecov sonar e2e integration browser acceptance system slow";
const SERVICE_WORDS: &str = "postgres postgresql pgsql mysql mariadb mssql oracle redis mongodb";
const UNUSUAL: usize = 10;
const SECONDARY: usize = 4;

/// What a job does for one entry of its matrix.
pub struct Run<'a> {
    pub job: &'a Job,
    pub variant: &'a Variant,
    pub items: Vec<Item>,
    /// The job has these at its end.
    pub variables: Variables,
}

impl<'a> Run<'a> {
    pub fn new(target: &Target, job: &'a Job, variant: &'a Variant) -> Self {
        let (events, variables) = events(variant);
        Self {
            job,
            variant,
            items: interpret(target, events),
            variables,
        }
    }

    /// Returns the runs of the project's tests, each with its place among the items.
    pub fn tests(&self, target: &Target) -> Vec<(usize, &TestRun)> {
        let mut tests = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            if let Effect::Tests(run) = &item.effect
                && is_for_project(target, item, run)
            {
                tests.push((index, run));
            }
        }
        tests
    }

    /// Tells whether the job is one that contributors rely on for each commit.
    pub fn is_ordinary(&self) -> bool {
        job_penalty(self.job) < UNUSUAL && variant_penalty(self.variant) < UNUSUAL
    }

    pub fn needs(&self, reason: Reason) -> bool {
        self.items
            .iter()
            .any(|item| item.effect == Effect::Omitted(reason))
    }

    /// Returns the version that the job's actions and commands choose for a toolchain.
    pub fn version(&self, toolchain: &str) -> Option<&str> {
        let is_tests = |item: &Item| matches!(item.effect, Effect::Tests(_));
        let end = self
            .items
            .iter()
            .position(is_tests)
            .unwrap_or(self.items.len());
        let versions = self.items[..end]
            .iter()
            .rev()
            .filter_map(|item| match &item.effect {
                Effect::Version(name, text) if *name == toolchain => {
                    Some((item.call.doubt, text.as_str()))
                }
                _ => None,
            });
        Some(versions.min_by_key(|(doubt, _)| doubt.is_some())?.1)
    }

    /// Returns the versions of a toolchain in the entries that otherwise agree with this one.
    pub fn versions(&self, target: &Target, toolchain: &str) -> Vec<Version> {
        let Some(chosen_version) = self.version(toolchain) else {
            return Vec::new();
        };
        let chosen_settings = other_settings(self.variant, chosen_version);
        let mut versions = vec![Version::parse(toolchain, chosen_version)];
        let is_as_usual =
            |variant: &&Variant| variant_penalty(variant) <= variant_penalty(self.variant);
        for variant in self
            .job
            .variants
            .iter()
            .filter(is_as_usual)
            .take(MAX_COMPARED_VARIANTS)
        {
            // Reading the commands is much slower than reading the actions.
            let version_in_commands = || {
                Some(
                    Run::new(target, self.job, variant)
                        .version(toolchain)?
                        .to_owned(),
                )
            };
            if let Some(version) = version_of(variant, toolchain).or_else(version_in_commands)
                && other_settings(variant, &version) == chosen_settings
            {
                versions.push(Version::parse(toolchain, &version));
            }
        }
        versions
    }

    fn penalty(&self, target: &Target) -> usize {
        let test_penalty = |(index, run): (usize, &TestRun)| {
            let is_elsewhere = self.items[index].call.folder.as_ref() != Some(&target.root);
            usize::from(run.runner != Some(&target.runner)) * 2
                + usize::from(is_elsewhere) * 2
                + usize::from(run.is_partial()) * SECONDARY
                + usize::from(run.obstacle.is_some()) * UNUSUAL
        };
        let version = target
            .toolchain
            .and_then(|name| Some(Version::parse(name, self.version(name)?)));
        let omissions = self
            .items
            .iter()
            .filter(|item| matches!(item.effect, Effect::Omitted(_)));

        // Many options make a special build, which may lack the code that a patch changes.
        let option_count = |item: &Item| match &item.effect {
            Effect::Configure(words) => words.iter().filter(|word| word.starts_with("-D")).count(),
            _ => 0,
        };

        job_penalty(self.job)
            + self
                .items
                .iter()
                .map(option_count)
                .max()
                .unwrap_or_default()
                .min(SECONDARY)
            + variant_penalty(self.variant)
            + self
                .tests(target)
                .into_iter()
                .map(test_penalty)
                .min()
                .unwrap_or_default()
            + usize::from(version == Some(Version::Nightly)) * SECONDARY
            + omissions.count().min(2)
            + usize::from(!mentions(&self.job.names, "test tests unit ci"))
    }
}

/// Returns a run of each job that tests the project, the main one first.
pub fn test_jobs<'a>(target: &Target, jobs: &'a [Job]) -> Vec<Run<'a>> {
    let mut runs = Vec::new();
    for job in jobs {
        let mut variants: Vec<&Variant> = job.variants.iter().collect();
        variants.sort_by_cached_key(|variant| rank(target, variant));
        let mut tried = variants
            .into_iter()
            .take(MAX_TRIED_VARIANTS)
            .map(|variant| Run::new(target, job, variant));
        runs.extend(tried.find(|run| !run.tests(target).is_empty()));
    }
    runs.sort_by_cached_key(|run| (run.penalty(target), Reverse(run.job.variants.len())));
    runs
}

fn is_for_project(target: &Target, item: &Item, run: &TestRun) -> bool {
    let Some(folder) = &item.call.folder else {
        return target.root.is_empty();
    };
    // Such a build is no project of its own, so only the project around it can name its tests.
    if run.obstacle == Some(Reason::SeparateBuild) {
        return true;
    }
    if !is_within(folder, &target.root) || *folder == target.root {
        return target.contains(folder);
    }
    // From a folder above, a command tests the project if it names it or covers a whole workspace.
    let names_project = |word: &String| {
        item.call
            .resolve(word)
            .is_some_and(|path| is_within(&target.root, &path))
    };
    run.words.iter().any(names_project) || target.toolchain == Some("node")
}

fn job_penalty(job: &Job) -> usize {
    // `main.yml` is a usual name for the one workflow of a repository.
    let names = job
        .names
        .trim_start_matches("main.")
        .trim_start_matches("master.");
    let job_names = names.split_once(' ').unwrap_or_default().1;
    let is_for_tests = mentions(job_names, "test tests");
    usize::from(!job.is_routine) * 2 * UNUSUAL
        + usize::from(mentions(names, UNUSUAL_WORDS)) * UNUSUAL
        + usize::from(is_for_checks(job_names) && !is_for_tests) * UNUSUAL
        + usize::from(mentions(names, SECONDARY_WORDS)) * SECONDARY
        + usize::from(mentions(names, "release publish deploy")) * SECONDARY
}

fn variant_penalty(variant: &Variant) -> usize {
    let mut words = variant.machine();
    for (key, value) in &variant.entry {
        // A switch that is on says with its name what it is for.
        words += &format!(
            " {}",
            if *value == Value::Bool(true) {
                key.clone()
            } else {
                value.all_text()
            }
        );
    }
    usize::from(variant.may_fail) * 2 * UNUSUAL
        + usize::from(mentions(&words, UNUSUAL_WORDS)) * UNUSUAL
        + usize::from(
            mentions(&words, SERVICE_WORDS) || mentions(&words, "e2e integration browser"),
        ) * SECONDARY
        + usize::from(!variant.services().is_empty()) * 2
        + usize::from(variant.has_container()) * 2
}

/// An entry that names the project comes first. Then come plain entries, and new versions.
fn rank(target: &Target, variant: &Variant) -> impl Ord + use<> {
    let values = || variant.entry.iter().map(|(_, value)| value);
    let folder_name = target.root.rsplit('/').next().unwrap_or_default();
    let names_project = values().any(|value| {
        value
            .all_text()
            .split([' ', '/'])
            .any(|part| is_listed(folder_name, part))
    });
    let version = |value: &Value| match Version::parse("", value.text()) {
        Version::Floating => Some(vec![u32::MAX]),
        Version::Pin(numbers) | Version::AtLeast(numbers) => Some(numbers),
        _ => None,
    };
    let is_preview = |value: &Value| {
        value.text().starts_with(|c: char| c.is_ascii_digit()) && version(value).is_none()
    };
    (
        !names_project,
        variant_penalty(variant),
        values().filter(|value| is_preview(value)).count(),
        values()
            .filter(|value| value.truth() != Some(false))
            .count(),
        Reverse(values().filter_map(version).collect::<Vec<_>>()),
    )
}

fn version_of(variant: &Variant, toolchain: &str) -> Option<String> {
    let (events, _) = events(variant);
    events.iter().rev().find_map(|event| match event {
        Event::Action(action) => version_request(action)
            .filter(|(name, _)| *name == toolchain)
            .map(|(_, text)| text),
        Event::Call(_) => None,
    })
}

/// Returns what an entry sets, apart from its machine and whatever follows from its version.
fn other_settings(variant: &Variant, version: &str) -> Vec<String> {
    let digits = |text: &str| {
        text.chars()
            .filter(char::is_ascii_digit)
            .collect::<String>()
    };
    let follows_from_version = |text: &str| {
        let is_same_number = !digits(text).is_empty()
            && digits(version).starts_with(&digits(text))
            && digits(text).len() > 1;
        text.contains(version) || is_same_number
    };
    let mut settings = Vec::new();
    for (key, value) in &variant.entry {
        let text = value.all_text();
        let is_label = mentions(key, "name os coverage cov") || mentions(&text, "ubuntu linux");
        if value.truth() != Some(false) && !is_label && !follows_from_version(&text) {
            settings.push(format!("{key}={text}"));
        }
    }
    settings.sort();
    settings
}
