//! Reads one version, such as `v22.1` or `3.14.0rc1`.

use std::fmt;

use crate::reader::Versions;

const MAX_QUOTED_CHARS: usize = 60;

/// The leading numbers of a version. There are at least one and at most three.
#[derive(Clone, Copy)]
pub struct Version {
    /// A number that was not written is 0.
    pub numbers: [u64; 3],
    /// This says how many of the numbers were written.
    pub count: usize,
}

impl Version {
    /// Reads the numbers at the start of `text`, and ignores a suffix such as `-dev` or `.x`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start_matches(['v', 'V']);
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.');
        let parts = text[..end.unwrap_or(text.len())].split('.');

        let mut numbers = [0; 3];
        let mut count = 0;
        for part in parts.take(3).take_while(|part| !part.is_empty()) {
            // A number that fits in 32 bits leaves room for the next release.
            numbers[count] = part.parse::<u32>().ok()?.into();
            count += 1;
        }
        (count > 0).then_some(Self { numbers, count })
    }

    /// Returns the first release that does not start with the first `count` of these numbers.
    pub fn end_of_series(self, count: usize) -> [u64; 3] {
        let [major, minor, patch] = self.numbers;
        match count {
            0 | 1 => [major + 1, 0, 0],
            2 => [major, minor + 1, 0],
            _ => [major, minor, patch + 1],
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let numbers = self.numbers.map(|number| number.to_string());
        formatter.write_str(&numbers[..self.count].join("."))
    }
}

/// Reads a version as a request for any release that starts with it.
pub fn pin(text: &str) -> Versions {
    match Version::parse(text) {
        Some(version) => vec![Ok(version.to_string())],
        None => unreadable(text),
    }
}

/// Reads a version as a request for that release or any later one.
pub fn minimum(text: &str) -> Versions {
    match Version::parse(text) {
        Some(version) => vec![Ok(format!(">={version}"))],
        None => unreadable(text),
    }
}

/// Reads a request for an installation whose folder's name starts with `text`.
pub fn name(text: &str) -> Versions {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-_+".contains(c);
    if text.chars().all(is_plain) {
        vec![Ok(text.into())]
    } else {
        unreadable(text)
    }
}

/// Says that `text` stands where a version should.
pub fn unreadable(text: &str) -> Versions {
    vec![Err(format!("{} is not a version", quote(text)))]
}

/// Says that only running the file would tell the version.
pub fn computed() -> Versions {
    vec![Err("the file computes the version".into())]
}

/// Makes text from a file fit into one line of a message.
pub fn quote(text: &str) -> String {
    let characters = text.trim().chars().take(MAX_QUOTED_CHARS);
    let line: String = characters
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect();
    format!("`{line}`")
}
