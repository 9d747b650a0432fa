//! Where Patchproof runs as root, its commands run as another user, who must then own their folders.

use std::os::fd::OwnedFd;
use std::path::Path;

use anyhow::{Context, Result};
use rustix::fs::{
    AtFlags, Dir, FileType, Gid, Mode, OFlags, Uid, chownat, fchown, open, openat, statat,
};

const FOLDER: OFlags = OFlags::DIRECTORY
    .union(OFlags::NOFOLLOW)
    .union(OFlags::CLOEXEC);
/// Nothing of ours lies deeper, and a command could make a tree that overflows the stack.
const DEEPEST: usize = 200;

pub fn to(user: u32, folder: &Path) -> Result<()> {
    let owner = (Some(Uid::from_raw(user)), Some(Gid::from_raw(user)));
    let lent = open(folder, FOLDER, Mode::empty()).and_then(|top| {
        fchown(&top, owner.0, owner.1)?;
        contents(&top, owner, DEEPEST)
    });
    lent.with_context(|| format!("cannot hand {} to the container's user", folder.display()))
}

/// By descriptors and following no link, as another run's command may be changing a shared folder meanwhile.
fn contents(
    folder: &OwnedFd,
    owner: (Option<Uid>, Option<Gid>),
    depth: usize,
) -> rustix::io::Result<()> {
    for entry in Dir::read_from(folder)?
        .flatten()
        .filter(|entry| ![c".", c".."].contains(&entry.file_name()))
    {
        let name = entry.file_name();
        let Ok(found) = statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) else {
            continue;
        };
        if found.st_uid == 0 {
            chownat(folder, name, owner.0, owner.1, AtFlags::SYMLINK_NOFOLLOW)?;
        }
        if FileType::from_raw_mode(found.st_mode) == FileType::Directory
            && depth > 0
            && let Ok(inner) = openat(folder, name, FOLDER, Mode::empty())
        {
            contents(&inner, owner, depth - 1)?;
        }
    }
    Ok(())
}
