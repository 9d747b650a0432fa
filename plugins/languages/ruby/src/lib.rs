//! The code that the Ruby runners share: finding projects, installing gems with Bundler, telling
//! tests from code, and starting a driver script from `helpers/`.

mod rakefile;
mod test_files;
mod trees;

use patchproof_sdk::runner::{
    Change, Confidence, Invocation, Places, Project, Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{helper, quote, quote_all, reporting, shell, variables};
use patchproof_sdk::{events, outline, path, repo, roles};

pub use rakefile::TestTasks;
pub use test_files::{minitest_files, rspec_files};
pub use trees::RubyTrees;

/// This query finds test methods and examples. An example's name leaves out its groups, because a
/// group may be described by any object and not only by a string.
const TESTS_QUERY: &str = r#"
    (method name: (identifier) @name (#match? @name "^test_")) @test
    (call method: (identifier) @_call arguments: (argument_list . (string) @name)
        (#match? @_call "^(it|specify|example)$")) @test"#;
const FRAMEWORK_MARKERS: &[&str] = &["Minitest", "minitest", "RSpec", "describe "];

/// This uses the system's gems if they satisfy the Gemfile, and downloads only if they do not.
const BUNDLE_INSTALL: &str = "bundle install --local --quiet 2>/dev/null || bundle install --quiet";

/// Returns the Ruby projects in which `find_test_files` finds a file.
pub fn detect(find_test_files: fn(&str) -> Vec<String>, confidence: Confidence) -> Vec<Project> {
    let mut roots = repo::outermost_project_folders("{Gemfile,*.gemspec}");
    if roots.is_empty() {
        roots.push(String::new());
    }

    let mut projects = Vec::new();
    for root in &roots {
        if let Some(test_file) = find_test_files(root).first() {
            let reason = format!("it has {test_file}");
            projects.push(repo::project(root, "Gemfile", confidence, &reason));
        }
    }
    projects
}

/// Returns a set-up that installs the gems in the project's Gemfile, if it has one.
pub fn prepare(project: &Project, places: &Places) -> Setup {
    let mut install = Vec::new();
    if uses_bundler(project) {
        install.push(shell(BUNDLE_INSTALL));
    }

    Setup {
        install,
        inputs: repo::globs_in(&project.root, &["{Gemfile,Gemfile.lock,*.gemspec}"]),
        path: vec![format!("{}/bin", places.environment)],
        variables: variables(&[
            // GEM_HOME adds to the system's gems, whereas BUNDLE_PATH would hide them.
            ("GEM_HOME", &places.environment),
            ("BUNDLE_SILENCE_ROOT_WARNING", "1"),
        ]),
        ..Setup::default()
    }
}

fn uses_bundler(project: &Project) -> bool {
    repo::has(&project.root, "Gemfile")
}

/// Returns the role of each changed file, with its tests before and after the change.
pub fn classify(project: &Project, changes: &[Change]) -> Vec<Split> {
    changes
        .iter()
        .map(|change| classify_change(&project.root, change))
        .collect()
}

fn classify_change(root: &str, change: &Change) -> Split {
    let (_, file_name) = path::split(&change.path);
    let is_tests = is_named_as_test(file_name) && roles::in_test_folder(root, &change.path);
    let is_support = has_tests_beside_the_code(file_name, change)
        || (file_name == "Rakefile" && changes_test_tasks(change));

    let role = roles::role(root, &change.path, is_tests, is_support);
    roles::split(change, role, |source| {
        outline::tests("ruby", source, TESTS_QUERY, "")
    })
}

fn changes_test_tasks(change: &Change) -> bool {
    let read = |side| TestTasks::parse(&roles::text_of(side));
    read(&change.base) != read(&change.patched)
}

/// A name such as `ab_test.rb` can belong to code, so the file must also use a framework.
fn has_tests_beside_the_code(file_name: &str, change: &Change) -> bool {
    let uses_framework = |bytes: &Vec<u8>| {
        let source = String::from_utf8_lossy(bytes);
        FRAMEWORK_MARKERS
            .iter()
            .any(|marker| source.contains(marker))
    };
    let mut sides = [&change.base, &change.patched].into_iter().flatten();
    is_named_as_test(file_name) && sides.any(uses_framework)
}

fn is_named_as_test(file_name: &str) -> bool {
    match file_name.strip_suffix(".rb") {
        None | Some("test_helper" | "spec_helper") => false,
        Some(stem) => {
            stem.ends_with("_spec")
                || stem.ends_with("_test")
                || stem.starts_with("test_")
                || stem.starts_with("spec_")
        }
    }
}

/// Returns an invocation of `driver`, which is the source code of a Ruby script that reads
/// `selection.json`, runs those tests and writes `report.jsonl`.
pub fn invoke(
    project: &Project,
    settings: &Settings,
    places: &Places,
    selection: &Selection,
    driver: &str,
) -> Invocation {
    let selection_json = events::selection_json(&project.root, selection);
    let helpers = vec![
        helper("driver.rb", driver),
        helper("report.rb", include_str!("../helpers/report.rb")),
        helper("selection.json", &selection_json),
    ];

    let load_bundler = if uses_bundler(project) {
        "-rbundler/setup"
    } else {
        ""
    };
    let exchange = quote(&places.exchange);
    let arguments = quote_all(&settings.arguments);
    let line =
        format!("exec ruby {load_bundler} -Ilib -Itest -Ispec {exchange}/driver.rb {arguments}");
    reporting(&line, helpers, "report.jsonl")
}
