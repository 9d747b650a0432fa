//! Reads a patch that `Tree::patch_to` wrote into what a person needs to see of each file.
//!
//! libgit2 cannot read all of its own patches back: it misreads a path with a space in an entry that
//! has no hunk.

mod file;
mod parse;
mod renames;

pub use file::ChangedFile;

/// Returns the files in `patch`. A deleted file and an added one that is like it become one rename.
pub fn changed_files(patch: &[u8]) -> Vec<ChangedFile> {
    let mut files = renames::join_renames(parse::parse_patch(patch));
    // Git's settings decide how long an abbreviated id is, so it must not make two views differ.
    for file in &mut files {
        file.blob_id.clear();
    }
    files
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use super::*;
    use crate::workspace::{Checkout, ObjectStore, Tree, TreeEntry};

    const EXECUTABLE: u32 = 0o100_755;
    const LINK: u32 = 0o120_000;

    /// A path, a mode and the contents.
    type File<'a> = (&'a [u8], u32, &'a [u8]);

    fn files_between(old: &[File], new: &[File]) -> Vec<ChangedFile> {
        let folder = tempfile::tempdir().unwrap();
        let clone = folder.path().join("clone");
        Checkout::init_and_commit(&clone).unwrap();
        let checkout = Checkout::discover(&clone).unwrap().unwrap();
        let objects = ObjectStore::open(&folder.path().join("store"), Some(&checkout)).unwrap();
        let empty = Tree::of_commit(&objects, checkout.commit_at("HEAD").unwrap()).unwrap();
        let tree_of = |files: &[File]| {
            let changes = files.iter().map(|&(path, mode, contents)| {
                (
                    OsStr::from_bytes(path).into(),
                    empty.write_blob(contents, mode).ok(),
                )
            });
            empty.with_changes(changes).unwrap()
        };
        changed_files(&tree_of(old).patch_to(&tree_of(new)).unwrap())
    }

    #[test]
    fn any_path_is_read_as_it_is_with_or_without_a_hunk() {
        let pieces = [
            "a", " ", " b/x", "é", "\"", "\\", "\t", "\n", "@@", "\u{202e}", "\u{7f}",
        ];
        for seed in 0..60 {
            let mut random = fastrand::Rng::with_seed(seed);
            let path: String = (0..4)
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            let contents: &[u8] = if seed % 2 == 0 { b"1\n" } else { b"2\n" };

            let files = files_between(
                &[(path.as_bytes(), TreeEntry::FILE, b"1\n")],
                &[(path.as_bytes(), EXECUTABLE, contents)],
            );

            assert_eq!(files.len(), 1);
            assert_eq!(files[0].new_path.as_ref(), Some(&path));
            assert_eq!(files[0].old_mode.as_deref(), Some("100644"));
            assert_eq!(files[0].new_mode.as_deref(), Some("100755"));
        }

        let files = files_between(&[], &[(b"caf\xe9", TreeEntry::FILE, b"")]);
        assert_eq!(files[0].new_path.as_deref(), Some("caf‹0xE9›"));
    }

    #[test]
    fn a_rename_shows_only_its_edits_and_a_link_never_passes_for_a_file() {
        let file = TreeEntry::FILE;
        let files = files_between(
            &[
                (b"a", file, b"1\n2\n3\ndiff --git a/x b/x"),
                (b"binary", file, b"\0"),
                (b"c", file, b"target"),
            ],
            &[
                (b"b", file, b"1\n2\n4\ndiff --git a/x b/x"),
                (b"binary", file, b"\0\0"),
                (b"d", LINK, b"target"),
            ],
        );

        let paths = files
            .iter()
            .map(|it| (it.old_path.as_deref(), it.new_path.as_deref()));
        assert_eq!(
            Vec::from_iter(paths),
            [
                (Some("a"), Some("b")),
                (Some("binary"), Some("binary")),
                (Some("c"), None),
                (None, Some("d"))
            ]
        );
        let lines = files[0]
            .lines
            .iter()
            .filter(|line| "+-".contains(line.marker));
        let edits = lines.map(|line| (line.old_number, line.new_number, line.text.as_str()));
        assert_eq!(
            Vec::from_iter(edits),
            [(Some(3), None, "3"), (None, Some(3), "4")]
        );
        assert!(files[1].is_binary);
        assert_eq!(files[3].new_mode.as_deref(), Some("120000"));
    }
}
