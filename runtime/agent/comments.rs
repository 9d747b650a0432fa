//! Fits the comments of an issue into the space that a prompt has for them.

use crate::github::Comment;

/// The limit for all comments of an issue together, or for all feedback on a pull request.
pub const MAX_COMMENTS_BYTES: usize = 80_000;
/// Less of a comment would say too little, so whole comments are left out instead.
const MIN_COMMENT_BYTES: usize = 600;

/// Returns the text of each comment that fits, in the order of `comments`. `write` gives the whole
/// text of a comment whose body is cut to a number of bytes.
///
/// The longest comments are cut first. If that is not enough, maintainers' comments are kept before
/// the others, and the oldest and the newest before those in between.
pub fn fit(comments: &[Comment], write: impl Fn(&Comment, usize) -> String) -> Vec<String> {
    let write_all = |max_body_bytes| -> Vec<String> {
        let texts = comments
            .iter()
            .map(|comment| write(comment, max_body_bytes));
        texts.collect()
    };
    let mut max_body_bytes = MAX_COMMENTS_BYTES / 2;
    let mut texts = write_all(max_body_bytes);
    while texts.iter().map(String::len).sum::<usize>() > MAX_COMMENTS_BYTES
        && max_body_bytes / 2 >= MIN_COMMENT_BYTES
    {
        max_body_bytes /= 2;
        texts = write_all(max_body_bytes);
    }

    let mut by_priority: Vec<usize> = (0..comments.len()).collect();
    by_priority.sort_by_key(|&position| {
        let distance_from_an_end = position.min(comments.len() - 1 - position);
        (!comments[position].is_by_maintainer, distance_from_an_end)
    });
    let mut total_bytes = 0;
    for position in by_priority {
        total_bytes += texts[position].len();
        if total_bytes > MAX_COMMENTS_BYTES {
            texts[position].clear();
        }
    }
    texts.retain(|text| !text.is_empty());
    texts
}
