//! Tells a patch's tests from its code, and finds where each test is written.

use patchproof_sdk::runner::{Change, Definition, Project, Role, Split};
use patchproof_sdk::{log, path, repo, syntax};

const TEST_FOLDERS: &[&str] = &["test", "tests", "testing", "testdata", "test_data", "unit_tests", "__snapshots__"];
const TEST_SETTINGS: &[&str] = &["conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini"];
const OUTLINE: &str = "
    (class_definition name: (identifier) @name) @class
    (function_definition name: (identifier) @name) @function
    (decorated_definition) @decorated";

/// The role of each changed file, with the tests on each side.
pub fn classify(project: &Project, changes: &[Change]) -> Vec<Split> {
    let split = |change: &Change| {
        let (base_tests, patched_tests) = if change.path.ends_with(".py") {
            (definitions(change.base.as_deref()), definitions(change.patched.as_deref()))
        } else {
            Default::default()
        };
        let has_tests = !base_tests.is_empty() || !patched_tests.is_empty();
        match role(&project.root, &change.path, has_tests) {
            Role::Code => Split { role: Role::Code, base_tests: Vec::new(), patched_tests: Vec::new() },
            role => Split { role, base_tests, patched_tests },
        }
    };
    changes.iter().map(split).collect()
}

fn role(root: &str, file: &str, has_tests: bool) -> Role {
    let name = path::split(file).1;
    let named_as_tests = name.starts_with("test") || name.ends_with("_test.py") || name.ends_with("_tests.py");
    let in_test_folder = in_test_folder(root, file);
    if has_tests && (named_as_tests || in_test_folder) {
        Role::Tests
    } else if in_test_folder || TEST_SETTINGS.contains(&name) || (name.starts_with("test_") && name.ends_with(".py")) {
        Role::Support
    } else {
        Role::Code
    }
}

/// A package may ship a `test` or `testing` module for its users, as Django and NumPy do. Below
/// the top level, such a folder counts only if it holds test modules.
fn in_test_folder(root: &str, file: &str) -> bool {
    let mut folder = root.to_owned();
    let parts = path::split(path::relative(root, file).unwrap_or_default()).0.split('/');
    parts.enumerate().any(|(depth, part)| {
        folder = path::join(&folder, part);
        let may_be_shipped = depth > 0 && ["test", "testing"].contains(&part);
        TEST_FOLDERS.contains(&part)
            && (!may_be_shipped || !repo::find(&folder, &["**/test_*.py", "**/*_test.py"]).is_empty())
    })
}

struct Node<'a> {
    kind: &'a str,
    name: &'a str,
    start: u32,
    end: u32,
}

fn definitions(contents: Option<&[u8]>) -> Vec<Definition> {
    let Some(source) = contents.and_then(|bytes| str::from_utf8(bytes).ok()) else {
        return Vec::new();
    };
    let matches = syntax::query("python", source, OUTLINE).unwrap_or_else(|error| {
        log::write(&error);
        Vec::new()
    });
    let mut nodes: Vec<Node> = matches.iter().filter_map(|captures| node(source, captures)).collect();
    nodes.sort_by_key(|node| node.start);

    let mut enclosing: Vec<&Node> = Vec::new();
    let mut tests = Vec::new();
    for node in &nodes {
        enclosing.retain(|outer| outer.end > node.start);
        if node.kind == "function" && node.name.starts_with("test") && enclosing.iter().all(|n| n.kind != "function") {
            let classes = enclosing.iter().filter(|outer| outer.kind == "class");
            let names: Vec<&str> = classes.chain([&node]).map(|node| node.name).collect();
            let start = enclosing.last().filter(|outer| outer.kind == "decorated").map_or(node.start, |d| d.start);
            // The blank lines above belong to the test, so cutting it leaves no gap.
            let start = source.get(..start as usize).map_or(start, |above| above.trim_end().len() as u32);
            tests.push(Definition { name: names.join("::"), start, end: node.end });
        }
        enclosing.push(node);
    }
    tests
}

fn node<'a>(source: &'a str, captures: &'a [syntax::Capture]) -> Option<Node<'a>> {
    let whole = captures.iter().find(|capture| capture.name != "name")?;
    let name = captures.iter().find(|capture| capture.name == "name");
    let name = name.and_then(|name| source.get(name.start as usize..name.end as usize));
    Some(Node { kind: &whole.name, name: name.unwrap_or_default(), start: whole.start, end: whole.end })
}
