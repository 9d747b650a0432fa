//! Chooses the value of each setting that can come from a flag, a variable or config.toml.

use anyhow::Result;

use super::flags::Flags;
use super::model_endpoint::model_endpoint;
use super::user::UserSettings;
use super::variables::Variables;
use crate::failure::Failure;
use crate::model::{Effort, Endpoint};
use crate::sandbox::{self, BackendChoice, ContainerBackend};
use crate::skills::HostEnvironment;

const DEFAULT_CONTEXT_TOKENS: u32 = 8000;

/// The sources of the user's settings, in order of precedence.
pub struct Sources<'a> {
    pub flags: &'a Flags,
    pub variables: &'a Variables,
    pub user: &'a UserSettings,
}

impl Sources<'_> {
    pub fn model(&self) -> Result<Endpoint, Failure> {
        let name = self.first_given(&self.flags.model, "LLM_MODEL", &self.user.model);
        self.endpoint(name)
    }

    /// Returns the model for reviews, if the user names one.
    pub fn review_model(&self) -> Option<Result<Endpoint, Failure>> {
        let name = self.first_given(
            &self.flags.review_model,
            "REVIEW_MODEL",
            &self.user.review_model,
        )?;
        Some(self.endpoint(Some(name)))
    }

    pub fn base(&self) -> Option<&str> {
        self.first_given(&self.flags.base, "BASE_BRANCH", &self.user.base_branch)
    }

    /// Returns the folder for clones and private copies, if the user names one.
    pub fn workspace_folder(&self) -> Option<&str> {
        self.variables
            .get("WORKSPACE_DIR")
            .or(self.variables.get("CLONE_DIR"))
            .or(self.user.workspace_dir.as_deref())
    }

    pub fn context_tokens(&self) -> Result<usize> {
        let from_variable = self.variables.number("CONTEXT_TOKENS", 0)?;
        let tokens = from_variable.or(self.user.context_tokens);
        Ok(tokens.unwrap_or(DEFAULT_CONTEXT_TOKENS) as usize)
    }

    /// Returns the settings for the sandbox, and the programs on `host` that can provide one.
    pub fn sandbox_options(&self, host: &HostEnvironment) -> sandbox::Options {
        let mut container = self.user.container.clone();
        container.image = self.flags.image.clone().or(container.image);
        container.memory_mib = container.memory_mib.or(self.user.sandbox_memory_mib);
        let find_program = |name: &str| host.find_program(name);

        sandbox::Options {
            choice: self.sandbox_backend(),
            allow_tcp: self.flags.allow_tcp || self.user.allow_tcp,
            landlock_abi: self.user.landlock_abi,
            memory_mib: self.user.sandbox_memory_mib,
            bubblewrap: find_program("bwrap"),
            container: ContainerBackend::find_engine(container, &host.0, find_program),
        }
    }

    fn sandbox_backend(&self) -> BackendChoice {
        match self.flags.sandbox {
            Some(choice) => choice,
            // Only a container can use an image.
            None if self.flags.image.is_some() => BackendChoice::Container,
            None => self.user.sandbox.unwrap_or_default(),
        }
    }

    fn endpoint(&self, name: Option<&str>) -> Result<Endpoint, Failure> {
        self.reasoning_effort()
            .and_then(|effort| model_endpoint(name, effort, self.variables, self.user))
            .map_err(|error| Failure::from_error(&error))
    }

    fn reasoning_effort(&self) -> Result<Option<Effort>> {
        if self.flags.reasoning_effort.is_some() {
            return Ok(self.flags.reasoning_effort);
        }
        let from_variable = self.variables.choice("REASONING_EFFORT")?;
        Ok(from_variable.or(self.user.reasoning_effort))
    }

    fn first_given<'a>(
        &'a self,
        from_flag: &'a Option<String>,
        variable: &str,
        from_config_file: &'a Option<String>,
    ) -> Option<&'a str> {
        from_flag
            .as_deref()
            .or(self.variables.get(variable))
            .or(from_config_file.as_deref())
    }
}
