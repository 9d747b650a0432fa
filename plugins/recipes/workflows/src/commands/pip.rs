//! Reduces the arguments of `pip install` to those that add to the runner's environment.

use patchproof_sdk::path;

use super::effect::{Effect, Reason};
use super::python_manifest::{Manifest, is_package, pytest_settings};
use crate::call::{Call, REPOSITORY, is_known, read_file, way};
use crate::names::{is_checking_tool, is_for_checks, is_listed};
use crate::target::Target;

const ADDRESS_OPTIONS: &str =
    "-i --index-url --extra-index-url -f --find-links --index --default-index";
const PLACE_OPTIONS: &str = "-t --target --prefix --root";
const IGNORED_VALUED_OPTIONS: &str = "\
    -p --python --upgrade-strategy --no-binary --only-binary --cache-dir --progress-bar --timeout \
    --retries --resolution --prerelease -C --config-settings --use-feature --use-deprecated \
    --trusted-host --exclude-newer --index-strategy";
/// The runner needs none of these to make its environment.
const INSTALLERS: &str = "\
    pip setuptools wheel build virtualenv uv poetry pdm pipenv pipx hatch flit tox nox pip-tools";
/// The runner installs the extras, groups and requirements files that have these names.
const TEST_GROUPS: &str = "test tests testing";
const MAX_REQUIREMENTS_FILES: usize = 20;

/// Returns the effects of `pip install` with `words`.
pub fn install(target: &Target, call: &Call, words: &[&str]) -> Vec<Effect> {
    let mut install = Install {
        target,
        call,
        arguments: Vec::new(),
        constraints: Vec::new(),
        omitted: None,
    };
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        let (option, attached_value) = split_option(word);
        let mut value = || attached_value.or_else(|| words.next()).unwrap_or_default();
        match option {
            "" => install.requirement(word),
            "-e" | "--editable" => install.requirement(value()),
            "-r" | "-Ur" | "--requirement" | "--requirements" => install.file("-r", value()),
            "-c" | "--constraint" => install.file("-c", value()),
            "--group" => install.group(value()),
            "--no-index" => return vec![Effect::Omitted(Reason::Copy)],
            _ if is_listed(ADDRESS_OPTIONS, option) => {
                return vec![Effect::Omitted(Reason::Download)];
            }
            _ if is_listed(PLACE_OPTIONS, option) => {
                return vec![Effect::Omitted(Reason::OtherInstaller)];
            }
            _ if is_listed(IGNORED_VALUED_OPTIONS, option) => _ = value(),
            _ => {}
        }
    }

    let mut effects = vec![Effect::Needless];
    if !install.arguments.is_empty() {
        let no_dependencies = call.has("--no-deps").then(|| "--no-deps".to_owned());
        install
            .arguments
            .extend(no_dependencies.into_iter().chain(install.constraints));
        effects.push(Effect::PipInstall(install.arguments));
    }
    effects.extend(install.omitted.map(Effect::Omitted));
    effects
}

/// Returns the option that `word` is, if any, and the value that is written as part of it.
fn split_option(word: &str) -> (&str, Option<&str>) {
    let mut short_options = ["-r", "-c", "-e"].into_iter();
    if let Some(option) = short_options.find(|option| word.starts_with(option) && word != *option) {
        return (option, word.strip_prefix(option));
    }
    match word.split_once('=') {
        _ if !word.starts_with('-') => ("", None),
        Some((option, value)) => (option, Some(value)),
        None => (word, None),
    }
}

struct Install<'a> {
    target: &'a Target,
    call: &'a Call,
    arguments: Vec<String>,
    constraints: Vec<String>,
    omitted: Option<Reason>,
}

impl Install<'_> {
    fn requirement(&mut self, word: &str) {
        let (location, extras) = word
            .trim_end_matches(']')
            .split_once('[')
            .unwrap_or((word, ""));
        let name = package_name(word);
        let is_path = location.starts_with(['.', '/'])
            || location.starts_with(REPOSITORY)
            || location.contains('/');

        if word.contains("://") || word.starts_with("git+") {
            self.omitted = Some(Reason::Download);
        } else if word.contains("dist/") || location.ends_with(".whl") || location.ends_with(".gz")
        {
            // The runner has installed the project that this was built from.
            self.omitted = Some(Reason::Copy);
            self.local_package(&self.target.root, extras);
        } else if !is_known(word) {
            self.omitted = Some(Reason::UnknownValue);
        } else if is_path {
            match self.call.resolve(location) {
                Some(folder) if is_package(&folder) => self.local_package(&folder, extras),
                _ => self.omitted = Some(Reason::UnknownValue),
            }
        } else if Manifest::read(&self.target.root).name().map(package_name) == Some(name.clone()) {
            self.local_package(&self.target.root, extras);
        } else if !self.is_needless(&name, word) {
            self.arguments.push(word.to_owned());
        }
    }

    fn is_needless(&self, name: &str, word: &str) -> bool {
        let family = name.split('-').next().unwrap_or_default();
        // Tests may need an old setuptools for its `pkg_resources`.
        (is_listed(INSTALLERS, name) && !word.starts_with("setuptools<"))
            || (word == "pytest" && self.target.runner == "pytest")
            || (word == "pytest-cov" && !pytest_settings(&self.target.root).contains("--cov"))
            || is_checking_tool(name)
            || is_listed(
                "tox poetry flake8 sphinx sphinxcontrib mkdocs types",
                family,
            )
            || name.ends_with("-stubs")
            || name.is_empty()
    }

    /// A package in the repository is always editable, so that each tree's code is what runs.
    fn local_package(&mut self, folder: &str, extras: &str) {
        let is_project = folder == self.target.root;
        let mut extras: Vec<&str> = extras.split(',').map(str::trim).collect();
        extras.retain(|extra| {
            let is_installed = is_project && is_listed(TEST_GROUPS, extra);
            !extra.is_empty() && !is_for_checks(extra) && !is_installed
        });
        let location = match way(&self.target.root, folder) {
            way if way.starts_with('.') => way,
            way => format!("./{way}"),
        };
        if !extras.is_empty() {
            self.arguments
                .extend(["-e".into(), format!("{location}[{}]", extras.join(","))]);
        } else if !is_project {
            self.arguments.extend(["-e".into(), location]);
        }
    }

    fn group(&mut self, name: &str) {
        let folder = self.call.folder.as_deref().unwrap_or_default();
        let manifest = Manifest::read(folder);
        let is_installed = folder == self.target.root
            && is_listed(TEST_GROUPS, name)
            && manifest.is_standard_group(name);
        if !is_installed && !is_for_checks(name) {
            manifest
                .group(name)
                .iter()
                .for_each(|requirement| self.requirement(requirement));
        }
    }

    fn file(&mut self, option: &str, word: &str) {
        let Some(file) = self
            .call
            .resolve(word)
            .filter(|file| read_file(file).is_some())
        else {
            self.omitted = Some(Reason::UnknownValue);
            return;
        };
        let location = way(&self.target.root, &file);
        let lines = requirement_lines(&file);
        if is_installed_by_runner(&location) || is_for_checks(&location) {
            return;
        }
        if lines.iter().any(|line| line.contains("://")) {
            self.omitted = Some(Reason::Download);
            return;
        }
        if option == "-c" {
            self.constraints.extend([option.into(), location]);
            return;
        }

        let names_folder = |line: &String| {
            !line.starts_with("-r")
                && !line.starts_with("-c")
                && (line.contains('/') || line.starts_with(['.', '-']))
        };
        if !lines.iter().any(names_folder) {
            self.arguments.extend([option.into(), location]);
            return;
        }
        // pip would copy such a folder, and look for it from the job's working directory.
        for line in &lines {
            let requirement = line
                .trim_start_matches("-e")
                .split(" --")
                .next()
                .unwrap_or_default()
                .trim();
            if !requirement.starts_with('-') {
                self.requirement(requirement);
            }
        }
    }
}

fn package_name(requirement: &str) -> String {
    let mut parts = requirement.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
    parts
        .next()
        .unwrap_or_default()
        .to_lowercase()
        .replace(['_', '.'], "-")
}

fn is_installed_by_runner(file: &str) -> bool {
    let name = file.strip_suffix(".txt").unwrap_or_default();
    let group = name
        .strip_prefix("requirements")
        .or(name.strip_suffix("requirements"));
    group.is_some_and(|group| {
        group.is_empty() || is_listed(TEST_GROUPS, group.trim_matches(['-', '_', '/']))
    })
}

/// Returns the lines of a requirements file and of those that it includes.
fn requirement_lines(file: &str) -> Vec<String> {
    let mut files = vec![file.to_owned()];
    let mut lines = Vec::new();
    for index in 0..MAX_REQUIREMENTS_FILES {
        let Some(file) = files.get(index).cloned() else {
            break;
        };
        let text = read_file(&file).unwrap_or_default().replace("\\\n", " ");
        for line in text
            .lines()
            .filter_map(|line| line.split('#').next())
            .map(str::trim)
        {
            let included = line
                .strip_prefix("--requirement")
                .or(line.strip_prefix("-r"));
            match included {
                Some(name) => files.extend(path::resolve(
                    path::split(&file).0,
                    name.trim_matches([' ', '=']),
                )),
                None if line.is_empty() => {}
                None => lines.push(line.to_owned()),
            }
        }
    }
    lines
}
