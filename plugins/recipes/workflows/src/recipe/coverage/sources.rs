//! Searches the project's source files.

use patchproof_sdk::repo;

use crate::target::Target;

/// A plugin's time is limited, so a large project is searched only in part.
const MAX_FILES: usize = 2000;
/// The host limits how much it reads in one call.
const FILES_PER_READ: usize = 200;

/// Tells whether the text of any source file is wanted. The files of the tests come first.
pub fn any(target: &Target, is_wanted: impl Fn(&str) -> bool) -> bool {
    let extensions = match target.toolchain {
        Some("python") => "py",
        Some("node") => "{js,cjs,mjs,jsx,ts,cts,mts,tsx}",
        Some("go") => "go",
        Some("rust") => "rs",
        Some("java") => "{java,kt,groovy,gradle,kts}",
        Some("ruby") => "rb",
        Some("php") => "php",
        _ => "{c,cc,cpp,h,hpp,sh}",
    };
    let mut files = repo::find(&target.root, &[&format!("**/*.{extensions}")]);
    files.sort_by_cached_key(|file| !file.contains("test") && !file.contains("spec"));
    files.truncate(MAX_FILES);
    let mut texts = files
        .chunks(FILES_PER_READ)
        .flat_map(|batch| repo::texts(batch.to_vec()));
    texts.any(|(_, text)| is_wanted(&text))
}

/// Tells whether `text` has `word` outside of any longer name.
pub fn has_word(text: &str, word: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word).any(|(start, _)| {
        !text[..start].ends_with(is_in_name) && !text[start + word.len()..].starts_with(is_in_name)
    })
}
