//! The runner for `go test`.

mod command;
mod events;
mod go_mod;
mod message;
mod results;
mod test_index;
mod trees;

use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Settings,
    Setup, Split,
};
use patchproof_sdk::script::{shell, streaming, variables};
use patchproof_sdk::{outline, path, repo, roles};

use test_index::TestIndex;
use trees::GoTrees;

const TESTS_QUERY: &str = r#"
    (function_declaration name: (identifier) @name (#match? @name "^(Test|Example|Fuzz)")) @test"#;
const ORDINARY_WORDS_ENDING_IN_TEST: &[&str] = &["latest", "attest", "contest"];

struct GoTest;
patchproof_sdk::export_runner!(GoTest);
patchproof_sdk::export_trees!(GoTrees);

impl Guest for GoTest {
    fn detect() -> Vec<Project> {
        let mut projects = Vec::new();
        for root in go_mod::module_folders() {
            // A nested module is a project only if it has tests.
            if !root.is_empty() && !repo::has(&root, "**/*_test.go") {
                continue;
            }
            let mut project =
                repo::project(&root, "go.mod", Confidence::Certain, "it has a go.mod");
            project.uses.extend(go_mod::required_local_modules(&root));
            projects.push(project);
        }
        projects
    }

    fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
        let mut inputs = repo::globs_in(&project.root, &["go.{mod,sum}"]);
        inputs.push("go.work*".into());

        // A step of the recipe may install a program with `go install`.
        let bin_folder = format!("{}/bin", places.environment);

        Setup {
            install: vec![shell(&command::install(&settings.arguments))],
            inputs,
            path: vec![bin_folder.clone()],
            variables: variables(&[
                // Go writes its checksum database under GOPATH, and the default one is read-only in
                // a container.
                ("GOPATH", &places.downloads),
                ("GOBIN", &bin_folder),
                ("GOMODCACHE", &format!("{}/modules", places.environment)),
                ("GOCACHE", &format!("{}/go", places.build)),
                ("GOFLAGS", "-buildvcs=false -modcacherw"),
            ]),
            offline_variables: variables(&[("GOPROXY", "off")]),
            ..Setup::default()
        }
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        changes
            .iter()
            .map(|change| classify_change(&project.root, change))
            .collect()
    }

    fn invoke(
        project: Project,
        settings: Settings,
        places: Places,
        selection: Selection,
    ) -> Invocation {
        let script = command::test(
            &project.root,
            &settings.arguments,
            &selection,
            &places.exchange,
        );
        Invocation {
            reports: vec![command::BUILT_FILES.into()],
            ..streaming(&script, events::RESULT_LINES)
        }
    }

    fn parse(project: Project, _: Places, selection: Selection, output: Output) -> Report {
        let index = TestIndex::read(&project.root, &selection, &output.reports.concat());
        results::parse(&index, &output)
    }
}

fn classify_change(root: &str, change: &Change) -> Split {
    let (folder, file_name) = path::split(&change.path);
    let is_tests = file_name.ends_with("_test.go");
    let is_test_data = !file_name.ends_with(".go") && folder.split('/').any(is_test_package_name);
    let is_support = is_test_data || (file_name.ends_with(".go") && is_test_helper(change));

    let role = roles::role(root, &change.path, is_tests, is_support);
    roles::split(change, role, |source| {
        outline::tests("go", source, TESTS_QUERY, "")
    })
}

/// Only a test can call a function that takes a `testing.T`, so such code checks and is not checked.
fn is_test_helper(change: &Change) -> bool {
    let takes_test = |line: &str| {
        line.starts_with("func ") && (line.contains("*testing.T") || line.contains(" testing.TB"))
    };
    let mut versions = [&change.base, &change.patched].into_iter().flatten();
    versions.all(|bytes| String::from_utf8_lossy(bytes).lines().any(takes_test))
}

/// By convention, a package with a name like `httptest` exists to support tests.
fn is_test_package_name(name: &str) -> bool {
    name.ends_with("test") && !ORDINARY_WORDS_ENDING_IN_TEST.contains(&name)
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::runner::Role;

    use super::*;

    #[test]
    fn a_file_whose_functions_take_a_test_supports_the_tests() {
        for (source, is_support) in [
            ("func Equal(t testing.TB, a, b int) {", true),
            ("// Pass a *testing.T.\nfunc Add(a, b int) int {", false),
        ] {
            let change = Change {
                path: "internal/compare/compare.go".into(),
                base: Some(source.into()),
                patched: Some(source.into()),
            };
            let role = classify_change("", &change).role;
            assert_eq!(matches!(role, Role::Support), is_support, "{source}");
        }
    }
}
