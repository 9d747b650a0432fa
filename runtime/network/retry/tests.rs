use anyhow::anyhow;
use tokio::runtime::Runtime;

use super::*;

const SECOND: Duration = Duration::from_secs(1);

fn network() -> (Runtime, Network) {
    let runtime = Runtime::new().unwrap();
    let network = Network::new(runtime.handle().clone());
    (runtime, network)
}

/// Returns an operation whose outcome is the number of times that it has been called.
fn count_attempts() -> impl FnMut() -> Result<u32> {
    let mut attempts = 0;
    move || {
        attempts += 1;
        Ok(attempts)
    }
}

fn rate_limit_of(wait: Duration) -> Setback {
    Setback::RateLimit { wait: Some(wait) }
}

/// Returns every wait of a request that keeps meeting `setback`.
fn delays_after(setback: Setback, network: &Network) -> Vec<Duration> {
    let mut retries = Retries::default();
    std::iter::from_fn(|| retries.next_delay(setback, network)).collect()
}

#[test]
fn retrying_stops_at_the_first_outcome_without_a_setback() {
    let (_runtime, network) = network();
    let wait = Duration::from_millis(1);

    let mut announced = Vec::new();
    let outcome = retry(
        &network,
        count_attempts(),
        |attempts| (*attempts < 3).then_some(rate_limit_of(wait)),
        |attempts, delay| announced.push((*attempts, delay)),
    );

    assert_eq!(outcome.unwrap(), 3);
    assert_eq!(announced, [(1, wait), (2, wait)]);
}

#[test]
fn the_last_outcome_is_returned_when_the_retries_are_used_up() {
    let (_runtime, network) = network();
    let outage = Setback::Outage {
        wait: Some(Duration::ZERO),
    };

    let outcome = retry(&network, count_attempts(), |_| Some(outage), |_, _| {});

    assert_eq!(outcome.unwrap(), 5);
}

#[test]
fn an_error_is_not_retried() {
    let (_runtime, network) = network();

    let mut attempts = 0;
    let fail = || -> Result<()> {
        attempts += 1;
        Err(anyhow!("fatal"))
    };
    let outcome = retry(&network, fail, |()| Some(Setback::OUTAGE), |(), _| {});

    assert_eq!(outcome.unwrap_err().to_string(), "fatal");
    assert_eq!(attempts, 1);
}

#[test]
fn an_interrupt_ends_the_wait() {
    let (_runtime, network) = network();

    let outcome = retry(
        &network,
        count_attempts(),
        |_| Some(rate_limit_of(600 * SECOND)),
        |_, _| network.interrupt.raise(),
    );

    assert_eq!(outcome.unwrap_err().to_string(), "interrupted");
}

#[test]
fn a_rate_limit_with_no_named_end_is_retried_for_over_a_minute() {
    let (_runtime, network) = network();

    let rate_limit = delays_after(Setback::RateLimit { wait: None }, &network);
    let outage = delays_after(Setback::OUTAGE, &network);

    assert!(rate_limit.iter().sum::<Duration>() > 90 * SECOND);
    assert!(outage.iter().sum::<Duration>() < 8 * SECOND);
}

#[test]
fn a_wait_that_doubles_ends_before_it_passes_the_longest_wait() {
    let (_runtime, network) = network();
    let first_wait = 60 * SECOND;

    let delays = delays_after(Setback::RateLimitWithBackoff { first_wait }, &network);

    assert_eq!(delays, [60, 120, 240, 480].map(Duration::from_secs));
}

#[test]
fn outages_do_not_use_up_the_retries_for_a_rate_limit() {
    let (_runtime, network) = network();
    let mut retries = Retries::default();
    while retries.next_delay(Setback::OUTAGE, &network).is_some() {}

    let delay = retries.next_delay(rate_limit_of(SECOND), &network);

    assert_eq!(delay, Some(SECOND));
}

#[test]
fn a_wait_that_would_pass_a_limit_is_not_begun() {
    let (_runtime, unlimited) = network();
    let waits = |network: &Network, seconds: u32| {
        !delays_after(rate_limit_of(seconds * SECOND), network).is_empty()
    };

    assert!(waits(&unlimited, 900));
    assert!(!waits(&unlimited, 901));

    for limited in [
        unlimited.with_time_limit(100 * SECOND),
        unlimited.with_wait_limit(100 * SECOND),
    ] {
        assert!(waits(&limited, 30));
        assert!(!waits(&limited, 101));
    }

    // A run that is out of time may still publish, and a brief outage must not stop that.
    assert!(waits(&unlimited.with_wait_limit(Duration::ZERO), 4));
    assert!(!waits(&unlimited.with_time_limit(Duration::ZERO), 4));
}

#[test]
fn the_backoff_doubles_up_to_thirty_two_seconds() {
    for (retries_so_far, max_seconds) in [(0, 0.5), (1, 1.0), (6, 32.0), (40, 32.0)] {
        let seconds = backoff(retries_so_far).as_secs_f64();
        assert!((max_seconds * 0.75..=max_seconds).contains(&seconds));
    }
}

#[test]
fn a_wait_is_read_from_each_form_of_header() {
    let wait_in = |name: &'static str, value: &str| {
        let mut headers = http::HeaderMap::new();
        headers.insert(name, value.parse().unwrap());
        retry_after(&headers)
    };

    assert_eq!(wait_in("retry-after", "2"), Some(2 * SECOND));
    assert_eq!(wait_in("retry-after", " 0.5 "), Some(SECOND / 2));
    assert_eq!(wait_in("retry-after-ms", "250"), Some(SECOND / 4));
    assert_eq!(wait_in("retry-after", "-1"), None);
    assert_eq!(wait_in("retry-after", "soon"), None);

    let past = wait_in("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT");
    let future = wait_in("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT");
    assert_eq!(past, Some(Duration::ZERO));
    assert!(future > Some(MAX_WAIT));
}
