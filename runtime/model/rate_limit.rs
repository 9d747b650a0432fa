//! Reading from the text of a provider's error which limit was reached, and how long to wait.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use crate::text::pattern;

/// Gemini has a field for the wait, and OpenAI and Groq name it in a sentence.
static NAMED_WAIT: LazyLock<Regex> =
    pattern!(r"(?:retrydelay\W+|(?:try again|retry) (?:in|after) )((?:\d[\d.]* ?[a-z]+ ?)+)");
static OUTPUT_TOKEN_LIMIT: LazyLock<Regex> = pattern!(r"\(otpm\): limit (\d+)");
static DAILY_QUOTA: LazyLock<Regex> = pattern!(r"per[ _-]?day|daily (?:limit|quota)");

/// A limit that a short wait does not lift.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LastingLimit {
    /// The account has used up what it may use in a day.
    DailyQuota,
    /// The reply might be longer than the account's output tokens for a whole minute, given here.
    OutputTokens(u32),
    /// The request needs more than the account's tokens for a whole minute.
    RequestSize,
}

impl LastingLimit {
    /// Reads the error of a rate limit, which must be in lower case.
    pub fn named_in(error_text: &str) -> Option<Self> {
        if DAILY_QUOTA.is_match(error_text) {
            return Some(Self::DailyQuota);
        }
        if !error_text.contains("request too large") {
            return None;
        }
        let output_tokens = OUTPUT_TOKEN_LIMIT
            .captures(error_text)
            .and_then(|found| found[1].parse().ok());
        Some(output_tokens.map_or(Self::RequestSize, Self::OutputTokens))
    }
}

/// Returns the wait that an error names, such as `39s` or `1m2.5s`. The error must be in lower case.
///
/// The longest wait counts, because Gemini names the same one twice and rounds one of them down.
pub fn named_wait(error_text: &str) -> Option<Duration> {
    NAMED_WAIT
        .captures_iter(error_text)
        .filter_map(|found| found[1].trim().parse::<jiff::SignedDuration>().ok())
        .filter_map(|wait| Duration::try_from(wait).ok())
        .max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_read_in_each_providers_wording() {
        for (text, milliseconds) in [
            ("please try again in 1m2.5s. need more?", Some(62_500)),
            ("please try again in 20ms.", Some(20)),
            ("try again in 2h3m4s", Some(7_384_000)),
            ("please retry after 35 seconds. to raise it", Some(35_000)),
            (r#"{"retrydelay":"39s"}"#, Some(39_000)),
            (r#""{\"retrydelay\": \"39s\"}""#, Some(39_000)),
            (
                r#"retry in 39.844676573s.","retrydelay":"39s""#,
                Some(39_844),
            ),
            ("try again in a moment", None),
            ("retry after 3 attempts", None),
            ("try again in 99999999999999999999999h", None),
        ] {
            let wait = named_wait(text).map(|wait| wait.as_millis());
            assert_eq!(wait, milliseconds, "{text}");
        }
    }
}
