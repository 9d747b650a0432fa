//! The runner for `go test`.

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
use patchproof_sdk::script::{
    filter_if_it_fits, quote, quote_all, selected_files, shell, streaming, variables,
};
use patchproof_sdk::{outline, path, repo, roles};

use test_index::TestIndex;
use trees::GoTrees;

const TESTS_QUERY: &str = r#"
    (function_declaration name: (identifier) @name (#match? @name "^(Test|Example|Fuzz)")) @test"#;
/// `-exec true` builds the tests without running them. That fetches exactly the modules that they
/// need, and fills the build cache.
const INSTALL_COMMAND: &str = "go test -vet=off -exec true ./... >/dev/null || go mod download";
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

    fn prepare(project: Project, _: Settings, places: Places) -> Setup {
        let mut inputs = repo::globs_in(&project.root, &["go.{mod,sum}"]);
        inputs.push("go.work*".into());

        Setup {
            install: vec![shell(INSTALL_COMMAND)],
            inputs,
            variables: variables(&[
                // Go writes its checksum database under GOPATH, and the default one is read-only in
                // a container.
                ("GOPATH", &places.downloads),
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

    fn invoke(project: Project, settings: Settings, _: Places, selection: Selection) -> Invocation {
        let packages = package_patterns(&project.root, &selection);
        if packages.is_empty() {
            // This tree has none of the selected files, so there is nothing to run.
            return streaming("true", events::RESULT_LINES);
        }

        let name_filter = name_filter(&project.root, &selection);
        let arguments = quote_all(&settings.arguments);
        let packages = quote_all(&packages);
        // `-count=1` turns off Go's cache of results, and the host has a deadline already.
        let line = format!(
            "exec go test -json -vet=off -count=1 -timeout=0 {name_filter} {arguments} {packages}"
        );
        streaming(&line, events::RESULT_LINES)
    }

    fn parse(project: Project, _: Places, selection: Selection, output: Output) -> Report {
        let index = TestIndex::read(&project.root, &selection);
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

/// Returns the package arguments for `go test` that cover the selection.
fn package_patterns(root: &str, selection: &Selection) -> Vec<String> {
    let Some(selected_paths) = selected_files(root, selection) else {
        return vec!["./...".into()];
    };

    let mut patterns = Vec::new();
    for selected_path in &selected_paths {
        let is_folder = !selected_path.ends_with(".go");
        if is_folder {
            patterns.push(format!("./{selected_path}/..."));
        } else if repo::has(root, selected_path) {
            let (folder, _) = path::split(selected_path);
            patterns.push(format!("./{folder}"));
        }
    }
    patterns.sort();
    patterns.dedup();
    patterns
}

/// Returns the `-run` option that picks the selected tests, or nothing if all are selected.
fn name_filter(root: &str, selection: &Selection) -> String {
    if matches!(selection, Selection::All) {
        return String::new();
    }
    let index = TestIndex::read(root, selection);
    let pattern = format!("^({})$", index.selected_names().join("|"));
    filter_if_it_fits(format!("-run {}", quote(&pattern)))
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
