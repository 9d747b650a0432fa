//! Short texts that a run's live progress and its later reports have in common.

use crate::model::Usage;
use crate::run::Stage;
use crate::testbed::TestbedProgress;
use crate::text;

/// Names a stage in words, such as `read issue`.
pub fn stage_label(stage: Stage) -> String {
    text::json_name(stage).replace('_', " ")
}

/// Gives the cost, after the number of tokens if any were counted.
pub fn usage_label(usage: Usage) -> String {
    match usage.input_tokens.saturating_add(usage.output_tokens) {
        0 => usage.cost_text(),
        tokens => format!("{tokens} tokens, {}", usage.cost_text()),
    }
}

/// Says in one line what set-up begins to do, or how a test run has ended.
pub fn testbed_label(progress: &TestbedProgress) -> String {
    match progress {
        TestbedProgress::SettingUp { project, as_of } => {
            let mut line = format!("setting up{}", project_suffix(project));
            if let Some(day) = as_of {
                line += &format!(" with the dependencies of {day}");
            }
            line
        }
        TestbedProgress::FetchingToolchain { package } => {
            format!("fetching {package} from conda-forge")
        }
        TestbedProgress::Tested {
            project,
            tree,
            scope,
            counts,
            seconds,
        } => {
            let in_project = project_suffix(project);
            format!("{tree:<9} {counts} ({scope}{in_project}, {seconds:.1} s)")
        }
        TestbedProgress::Warning { text } => format!("warning: {text}"),
    }
}

/// Names the project's folder, unless that is the root of the repository.
fn project_suffix(project: &str) -> String {
    if project == "." {
        String::new()
    } else {
        format!(" in {project}")
    }
}
