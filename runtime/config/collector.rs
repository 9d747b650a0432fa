//! Where traces go, by OpenTelemetry's standard variables.

use anyhow::{Result, ensure};

use crate::failure::FailureKind;
use crate::network::parse_web_url;
use crate::secret::{Redactor, Secret};
use crate::skills::HostEnvironment;

pub struct Collector {
    pub url: String,
    pub headers: Vec<(String, Secret)>,
    pub service: String,
}

impl Collector {
    pub(super) fn find(host: &HostEnvironment, redactor: &Redactor) -> Result<Option<Self>> {
        let get = |name: &str| {
            host.0
                .get(&format!("OTEL_{name}"))
                .map(|value| value.trim())
                .filter(|value| !value.is_empty())
        };
        let general = get("EXPORTER_OTLP_ENDPOINT")
            .map(|url| format!("{}/v1/traces", url.trim_end_matches('/')));
        let is_off = get("TRACES_EXPORTER") == Some("none") || get("SDK_DISABLED") == Some("true");
        let Some(url) = get("EXPORTER_OTLP_TRACES_ENDPOINT")
            .map(String::from)
            .or(general)
            .filter(|_| !is_off)
        else {
            return Ok(None);
        };
        let wrong = FailureKind::Usage.error(
            "the OTLP endpoint is no usable URL",
            "Write it like http://localhost:4318, with no password.",
        );
        ensure!(parse_web_url(&url).is_some(), wrong);
        // The list is percent-encoded, and a plus stands for itself.
        let list = get("EXPORTER_OTLP_TRACES_HEADERS")
            .or(get("EXPORTER_OTLP_HEADERS"))
            .unwrap_or_default();
        let list = list
            .replace('+', "%2B")
            .replace('&', "%26")
            .replace(',', "&");
        let headers: Vec<_> = url::form_urlencoded::parse(list.as_bytes())
            .map(|(name, value)| (name.trim().to_lowercase(), Secret::new(&value)))
            .collect();
        // Other headers name a project, and masking that word would mangle prompts.
        let is_credential = |name: &str| {
            ["key", "auth", "token", "secret"]
                .iter()
                .any(|word| name.contains(word))
        };
        headers
            .iter()
            .filter(|(name, _)| is_credential(name))
            .for_each(|(_, value)| redactor.add(value));
        Ok(Some(Self {
            url,
            headers,
            service: get("SERVICE_NAME").unwrap_or("patchproof").to_owned(),
        }))
    }
}
