//! Tests how the lines of several sources are joined.

use super::*;

fn source(kind: SourceKind) -> Source {
    Source {
        kind,
        place: format!("{kind:?}"),
    }
}

/// Returns a recipe with one line of each kind, in which every value is `value`.
fn found(kind: SourceKind, value: &str) -> Recipe {
    let settings = format!(
        "toolchains.tool = '{value}'\nextra_setup = ['{value}']\nenv.MODE = '{value}'\n\
         test_args = ['{value}']\nsuites.{value}.test = '{value}'"
    );
    let mut recipe = Recipe::from_settings(&toml::from_str(&settings).unwrap(), "runner");
    recipe.toolchains[0].source = source(kind);
    recipe.steps[0].source = source(kind);
    recipe.variables[0].source = source(kind);
    recipe.arguments[0].source = source(kind);
    recipe.suites[0].source = source(kind);
    recipe
}

/// Joins `settings` with a recipe from CI and one from a manifest.
fn join(settings: &str) -> Recipe {
    let settings: ProjectSettings = toml::from_str(settings).unwrap();
    let mut recipe = Recipe::from_settings(&settings, "runner");
    recipe.add(found(SourceKind::CiJob, "ci"), &settings);
    recipe.add(found(SourceKind::Manifest, "manifest"), &settings);
    recipe
}

fn commands(recipe: &Recipe) -> Vec<&str> {
    recipe.steps.iter().map(|step| &*step.command).collect()
}

fn suite_names(recipe: &Recipe) -> Vec<&str> {
    recipe.suites.iter().map(|suite| &*suite.name).collect()
}

#[test]
fn the_strongest_source_decides_a_toolchain_and_a_variable() {
    for (settings, expected) in [
        ("toolchains.tool = 'user'\nenv.MODE = 'user'", "user"),
        ("", "ci"),
        ("read_ci = false", "manifest"),
    ] {
        let recipe = join(settings);
        assert_eq!(
            recipe.toolchain_request("tool").unwrap().versions,
            [expected]
        );
        assert_eq!(recipe.variable_values()["MODE"], expected);
    }
}

#[test]
fn the_user_adds_a_step_a_suite_and_a_variable_and_the_rest_stays() {
    let recipe = join("extra_setup = ['user', 'ci']\nenv.MORE = '1'\nsuites.user.test = 'x'");

    let with_ci = recipe.with_ci_lines(CiLines::All);
    assert_eq!(commands(&with_ci), ["ci", "manifest", "user"]);
    assert_eq!(suite_names(&recipe), ["user", "ci", "manifest"]);
    assert_eq!(recipe.variable_values().len(), 2);
}

#[test]
fn the_keys_that_replace_something_drop_what_plugins_found_for_it() {
    assert!(commands(&join("setup = 'x'")).is_empty());
    assert_eq!(join("test_args = ['x']").argument_words(), ["x"]);
    assert!(suite_names(&join("test = 'x'")).is_empty());
    assert_eq!(suite_names(&join("suites.ci.skip = true")), ["manifest"]);
}

#[test]
fn a_suite_from_ci_keeps_its_own_lines_when_the_other_lines_of_ci_go() {
    let recipe = join("");
    let suite = AddedSuite {
        arguments: vec!["{repository}/slow".into()],
        variables: vec![("MODE".into(), "slow".into())],
        ..recipe.suites[0].clone()
    };

    let suite_recipe = recipe.for_suite(&suite).with_ci_lines(CiLines::None);

    assert_eq!(suite_recipe.variable_values()["MODE"], "slow");
    let words = suite_recipe.with_repository_root("/tree").argument_words();
    assert_eq!(words, ["/tree/slow"]);
}

#[test]
fn the_users_steps_all_stay_when_those_of_ci_go() {
    let recipe = join("extra_setup = ['ci', 'user', 'ci']").with_ci_lines(CiLines::None);

    assert_eq!(commands(&recipe), ["manifest", "ci", "user", "ci"]);
}

#[test]
fn a_suite_with_a_known_command_or_name_is_added_only_if_it_differs() {
    let settings = ProjectSettings::default();
    let mut recipe = found(SourceKind::CiJob, "ci");
    for (name, mode) in [("again", None), ("other", Some("a")), ("ci", Some("b"))] {
        let mut more = found(SourceKind::Manifest, "ci");
        more.suites[0].name = name.into();
        more.suites[0].variables = Vec::from_iter(mode.map(|mode| ("MODE".into(), mode.into())));
        recipe.add(more, &settings);
    }

    assert_eq!(suite_names(&recipe), ["ci", "other", "ci-2"]);
}
