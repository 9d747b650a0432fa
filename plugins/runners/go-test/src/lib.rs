//! The runner for `go test`.

mod events;
mod packages;

use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Settings,
    Setup, Split,
};
use patchproof_sdk::script::{quote, quote_all, selected_files, shell, streaming, variables};
use patchproof_sdk::{outline, path, repo, roles};

struct GoTest;
patchproof_sdk::export_runner!(GoTest);

impl Guest for GoTest {
    fn detect() -> Vec<Project> {
        let with_tests = repo::project_folders("go.mod")
            .into_iter()
            .filter(|root| root.is_empty() || repo::has(root, "**/*_test.go"));
        let claim = |root: String| {
            let mut project =
                repo::project(&root, "go.mod", Confidence::Certain, "it has a go.mod");
            project.uses.extend(packages::required_modules(&root));
            project
        };
        with_tests.map(claim).collect()
    }

    fn prepare(project: Project, _: Settings, places: Places) -> Setup {
        let (modules, cache) = (
            format!("{}/modules", places.environment),
            format!("{}/go", places.build),
        );
        Setup {
            // Building the tests fetches exactly what they need, and warms the build cache.
            install: vec![shell(
                "go test -vet=off -exec true ./... >/dev/null || go mod download",
            )],
            inputs: [
                repo::globs_in(&project.root, &["go.{mod,sum}"]),
                vec!["go.work*".into()],
            ]
            .concat(),
            variables: variables(&[
                // A container image's own is read-only, and the checksum database is kept there.
                ("GOPATH", &places.downloads),
                ("GOMODCACHE", &modules),
                ("GOCACHE", &cache),
                ("GOFLAGS", "-buildvcs=false -modcacherw"),
            ]),
            offline_variables: variables(&[("GOPROXY", "off")]),
            ..Setup::default()
        }
    }

    fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
        const TESTS: &str = r#"(function_declaration name: (identifier) @name (#match? @name "^(Test|Example|Fuzz)")) @test"#;
        let split = |change: &Change| {
            let is_tests = change.path.ends_with("_test.go");
            // Folders such as `httptest` hold their tests' data.
            let is_for_tests = |folder: &str| {
                folder.ends_with("test") && !["latest", "attest", "contest"].contains(&folder)
            };
            let is_data = !change.path.ends_with(".go")
                && path::split(&change.path).0.split('/').any(is_for_tests);
            let is_support = change.path.ends_with(".golden") || is_data;
            let role = roles::role(&project.root, &change.path, is_tests, is_support);
            roles::split(change, role, |source| {
                outline::tests("go", source, TESTS, "")
            })
        };
        changes.iter().map(split).collect()
    }

    fn invoke(project: Project, settings: Settings, _: Places, selection: Selection) -> Invocation {
        let package = |file: &String| match file.ends_with(".go") {
            true => repo::has(&project.root, file).then(|| format!("./{}", path::split(file).0)),
            false => Some(format!("./{file}/...")),
        };
        let files = selected_files(&project.root, &selection);
        let mut packages = files.map_or(vec!["./...".into()], |files| {
            files.iter().filter_map(package).collect()
        });
        packages.sort();
        packages.dedup();
        let only = packages::selected_names(&project.root, &selection)
            .map(|names| format!("-run {}", quote(&format!("^({})$", names.join("|")))));
        let line = format!(
            "exec go test -json -vet=off -count=1 -timeout=0 {} {} {}",
            only.unwrap_or_default(),
            quote_all(&settings.arguments),
            quote_all(&packages)
        );
        streaming(
            if packages.is_empty() { "true" } else { &line },
            events::RESULT_LINES,
        )
    }

    fn parse(project: Project, _: Places, selection: Selection, output: Output) -> Report {
        events::parse(
            &packages::Packages::read(&project.root, &selection),
            &output,
        )
    }
}
