//! Reads and writes the numbers of Java's feature releases.

use crate::version::Version;

/// Reads `17.0.2` as 17, and `1.8` as 8.
pub fn feature_release(text: &str) -> Option<u64> {
    match Version::parse(text)?.numbers {
        [1, release, _] | [release, ..] => (release > 0).then_some(release),
    }
}

/// Writes the request for the releases from `oldest` to `newest`.
pub fn releases(oldest: u64, newest: Option<u64>) -> String {
    match newest {
        Some(newest) if newest == oldest => oldest.to_string(),
        Some(newest) if newest > oldest => format!(">={oldest}, <{}", newest + 1),
        _ => format!(">={oldest}"),
    }
}
