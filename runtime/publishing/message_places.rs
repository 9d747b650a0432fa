//! Finds the file and the line that each message of a linter, formatter or compiler is about.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// This matches a path, and then a line as in `a.c:3`, `a.c(3,1)` or `a.c 3:1`, if there is one.
static PLACE: LazyLock<Regex> = pattern!(r#"([^\s:()\[\]"'`,]+)(?:[:(]([0-9]+)| ([0-9]+):[0-9])?"#);

/// Some tools give the place on a line of its own, which begins with this, under the message.
const PLACE_ARROW: &str = "-->";

/// All that a tool says about one line.
#[derive(Debug, PartialEq)]
pub(super) struct PlacedMessage {
    pub path: String,
    pub line: usize,
    pub text: String,
}

/// Returns those of `messages` that name a file. `project` is the folder that paths may start from.
/// A message that names no line is placed on the first.
pub(super) fn place_messages(
    messages: &[String],
    project: &str,
    is_file: &dyn Fn(&str) -> bool,
) -> Vec<PlacedMessage> {
    let mut placed: Vec<PlacedMessage> = Vec::new();
    let mut previous_message = None;
    for message in messages {
        let message_above = previous_message.replace(message);
        let Some((path, line)) = place_of(message, project, is_file) else {
            continue;
        };
        let text = message_above
            .filter(|_| message.starts_with(PLACE_ARROW))
            .unwrap_or(message);

        match placed.last_mut() {
            Some(last) if last.path == path && last.line == line => {
                last.text += &format!("\n{text}");
            }
            _ => placed.push(PlacedMessage {
                path,
                line,
                text: text.clone(),
            }),
        }
    }
    placed
}

fn place_of(
    message: &str,
    project: &str,
    is_file: &dyn Fn(&str) -> bool,
) -> Option<(String, usize)> {
    PLACE.captures_iter(message).find_map(|captures| {
        let path = find_file(&captures[1], project, is_file)?;
        let number = captures.get(2).or(captures.get(3));
        let line = number.and_then(|number| number.as_str().parse().ok());
        Some((path, line.unwrap_or(1).max(1)))
    })
}

fn find_file(word: &str, project: &str, is_file: &dyn Fn(&str) -> bool) -> Option<String> {
    // An absolute path begins with the private copy's folder, so each of its ends is tried.
    if word.starts_with('/') {
        let mut ends = word.match_indices('/').map(|(index, _)| &word[index + 1..]);
        return ends.find(|end| is_file(end)).map(String::from);
    }
    // A plain word may be the name of a script by chance.
    if !word.contains(['.', '/']) {
        return None;
    }
    let path = word.trim_start_matches("./");
    let candidates = [format!("{project}/{path}"), path.to_owned()];
    candidates.into_iter().find(|path| is_file(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(messages: &[&str]) -> Vec<String> {
        let messages: Vec<String> = messages.iter().map(|&text| text.into()).collect();
        let is_file = |path: &str| ["web/a.x", "b.x", "error"].contains(&path);
        let placed = place_messages(&messages, "web", &is_file).into_iter();
        placed
            .map(|it| format!("{} {} {}", it.path, it.line, it.text))
            .collect()
    }

    #[test]
    fn the_common_ways_to_name_a_line_are_read() {
        for (message, place) in [
            ("a.x:3:1: E501 too long", "web/a.x 3"),
            ("./b.x:4: error: wrong type", "b.x 4"),
            ("a.x(5,2): error T2322", "web/a.x 5"),
            ("/cache/tree/web/a.x 6:1 error unused", "web/a.x 6"),
            ("Would reformat: b.x", "b.x 1"),
        ] {
            assert_eq!(places(&[message]), [format!("{place} {message}")]);
        }
    }

    #[test]
    fn a_place_under_its_message_is_joined_to_it_and_totals_are_left_out() {
        let messages = [
            "F401 unused",
            "--> a.x:2:8",
            "F811 again",
            "--> a.x:2:9",
            "Found 1 error in other.x",
        ];
        assert_eq!(places(&messages), ["web/a.x 2 F401 unused\nF811 again"]);
    }
}
