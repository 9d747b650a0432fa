//! Converts the version ranges of several package managers into the notation of Cargo.
//!
//! A range becomes a list of intervals, because Cargo has neither `||` nor `!=`.

use crate::reader::Versions;
use crate::version::{Version, quote};

const OPERATOR_CHARACTERS: [char; 6] = ['<', '>', '=', '!', '~', '^'];
const FIRST: [u64; 3] = [0; 3];
const UNBOUNDED: [u64; 3] = [u64::MAX; 3];

/// Most operators mean the same everywhere. These are the notations in which some do not.
#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    /// This is PEP 440 with Poetry's additions, and RubyGems' notation too. `>3.8` allows 3.8.1.
    Python,
    /// A short version stands for its whole series, so `>3.8` starts at 3.9.
    Npm,
    /// `~8.1` allows 8.2, which it does not elsewhere.
    Composer,
}

/// The releases from `start` up to, but not including, `end`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Interval {
    start: [u64; 3],
    end: [u64; 3],
}

/// Returns the versions that `range` allows, the newest first.
pub fn convert(range: &str, notation: Notation) -> Versions {
    let Some(intervals) = parse(range, notation) else {
        return vec![Err(format!("{} is not a range of versions", quote(range)))];
    };
    if intervals.is_empty() {
        return vec![Err(format!("no version fits {}", quote(range)))];
    }
    let newest_first = merge(intervals).into_iter().rev();
    newest_first.map(|it| Ok(it.describe())).collect()
}

fn parse(range: &str, notation: Notation) -> Option<Vec<Interval>> {
    let mut intervals = Vec::new();
    for alternative in range.replace("||", "|").split('|') {
        let mut allowed = vec![between(FIRST, UNBOUNDED)];
        for (operator, version) in comparisons(alternative)? {
            allowed = intersect(&allowed, &intervals_of(operator, version, notation)?);
        }
        intervals.extend(allowed);
    }
    Some(intervals)
}

/// Splits text such as `>= 3.9, <4` into operators and versions. In `1 - 2`, the hyphen becomes the
/// operator of the upper end.
fn comparisons(text: &str) -> Option<Vec<(&str, &str)>> {
    let is_separator = |c: char| c.is_whitespace() || c == ',';
    if let Some((first, last)) = text.split_once(" - ") {
        return Some(vec![(">=", first.trim()), ("-", last.trim())]);
    }

    let mut comparisons = Vec::new();
    let mut rest = text.trim_matches(is_separator);
    while !rest.is_empty() {
        let operator_length = rest.find(|c| !OPERATOR_CHARACTERS.contains(&c))?;
        let (operator, after_operator) = rest.split_at(operator_length);
        let after_operator = after_operator.trim_start();
        let end = after_operator.find(|c| is_separator(c) || OPERATOR_CHARACTERS.contains(&c));
        let (version, after_version) = after_operator.split_at(end.unwrap_or(after_operator.len()));
        comparisons.push((operator, version));
        rest = after_version.trim_start_matches(is_separator);
    }
    Some(comparisons)
}

fn intervals_of(operator: &str, text: &str, notation: Notation) -> Option<Vec<Interval>> {
    if matches!(text, "*" | "x" | "X") {
        return Some(vec![between(FIRST, UNBOUNDED)]);
    }
    let version = Version::parse(text)?;
    let start = version.numbers;
    let series_end = version.end_of_series(version.count);
    let is_series = notation == Notation::Npm || text.ends_with(['*', 'x', 'X']);
    let end = version.end_of_series(if is_series { version.count } else { 3 });
    let compatible_end = version.end_of_series(version.count - 1);

    let interval = match operator {
        "" => between(start, series_end),
        "=" | "==" | "===" => between(start, end),
        "!=" | "<>" => return Some(vec![between(FIRST, start), between(end, UNBOUNDED)]),
        ">=" => between(start, UNBOUNDED),
        ">" => between(end, UNBOUNDED),
        "<" => between(FIRST, start),
        "<=" => between(FIRST, end),
        "-" => between(FIRST, series_end),
        "^" => between(
            start,
            version.end_of_series(if start[0] > 0 { 1 } else { 2 }),
        ),
        "~" if notation == Notation::Composer => between(start, compatible_end),
        "~=" | "~>" if notation != Notation::Npm => between(start, compatible_end),
        "~" | "~>" => between(start, version.end_of_series(version.count.min(2))),
        _ => return None,
    };
    Some(vec![interval])
}

fn between(start: [u64; 3], end: [u64; 3]) -> Interval {
    Interval { start, end }
}

fn intersect(left: &[Interval], right: &[Interval]) -> Vec<Interval> {
    let mut overlaps = Vec::new();
    for one in left {
        for other in right {
            overlaps.push(between(one.start.max(other.start), one.end.min(other.end)));
        }
    }
    overlaps.retain(|overlap| overlap.start < overlap.end);
    overlaps
}

/// Sorts the intervals, and joins those that touch.
fn merge(mut intervals: Vec<Interval>) -> Vec<Interval> {
    intervals.sort_unstable();
    let mut merged: Vec<Interval> = Vec::new();
    for interval in intervals {
        match merged.last_mut() {
            Some(last) if interval.start <= last.end => last.end = last.end.max(interval.end),
            _ => merged.push(interval),
        }
    }
    merged
}

impl Interval {
    /// Writes this as a pin if it is one whole series, and otherwise as a range.
    fn describe(self) -> String {
        let start = shortest(self.start);
        let end = shortest(self.end);
        let pin_length = (start.count..=3).find(|count| start.end_of_series(*count) == self.end);
        match (pin_length, self.start, self.end) {
            (Some(count), ..) => Version { count, ..start }.to_string(),
            (None, FIRST, UNBOUNDED) => "*".into(),
            (None, FIRST, _) => format!("<{end}"),
            (None, _, UNBOUNDED) => format!(">={start}"),
            (None, ..) => format!(">={start}, <{end}"),
        }
    }
}

/// Leaves out the zeros at the end.
fn shortest(numbers: [u64; 3]) -> Version {
    let last_index = numbers.iter().rposition(|number| *number != 0);
    let count = last_index.unwrap_or(0) + 1;
    Version { numbers, count }
}

#[cfg(test)]
mod tests {
    use super::Notation::{Composer, Npm, Python};
    use super::*;

    #[test]
    fn each_notation_keeps_its_meaning() {
        for (notation, range, expected) in [
            (Python, ">= 3.9, <4.0,", ">=3.9, <4"),
            (Python, ">3.8", ">=3.8.1"),
            (Python, "<=3.11", "<3.11.1"),
            (Python, "~=3.9", ">=3.9, <4"),
            (Python, "~=3.9.0", "3.9"),
            (Python, "==3.12.*", "3.12"),
            (Python, "==3.12", "3.12.0"),
            (Python, "3.12", "3.12"),
            (Python, ">=3.13.0rc1", ">=3.13"),
            (Python, ">=2.7,!=3.0.*,!=3.1.*", ">=3.2 | >=2.7, <3"),
            (Python, ">=3.9,!=3.9.7", ">=3.9.8 | >=3.9, <3.9.7"),
            (Python, "~2.7 || ^3.6", ">=3.6, <4 | 2.7"),
            (Python, "~> 3.1, >= 3.1.2", ">=3.1.2, <4"),
            (Npm, "^18.18.0 || ^20 || >=21", ">=20 | >=18.18, <19"),
            (Npm, ">18 <=22", ">=19, <23"),
            (Npm, ">=v18<21", ">=18, <21"),
            (Npm, "18.x || 22.*.*", "22 | 18"),
            (Npm, "16.4 - 20", ">=16.4, <21"),
            (Npm, "~20.1", "20.1"),
            (Npm, "~>20.1", "20.1"),
            (Npm, "^0.10.3", ">=0.10.3, <0.11"),
            (Npm, "*", "*"),
            (Npm, "", "*"),
            (Composer, "~8.1", ">=8.1, <9"),
            (Composer, "~8.1.0 || ~8.2.0", ">=8.1, <8.3"),
            (Composer, "^7.4|^8.0@dev", ">=7.4, <9"),
            (Composer, "8.1 - 8.4", ">=8.1, <8.5"),
            (Python, ">=4, <3", "no version fits `>=4, <3`"),
            (Python, ">=", "`>=` is not a range of versions"),
            (Npm, "=>\n18", "`=> 18` is not a range of versions"),
            (Npm, "4294967296", "`4294967296` is not a range of versions"),
        ] {
            let answers = convert(range, notation).into_iter();
            let texts: Vec<String> = answers.map(|it| it.unwrap_or_else(|why| why)).collect();
            assert_eq!(texts.join(" | "), expected, "{range}");
        }
    }
}
