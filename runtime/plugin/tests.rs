//! Loads real components of each world, relabelled as if they were built for other WIT versions.

use tempfile::TempDir;

use super::types::extractor::Source;
use super::types::tool::Situation;
use super::{Engine, Extractor, Limits, Runner, Tool};
use crate::network::Network;
use crate::workspace::{ObjectStore, Tree};

/// These components were released for 0.1.0, and are never rebuilt.
const RELEASED_SKILLS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/released/v1/skills-home/skills"
);

/// Returns a released component in which every interface has `version` in place of 0.1.0. The two
/// must be equally long, so that the component's offsets stay valid.
fn relabelled_component(skill: &str, version: &str) -> Vec<u8> {
    let wasm = std::fs::read(format!("{RELEASED_SKILLS}/{skill}/plugin.wasm")).unwrap();
    let old_version = regex::bytes::Regex::new(r"@0\.1\.0").unwrap();
    let relabelled = old_version.replace_all(&wasm, format!("@{version}").as_bytes());
    assert!(relabelled != wasm && relabelled.len() == wasm.len());
    relabelled.into_owned()
}

struct Fixture {
    engine: Engine,
    folder: TempDir,
    _runtime: tokio::runtime::Runtime,
}

impl Fixture {
    fn new() -> Self {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let network = Network::new(runtime.handle().clone());
        let folder = tempfile::tempdir().unwrap();
        let cache_folder = folder.path().join("cache");
        Self {
            engine: Engine::new(&cache_folder, Limits::default(), &network).unwrap(),
            folder,
            _runtime: runtime,
        }
    }

    /// Returns a tree that holds one file.
    fn tree_with(&self, path: &str, contents: &str) -> Tree {
        let objects = ObjectStore::open(self.folder.path(), None).unwrap();
        let git = git2::Repository::open_bare(self.folder.path().join("git")).unwrap();

        let empty_tree = git.treebuilder(None).unwrap().write().unwrap();
        let blob = git.blob(contents.as_bytes()).unwrap();
        let tree = git2::build::TreeUpdateBuilder::new()
            .upsert(path, blob, git2::FileMode::Blob)
            .create_updated(&git, &git.find_tree(empty_tree).unwrap())
            .unwrap();

        let author = git2::Signature::now("Test", "test@example.com").unwrap();
        let tree = git.find_tree(tree).unwrap();
        let commit = git.commit(None, &author, &author, "", &tree, &[]).unwrap();
        Tree::of_commit(&objects, commit).unwrap()
    }
}

#[test]
fn a_runner_for_a_compatible_version_runs_and_reads_the_repository() {
    let fixture = Fixture::new();
    let wasm = relabelled_component("shell-runner", "0.1.1");
    let runner = Runner::load(&fixture.engine, "runner", &wasm).unwrap();

    // It can only find this project through its import of `repo`.
    let tree = fixture.tree_with("tests/test_sum.sh", "test_sum() { true; }\n");
    let projects = runner.detect(&tree).unwrap();
    assert_eq!(projects.len(), 1);
    assert_eq!(projects[0].root, "");
}

#[test]
fn an_extractor_for_a_compatible_version_runs() {
    let fixture = Fixture::new();
    let wasm = relabelled_component("make-context", "0.1.9");
    let extractor = Extractor::load(&fixture.engine, "extractor", &wasm).unwrap();

    let source = Source {
        extension: "mk".into(),
        text: "build:\n\ttrue\n".into(),
    };
    let outlines = extractor.extract(&[source]).unwrap();
    assert_eq!(outlines[0].definitions[0].name, "build");
}

#[test]
fn a_tool_for_a_compatible_version_runs() {
    let fixture = Fixture::new();
    let wasm = relabelled_component("json-tools", "0.1.1");
    let tool = Tool::load(&fixture.engine, "tool", &wasm).unwrap();

    let tree = fixture.tree_with("data.json", "{}");
    let specs = tool.describe(&tree, &Situation::empty()).unwrap();
    assert!(!specs.is_empty());
}

#[test]
fn a_component_for_an_incompatible_version_does_not_load() {
    let fixture = Fixture::new();
    let wasm = relabelled_component("make-context", "0.9.0");
    let error = Extractor::load(&fixture.engine, "extractor", &wasm).err();
    assert_eq!(
        error.unwrap().to_string(),
        "the plugin extractor does not load: \
         it is for patchproof:skill@0.9.0, and this Patchproof has 0.1.0 and 0.2.0"
    );
}
