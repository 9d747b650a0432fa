//! Checks that imports point one way, between the runtime's modules and between any two files.

use std::collections::{BTreeMap, BTreeSet};

use syn::UseTree;
use syn::visit::{self, Visit};

use super::sources::{Sources, rust_sources};

/// A module may import only those that come after it. Every module may import the small ones that
/// are not listed, such as `text`, and those import none that is listed.
const MODULE_ORDER: [&str; 24] = [
    "cli",
    "fleet",
    "server",
    "dispatch",
    "commands",
    "graph",
    "publishing",
    "telemetry",
    "agent",
    "prepare",
    "run",
    "config",
    "tools",
    "context",
    "testbed",
    "evidence",
    "github",
    "model",
    "toolchains",
    "skills",
    "plugin",
    "sandbox",
    "workspace",
    "store",
];

/// The names that lead from a crate's root to a module or an item.
type RustPath = Vec<String>;

/// The files that each file imports from.
type ImportGraph = BTreeMap<String, BTreeSet<String>>;

#[test]
fn a_module_imports_only_those_below_it() {
    let rank = |file: &str| {
        let folder = file.split('/').next().unwrap();
        let position = MODULE_ORDER.iter().position(|name| *name == folder);
        position.unwrap_or(MODULE_ORDER.len())
    };

    for (file, imported_files) in import_graph(&rust_sources("runtime")) {
        if file == "lib.rs" {
            continue;
        }
        for imported in imported_files {
            assert!(rank(&file) <= rank(&imported), "{file} imports {imported}");
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut crate_folders = vec!["runtime".to_owned()];
    for path in rust_sources("plugins").keys() {
        if let Some(folder) = path.strip_suffix("/lib.rs") {
            crate_folders.push(format!("plugins/{folder}"));
        }
    }

    for folder in crate_folders {
        let circle = find_circle(import_graph(&rust_sources(&folder)));
        assert_eq!(circle, None, "these files in {folder} import each other");
    }
}

#[test]
fn the_check_finds_a_circle_through_any_form_of_path() {
    let circle_with = |last_file: &str| {
        let sources = Sources::from([
            ("lib.rs".into(), "mod a; mod b; use a::Item;".into()),
            ("a/mod.rs".into(), "mod c; pub use c::Item;".into()),
            ("a/c.rs".into(), "use crate::{b::{self, Other}};".into()),
            ("b.rs".into(), last_file.into()),
        ]);
        let circle = find_circle(import_graph(&sources));
        circle.unwrap_or_default().join(" ")
    };

    assert_eq!(circle_with("use std::a;"), "");
    assert_eq!(circle_with("use super::a::*;"), "a/c.rs b.rs a/mod.rs");
    assert_eq!(circle_with("fn f() { crate::a::c::g() }"), "a/c.rs b.rs");
}

/// Returns the files of one circle, in the order in which they import each other.
fn find_circle(mut graph: ImportGraph) -> Option<Vec<String>> {
    // A file that imports nothing is in no circle. Removing it can leave another file without
    // imports, so this repeats until nothing changes.
    loop {
        let files: BTreeSet<String> = graph.keys().cloned().collect();
        graph.retain(|_, imported_files| {
            imported_files.retain(|imported| files.contains(imported));
            !imported_files.is_empty()
        });
        if graph.len() == files.len() {
            break;
        }
    }

    // Each remaining file imports another, so following imports must lead back to a visited file.
    let mut visited = Vec::new();
    let mut file = graph.keys().next()?;
    loop {
        if let Some(start) = visited.iter().position(|earlier| earlier == file) {
            return Some(visited.split_off(start));
        }
        visited.push(file.clone());
        file = graph[file].first()?;
    }
}

/// Finds the imports between the files of one crate. A `mod` line is not an import.
fn import_graph(sources: &Sources) -> ImportGraph {
    let files_by_module: BTreeMap<RustPath, &String> =
        sources.keys().map(|file| (module_of(file), file)).collect();

    let mut graph = ImportGraph::new();
    for (file, text) in sources {
        let mut collector = PathCollector::default();
        collector.visit_file(&syn::parse_file(text).unwrap());

        let mut imported_files = BTreeSet::new();
        for path in &collector.paths {
            let path = from_crate_root(path, module_of(file));
            // The longest start of the path that is a module names the file that has the item.
            let imported = (0..=path.len())
                .rev()
                .find_map(|length| files_by_module.get(&path[..length]));
            imported_files.extend(imported.map(|imported| imported.to_string()));
        }
        imported_files.remove(file);
        graph.insert(file.clone(), imported_files);
    }
    graph
}

fn module_of(file: &str) -> RustPath {
    let names = file.trim_end_matches(".rs").split('/');
    names
        .filter(|name| !matches!(*name, "lib" | "mod"))
        .map(String::from)
        .collect()
}

/// Resolves a path that is written in `module`. Another crate's path ends up beneath `module`, where
/// it matches no other file.
fn from_crate_root(path: &RustPath, module: RustPath) -> RustPath {
    let mut resolved = module;
    for name in path {
        match name.as_str() {
            "crate" => resolved.clear(),
            "super" => drop(resolved.pop()),
            "self" => {}
            _ => resolved.push(name.clone()),
        }
    }
    resolved
}

/// Collects the paths that a file names, in its `use` lines and in its code.
#[derive(Default)]
struct PathCollector {
    paths: Vec<RustPath>,
}

impl PathCollector {
    fn add_use_tree(&mut self, mut path: RustPath, tree: &UseTree) {
        match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                self.add_use_tree(path, &step.tree);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_use_tree(path.clone(), tree);
                }
            }
            UseTree::Name(syn::UseName { ident })
            | UseTree::Rename(syn::UseRename { ident, .. }) => {
                path.push(ident.to_string());
                self.paths.push(path);
            }
            UseTree::Glob(_) => self.paths.push(path),
        }
    }
}

impl Visit<'_> for PathCollector {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use_tree(RustPath::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // A single name is a variable or something that a `use` line has brought in.
        if path.segments.len() > 1 {
            let names = path.segments.iter().map(|step| step.ident.to_string());
            self.paths.push(names.collect());
        }
        visit::visit_path(self, path);
    }

    // The path in `pub(in crate::sandbox)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        // Unit tests may use whatever they need to set a case up.
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }
}
