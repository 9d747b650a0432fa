//! The runner for PHPUnit, and for Pest, which is built on it.

mod pest;
mod results;
mod trees;

use patchproof_sdk::runner::{
    Change, Confidence, Guest, Invocation, Output, Places, Project, Report, Selection, Settings,
    Setup, Split,
};
use patchproof_sdk::script::{
    filter_if_it_fits, quote, quote_all, reporting, selected_files, shell, variables,
};
use patchproof_sdk::{outline, path, repo, roles};

use trees::{PhpTrees, path_package_manifests};

const CONFIG_FILES: &str = "{phpunit.xml,phpunit.xml.dist,phpunit.dist.xml}";
const COMPOSER_INSTALL: &str = "composer install --no-interaction --no-progress --quiet";
/// A distribution's Composer and PHPUnit name the system's PHP in their first line. If the host has
/// provided another, this puts scripts into the folder `$1` that run them with that one.
const USE_PROVIDED_PHP: &str = r#"
    for name in composer phpunit; do
        program=$(command -v $name) || continue
        interpreter=$(sed -n '1s|^#!\(/[^ ]*/php\)$|\1|p' "$program")
        [ -n "$interpreter" ] && ! [ "$interpreter" -ef "$(command -v php)" ] || continue
        mkdir -p "$1"
        printf '#!/bin/sh\nexec php -d include_path=.:/usr/share/php "%s" "$@"\n' "$program" >"$1/$name"
        chmod +x "$1/$name"
    done"#;
const TESTS_QUERY: &str = r#"
    (method_declaration name: (name) @name (#match? @name "^test")) @test
    (method_declaration (attribute_list) @_attributes name: (name) @name
        (#match? @_attributes "\\bTest\\b")) @test"#;

/// A setting such as `stopOnFailure` would hide the failures after the first, and no flag overrides
/// it. So this script copies the configuration without those settings, and sets `$config_option` to
/// use the copy. The copy lies beside the original, because the paths in it are relative.
const DISABLE_EARLY_STOP: &str = r#"config_option=
for file in phpunit.xml phpunit.dist.xml phpunit.xml.dist; do
    [ -f $file ] || continue
    grep -q stopOn $file && config_option='-c .patchproof.xml' &&
        sed -E 's/stopOn[A-Za-z]+ *= *.(true|1).//g' $file >.patchproof.xml
    break
done"#;

struct PhpUnit;
patchproof_sdk::export_runner!(PhpUnit);
patchproof_sdk::export_trees!(PhpTrees);

impl Guest for PhpUnit {
    fn detect() -> Vec<Project> {
        let reason = "it has PHPUnit's settings file";
        repo::outermost_project_folders(CONFIG_FILES)
            .iter()
            .map(|root| repo::project(root, "composer.json", Confidence::Certain, reason))
            .collect()
    }

    fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
        let wrapper_folder = path::join(&places.environment, "bin");
        let mut setup = Setup::default();
        if !settings.existing_environment {
            let mut command = shell(USE_PROVIDED_PHP);
            command.extend(["sh".into(), wrapper_folder.clone()]);
            setup.script.commands.push(command);
        }

        let mut install = Vec::new();
        if repo::has(&project.root, "composer.json") {
            install.push(shell(COMPOSER_INSTALL));
        }
        let bin_folder = path::join(&project.root, "vendor/bin");
        let mut inputs = repo::globs_in(&project.root, &["composer.{json,lock}"]);
        inputs.extend(path_package_manifests(&project.root));

        Setup {
            install,
            inputs,
            path: vec![format!("{}/{bin_folder}", places.tree), wrapper_folder],
            variables: variables(&[
                ("COMPOSER_CACHE_DIR", &places.downloads),
                ("COMPOSER_ALLOW_SUPERUSER", "1"),
            ]),
            ..setup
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
        let exchange = quote(&places.exchange);
        let class_filter = class_filter(&project.root, &selection).unwrap_or_default();
        let mut arguments = settings.arguments;
        let mut program = "phpunit";
        if pest::is_used(&project.root) {
            program = "pest";
            arguments.retain(|argument| !pest::is_unwanted_flag(argument));
        }
        let arguments = quote_all(arguments);
        let line = format!(
            "{DISABLE_EARLY_STOP}; exec {program} $config_option --colors=never --no-coverage \
             --log-junit {exchange}/report.xml {class_filter} {arguments}"
        );
        reporting(&line, Vec::new(), "report.xml")
    }

    fn parse(project: Project, places: Places, _: Selection, output: Output) -> Report {
        results::parse(&project.root, &places.tree, &output)
    }
}

fn classify_change(root: &str, change: &Change) -> Split {
    let (_, file_name) = path::split(&change.path);
    let is_tests = file_name.ends_with("Test.php");
    let is_support = file_name.ends_with(".phpt") || is_bootstrap(root, file_name);

    let role = roles::role(root, &change.path, is_tests, is_support);
    roles::split(change, role, |source| {
        let mut tests = outline::tests("php", source, TESTS_QUERY, "");
        tests.extend(pest::find_tests(source));
        tests
    })
}

/// The `bootstrap` setting may also name the product's own loader, so the name must fit too.
fn is_bootstrap(root: &str, file_name: &str) -> bool {
    if !file_name.to_lowercase().contains("bootstrap") {
        return false;
    }
    let config_files = repo::texts(repo::find(root, &[CONFIG_FILES]));
    config_files
        .iter()
        .any(|(_, text)| text.contains(file_name))
}

/// Returns the option that picks the selected files by their classes' names, because older versions
/// of PHPUnit accept only one path. Returns `None` to run everything, as for a selected folder.
fn class_filter(root: &str, selection: &Selection) -> Option<String> {
    let files = selected_files(root, selection)?;
    let mut classes = Vec::new();
    for file in &files {
        let (_, file_name) = path::split(file);
        if depends_on_another_class(&repo::text(root, file).unwrap_or_default()) {
            return None;
        }
        // Any other file may hold tests that a class of another name inherits.
        let class = file_name.strip_suffix(".php")?;
        // Pest leaves other characters out of the class that it makes from a file.
        let is_plain = class.chars().all(|c| c.is_ascii_alphanumeric());
        if !is_plain && pest::is_used(root) {
            return None;
        }
        classes.push(class.ends_with("Test").then_some(class)?);
    }
    let pattern = format!("/({})::/", classes.join("|"));
    Some(filter_if_it_fits(format!("--filter {}", quote(&pattern))))
}

/// PHPUnit skips a test if one that it depends on is not selected.
fn depends_on_another_class(source: &str) -> bool {
    let is_annotation = |line: &str| line.contains("@depends") && line.contains("::");
    source.lines().any(is_annotation)
        || source.contains("DependsExternal")
        || source.contains("DependsOnClass")
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::{places, project, repository, settings};

    use super::*;

    fn command_line(composer_file: &str) -> String {
        repository(&[("composer.json", composer_file)]);
        let settings = Settings {
            arguments: vec!["--parallel".into(), "--group=fast".into()],
            ..settings()
        };
        let selection = Selection::Files(vec!["tests/SumTest.php".into()]);
        let mut invocation = PhpUnit::invoke(project(), settings, places(), selection);
        invocation.script.commands.remove(0).remove(2)
    }

    #[test]
    fn pest_runs_where_composer_requires_it() {
        let line = command_line(r#"{"require-dev": {"pestphp/pest": "^3"}}"#);

        assert!(line.contains("exec pest "), "{line}");
        assert!(
            line.ends_with("--filter '/(SumTest)::/' '--group=fast'"),
            "{line}"
        );
        let line = command_line(r#"{"suggest": {"pestphp/pest": "for its helpers"}}"#);
        assert!(line.contains("exec phpunit "), "{line}");
    }
}
