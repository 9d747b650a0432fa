//! The `.git` that commands see: the base commit, its history back to the nearest tag (builds read
//! their version from it), and nothing newer.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::Result;
use git2::{ObjectType, Oid, PackBuilder, Repository, RepositoryInitOptions};

use super::{Checkout, Objects};

/// Past this many commits, the history is left out and the tag is put on the base itself.
const LONGEST_HISTORY: usize = 500;

struct Tag {
    reference: String,
    object: Oid,
    commit: Oid,
}

/// Writes the directory as `folder/.git`.
pub fn write(
    objects: &Objects,
    checkout: Option<&Checkout>,
    base: Oid,
    folder: &Path,
) -> Result<()> {
    let source = objects.git();
    let mut tag = nearest_tag(&source, checkout, base)?;
    let mut commits = vec![base];
    if let Some(tag) = tag.as_mut().filter(|tag| tag.commit != base) {
        let mut walk = source.revwalk()?;
        walk.push(base)?;
        walk.hide(tag.commit)?;
        let between: Vec<Oid> = walk.take(LONGEST_HISTORY).collect::<Result<_, _>>()?;
        if between.len() < LONGEST_HISTORY {
            commits = [between, vec![tag.commit]].concat();
        } else {
            tag.object = base;
        }
    }

    let mut options = RepositoryInitOptions::new();
    let git = Repository::init_opts(
        folder,
        options.initial_head("main").external_template(false),
    )?;
    let (mut pack, mut packed, mut boundary) =
        (source.packbuilder()?, HashSet::new(), String::new());
    for id in &commits {
        let commit = source.find_commit(*id)?;
        pack.insert_object(*id, None)?;
        pack_tree(&source, commit.tree_id(), &mut pack, &mut packed)?;
        if commit.parent_count() == 0
            || commit.parent_ids().any(|parent| !commits.contains(&parent))
        {
            boundary += &format!("{id}\n");
        }
    }
    if let Some(tag) = &tag {
        pack.insert_object(tag.object, None)?;
    }
    pack.set_threads(0);
    pack.write(&git.path().join("objects/pack"), 0o444)?;
    fs::write(git.path().join("shallow"), boundary)?;

    let git = Repository::open(folder)?;
    git.reference("refs/heads/main", base, true, "")?;
    if let Some(tag) = &tag {
        git.reference(&tag.reference, tag.object, true, "")?;
    }
    let mut index = git.index()?;
    index.read_tree(&git.find_commit(base)?.tree()?)?;
    index.write()?;
    // The log names the user.
    Ok(
        fs::remove_dir_all(git.path().join("logs")).or_else(|error| match error.kind() {
            std::io::ErrorKind::NotFound => Ok(()),
            _ => Err(error),
        })?,
    )
}

fn pack_tree(
    git: &Repository,
    id: Oid,
    pack: &mut PackBuilder,
    packed: &mut HashSet<Oid>,
) -> Result<()> {
    let mut folders = vec![id];
    while let Some(id) = folders.pop() {
        if !packed.insert(id) {
            continue;
        }
        pack.insert_object(id, None)?;
        for entry in &git.find_tree(id)? {
            match entry.kind() {
                Some(ObjectType::Tree) => folders.push(entry.id()),
                // A partial clone lacks old files, which a build's version does not depend on.
                Some(ObjectType::Blob)
                    if packed.insert(entry.id()) && git.odb()?.exists(entry.id()) =>
                {
                    pack.insert_object(
                        entry.id(),
                        Some(&String::from_utf8_lossy(entry.name_bytes())),
                    )?;
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn nearest_tag(git: &Repository, checkout: Option<&Checkout>, base: Oid) -> Result<Option<Tag>> {
    let mut by_commit = HashMap::new();
    for repository in checkout.map(Checkout::git).into_iter().chain([git]) {
        for reference in repository.references_glob("refs/tags/*")?.flatten() {
            if let (Some(object), Ok(commit)) = (reference.target(), reference.peel_to_commit()) {
                let reference = String::from_utf8_lossy(reference.name_bytes()).into_owned();
                by_commit.insert(
                    commit.id(),
                    Tag {
                        reference,
                        object,
                        commit: commit.id(),
                    },
                );
            }
        }
    }
    if by_commit.is_empty() {
        return Ok(None);
    }
    let mut walk = git.revwalk()?;
    walk.push(base)?;
    Ok(walk
        .map_while(Result::ok)
        .find_map(|commit| by_commit.remove(&commit)))
}
