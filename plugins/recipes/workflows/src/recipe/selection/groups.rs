//! Tells which tests the tags of RSpec, and the groups and suites of PHPUnit, select.

use patchproof_sdk::repo;

use super::kind::Selection;

pub fn of_rspec_tag(root: &str, tag: &str) -> Selection {
    let name = tag.split(':').next().unwrap_or_default();
    let files = repo::find(root, &[".rspec", "spec/*helper.rb", "spec/support/*.rb"]);
    let excludes = |line: &str| {
        line.contains(&format!("~{name}"))
            || (line.contains("filter_run_excluding") && line.contains(name))
    };
    let is_excluded = repo::texts(files)
        .iter()
        .any(|(_, text)| text.lines().any(excludes));
    other_if(is_excluded && !tag.starts_with('~'))
}

pub fn of_phpunit_groups(root: &str, names: &str) -> Selection {
    let settings = phpunit_settings(root);
    let excludes = |after_tag: &str| {
        let list = after_tag.split("</exclude>").next().unwrap_or_default();
        let mut names = names.split(',');
        names.any(|name| list.contains(&format!("<group>{name}</group>")))
    };
    other_if(settings.split("<exclude>").skip(1).any(excludes))
}

pub fn of_phpunit_suites(root: &str, names: &str) -> Selection {
    let settings = phpunit_settings(root);
    let Some((_, rest)) = settings.split_once("defaultTestSuite=") else {
        return Selection::Part;
    };
    let default_names = rest.split(['"', '\'']).nth(1).unwrap_or_default();
    let is_default = |name: &str| default_names.split(',').any(|other| other == name);
    match names.split(',') {
        names if names.clone().all(is_default) => Selection::Part,
        names if names.clone().any(is_default) => Selection::More,
        _ => Selection::Other,
    }
}

fn phpunit_settings(root: &str) -> String {
    let mut files = ["phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist"].into_iter();
    files
        .find_map(|file| repo::text(root, file))
        .unwrap_or_default()
}

fn other_if(is_off_by_default: bool) -> Selection {
    if is_off_by_default {
        Selection::Other
    } else {
        Selection::Part
    }
}
