//! Writes the `.git` that commands see.
//!
//! It holds the base commit and nothing newer. It also holds the history back to the nearest tag,
//! because some builds work out their version number from that.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::path::Path;

use anyhow::Result;
use git2::{ObjectType, Oid, PackBuilder, Repository, RepositoryInitOptions};

use super::checkout::Checkout;
use super::objects::ObjectStore;

/// If the nearest tag is this many commits away, the history is left out and the tag is put on the
/// base itself.
const MAX_HISTORY_COMMITS: usize = 500;
const PACK_FILE_MODE: u32 = 0o444;

struct Tag {
    /// This is the full name, such as `refs/tags/v1.0`.
    reference: String,
    /// The reference points at this object, which is an annotated tag or the commit itself.
    target: Oid,
    commit: Oid,
}

/// The commits and the tag that the disposable repository will have.
struct History {
    commits: Vec<Oid>,
    tag: Option<Tag>,
}

/// Creates `folder/.git`, with a branch `main` at `base` and an index to match.
pub fn write(
    objects: &ObjectStore,
    checkout: Option<&Checkout>,
    base: Oid,
    folder: &Path,
) -> Result<()> {
    let source = objects.git();
    let history = select_history(&source, checkout, base)?;

    let mut options = RepositoryInitOptions::new();
    options.initial_head("main").external_template(false);
    let empty_repository = Repository::init_opts(folder, &options)?;
    copy_history(&source, &history, empty_repository.path())?;

    // The repository is opened again so that libgit2 sees the new pack and the `shallow` file.
    let repository = Repository::open(folder)?;
    repository.reference("refs/heads/main", base, true, "")?;
    if let Some(tag) = &history.tag {
        repository.reference(&tag.reference, tag.target, true, "")?;
    }

    let mut index = repository.index()?;
    index.read_tree(&repository.find_commit(base)?.tree()?)?;
    index.write()?;

    remove_reflog(repository.path())?;
    Ok(())
}

fn select_history(source: &Repository, checkout: Option<&Checkout>, base: Oid) -> Result<History> {
    let mut tag = nearest_tag(source, checkout, base)?;
    let mut commits = vec![base];

    if let Some(tag) = &mut tag
        && tag.commit != base
    {
        let mut walk = source.revwalk()?;
        walk.push(base)?;
        walk.hide(tag.commit)?;
        let since_tag: Vec<Oid> = walk.take(MAX_HISTORY_COMMITS).collect::<Result<_, _>>()?;

        if since_tag.len() < MAX_HISTORY_COMMITS {
            commits = since_tag;
            commits.push(tag.commit);
        } else {
            tag.target = base;
        }
    }
    Ok(History { commits, tag })
}

/// Finds the first tagged commit in the history of `base`. Tags may be in the user's checkout or in
/// `source`.
fn nearest_tag(source: &Repository, checkout: Option<&Checkout>, base: Oid) -> Result<Option<Tag>> {
    let mut tags_by_commit = HashMap::new();
    if let Some(checkout) = checkout {
        add_tags(checkout.git(), &mut tags_by_commit)?;
    }
    add_tags(source, &mut tags_by_commit)?;
    if tags_by_commit.is_empty() {
        return Ok(None);
    }

    let mut walk = source.revwalk()?;
    walk.push(base)?;
    let mut commits = walk.map_while(Result::ok);
    Ok(commits.find_map(|commit| tags_by_commit.remove(&commit)))
}

fn add_tags(repository: &Repository, tags_by_commit: &mut HashMap<Oid, Tag>) -> Result<()> {
    for reference in repository.references_glob("refs/tags/*")?.flatten() {
        if let Some(target) = reference.target()
            && let Ok(commit) = reference.peel_to_commit()
        {
            let tag = Tag {
                reference: String::from_utf8_lossy(reference.name_bytes()).into_owned(),
                target,
                commit: commit.id(),
            };
            tags_by_commit.insert(tag.commit, tag);
        }
    }
    Ok(())
}

/// Writes `history` into `git_folder` as one pack, and marks where the history stops.
fn copy_history(source: &Repository, history: &History, git_folder: &Path) -> Result<()> {
    let mut pack = source.packbuilder()?;
    let mut seen_objects = HashSet::new();
    // Git looks for no parents of the commits that are listed in `shallow`.
    let mut shallow_commits = String::new();

    for id in &history.commits {
        let commit = source.find_commit(*id)?;
        pack.insert_object(*id, None)?;
        pack_tree(source, commit.tree_id(), &mut pack, &mut seen_objects)?;

        let is_root = commit.parent_count() == 0;
        let lacks_a_parent = commit
            .parent_ids()
            .any(|parent| !history.commits.contains(&parent));
        if is_root || lacks_a_parent {
            shallow_commits += &format!("{id}\n");
        }
    }
    if let Some(tag) = &history.tag {
        pack.insert_object(tag.target, None)?;
    }

    // Zero means one thread for each processor.
    pack.set_threads(0);
    pack.write(&git_folder.join("objects/pack"), PACK_FILE_MODE)?;
    fs::write(git_folder.join("shallow"), shallow_commits)?;
    Ok(())
}

/// Adds the tree `root` and everything beneath it to `pack`, except for `seen_objects`.
fn pack_tree(
    source: &Repository,
    root: Oid,
    pack: &mut PackBuilder,
    seen_objects: &mut HashSet<Oid>,
) -> Result<()> {
    let mut pending_trees = vec![root];
    while let Some(tree_id) = pending_trees.pop() {
        if !seen_objects.insert(tree_id) {
            continue;
        }
        pack.insert_object(tree_id, None)?;

        for entry in &source.find_tree(tree_id)? {
            match entry.kind() {
                Some(ObjectType::Tree) => pending_trees.push(entry.id()),
                Some(ObjectType::Blob) => {
                    let is_new = seen_objects.insert(entry.id());
                    // A partial clone lacks old files, but a version number does not need them.
                    if is_new && source.odb()?.exists(entry.id()) {
                        let name = String::from_utf8_lossy(entry.name_bytes());
                        pack.insert_object(entry.id(), Some(&name))?;
                    }
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// Removes the log of reference updates, because it has the user's name and address.
fn remove_reflog(git_folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(git_folder.join("logs")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
