//! Tests which source of a setting wins, and how bad values are refused.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroU32;

use anyhow::Result;

use super::{Flags, RepositorySettings, Settings};
use crate::failure::{Failure, FailureKind};
use crate::sandbox::BackendChoice;
use crate::secret::Secret;
use crate::skills::HostEnvironment;

/// Loads the settings in a new folder. `environment` holds `NAME=value` pairs, separated by `;`.
fn load(flags: Flags, environment: &str, dotenv: &str, config: &str) -> Result<Settings> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(".env"), dotenv)?;
    fs::write(folder.path().join("config.toml"), config)?;

    let mut variables = BTreeMap::from([("PATCHPROOF_HOME".to_owned(), ".".to_owned())]);
    for assignment in environment.split_terminator(';') {
        let (name, value) = assignment.split_once('=').unwrap();
        variables.insert(name.to_owned(), value.to_owned());
    }
    Settings::load(flags, HostEnvironment(variables), folder.path())
}

fn load_valid(environment: &str, dotenv: &str, config: &str) -> Settings {
    load(Flags::default(), environment, dotenv, config).unwrap()
}

/// Checks that the settings fail to load, with a usage error whose message holds `expected`.
#[track_caller]
fn assert_refused(environment: &str, dotenv: &str, config: &str, expected: &str) {
    let Err(error) = load(Flags::default(), environment, dotenv, config) else {
        panic!("the settings loaded, without the error: {expected}");
    };
    let failure = Failure::from_error(&error);
    assert_eq!(failure.kind, FailureKind::Usage, "{failure}");
    assert!(failure.message.contains(expected), "{failure}");
}

#[test]
fn a_bad_variable_is_refused() {
    for (environment, expected) in [
        ("MAX_RETRIES=-1", r#"MAX_RETRIES is "-1""#),
        ("MAX_RETRIES=4294967296", r#"MAX_RETRIES is "4294967296""#),
        ("CONTEXT_TOKENS=8k", r#"CONTEXT_TOKENS is "8k""#),
        ("SANDBOX_TIMEOUT=0", r#"SANDBOX_TIMEOUT is "0""#),
        ("GH_TOKEN=two words", "GH_TOKEN holds a space"),
        ("GITHUB_TOKEN=café", "GITHUB_TOKEN holds a space"),
        ("GITHUB_API_URL=git.test", "not a usable URL"),
        ("GITHUB_SERVER_URL=https://a:b@git.test", "not a usable URL"),
        ("GITHUB_APP_ID=1", "the App's key is not"),
        ("WORKSPACE_DIR=/usr/lib/copies", "is in a system folder"),
        ("PATCHPROOF_HOME=", "HOME is not set"),
    ] {
        assert_refused(environment, "", "", expected);
    }
}

#[test]
fn a_bad_config_file_is_refused() {
    for (config, expected) in [
        ("version = 2", "it has version 2"),
        ("max_cost = 0.0", "the cost limit is 0"),
        ("max_cost = inf", "the cost limit is inf"),
        ("max_minutes = -1.0", "the time limit is -1"),
        ("max_minutes = nan", "the time limit is NaN"),
        ("max_turns = 0", "expected a nonzero u32"),
        ("plugins = 1", "expected struct PluginLimits"),
        ("plugins.timeot = 1", "did you mean `timeout`?"),
        ("fleet.hartbeat = 1", "did you mean `heartbeat`?"),
        ("server.alow = []", "did you mean `allow`?"),
    ] {
        assert_refused("", "", config, expected);
    }
}

#[test]
fn a_flag_beats_the_environment_then_dotenv_then_the_config_file() {
    let base = |flag: Option<&str>, environment, dotenv| {
        let flags = Flags {
            base: flag.map(String::from),
            ..Flags::default()
        };
        let settings = load(flags, environment, dotenv, "base_branch = 'd'");
        settings.unwrap().base.unwrap()
    };

    for (flag, environment, dotenv, expected) in [
        (Some("a"), "BASE_BRANCH=b", "BASE_BRANCH=c", "a"),
        (None, "BASE_BRANCH= b ", "BASE_BRANCH=c", "b"),
        (None, "BASE_BRANCH= ", "BASE_BRANCH=c", "c"),
        (None, "", "base_branch=c", "c"),
        (None, "", "BASE_BRANCH=c\nbase_branch=x", "c"),
        (None, "base_branch=x", "", "d"),
    ] {
        let found = base(flag, environment, dotenv);
        assert_eq!(found, expected, "{environment:?} {dotenv:?}");
    }
}

#[test]
fn the_repository_ranks_between_the_variables_and_the_config_file() {
    let config = "max_retries = 6\nsandbox_timeout = 6";
    for (environment, in_repository, config, expected) in [
        ("MAX_RETRIES=4;SANDBOX_TIMEOUT=4", Some(5), config, (4, 4)),
        ("MAX_RETRIES=0", Some(5), config, (1, 5)),
        ("", Some(5), config, (5, 5)),
        ("", None, config, (6, 6)),
        ("", None, "", (3, 900)),
    ] {
        let mut repository = RepositorySettings::default();
        repository.max_retries = in_repository;
        repository.sandbox_timeout = in_repository.and_then(NonZeroU32::new);

        let limits = load_valid(environment, "", config).apply_to_repository(&mut repository);
        assert_eq!((limits.cycles, limits.timeout.as_secs()), expected);
    }
}

#[test]
fn the_image_flag_implies_a_container_unless_a_flag_names_the_sandbox() {
    for (sandbox, image, expected) in [
        (Some(BackendChoice::Auto), Some("i"), BackendChoice::Auto),
        (None, Some("i"), BackendChoice::Container),
        (None, None, BackendChoice::Landlock),
    ] {
        let flags = Flags {
            sandbox,
            image: image.map(String::from),
            ..Flags::default()
        };
        let settings = load(flags, "", "", "sandbox = 'landlock'").unwrap();
        assert_eq!(settings.sandbox.choice, expected);
    }
}

#[test]
fn dotenv_is_checked_only_for_the_variables_that_it_may_set() {
    assert_refused("", "\nMAX_RETRIES: 2", "", "line 2: MAX_RETRIES does not");

    let dotenv = "not ours\nMAX_RETRYS=2\nREDIS_URL=redis://cache.test";
    let settings = load_valid("", dotenv, "");
    assert!(settings.fleet.redis_url.is_none());
    assert_eq!(settings.warnings.len(), 1);
    let warning = "line 2: MAX_RETRYS is not read; did you mean MAX_RETRIES?";
    assert!(settings.warnings[0].ends_with(warning));
}

#[test]
fn the_model_follows_from_its_name_or_the_only_key() {
    for (environment, expected) in [
        ("LLM_MODEL=Ollama/a/b", "ollama/a/b"),
        ("MISTRAL_API_KEY=k;MISTRAL_MODEL=m", "mistral/m"),
        ("", "no model is set up"),
        ("OLLAMA_API_KEY=k", "no model is set up"),
        (
            "GROQ_API_KEY=k;OPENAI_API_KEY=k",
            "there are keys for openai and groq, and no model is named",
        ),
        ("LLM_MODEL=other/m", r#""other/m" does not name a model"#),
        ("LLM_MODEL=ollama", r#""ollama" does not name a model"#),
        ("LLM_MODEL=groq/m", "groq/m needs GROQ_API_KEY"),
        ("LLM_MODEL=local/m", "local/m needs LLM_BASE_URL"),
        ("LLM_MODEL=ollama/m;MAX_TOKENS=0", r#"MAX_TOKENS is "0""#),
    ] {
        let name_or_error = match load_valid(environment, "", "").model {
            Ok(endpoint) => endpoint.name(),
            Err(failure) => failure.message,
        };
        assert_eq!(name_or_error, expected);
    }
}

#[test]
fn either_github_url_follows_from_the_other() {
    let server = "https://git.test";
    let api_path = "https://git.test/api/v3";
    let api_host = "https://api.git.test";
    for (environment, expected_api_url) in [
        (format!("GITHUB_SERVER_URL={server}/"), api_path),
        (format!("GITHUB_API_URL={api_path}/"), api_path),
        (format!("GITHUB_API_URL={api_host}"), api_host),
    ] {
        let github = load_valid(&environment, "", "").github;
        assert_eq!(github.server_url, server, "{environment}");
        assert_eq!(github.api_url, expected_api_url, "{environment}");
    }

    let hosted = load_valid("GITHUB_SERVER_URL=https://octo.ghe.com", "", "").github;
    assert_eq!(hosted.api_url, "https://api.octo.ghe.com");
}

#[test]
fn the_source_of_a_github_credential_counts_before_its_kind() {
    for (environment, dotenv, expected) in [
        ("GH_TOKEN=a;GITHUB_TOKEN=b", "", "b"),
        ("GH_TOKEN=a", "GITHUB_TOKEN=b", "a"),
        ("GH_TOKEN=a", "GITHUB_APP_ID=1", "a"),
    ] {
        let token = load_valid(environment, dotenv, "").github.token;
        assert_eq!(token.as_ref().map(Secret::expose), Some(expected));
    }
    // The error shows that the App was chosen.
    assert_refused("GH_TOKEN=a;GITHUB_APP_ID=1", "", "", "the App's key is not");
}

#[test]
fn a_collector_that_is_meant_for_another_program_only_gives_a_warning() {
    let endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://traces.test";
    let grpc = format!("{endpoint};OTEL_EXPORTER_OTLP_PROTOCOL=grpc");

    for environment in ["OTEL_EXPORTER_OTLP_ENDPOINT=collector:4317", &grpc] {
        let settings = load_valid(environment, "", "");
        assert!(settings.collector.is_none(), "{environment}");
        assert_eq!(settings.warnings.len(), 1, "{environment}");
    }

    let http_for_traces = format!("{grpc};OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf");
    assert!(load_valid(&http_for_traces, "", "").collector.is_some());
}

#[test]
fn credentials_are_masked_even_if_they_are_overridden() {
    let environment = concat!(
        "GH_TOKEN=first-token;",
        "OTEL_EXPORTER_OTLP_ENDPOINT=http://traces.test;",
        "OTEL_EXPORTER_OTLP_HEADERS=Api-Key=a+b&c%20d-e,project=some-project",
    );
    let redactor = load_valid(environment, "GH_TOKEN=second-token", "").redactor;

    let masked = redactor.redact("first-token second-token a+b&c d-e some-project");
    assert_eq!(masked, "[redacted] [redacted] [redacted] some-project");
}

#[test]
fn half_of_an_oauth_client_fails_only_the_server() {
    let failure = load_valid("GITHUB_CLIENT=id", "", "").server.err().unwrap();
    let expected = "only one of GITHUB_CLIENT and GITHUB_SECRET is set";
    assert_eq!(failure.message, expected);
}

#[test]
fn workspace_dir_beats_clone_dir_from_any_source() {
    for (environment, dotenv, expected) in [
        ("CLONE_DIR=b", "WORKSPACE_DIR=a", "a"),
        ("", "CLONE_DIR=b", "b"),
        ("", "", "c"),
    ] {
        let settings = load_valid(environment, dotenv, "workspace_dir = 'c'");
        assert!(settings.paths.repositories.ends_with(expected));
    }
}

#[test]
fn the_longest_matching_pattern_chooses_the_queue() {
    let config = "[fleet.queues]\nnarrow = ['Acme/big-*']\nwide = ['acme/*']";
    let fleet = load_valid("", "", config).fleet;
    for (repository, expected) in [
        ("ACME/big-app", "narrow"),
        ("acme/app", "wide"),
        ("other/app", "patchproof"),
    ] {
        assert_eq!(fleet.queue_for(repository), expected);
    }
}

#[test]
fn the_reasoning_effort_comes_from_the_first_source_and_reaches_both_models() {
    use crate::model::Effort;

    let config = "model = 'ollama/a'\nreview_model = 'ollama/b'\nreasoning_effort = 'low'";
    for (flag, environment, expected) in [
        (None, "", Effort::Low),
        (None, "REASONING_EFFORT=High", Effort::High),
        (Some(Effort::Max), "REASONING_EFFORT=lots", Effort::Max),
    ] {
        let flags = Flags {
            reasoning_effort: flag,
            ..Flags::default()
        };
        let settings = load(flags, environment, "", config).unwrap();
        for endpoint in [settings.model, settings.review_model.unwrap()] {
            assert_eq!(endpoint.unwrap().reasoning_effort, Some(expected));
        }
    }

    // A bad value stops only the commands that use a model.
    let failure = load_valid("REASONING_EFFORT=lots", "", config)
        .model
        .unwrap_err();
    assert_eq!(failure.message, r#"REASONING_EFFORT is "lots""#);
    assert!(failure.hint.unwrap().contains("low, medium, high"));
}
