//! Gives a folder and its contents to the user that a container runs as.
//!
//! When Patchproof runs as root, its commands run as another user, who must own the folders that
//! they write. A command of another run may be changing a shared folder at the same time, so
//! everything here works through descriptors and follows no link.

use std::os::fd::OwnedFd;
use std::path::Path;

use anyhow::{Context, Result};
use rustix::fs::{
    AtFlags, Dir, FileType, Gid, Mode, OFlags, Uid, chownat, fchown, open, openat, statat,
};

const OPEN_FOLDER_FLAGS: OFlags = OFlags::DIRECTORY
    .union(OFlags::NOFOLLOW)
    .union(OFlags::CLOEXEC);
/// Patchproof writes nothing deeper, and a command could nest folders until the stack overflows.
const MAX_DEPTH: usize = 200;
const ROOT_UID: u32 = 0;

/// Gives `folder`, and everything in it that belongs to root, to the user and the group whose id is
/// `owner_id`.
pub fn chown_tree(owner_id: u32, folder: &Path) -> Result<()> {
    let uid = Uid::from_raw(owner_id);
    let gid = Gid::from_raw(owner_id);
    chown_folder(folder, uid, gid)
        .with_context(|| format!("cannot hand {} to the container's user", folder.display()))
}

fn chown_folder(path: &Path, uid: Uid, gid: Gid) -> rustix::io::Result<()> {
    let folder = open(path, OPEN_FOLDER_FLAGS, Mode::empty())?;
    fchown(&folder, Some(uid), Some(gid))?;
    chown_contents(&folder, uid, gid, MAX_DEPTH)
}

fn chown_contents(
    folder: &OwnedFd,
    uid: Uid,
    gid: Gid,
    remaining_depth: usize,
) -> rustix::io::Result<()> {
    for entry in Dir::read_from(folder)?.flatten() {
        let name = entry.file_name();
        if name == c"." || name == c".." {
            continue;
        }
        let Ok(metadata) = statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) else {
            continue;
        };

        if metadata.st_uid == ROOT_UID {
            chownat(
                folder,
                name,
                Some(uid),
                Some(gid),
                AtFlags::SYMLINK_NOFOLLOW,
            )?;
        }

        let is_folder = FileType::from_raw_mode(metadata.st_mode) == FileType::Directory;
        if is_folder
            && remaining_depth > 0
            && let Ok(subfolder) = openat(folder, name, OPEN_FOLDER_FLAGS, Mode::empty())
        {
            chown_contents(&subfolder, uid, gid, remaining_depth - 1)?;
        }
    }
    Ok(())
}
