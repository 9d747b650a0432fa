//! What the Ruby runners share: Bundler, and telling tests from code.

use patchproof_sdk::runner::{
    Change, Confidence, Invocation, Places, Project, Selection, Settings, Setup, Split,
};
use patchproof_sdk::script::{helper, quote, quote_all, reporting, shell, variables};
use patchproof_sdk::{events, outline, path, repo, roles};

/// Examples are named by their own title alone, since a group's may be any object.
const OUTLINE: &str = r#"
    (method name: (identifier) @name (#match? @name "^test_")) @test
    (call method: (identifier) @_call arguments: (argument_list . (string) @name) (#match? @_call "^(it|specify|example)$")) @test"#;

/// The projects that have a file matching `tests`.
pub fn detect(tests: &str, confidence: Confidence) -> Vec<Project> {
    let mut roots = repo::outermost_project_folders("{Gemfile,*.gemspec}");
    if roots.is_empty() {
        roots.push(String::new());
    }
    let claim = |root: &String| {
        let file = repo::find(root, &[tests]).into_iter().next()?;
        Some(repo::project(
            root,
            "Gemfile",
            confidence,
            &format!("it has {file}"),
        ))
    };
    roots.iter().filter_map(claim).collect()
}

pub fn prepare(project: &Project, places: &Places) -> Setup {
    // The system's gems do where they satisfy the Gemfile. GEM_HOME adds to them; BUNDLE_PATH would hide them.
    let install = repo::has(&project.root, "Gemfile")
        .then(|| shell("bundle install --local --quiet 2>/dev/null || bundle install --quiet"));
    Setup {
        install: install.into_iter().collect(),
        inputs: repo::globs_in(&project.root, &["{Gemfile,Gemfile.lock,*.gemspec}"]),
        path: vec![format!("{}/bin", places.environment)],
        variables: variables(&[
            ("GEM_HOME", &places.environment),
            ("BUNDLE_SILENCE_ROOT_WARNING", "1"),
        ]),
        ..Setup::default()
    }
}

pub fn classify(project: &Project, changes: &[Change]) -> Vec<Split> {
    let split = |change: &Change| {
        let name = path::split(&change.path).1;
        let named_as_tests = name.ends_with("_spec.rb")
            || name.ends_with("_test.rb")
            || name.starts_with("test_") && name.ends_with(".rb");
        let is_tests = named_as_tests
            && name != "test_helper.rb"
            && roles::in_test_folder(&project.root, &change.path);
        let role = roles::role(&project.root, &change.path, is_tests, name == ".rspec");
        roles::split(change, role, |source| {
            outline::tests("ruby", source, OUTLINE, "")
        })
    };
    changes.iter().map(split).collect()
}

/// Runs `driver`, a script that reads `selection.json` and writes `report.jsonl`.
pub fn invoke(
    project: &Project,
    settings: &Settings,
    places: &Places,
    selection: &Selection,
    driver: &str,
) -> Invocation {
    let helpers = vec![
        helper("driver.rb", driver),
        helper("report.rb", include_str!("../helpers/report.rb")),
        helper(
            "selection.json",
            &events::selection_json(&project.root, selection),
        ),
    ];
    let bundled = if repo::has(&project.root, "Gemfile") {
        "-rbundler/setup"
    } else {
        ""
    };
    let line = format!(
        "exec ruby {bundled} -Ilib -Itest {}/driver.rb {}",
        quote(&places.exchange),
        quote_all(&settings.arguments)
    );
    reporting(&line, helpers, "report.jsonl")
}
