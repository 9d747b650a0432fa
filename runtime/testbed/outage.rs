//! Tells a registry that cannot be reached from a manifest that is wrong.

use std::sync::LazyLock;

use regex::Regex;

use crate::text;

/// These are the words in which system libraries and HTTP clients report a failed connection or a
/// server's own fault. A package that does not exist gives 404 or 410, which is not among them.
static OUTAGE: LazyLock<Regex> = text::pattern!(
    r"(?xi)
    connection\ (refused|reset|aborted|timed\ out)
    | (failed|unable|could\ not|couldn't|cannot)\ (to\ )?connect
    | (could\ not|couldn't)\ resolve\ (host|proxy)
    | failed\ to\ (establish\ a\ new\ connection|lookup\ address)
    | failure\ in\ name\ resolution | name\ or\ service\ not\ known | no\ such\ host
    | network\ is\ unreachable | no\ route\ to\ host | socket\ hang\ up
    | (read|operation|request)\ timed\ out | i/o\ timeout | handshake\ timeout
    | timeout\ was\ reached | max\ retries\ exceeded | spurious\ network\ error | dial\ tcp
    | (?-i:\bE(CONNREFUSED|CONNRESET|TIMEDOUT|NOTFOUND|AI_AGAIN|NETUNREACH|HOSTUNREACH)\b)
    | (?-i:\b(E|FETCH_)(429|5[0-9]{2})\b)
    | \b(429|5[0-9]{2})\W+(too\ many\ requests|internal\ server\ error|bad\ gateway
        | service\ unavailable | gateway\ time | server\ error | error\ responses)
    | \b(got|status|status\ code|http|http\ error):?\ (429|50[0-4])\b"
);

/// Returns the first line of a failed installation's output that shows an outage.
pub(super) fn find_outage(output: &str) -> Option<&str> {
    output.lines().find(|line| OUTAGE.is_match(line))
}

#[cfg(test)]
mod tests {
    use super::find_outage;

    #[test]
    fn a_failed_connection_or_a_servers_fault_is_an_outage() {
        for line in [
            "Failed to establish a new connection: [Errno 111] Connection refused",
            "(Caused by ResponseError('too many 503 error responses'))",
            "error code ECONNREFUSED",
            "error code E502",
            "reading http://mirror/a/@v/v1.0.0.zip: 503 Service Unavailable",
            "dial tcp: lookup mirror: no such host",
            "[28] Timeout was reached",
            "[7] Could not connect to server",
            "failed to get successful HTTP response from `http://mirror/a`, got 500",
        ] {
            assert_eq!(find_outage(&format!("first\n{line}\nlast")), Some(line));
        }
    }

    #[test]
    fn a_wrong_manifest_is_no_outage() {
        for line in [
            "ERROR: No matching distribution found for six==503.0",
            "ERROR: Invalid requirement: '=== what' (from line 500 of requirements.txt)",
            "error 404 Not Found - GET http://mirror/connect-timeout",
            "error code ETARGET",
            "reading http://mirror/a/@v/v9.0.0.info: 410 Gone",
            "ModuleNotFoundError: No module named 'a'",
        ] {
            assert_eq!(find_outage(line), None);
        }
    }
}
