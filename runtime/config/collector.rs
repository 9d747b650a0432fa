//! Reads OpenTelemetry's standard variables, which say where to send traces.

use super::variables::host_variable;
use crate::network::parse_web_url;
use crate::secret::{Redactor, Secret};
use crate::skills::HostEnvironment;

/// A header is masked only if its name holds one of these words. Other headers may name a project,
/// and masking that name would mangle prompts.
const CREDENTIAL_WORDS: [&str; 4] = ["key", "auth", "token", "secret"];

/// The OpenTelemetry collector that receives a run's traces.
pub struct Collector {
    /// This is the whole URL to post traces to.
    pub url: String,
    /// Every request carries these headers. Their names are in lower case.
    pub headers: Vec<(String, Secret)>,
    pub service_name: String,
}

impl Collector {
    /// Returns the collector that the environment names, unless tracing is switched off. The
    /// credentials among its headers are added to `redactor`.
    ///
    /// These variables may be meant for another program, so a collector that we cannot use only
    /// adds to `warnings`.
    pub(super) fn find(
        host: &HostEnvironment,
        redactor: &Redactor,
        warnings: &mut Vec<String>,
    ) -> Option<Self> {
        if is_tracing_off(host) {
            return None;
        }
        let url = traces_url(host)?;
        if let Some(problem) = find_problem(host, &url) {
            warnings.push(format!(
                "No trace is sent, as {problem}. OTEL_TRACES_EXPORTER=none turns this warning off."
            ));
            return None;
        }

        let header_list = host_variable(host, "OTEL_EXPORTER_OTLP_TRACES_HEADERS")
            .or(host_variable(host, "OTEL_EXPORTER_OTLP_HEADERS"));
        let headers = parse_headers(header_list.unwrap_or_default());
        for (name, value) in &headers {
            if CREDENTIAL_WORDS.iter().any(|word| name.contains(word)) {
                redactor.add(value);
            }
        }

        let service_name = host_variable(host, "OTEL_SERVICE_NAME").unwrap_or("patchproof");
        Some(Self {
            url,
            headers,
            service_name: service_name.to_owned(),
        })
    }
}

fn is_tracing_off(host: &HostEnvironment) -> bool {
    host_variable(host, "OTEL_TRACES_EXPORTER") == Some("none")
        || host_variable(host, "OTEL_SDK_DISABLED") == Some("true")
}

fn find_problem(host: &HostEnvironment, url: &str) -> Option<&'static str> {
    let protocol = host_variable(host, "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL")
        .or(host_variable(host, "OTEL_EXPORTER_OTLP_PROTOCOL"));
    if protocol.is_some_and(|protocol| protocol.eq_ignore_ascii_case("grpc")) {
        return Some("the OTLP protocol is grpc, and Patchproof speaks only http/protobuf");
    }
    // The URL is not shown, because it may hold a password.
    parse_web_url(url)
        .is_none()
        .then_some("the OTLP endpoint is not a URL like http://localhost:4318, with no password")
}

/// The variable for traces holds a whole URL, and the general one holds only the start of one.
fn traces_url(host: &HostEnvironment) -> Option<String> {
    if let Some(url) = host_variable(host, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
        return Some(url.to_owned());
    }
    let base_url = host_variable(host, "OTEL_EXPORTER_OTLP_ENDPOINT")?;
    Some(format!("{}/v1/traces", base_url.trim_end_matches('/')))
}

/// Parses a percent-encoded list of the form `name=value,name=value`.
fn parse_headers(list: &str) -> Vec<(String, Secret)> {
    // The list is rewritten as a URL's query. There, a bare `+` or `&` would have a special meaning.
    let query = list
        .replace('+', "%2B")
        .replace('&', "%26")
        .replace(',', "&");
    url::form_urlencoded::parse(query.as_bytes())
        .map(|(name, value)| (name.trim().to_lowercase(), Secret::new(&value)))
        .collect()
}
