//! The whole runner for a framework that takes no custom reporter.

/// Exports the runner for a [`Framework`](crate::Framework), given the source of its hook. Node.js
/// loads the hook before the framework, and the hook selects the tests and writes the report.
#[macro_export]
macro_rules! export_hooked_runner {
    ($framework:expr, $hook:expr) => {
        use patchproof_sdk::npm::{self, Trees};
        use patchproof_sdk::runner::{
            Change, Guest, Invocation, Output, Places, Project, Report, Selection, Settings, Setup,
            Split,
        };
        use $crate::ScriptSuites;

        struct HookedRunner;
        patchproof_sdk::export_runner!(HookedRunner);
        patchproof_sdk::export_trees!(Trees);
        patchproof_sdk::export_recipes!(ScriptSuites);

        impl Guest for HookedRunner {
            fn detect() -> Vec<Project> {
                $crate::detect(&$framework)
            }

            fn prepare(project: Project, settings: Settings, places: Places) -> Setup {
                npm::prepare(&project, &settings, &places)
            }

            fn classify(project: Project, changes: Vec<Change>) -> Vec<Split> {
                $crate::classify(&project, &changes)
            }

            fn invoke(
                project: Project,
                settings: Settings,
                places: Places,
                selection: Selection,
            ) -> Invocation {
                let framework = &$framework;
                $crate::hooked_invocation(
                    framework, &project, &settings, &places, &selection, $hook,
                )
            }

            fn parse(project: Project, _: Places, _: Selection, output: Output) -> Report {
                $crate::parse_events(&project, &output)
            }
        }
    };
}
