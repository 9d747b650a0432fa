//! Turns the versions that a workflow writes into requests for a toolchain.

#[derive(Debug, PartialEq)]
pub enum Version {
    /// This stands for a current release, as `stable` and `3.x` do.
    Floating,
    /// This is a release or a series of releases.
    Pin(Vec<u32>),
    AtLeast(Vec<u32>),
    Nightly,
    /// This is a preview, another implementation or an unknown value.
    Other,
}

impl Version {
    pub fn parse(toolchain: &str, text: &str) -> Self {
        let text = text.trim().to_lowercase();
        if [
            "stable",
            "oldstable",
            "latest",
            "lts",
            "current",
            "node",
            "ruby",
            "*",
        ]
        .contains(&text.split(['/', ' ']).next().unwrap_or_default())
        {
            return Self::Floating;
        }
        if text.starts_with("nightly") && toolchain == "rust" {
            return Self::Nightly;
        }

        let digits = text
            .trim_start_matches("ruby-")
            .trim_start_matches(['v', '^', '~', '>', '=', ' ']);
        let parts = digits
            .split('.')
            .take_while(|part| !matches!(*part, "x" | "*"));
        let Ok(mut numbers) = parts.map(str::parse).collect::<Result<Vec<u32>, _>>() else {
            return Self::Other;
        };
        if text.starts_with('^') && toolchain == "node" {
            numbers.truncate(1);
        } else if text.starts_with('~') {
            numbers.truncate(2);
        }
        match (toolchain, numbers.as_slice()) {
            (_, []) | ("python", [3]) | ("go" | "rust", [1]) => Self::Floating,
            ("java", [1, release, ..]) => Self::Pin(vec![*release]),
            _ if text.starts_with('>') || (text.starts_with('^') && toolchain != "node") => {
                Self::AtLeast(numbers)
            }
            _ => Self::Pin(numbers),
        }
    }
}

/// Returns the versions that will do, the preferred one first. With none, any will do.
pub fn request(toolchain: &str, versions: &[Version]) -> Vec<String> {
    let mut pins = Vec::new();
    let mut minimums = Vec::new();
    for version in versions {
        match version {
            Version::Pin(numbers) => pins.push(numbers),
            Version::AtLeast(numbers) => minimums.push(numbers),
            _ => {}
        }
    }
    pins.sort_by(|a, b| b.cmp(a));
    pins.dedup();

    let is_floating = versions.contains(&Version::Floating);
    if toolchain == "go" {
        minimums.append(&mut pins);
    } else if is_floating && toolchain == "rust" {
        // Beside `stable`, a number is only the oldest release that still works.
        return Vec::new();
    } else if is_floating {
        minimums.extend(pins.first());
    }

    let dotted = |numbers: &[u32]| {
        numbers
            .iter()
            .map(u32::to_string)
            .collect::<Vec<_>>()
            .join(".")
    };
    let mut request: Vec<String> = pins.iter().map(|numbers| dotted(numbers)).collect();
    request.extend(
        minimums
            .iter()
            .min()
            .map(|numbers| format!(">={}", dotted(numbers))),
    );
    if request.is_empty() && versions.contains(&Version::Nightly) {
        request.push("nightly".into());
    }
    request
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_become_a_request() {
        for (toolchain, texts, expected) in [
            (
                "python",
                "3.9 3.12 pypy3.10 3.14-dev 3.13t 3.10",
                "3.12 3.10 3.9",
            ),
            ("python", "3.x", ""),
            ("node", "v18.x ^20.1 lts/*", "20 18 >=20"),
            ("go", "1.22.x ~1.21.3 stable", ">=1.21"),
            ("go", "^1", ""),
            ("rust", "1.60.0 stable nightly", ""),
            ("rust", "1.80 nightly", "1.80"),
            ("rust", "nightly-2024-01-01", "nightly"),
            ("java", "1.8 17 25-ea", "17 8"),
            ("ruby", "head ruby-3.2 .ruby-version", "3.2"),
        ] {
            let versions: Vec<Version> = texts
                .split(' ')
                .map(|text| Version::parse(toolchain, text))
                .collect();
            assert_eq!(request(toolchain, &versions).join(" "), expected, "{texts}");
        }
    }
}
