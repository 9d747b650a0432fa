//! Calls the exports of a 0.1 runner, and converts between its types and the host's.

use super::generated::runner::RunnerPre;
use super::generated::runner::exports::patchproof::skill::tests as wit;
use crate::plugin::adapter::RunnerAdapter;
use crate::plugin::call::{Call, CallResult};
use crate::plugin::call_state::CallState;
use crate::plugin::types::runner as host;

impl RunnerAdapter for RunnerPre<CallState> {
    fn detect(&self, call: Call) -> CallResult<Vec<host::Project>> {
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_tests();
            let projects = exports.call_detect(store).await?;
            Ok(projects.into_iter().map(Into::into).collect())
        })
    }

    fn prepare(
        &self,
        call: Call,
        project: &host::Project,
        settings: &host::Settings,
        places: &host::Places,
    ) -> CallResult<host::Setup> {
        let project = wit::Project::from(project);
        let settings = wit::Settings::from(settings);
        let places = wit::Places::from(places);
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_tests();
            let setup = exports
                .call_prepare(store, &project, &settings, &places)
                .await?;
            Ok(setup.into())
        })
    }

    fn classify(
        &self,
        call: Call,
        project: &host::Project,
        changes: &[host::Change],
    ) -> CallResult<Vec<host::Split>> {
        let project = wit::Project::from(project);
        let changes: Vec<wit::Change> = changes.iter().map(Into::into).collect();
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_tests();
            let splits = exports.call_classify(store, &project, &changes).await?;
            Ok(splits.into_iter().map(Into::into).collect())
        })
    }

    fn invoke(
        &self,
        call: Call,
        project: &host::Project,
        settings: &host::Settings,
        places: &host::Places,
        selection: &host::Selection,
    ) -> CallResult<host::Invocation> {
        let project = wit::Project::from(project);
        let settings = wit::Settings::from(settings);
        let places = wit::Places::from(places);
        let selection = wit::Selection::from(selection);
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_tests();
            let invocation = exports
                .call_invoke(store, &project, &settings, &places, &selection)
                .await?;
            Ok(invocation.into())
        })
    }

    fn parse(
        &self,
        call: Call,
        project: &host::Project,
        places: &host::Places,
        selection: &host::Selection,
        output: &host::Output,
    ) -> CallResult<host::Report> {
        let project = wit::Project::from(project);
        let places = wit::Places::from(places);
        let selection = wit::Selection::from(selection);
        let output = wit::Output::from(output);
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_tests();
            let report = exports
                .call_parse(store, &project, &places, &selection, &output)
                .await?;
            Ok(report.into())
        })
    }
}

// Arguments, from the host to the plugin. They are copied, because callers go on using them.

impl From<&host::Project> for wit::Project {
    fn from(project: &host::Project) -> Self {
        Self {
            root: project.root.clone(),
            confidence: project.confidence.into(),
            reason: project.reason.clone(),
            uses: project.uses.clone(),
        }
    }
}

impl From<host::Confidence> for wit::Confidence {
    fn from(confidence: host::Confidence) -> Self {
        match confidence {
            host::Confidence::Guess => Self::Guess,
            host::Confidence::Likely => Self::Likely,
            host::Confidence::Certain => Self::Certain,
        }
    }
}

impl From<&host::Settings> for wit::Settings {
    fn from(settings: &host::Settings) -> Self {
        Self {
            arguments: settings.arguments.clone(),
            command: settings.command.clone(),
            report: settings.report.clone(),
            own_install: settings.custom_install,
            existing_environment: settings.existing_environment,
            package_manager: settings.package_manager.clone(),
            requirements_file: settings.requirements_file.clone(),
            as_of: settings.as_of.clone(),
        }
    }
}

impl From<&host::Places> for wit::Places {
    fn from(places: &host::Places) -> Self {
        Self {
            tree: places.tree.clone(),
            environment: places.environment.clone(),
            downloads: places.downloads.clone(),
            build: places.build.clone(),
            exchange: places.exchange.clone(),
        }
    }
}

impl From<&host::Change> for wit::Change {
    fn from(change: &host::Change) -> Self {
        Self {
            path: change.path.clone(),
            base: change.base.clone(),
            patched: change.patched.clone(),
        }
    }
}

impl From<&host::Selection> for wit::Selection {
    fn from(selection: &host::Selection) -> Self {
        match selection {
            host::Selection::All => Self::All,
            host::Selection::Files(paths) => Self::Files(paths.clone()),
            host::Selection::Named(tests) => Self::Named(tests.iter().map(Into::into).collect()),
        }
    }
}

impl From<&host::TestName> for wit::TestName {
    fn from(test: &host::TestName) -> Self {
        Self {
            file: test.file.clone(),
            name: test.name.clone(),
            except: test.except.clone(),
        }
    }
}

impl From<&host::Output> for wit::Output {
    fn from(output: &host::Output) -> Self {
        Self {
            exit_status: output.exit_status,
            text: output.text.clone(),
            reports: output.reports.clone(),
        }
    }
}

// Answers, from the plugin to the host. They are moved.

impl From<wit::Project> for host::Project {
    fn from(project: wit::Project) -> Self {
        Self {
            root: project.root,
            confidence: project.confidence.into(),
            reason: project.reason,
            uses: project.uses,
        }
    }
}

impl From<wit::Confidence> for host::Confidence {
    fn from(confidence: wit::Confidence) -> Self {
        match confidence {
            wit::Confidence::Guess => Self::Guess,
            wit::Confidence::Likely => Self::Likely,
            wit::Confidence::Certain => Self::Certain,
        }
    }
}

impl From<wit::Setup> for host::Setup {
    fn from(setup: wit::Setup) -> Self {
        Self {
            script: setup.script.into(),
            install: setup.install,
            datable: setup.datable,
            inputs: setup.inputs,
            stale: setup.stale,
            path: setup.path,
            variables: setup.variables,
            offline_variables: setup.offline_variables,
        }
    }
}

impl From<wit::Script> for host::Script {
    fn from(script: wit::Script) -> Self {
        Self {
            helpers: script.helpers.into_iter().map(Into::into).collect(),
            commands: script.commands,
        }
    }
}

impl From<wit::Helper> for host::Helper {
    fn from(helper: wit::Helper) -> Self {
        Self {
            name: helper.name,
            contents: helper.contents,
        }
    }
}

impl From<wit::Split> for host::Split {
    fn from(split: wit::Split) -> Self {
        Self {
            role: split.role.into(),
            base_tests: split.base_tests.into_iter().map(Into::into).collect(),
            patched_tests: split.patched_tests.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<wit::Role> for host::Role {
    fn from(role: wit::Role) -> Self {
        match role {
            wit::Role::Code => Self::Code,
            wit::Role::Tests => Self::Tests,
            wit::Role::Support => Self::Support,
            wit::Role::Mixed(halves) => Self::Mixed(halves.into()),
        }
    }
}

impl From<wit::Halves> for host::Halves {
    fn from(halves: wit::Halves) -> Self {
        Self {
            old_code_new_tests: halves.old_code_new_tests,
            new_code_old_tests: halves.new_code_old_tests,
        }
    }
}

impl From<wit::Definition> for host::Definition {
    fn from(definition: wit::Definition) -> Self {
        Self {
            name: definition.name,
            start: definition.start,
            end: definition.end,
        }
    }
}

impl From<wit::Invocation> for host::Invocation {
    fn from(invocation: wit::Invocation) -> Self {
        Self {
            script: invocation.script.into(),
            reports: invocation.reports,
            result_lines: invocation.result_lines,
        }
    }
}

impl From<wit::Report> for host::Report {
    fn from(report: wit::Report) -> Self {
        Self {
            cases: report.cases.into_iter().map(Into::into).collect(),
            build_failures: report.build_failures.into_iter().map(Into::into).collect(),
            complete: report.complete,
        }
    }
}

impl From<wit::Case> for host::Case {
    fn from(case: wit::Case) -> Self {
        Self {
            id: case.id,
            file: case.file,
            name: case.name,
            outcome: case.outcome.into(),
            message: case.message,
        }
    }
}

impl From<wit::Outcome> for host::Outcome {
    fn from(outcome: wit::Outcome) -> Self {
        match outcome {
            wit::Outcome::Passed => Self::Passed,
            wit::Outcome::Failed => Self::Failed,
            wit::Outcome::Skipped => Self::Skipped,
            wit::Outcome::Interrupted => Self::Interrupted,
            wit::Outcome::Unreported => Self::Unreported,
        }
    }
}

impl From<wit::BuildFailure> for host::BuildFailure {
    fn from(failure: wit::BuildFailure) -> Self {
        Self {
            path: failure.path,
            message: failure.message,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setup_prints_as_it_does_in_the_keys_of_existing_caches() {
        let helper = wit::Helper {
            name: "helper".into(),
            contents: "contents".into(),
        };
        let setup = wit::Setup {
            script: wit::Script {
                helpers: vec![helper],
                commands: vec![vec!["create".into()]],
            },
            install: vec![vec!["install".into()]],
            datable: true,
            inputs: vec!["input".into()],
            stale: vec!["stale".into()],
            path: vec!["bin".into()],
            variables: vec![("A".into(), "1".into())],
            offline_variables: vec![("B".into(), "2".into())],
        };

        let expected = format!("{setup:?}");
        assert_eq!(format!("{:?}", host::Setup::from(setup)), expected);
    }
}
