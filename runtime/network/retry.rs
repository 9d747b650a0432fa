//! The one policy on trying a request again, and on how long to wait before that.
//!
//! The client of each service says only what kind of setback a request met, and what wait the
//! service asked for.

use std::time::Duration;

use anyhow::Result;

use super::client::Network;

/// With these retries, an outage may last about 7 seconds.
const MAX_OUTAGE_RETRIES: u32 = 4;
/// With these retries, a rate limit whose end is not named may last about two minutes.
const MAX_RATE_LIMIT_RETRIES: u32 = 9;
/// If a service asks for a longer wait than this, the request fails instead.
const MAX_WAIT: Duration = Duration::from_secs(15 * 60);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF_DOUBLINGS: u32 = 6;
/// A backoff is shortened by a random share up to this, so that clients do not retry in step.
const MAX_JITTER: f64 = 0.25;

/// A failure after which the same request may succeed. `wait` is what the service asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setback {
    /// The service failed, or its reply did not arrive whole.
    Outage { wait: Option<Duration> },
    /// The service is working, but takes no more requests for now.
    RateLimit { wait: Option<Duration> },
    /// A rate limit with no named end, at a service that asks for a wait which doubles each time.
    RateLimitWithBackoff { first_wait: Duration },
}

impl Setback {
    /// An outage whose end the service did not name.
    pub const OUTAGE: Self = Self::Outage { wait: None };

    /// Reads a response as HTTP defines it. Returns `None` if a retry cannot help.
    pub fn of_response(status: http::StatusCode, headers: &http::HeaderMap) -> Option<Self> {
        let wait = retry_after(headers);
        match status.as_u16() {
            429 => Some(Self::RateLimit { wait }),
            408 | 500.. => Some(Self::Outage { wait }),
            _ => None,
        }
    }
}

/// Counts the retries of one request.
#[derive(Default)]
pub struct Retries {
    after_outage: u32,
    after_rate_limit: u32,
}

impl Retries {
    /// Returns how long to wait before the next attempt, or `None` to give up.
    pub fn next_delay(&mut self, setback: Setback, network: &Network) -> Option<Duration> {
        let (retries, max_retries, wait) = match setback {
            Setback::Outage { wait } => (&mut self.after_outage, MAX_OUTAGE_RETRIES, wait),
            Setback::RateLimit { wait } => {
                (&mut self.after_rate_limit, MAX_RATE_LIMIT_RETRIES, wait)
            }
            Setback::RateLimitWithBackoff { first_wait } => {
                let factor = 2_u32.pow(self.after_rate_limit.min(MAX_BACKOFF_DOUBLINGS));
                let wait = Some(first_wait * factor);
                (&mut self.after_rate_limit, MAX_RATE_LIMIT_RETRIES, wait)
            }
        };
        let delay = wait.unwrap_or_else(|| backoff(*retries));
        *retries += 1;
        let is_worth_waiting = delay <= MAX_WAIT && network.has_time_to_wait(delay);
        (*retries <= max_retries && is_worth_waiting).then_some(delay)
    }
}

/// Calls `attempt` until `setback_of` finds nothing in its outcome or the policy gives up, and
/// returns the last outcome. `announce` is called before each wait.
///
/// An error from `attempt` is returned at once, so a failure that is worth a retry must be part of
/// `T`. An interrupt ends the wait, with an error.
pub fn retry<T>(
    network: &Network,
    mut attempt: impl FnMut() -> Result<T>,
    mut setback_of: impl FnMut(&T) -> Option<Setback>,
    mut announce: impl FnMut(&T, Duration),
) -> Result<T> {
    let mut retries = Retries::default();
    loop {
        let outcome = attempt()?;
        let delay = setback_of(&outcome).and_then(|setback| retries.next_delay(setback, network));
        let Some(delay) = delay else {
            return Ok(outcome);
        };
        announce(&outcome, delay);
        network.sleep(delay)?;
    }
}

/// Returns the delay to use when the service names none. It starts at half a second and doubles
/// with each retry up to 32 seconds, less some jitter.
pub fn backoff(retries_so_far: u32) -> Duration {
    let doublings = retries_so_far.min(MAX_BACKOFF_DOUBLINGS);
    let delay = FIRST_BACKOFF * 2_u32.pow(doublings);
    delay.mul_f64(1.0 - fastrand::f64() * MAX_JITTER)
}

/// Returns the wait that a response's headers ask for: in milliseconds, in seconds or as a date.
pub fn retry_after(headers: &http::HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let duration = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();

    if let Some(milliseconds) = header("retry-after-ms").and_then(duration) {
        return Some(milliseconds / 1000);
    }
    let value = header("retry-after")?;
    duration(value).or_else(|| time_until(value))
}

fn time_until(http_date: &str) -> Option<Duration> {
    let parser = jiff::fmt::rfc2822::DateTimeParser::new();
    let time = parser.parse_timestamp(http_date).ok()?;
    let time_left = time.duration_since(jiff::Timestamp::now());
    Some(time_left.try_into().unwrap_or(Duration::ZERO))
}

#[cfg(test)]
mod tests;
