//! Trying a request again, and choosing how long to wait before that.

use std::time::Duration;

use anyhow::Result;

use super::client::Network;

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF_DOUBLINGS: u32 = 5;
/// A backoff is shortened by a random share up to this, so that clients do not retry in step.
const MAX_JITTER: f64 = 0.25;

/// Calls `attempt`, repeats it up to `max_retries` times, and returns its last outcome.
///
/// `delay_before_retry` is given each outcome and the number of retries so far. It returns how long
/// to wait before the next attempt, or `None` to accept the outcome. It is not called when no
/// retries are left, so it is also the place to tell the user about the wait.
///
/// An error from `attempt` is returned at once, so a failure that is worth a retry must be part of
/// `T`. An interrupt ends the wait, with an error.
pub fn retry<T>(
    network: &Network,
    max_retries: u32,
    mut attempt: impl FnMut() -> Result<T>,
    mut delay_before_retry: impl FnMut(&T, u32) -> Option<Duration>,
) -> Result<T> {
    for retries_so_far in 0..max_retries {
        let outcome = attempt()?;
        let Some(delay) = delay_before_retry(&outcome, retries_so_far) else {
            return Ok(outcome);
        };
        network.sleep(delay)?;
    }
    attempt()
}

/// Returns the delay to use when the server names none. It starts at half a second and doubles with
/// each retry up to 16 seconds, less some jitter.
pub fn backoff(retries_so_far: u32) -> Duration {
    let doublings = retries_so_far.min(MAX_BACKOFF_DOUBLINGS);
    let delay = FIRST_BACKOFF * 2_u32.pow(doublings);
    delay.mul_f64(1.0 - fastrand::f64() * MAX_JITTER)
}

/// Returns the delay that a `retry-after` header asks for, if it gives one in seconds.
pub fn retry_after(headers: &http::HeaderMap) -> Option<Duration> {
    let value = headers.get("retry-after")?.to_str().ok()?;
    let seconds = value.trim().parse().ok()?;
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use anyhow::anyhow;
    use tokio::runtime::Runtime;

    use super::*;

    /// Returns an operation whose outcome is the number of times that it has been called.
    fn count_attempts() -> impl FnMut() -> Result<u32> {
        let mut attempts = 0;
        move || {
            attempts += 1;
            Ok(attempts)
        }
    }

    #[test]
    fn retrying_stops_at_the_first_accepted_outcome() {
        let runtime = Runtime::new().unwrap();
        let network = Network::new(runtime.handle().clone());
        let delay = Duration::from_millis(20);

        let start = Instant::now();
        let outcome = retry(&network, 5, count_attempts(), |attempts, _| {
            (*attempts < 3).then_some(delay)
        });

        assert_eq!(outcome.unwrap(), 3);
        assert!(start.elapsed() >= 2 * delay);
    }

    #[test]
    fn the_last_outcome_is_returned_without_another_wait() {
        let runtime = Runtime::new().unwrap();
        let network = Network::new(runtime.handle().clone());

        let mut retry_counts = Vec::new();
        let outcome = retry(&network, 3, count_attempts(), |_, retries_so_far| {
            retry_counts.push(retries_so_far);
            Some(Duration::ZERO)
        });

        assert_eq!(outcome.unwrap(), 4);
        assert_eq!(retry_counts, [0, 1, 2]);
    }

    #[test]
    fn an_error_is_not_retried() {
        let runtime = Runtime::new().unwrap();
        let network = Network::new(runtime.handle().clone());

        let mut attempts = 0;
        let fail = || -> Result<()> {
            attempts += 1;
            Err(anyhow!("fatal"))
        };
        let outcome = retry(&network, 3, fail, |_, _| Some(Duration::ZERO));

        assert_eq!(outcome.unwrap_err().to_string(), "fatal");
        assert_eq!(attempts, 1);
    }

    #[test]
    fn an_interrupt_ends_the_wait() {
        let runtime = Runtime::new().unwrap();
        let network = Network::new(runtime.handle().clone());
        let interrupt = network.interrupt.clone();
        runtime.spawn(async move {
            tokio::time::sleep(Duration::from_millis(20)).await;
            interrupt.raise();
        });
        let delay = Duration::from_secs(60);

        let start = Instant::now();
        let outcome = retry(&network, 1, count_attempts(), |_, _| Some(delay));

        assert_eq!(outcome.unwrap_err().to_string(), "interrupted");
        assert!(start.elapsed() < delay);
    }

    #[test]
    fn the_backoff_doubles_up_to_sixteen_seconds() {
        for (retries_so_far, max_seconds) in [(0, 0.5), (1, 1.0), (5, 16.0), (40, 16.0)] {
            let seconds = backoff(retries_so_far).as_secs_f64();
            assert!((max_seconds * 0.75..=max_seconds).contains(&seconds));
        }
    }

    #[test]
    fn retry_after_is_read_only_as_seconds() {
        for (value, expected) in [
            ("2", Some(Duration::from_secs(2))),
            (" 0.5 ", Some(Duration::from_millis(500))),
            ("-1", None),
            ("Wed, 21 Oct 2026 07:28:00 GMT", None),
        ] {
            let mut headers = http::HeaderMap::new();
            headers.insert("retry-after", value.parse().unwrap());
            assert_eq!(retry_after(&headers), expected, "{value}");
        }
    }
}
