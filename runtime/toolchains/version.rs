//! Reads the versions of toolchains, and the ranges of them that repositories ask for.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use semver::{Comparator, Op, VersionReq};

use crate::text;

static VERSION: LazyLock<Regex> = text::pattern!(r"([0-9]+)(?:\.([0-9]+))?(?:\.([0-9]+))?");
static PRE_RELEASE: LazyLock<Regex> =
    text::pattern!(r"\A(-?(alpha|beta|dev|ea|nightly|rc)|[ab][0-9])");

/// A major, a minor and a patch number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version([u64; 3]);

impl Version {
    const MAX: Self = Self([u64::MAX, 0, 0]);

    /// Reads the first version in what a program prints about itself.
    pub fn find_in(output: &str) -> Option<Self> {
        let captures = VERSION.captures(output)?;
        let number = |index| {
            captures
                .get(index)
                .map_or("0", |part| part.as_str())
                .parse()
                .ok()
        };
        Some(Self([number(1)?, number(2)?, number(3)?]))
    }

    /// Returns whether the first version in `output` is marked as not yet released.
    pub fn is_pre_release_in(output: &str) -> bool {
        let version = VERSION.find(output);
        version.is_some_and(|version| PRE_RELEASE.is_match(&output[version.end()..]))
    }

    /// Returns the first version whose first `length` numbers are greater than this one's.
    fn next(self, length: usize) -> Self {
        let mut numbers = self.cut_to(length).0;
        numbers[length - 1] = numbers[length - 1].saturating_add(1);
        Self(numbers)
    }

    /// Returns the version with only its first `length` numbers.
    fn cut_to(self, length: usize) -> Self {
        let mut numbers = self.0;
        numbers[length..].fill(0);
        Self(numbers)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(formatter, "{major}.{minor}.{patch}")
    }
}

/// The versions from `start` up to, but without, `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Range {
    start: Version,
    end: Version,
}

impl Range {
    pub const ANY: Self = Self {
        start: Version([0; 3]),
        end: Version::MAX,
    };

    /// Reads a pin such as `3.12`, or a range such as `>=3.9, <4`. Any other text gives `None`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches('v');
        // In Cargo's notation, a bare version would allow later minor versions too.
        let is_pin = text.starts_with(|c: char| c.is_ascii_digit());
        let operator = if is_pin { "=" } else { "" };
        let requirement = VersionReq::parse(&format!("{operator}{text}")).ok()?;

        let ranges = requirement.comparators.iter().map(Self::of_comparator);
        Some(ranges.fold(Self::ANY, Self::intersect))
    }

    fn of_comparator(comparator: &Comparator) -> Self {
        let minor = comparator.minor.unwrap_or(0);
        let version = Version([comparator.major, minor, comparator.patch.unwrap_or(0)]);
        let length = 1 + comparator.minor.iter().chain(&comparator.patch).count();
        let lowest = Self::ANY.start;

        let [start, end] = match comparator.op {
            Op::Greater => [version.next(length), Version::MAX],
            Op::GreaterEq => [version, Version::MAX],
            Op::Less => [lowest, version],
            Op::LessEq => [lowest, version.next(length)],
            Op::Tilde => [version, version.next(length.min(2))],
            Op::Caret if comparator.major == 0 => [version, version.next(length.min(2))],
            Op::Caret => [version, version.next(1)],
            _ => [version, version.next(length)],
        };
        Self { start, end }
    }

    pub fn intersect(self, other: Self) -> Self {
        Self {
            start: self.start.max(other.start),
            end: self.end.min(other.end),
        }
    }

    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    pub fn contains(self, version: Version) -> bool {
        self.start <= version && version < self.end
    }

    /// Returns whether every version in the range is later than those in `other`.
    pub fn is_after(self, other: Self) -> bool {
        self.start >= other.end
    }

    /// Returns the releases that share their first `length` numbers with the start of the range.
    pub fn first_series(self, length: usize) -> Self {
        Self {
            start: self.start.cut_to(length),
            end: self.start.next(length),
        }
    }

    /// Returns a key by which versions sort from the nearest to the farthest. Those inside the range
    /// come first, then the later ones, which are more likely to work than the earlier ones.
    pub fn distance_to(self, version: Version) -> impl Ord {
        let is_too_old = version < self.start;
        let is_too_new = version >= self.end;
        // Of the later ones the oldest is nearest, and of all others the newest.
        let order = version.0.map(|number| {
            if is_too_new {
                number
            } else {
                u64::MAX - number
            }
        });
        (is_too_old, is_too_new, order)
    }

    /// Returns the range in the notation of conda, as it follows a package's name.
    pub fn conda_constraint(self) -> String {
        if self.end == Version::MAX {
            format!(">={}", self.start)
        } else {
            // Without the suffix, a pre-release of the next version would count as earlier.
            format!(">={},<{}a0", self.start, self.end)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        Version::find_in(text).unwrap()
    }

    #[test]
    fn a_pin_means_any_such_release_and_a_range_what_it_says() {
        for (range, inside, outside) in [
            ("3.12", "3.12.9", "3.13.0"),
            ("v22", "22.18.1", "23.0.0"),
            ("22.x", "22.18.1", "21.9.0"),
            ("1.89.0", "1.89.0", "1.89.1"),
            (">=3.9, <3.12", "3.11.7", "3.12.0"),
            (">3.9", "3.10.0", "3.9.18"),
            ("<=20", "20.20.2", "21.0.0"),
            ("^18.17", "18.20.0", "18.16.9"),
            ("~8.1.2", "8.1.30", "8.2.0"),
        ] {
            let parsed = Range::parse(range).unwrap();
            assert!(parsed.contains(version(inside)), "{range}");
            assert!(!parsed.contains(version(outside)), "{range}");
        }
        assert_eq!(Range::parse("*"), Some(Range::ANY));
    }

    #[test]
    fn any_other_text_is_no_range() {
        for text in ["nightly", "", "3.12 or so", "99999999999999999999", "é"] {
            assert_eq!(Range::parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_version_is_found_in_what_a_program_prints() {
        for (output, expected, is_pre_release) in [
            ("tool 3.11.7\n", "3.11.7", false),
            ("v20.20.2", "20.20.2", false),
            ("tool 25", "25.0.0", false),
            ("tool 1.97.0-nightly (abc 2026-01-01)", "1.97.0", true),
            ("Tool 3.15.0a1", "3.15.0", true),
        ] {
            assert_eq!(version(output).to_string(), expected);
            assert_eq!(Version::is_pre_release_in(output), is_pre_release);
        }
    }
}
