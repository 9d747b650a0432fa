//! Reads what a `pyproject.toml` says about its package and its dependencies.

use patchproof_sdk::repo;
use serde_json::Value;

/// Whoever installs the package needs what these tables name.
pub const RUNTIME_TABLES: &[&str] = &[
    "/build-system/requires",
    "/project/dependencies",
    "/project/optional-dependencies",
    "/tool/hatch/metadata",
    "/tool/poetry/dependencies",
];
/// Only those who work on the package need what these name.
pub const DEVELOPMENT_TABLES: &[&str] = &[
    "/dependency-groups",
    "/tool/pdm/dev-dependencies",
    "/tool/poetry/dev-dependencies",
    "/tool/poetry/group",
    "/tool/uv/dev-dependencies",
];
/// This says where uv finds the dependencies that the other tables name.
pub const SOURCE_TABLES: &[&str] = &["/tool/uv/sources"];

/// In a requirement of PDM's or Hatch's, these stand for the package's folder.
const ROOT_PLACEHOLDERS: [&str; 2] = ["${PROJECT_ROOT}", "{root:uri}"];

/// A package that another one needs.
pub struct Dependency<'a> {
    /// This is in its normal form.
    pub name: String,
    /// This is relative to the folder of the file that has the dependency.
    pub path: Option<&'a str>,
}

/// Parses the file in `folder`. A missing file is an empty table, and an invalid one is null.
pub fn read(folder: &str) -> Value {
    parse(&repo::text(folder, "pyproject.toml").unwrap_or_default())
}

pub fn parse(text: &str) -> Value {
    toml::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

/// Returns the package's name in its normal form.
pub fn name(pyproject: &Value) -> Option<String> {
    let tables = [&pyproject["project"], &pyproject["tool"]["poetry"]];
    let name = tables.iter().find_map(|table| table["name"].as_str())?;
    Some(normalise(name))
}

/// Writes a package's name in the one form that all of its spellings share.
pub fn normalise(name: &str) -> String {
    let words = name.split(['-', '_', '.']).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

/// Returns the dependencies in `tables`, which are JSON pointers.
pub fn dependencies<'a>(pyproject: &'a Value, tables: &[&str]) -> Vec<Dependency<'a>> {
    let mut found = Vec::new();
    for table in tables.iter().filter_map(|table| pyproject.pointer(table)) {
        add_dependencies("", table, &mut found);
    }
    found
}

/// Finds both requirements such as `"money>=1"` and entries such as `money = { path = "money" }`.
fn add_dependencies<'a>(key: &str, value: &'a Value, found: &mut Vec<Dependency<'a>>) {
    match value {
        Value::String(requirement) => found.push(parse_requirement(requirement)),
        Value::Array(items) => {
            for item in items {
                add_dependencies(key, item, found);
            }
        }
        _ if value["path"].is_string() || value["workspace"] == true => found.push(Dependency {
            name: normalise(key),
            path: value["path"].as_str(),
        }),
        Value::Object(fields) => {
            for (field_key, field) in fields {
                add_dependencies(field_key, field, found);
            }
        }
        _ => {}
    }
}

fn parse_requirement(requirement: &str) -> Dependency<'_> {
    let is_name_character = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let mut words = requirement.trim_start().split(|c| !is_name_character(c));
    let path = ROOT_PLACEHOLDERS.iter().find_map(|placeholder| {
        let (_, rest) = requirement.split_once(placeholder)?;
        rest.split(['#', ';', ' ', '[']).next()
    });
    Dependency {
        name: normalise(words.next().unwrap_or_default()),
        path,
    }
}
