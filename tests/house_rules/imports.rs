//! Checks that imports point one way, between the runtime's modules and between any two files.

use std::collections::{BTreeMap, BTreeSet};

use syn::UseTree;
use syn::visit::{self, Visit};

use super::sources::{Sources, rust_sources};

/// A module may import only those that come after it. Every module may import the small ones that
/// are not listed, such as `text`, and those import none that is listed.
const MODULE_ORDER: [&str; 23] = [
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
        let circles = imports_in_circles(import_graph(&rust_sources(&folder)));
        assert!(circles.is_empty(), "{folder} has a circle: {circles:#?}");
    }
}

#[test]
fn the_check_finds_a_circle_through_any_form_of_path() {
    let files_in_circles = |last_file: &str| {
        let sources = Sources::from([
            ("lib.rs".into(), "mod a; mod b; use a::Item;".into()),
            ("a/mod.rs".into(), "mod c; pub use c::Item;".into()),
            ("a/c.rs".into(), "use crate::{b::{self, Other}};".into()),
            ("b.rs".into(), last_file.into()),
        ]);
        let circles = imports_in_circles(import_graph(&sources));
        circles.into_keys().collect::<Vec<_>>().join(" ")
    };

    assert_eq!(files_in_circles("use std::a;"), "");
    assert_eq!(files_in_circles("use super::a::*;"), "a/c.rs a/mod.rs b.rs");
    assert_eq!(
        files_in_circles("fn f() { crate::a::c::g() }"),
        "a/c.rs b.rs"
    );
}

/// Returns the part of the graph that is tied up in circles, which is empty if there are none.
fn imports_in_circles(mut graph: ImportGraph) -> ImportGraph {
    // A file that imports nothing, or that nothing imports, is in no circle. Removing it can free
    // other files, so this repeats until nothing changes.
    loop {
        let previous = graph.clone();
        graph.retain(|file, imported_files| {
            imported_files.retain(|imported| previous.contains_key(imported));
            let is_imported = previous.values().any(|files| files.contains(file));
            is_imported && !imported_files.is_empty()
        });
        if graph == previous {
            return graph;
        }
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

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        // Unit tests may use whatever they need to set a case up.
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }
}
