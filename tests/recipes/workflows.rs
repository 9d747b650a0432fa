//! Tests that a project is set up and tested as its GitHub workflows say.

use super::{verify_fix, workflow};
use crate::support::World;
use crate::support::script::*;

const ACTION: &str = r#"
inputs:
  mode: {required: true}
runs:
  using: composite
  steps:
    - run: echo "MODE=${{ inputs.mode }}" >> "$GITHUB_ENV"
      shell: bash
"#;
const AGENT_SETUP: &str = "
on: workflow_dispatch
jobs:
  copilot-setup-steps:
    runs-on: ubuntu-latest
    steps:
      - uses: ./.github/actions/prepare
        with: {mode: ci}
";

#[test]
fn each_tree_gets_the_generated_file_and_the_variable_that_only_the_workflows_name() {
    let check = "import made; assert made.add(2, 3) == 5 and os.environ['MODE'] == 'ci'";
    let (path, text) = workflow("", &["sudo apt-get install sl", "make made.py"]);
    let world = World::with_files(&[
        (path, &text),
        (".github/workflows/copilot-setup-steps.yml", AGENT_SETUP),
        (".github/actions/prepare/action.yml", ACTION),
        ("Makefile", "made.py: calc.py\n\tcp calc.py $@\n"),
    ]);
    let tests = test_module(&[("test_made", check)]);
    world.write_file("clone/tests/test_made.py", tests);

    let ran = verify_fix(&world);

    ran.assert_status("verified", 0);
    assert_eq!(ran.test_names("fixed"), ["test_add", "test_made"]);
}
