//! Chooses among the installations of a toolchain, and decides which version to fetch.

use anyhow::Result;

use super::installation::Installation;
use super::version::Range;

/// What a repository and its skill say about the version of one toolchain.
pub(super) struct Wanted<'a> {
    /// Any of these pins, ranges or names will do, and an earlier one is preferred.
    pub versions: &'a [String],
    /// The skill prefers this version, as a pin, where the repository leaves the choice open.
    pub usual_version: Option<&'a str>,
}

/// Returns an installation that fits, or else the nearest one. `fetch` is asked for the newest
/// version in a range, and answers `None` if it cannot get one.
pub(super) fn choose(
    wanted: &Wanted,
    installations: &[Installation],
    fetch: &mut dyn FnMut(Range) -> Result<Option<Installation>>,
) -> Result<Option<Installation>> {
    let default = installations.iter().find(|other| other.is_default());
    if let Some(installation) = best_fit(wanted, installations, default) {
        return Ok(Some(installation.clone()));
    }

    let versions = wanted.versions.iter();
    let ranges: Vec<Range> = versions.filter_map(|text| Range::parse(text)).collect();
    for range in ranges_to_fetch(wanted, &ranges) {
        if let Some(installation) = fetch(range)? {
            return Ok(Some(installation));
        }
    }

    // Nothing fits. Another release of the same minor or major version is the next best.
    let first_range = ranges.first().copied().unwrap_or(Range::ANY);
    for length in [2, 1] {
        let series = first_range.first_series(length);
        if series == first_range || series.intersect(first_range) != first_range {
            continue;
        }
        let in_series = installations.iter().filter(|other| other.is_in(series));
        if let Some(installation) = nearest(first_range, in_series) {
            return Ok(Some(installation.clone()));
        }
        // A whole major version may span years, and only its newest release would be fetched.
        let is_narrow = length >= wanted.series_length();
        if is_narrow && let Some(installation) = fetch(series)? {
            return Ok(Some(installation));
        }
    }

    // A name says nothing about which version is nearest, so the user's default is the best guess.
    let releases = installations.iter().filter(|other| other.is_in(Range::ANY));
    let fallback = default.filter(|_| ranges.is_empty());
    match fallback.or_else(|| nearest(first_range, releases)) {
        Some(installation) => Ok(Some(installation.clone())),
        None => fetch(wanted.usual_range().unwrap_or(Range::ANY)),
    }
}

impl Wanted<'_> {
    fn usual_range(&self) -> Option<Range> {
        Range::parse(self.usual_version?)
    }

    /// Returns how many numbers name a series of this toolchain, such as two for `3.12`.
    fn series_length(&self) -> usize {
        self.usual_version
            .map_or(1, |version| version.split('.').count().min(3))
    }
}

/// Prefers the default installation, and then the one that is nearest to it.
fn best_fit<'a>(
    wanted: &Wanted,
    installations: &'a [Installation],
    default: Option<&'a Installation>,
) -> Option<&'a Installation> {
    if let Some(default) = default.filter(|default| default.fits_any(wanted.versions)) {
        return Some(default);
    }

    let default_range = default.and_then(|default| Range::parse(&default.version.to_string()));
    let preferred_range = default_range.or(wanted.usual_range()).unwrap_or(Range::ANY);
    wanted.versions.iter().find_map(|text| {
        let fitting = installations.iter().filter(|other| other.fits(text));
        let is_one_series = Range::parse(text).is_some_and(|range| {
            range.first_series(wanted.series_length()).intersect(range) == range
        });
        // Within one series, the newest release is the best.
        nearest(
            if is_one_series {
                Range::ANY
            } else {
                preferred_range
            },
            fitting,
        )
    })
}

fn nearest<'a>(
    range: Range,
    installations: impl Iterator<Item = &'a Installation>,
) -> Option<&'a Installation> {
    installations.min_by_key(|installation| range.distance_to(installation.version))
}

/// Returns the ranges to ask for, in order. The very newest release often lacks support from
/// packages, so a wide range is first narrowed to the usual version or to its own lowest series.
fn ranges_to_fetch(wanted: &Wanted, ranges: &[Range]) -> Vec<Range> {
    let mut candidates = Vec::new();
    if let Some(usual_range) = wanted.usual_range() {
        candidates.extend(ranges.iter().map(|range| range.intersect(usual_range)));
        let later_ranges = ranges.iter().filter(|range| range.is_after(usual_range));
        let lowest_series =
            |range: &Range| range.intersect(range.first_series(wanted.series_length()));
        candidates.extend(later_ranges.map(lowest_series));
    }
    candidates.extend(ranges);

    let mut distinct_ranges = Vec::new();
    for range in candidates {
        if !range.is_empty() && !distinct_ranges.contains(&range) {
            distinct_ranges.push(range);
        }
    }
    distinct_ranges
}

#[cfg(test)]
mod tests {
    use super::super::version::Version;
    use super::*;
    use crate::toolchains::installation::Origin;

    const CHANNEL: [&str; 5] = ["3.9.20", "3.12.9", "3.13.5", "3.14.2", "3.15.0"];

    fn installation(name: &str, origin: Origin) -> Installation {
        Installation {
            version: Version::find_in(name).unwrap(),
            is_pre_release: Version::is_pre_release_in(name),
            folder: Some(name.into()),
            origin,
        }
    }

    /// The first of `installed` is the default. A fetched version is marked with `+`.
    fn chosen(versions: &str, installed: &str, channel: &[&str]) -> String {
        let versions: Vec<String> = versions.split('|').map(String::from).collect();
        let origins = std::iter::once(Origin::Default).chain(std::iter::repeat(Origin::Installed));
        let installations: Vec<Installation> =
            std::iter::zip(installed.split_whitespace(), origins)
                .map(|(name, origin)| installation(name, origin))
                .collect();
        let mut fetch = |range: Range| {
            let fetched = |version| installation(&format!("+{version}"), Origin::Installed);
            Ok(channel
                .iter()
                .map(fetched)
                .rfind(|other| other.is_in(range)))
        };

        let wanted = Wanted {
            versions: &versions,
            usual_version: Some("3.13"),
        };
        let choice = choose(&wanted, &installations, &mut fetch).unwrap();
        choice.map_or("none".into(), |choice| {
            choice.folder.unwrap().display().to_string()
        })
    }

    #[test]
    fn an_installed_version_that_fits_is_used() {
        for (versions, installed, expected) in [
            ("3.13|3.11", "3.11.7 3.13.0", "3.11.7"),
            ("3.14|3.12|3.13", "3.11.7 3.12.1 3.12.4 3.13.0", "3.12.4"),
            (">=3.12", "3.11.7 3.13.0 3.12.1", "3.12.1"),
            ("<3.11", "3.11.7 3.8.18 3.10.13", "3.10.13"),
            ("nightly", "3.11.7 nightly-3.16.0-dev", "nightly-3.16.0-dev"),
        ] {
            assert_eq!(
                chosen(versions, installed, &CHANNEL),
                expected,
                "{versions}"
            );
        }
    }

    #[test]
    fn otherwise_the_most_usual_version_that_fits_is_fetched() {
        for (versions, installed, expected) in [
            ("3.12", "3.11.7", "+3.12.9"),
            ("*", "", "+3.13.5"),
            (">=3.6", "", "+3.13.5"),
            (">=3.14", "3.11.7 3.16.0-dev", "+3.14.2"),
            ("<3.11", "3.11.7", "+3.9.20"),
            ("3.15|3.13", "3.11.7", "+3.13.5"),
        ] {
            assert_eq!(
                chosen(versions, installed, &CHANNEL),
                expected,
                "{versions}"
            );
        }
    }

    #[test]
    fn if_nothing_fits_the_nearest_is_used() {
        for (versions, installed, channel, expected) in [
            ("3.12.4", "3.11.7 3.12.1", &CHANNEL[..], "3.12.1"),
            ("3.12.4", "3.11.7", &CHANNEL, "+3.12.9"),
            ("3.10", "3.13.0 3.11.7 3.8.18", &CHANNEL, "3.11.7"),
            ("4", "3.11.7 3.13.0", &CHANNEL, "3.13.0"),
            ("nightly", "3.11.7 3.13.0", &CHANNEL, "3.11.7"),
            ("3.10", "", &CHANNEL, "+3.13.5"),
            ("3.12", "", &[], "none"),
        ] {
            assert_eq!(chosen(versions, installed, channel), expected, "{versions}");
        }
    }
}
