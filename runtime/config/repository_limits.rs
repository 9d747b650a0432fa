//! The two limits that both the user and a repository can set: cycles and the command timeout.

use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::Result;

use super::flags::Flags;
use super::repository::RepositorySettings;
use super::user::UserSettings;
use super::variables::Variables;

const DEFAULT_CYCLES: u32 = 3;
const DEFAULT_TIMEOUT_SECONDS: u32 = 900;

/// The limits that are in effect for one repository.
pub struct RepositoryLimits {
    /// A run may take this many cycles in all. It is at least 1.
    pub cycles: u32,
    /// One command in the sandbox may take this long.
    pub timeout: Duration,
}

/// The user's values for those limits. They are kept apart until the repository's file is read,
/// because that file ranks between them.
pub struct UserLimits {
    flags_and_variables: GivenLimits,
    config_file: GivenLimits,
}

/// The values that one source gives.
struct GivenLimits {
    max_retries: Option<u32>,
    timeout_seconds: Option<u32>,
}

impl UserLimits {
    pub fn read(flags: &Flags, variables: &Variables, user: &UserSettings) -> Result<Self> {
        // The variable is not even validated if the flag overrides it.
        let max_retries = match flags.max_retries {
            Some(max_retries) => Some(max_retries),
            None => variables.number("MAX_RETRIES", 0)?,
        };
        Ok(Self {
            flags_and_variables: GivenLimits {
                max_retries,
                timeout_seconds: variables.number("SANDBOX_TIMEOUT", 1)?,
            },
            config_file: GivenLimits {
                max_retries: user.max_retries,
                timeout_seconds: user.sandbox_timeout.map(NonZeroU32::get),
            },
        })
    }

    /// Takes each limit from the first source that gives it.
    pub fn resolve(&self, repository: &RepositorySettings) -> RepositoryLimits {
        let repository_file = GivenLimits {
            max_retries: repository.max_retries,
            timeout_seconds: repository.sandbox_timeout.map(NonZeroU32::get),
        };
        let sources = [
            &self.flags_and_variables,
            &repository_file,
            &self.config_file,
        ];

        let max_retries = sources.iter().find_map(|source| source.max_retries);
        let seconds = sources.iter().find_map(|source| source.timeout_seconds);
        RepositoryLimits {
            // Despite its name, `max_retries` counts the first cycle too.
            cycles: max_retries.unwrap_or(DEFAULT_CYCLES).max(1),
            timeout: Duration::from_secs(seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into()),
        }
    }
}
