//! Splits the change to one file into the change to its tests and the change to its code.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use patchproof_sdk::roles::text_of;
use patchproof_sdk::runner::{Change, Halves, Role};

/// This is the name of the empty region at which an owner takes new tests.
const END_NAME: &str = "(end)";

/// A part of a file that holds tests, or where tests could be added. Regions must not overlap.
pub struct Region {
    /// This names the piece of code that the region belongs to, such as a module or a function.
    pub owner: String,
    /// This tells apart the regions of one owner.
    pub name: String,
    pub range: Range<usize>,
    /// This is false for a region such as a comment that has no example.
    pub holds_tests: bool,
}

impl Region {
    pub fn tests(owner: &str, name: &str, range: Range<usize>) -> Self {
        Self {
            owner: owner.to_owned(),
            name: name.to_owned(),
            range,
            holds_tests: true,
        }
    }

    /// Marks where the tests go that only the other version of `owner` has.
    pub fn end_of(owner: &str, offset: usize) -> Self {
        Self {
            holds_tests: false,
            ..Self::tests(owner, END_NAME, offset..offset)
        }
    }
}

/// A region's owner, its name, and how many regions before it have the same two.
type Key = (String, String, usize);

/// One version of the file.
struct Version<'a> {
    source: &'a str,
    /// These are in the order of the source.
    regions: Vec<(Key, Region)>,
    index_by_key: BTreeMap<Key, usize>,
}

impl<'a> Version<'a> {
    fn new(source: &'a str, mut found: Vec<Region>) -> Self {
        found.sort_by_key(|region| (region.range.start, region.range.end));

        let mut regions = Vec::new();
        let mut index_by_key = BTreeMap::new();
        let mut counts: BTreeMap<(String, String), usize> = BTreeMap::new();
        for region in found {
            let label = (region.owner.clone(), region.name.clone());
            let count = counts.entry(label.clone()).or_default();
            let key = (label.0, label.1, *count);
            *count += 1;
            index_by_key.insert(key.clone(), regions.len());
            regions.push((key, region));
        }
        Self {
            source,
            regions,
            index_by_key,
        }
    }

    fn region(&self, key: &Key) -> Option<&Region> {
        let (_, region) = self.regions.get(*self.index_by_key.get(key)?)?;
        Some(region)
    }

    fn text(&self, range: Range<usize>) -> &'a str {
        self.source.get(range).unwrap_or_default()
    }

    /// Returns this version's code with the tests of `other`.
    ///
    /// The tests of an owner that only one version has stay with that owner, since they could not
    /// be built without it.
    fn with_tests_of(&self, other: &Self) -> String {
        let shared_owners: BTreeSet<&str> = other.regions.iter().map(|(key, _)| &*key.0).collect();
        let mut added_tests: BTreeMap<&str, String> = BTreeMap::new();
        for (key, region) in &other.regions {
            if region.holds_tests && self.region(key).is_none() {
                *added_tests.entry(&region.owner).or_default() += other.text(region.range.clone());
            }
        }

        let mut result = String::new();
        let mut copied_until = 0;
        for (key, region) in &self.regions {
            let replacement = match other.region(key) {
                _ if region.name == END_NAME => added_tests.remove(&*region.owner),
                Some(twin) if twin.holds_tests || region.holds_tests => {
                    Some(other.text(twin.range.clone()).to_owned())
                }
                None if region.holds_tests && shared_owners.contains(&*region.owner) => {
                    Some(String::new())
                }
                _ => None,
            };
            if let Some(replacement) = replacement {
                result += self.text(copied_until..region.range.start);
                result += &replacement;
                copied_until = region.range.end;
            }
        }
        result + self.text(copied_until..self.source.len())
    }
}

/// Returns `Code`, `Tests` or `Mixed`, by whether the change is outside the regions that
/// `find_regions` gives, inside them, or both. A file that is added or deleted is code.
pub fn role(change: &Change, find_regions: impl Fn(&str) -> Vec<Region>) -> Role {
    let (Some(base), Some(patched)) = (&change.base, &change.patched) else {
        return Role::Code;
    };
    let base = String::from_utf8_lossy(base);
    let patched = String::from_utf8_lossy(patched);
    let old = Version::new(&base, find_regions(&base));
    let new = Version::new(&patched, find_regions(&patched));

    let old_code_new_tests = old.with_tests_of(&new);
    let new_code_old_tests = new.with_tests_of(&old);
    if has_same_lines(&old_code_new_tests, &base) {
        Role::Code
    } else if has_same_lines(&new_code_old_tests, &base)
        || has_same_lines(&old_code_new_tests, &patched)
    {
        Role::Tests
    } else {
        Role::Mixed(Halves {
            old_code_new_tests: old_code_new_tests.into(),
            new_code_old_tests: new_code_old_tests.into(),
        })
    }
}

/// Does what [`role`] does for a file whose tests the runner cannot name. Any test may then be the
/// one that changed, which is what `Support` says.
pub fn role_without_names(change: &Change, find_regions: impl Fn(&str) -> Vec<Region>) -> Role {
    match role(change, find_regions) {
        Role::Tests => Role::Support,
        role => role,
    }
}

/// Compares two texts without their blank lines, which come and go with the tests.
fn has_same_lines(left: &str, right: &str) -> bool {
    let has_text = |line: &&str| !line.trim().is_empty();
    let right_lines = right.lines().filter(has_text);
    left.lines().filter(has_text).eq(right_lines)
}

/// Widens `range` over the white space before it, so that its text can follow any other line.
pub fn with_space_before(source: &str, range: Range<usize>) -> Range<usize> {
    let text_before = source.get(..range.start).unwrap_or_default();
    text_before.trim_end().len()..range.end
}

/// Iterates over the lines of `source`, each with its range, which leaves out the line's end.
pub fn lines_with_ranges(source: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let mut next_start = 0;
    source.split_inclusive('\n').map(move |line| {
        let start = next_start;
        next_start += line.len();
        let line = line.trim_end();
        (line, start..start + line.len())
    })
}

/// Tells whether the file holds `text` before or after the change.
pub fn mentions(change: &Change, text: &str) -> bool {
    text_of(&change.base).contains(text) || text_of(&change.patched).contains(text)
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Returns the name of the role that `role_of` gives to an edit, or else its two halves.
    pub fn describe(role_of: impl Fn(&Change) -> Role, base: &str, patched: &str) -> String {
        let change = Change {
            path: "file".into(),
            base: Some(base.into()),
            patched: Some(patched.into()),
        };
        match role_of(&change) {
            Role::Code => "code".into(),
            Role::Tests => "tests".into(),
            Role::Support => "support".into(),
            Role::Mixed(halves) => format!(
                "{}|{}",
                String::from_utf8_lossy(&halves.old_code_new_tests),
                String::from_utf8_lossy(&halves.new_code_old_tests)
            ),
        }
    }

    /// In this language, a line such as `?a 1` is a test named `a`.
    fn find_regions(source: &str) -> Vec<Region> {
        let mut regions = vec![Region::end_of("", source.len())];
        for (line, range) in lines_with_ranges(source) {
            if line.starts_with('?') {
                let range = with_space_before(source, range);
                regions.push(Region::tests("", &line[..2], range));
            }
        }
        regions
    }

    #[test]
    fn each_half_has_the_code_of_one_version_and_the_tests_of_the_other() {
        for (patched, expected) in [
            ("new\n?a 1\nend", "code"),
            ("old\n?a 2\nend", "tests"),
            ("old\n\n?b 1\n?a 1\nend", "tests"),
            ("new\n?a 2\nend", "old\n?a 2\nend|new\n?a 1\nend"),
            ("new\n?b 1\nend", "old\nend\n?b 1|new\nend\n?a 1"),
        ] {
            let role_of = |change: &Change| role(change, find_regions);
            assert_eq!(describe(role_of, "old\n?a 1\nend", patched), expected);
        }
    }
}
