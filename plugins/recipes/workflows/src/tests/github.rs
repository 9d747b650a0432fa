//! Tests of jobs, matrices, variables and actions.

use patchproof_sdk::recipes::SourceKind;

use super::{WORKFLOW, check_workflow, lines, read, workflow_running};

const MATRIX: &str = "
on: [pull_request]
env: {SHARED: workflow, REPLACED: workflow, FORCE_COLOR: 1, KEY: constant}
jobs:
  test:
    runs-on: ${{ matrix.os }}
    continue-on-error: ${{ matrix.experimental == true }}
    env: {REPLACED: job, DATABASE: '${{ matrix.database }}', TOKEN: '${{ secrets.TOKEN }}'}
    strategy:
      matrix:
        os: [windows-latest, ubuntu-latest]
        database: [postgres, sqlite]
        python: [
          3.9, 3.10, '3.12', '3.13', pypy3.10
        ]
        exclude: [{os: ubuntu-latest, python: '3.13'}]
        include: [{os: ubuntu-latest, database: sqlite, python: '3.15', experimental: true}]
    steps:
      - uses: actions/cache@v4
        with: {key: '${{ env.KEY }}'}
      - uses: actions/setup-python@v5
        with: {python-version: '${{ matrix.python }}'}
      - run: pip install pywin32
        if: runner.os == 'Windows'
      - run: pip install extra
        if: github.actor == 'someone'
      - run: echo \"DATA=$PWD/data\" >> \"$GITHUB_ENV\"
      - uses: someone/setup-thing@v1
      - run: export LAST=shell && pytest
        env: {STEP: step}
";

#[test]
fn one_linux_entry_gives_the_variables_and_those_like_it_give_the_versions() {
    let expected = [
        "python: 3.12 3.10 3.9",
        "DATA={repository}/data",
        "DATABASE=sqlite",
        "LAST=shell",
        "REPLACED=job",
        "SHARED=workflow",
        "STEP=step",
        "omitted: the variable TOKEN (it needs a secret)",
        "omitted: pip install extra (it depends on a condition that is only known in CI)",
        "omitted: someone/setup-thing (Patchproof does not know this action)",
    ];
    check_workflow("pytest", &[], MATRIX, &expected);
    let from_windows = format!("\u{feff}{}", MATRIX.replace('\n', "\r\n"));
    check_workflow("pytest", &[], &from_windows, &expected);
}

#[test]
fn the_main_job_is_the_ordinary_one() {
    let job = |name: &str, machine: &str| {
        format!(" {name}: {{runs-on: {machine}, env: {{JOB: {name}}}, steps: [run: cargo test]}}\n")
    };
    let others = ["msrv", "nightly", "coverage", "downstream"].map(|name| job(name, "ubuntu"));
    let jobs = others.concat() + &job("test", "macos-14") + &job("build", "ubuntu");
    let scheduled = format!("on: schedule\njobs:\n{}", job("tests", "ubuntu"));

    let files = [(".github/workflows/a.yml", scheduled.as_str())];
    check_workflow(
        "cargo-test",
        &files,
        &format!("on: push\njobs:\n{jobs}"),
        &["JOB=build"],
    );
}

#[test]
fn local_workflows_and_composite_actions_get_their_inputs() {
    let caller = "
on: push
jobs:
  call:
    strategy: {matrix: {node: [20, 22]}}
    uses: ./.github/workflows/called.yml
    with: {version: '${{ matrix.node }}'}";
    let called = "
on: {workflow_call: {inputs: {version: {type: string}}}}
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - {uses: $/.github/prepare, with: {node: '${{ inputs.version }}'}}
      - run: npx jest";
    let action = "
inputs: {node: {}, mode: {default: fast}}
runs:
  using: composite
  steps:
    - {uses: actions/setup-node@v4, with: {node-version: '${{ inputs.node }}'}}
    - run: node ${{ github.action_path }}/make.js ${{ inputs.mode }}";
    let files = [
        (".github/workflows/called.yml", called),
        (".github/prepare/action.yml", action),
        (".github/prepare/make.js", ""),
    ];

    let expected = [
        "node: 22 20",
        "run: node '{repository}/.github/prepare/make.js' fast",
    ];
    check_workflow("jest", &files, caller, &expected);
}

#[test]
fn each_project_gets_the_job_that_tests_its_folder() {
    let workflow = "
on: push
jobs:
  test:
    runs-on: ubuntu-latest
    strategy: {matrix: {module: [api, cli]}}
    defaults: {run: {working-directory: '${{ matrix.module }}'}}
    steps:
      - {run: sh generate.sh, working-directory: .}
      - run: go test -tags ${{ matrix.module }} ./...";
    let files = [
        (WORKFLOW, workflow),
        ("generate.sh", "protoc x"),
        ("api/go.mod", ""),
        ("cli/go.mod", ""),
    ];

    let expected = ["run: cd .. && sh generate.sh", "arguments: -tags cli"];
    assert_eq!(lines(&read("cli", "go-test", &files)), expected);
    for other_root in ["", "tools"] {
        assert_eq!(lines(&read(other_root, "go-test", &files)), [""; 0]);
    }
}

#[test]
fn the_set_up_for_agents_comes_first_and_is_not_repeated() {
    let agent = workflow_running(&["pip install both"]).replace(" test:", " copilot-setup-steps:");
    let ci = workflow_running(&["pip install both", "pip install more", "pytest"]);
    let files = [
        (".github/workflows/copilot-setup-steps.yml", agent.as_str()),
        (WORKFLOW, &ci),
    ];

    let steps = read("", "pytest", &files).steps;

    let kinds: Vec<SourceKind> = steps.iter().map(|step| step.source.kind).collect();
    assert_eq!(kinds, [SourceKind::AgentSetup, SourceKind::CiJob]);
    assert_eq!(steps[1].source.place, ".github/workflows/ci.yml, job test");
}

#[test]
fn a_file_that_is_broken_or_too_large_gives_an_omission() {
    let mut aliases = String::from("a0: &a0 [x, x]\n");
    for level in 1..60 {
        aliases += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    }
    for text in ["jobs: [", &aliases, &"[".repeat(100_000)] {
        let expected = ["omitted: the whole workflow (it cannot be read as YAML)"];
        check_workflow("pytest", &[], text, &expected);
    }
}

#[test]
fn a_workflow_that_is_cut_anywhere_never_takes_a_step_for_another_system() {
    for (end, _) in MATRIX.char_indices().step_by(7) {
        let recipe = read("", "pytest", &[(WORKFLOW, &MATRIX[..end])]);
        assert!(recipe.steps.is_empty(), "{}", &MATRIX[..end]);
    }
}

#[test]
fn what_calls_itself_is_read_only_so_far() {
    let workflow = "
on: push
jobs:
  again: {uses: ./.github/workflows/ci.yml}
  test: {steps: [uses: ./loop, run: make a, run: sh loop.sh, run: go test -short]}";
    let files = [
        (
            "loop/action.yml",
            "runs: {using: composite, steps: [uses: ./loop, uses: ./loop]}",
        ),
        ("Makefile", "X = $(X) $(X)\na: a a a\n\t$(X)"),
        ("loop.sh", "sh loop.sh"),
        (WORKFLOW, workflow),
    ];

    assert!(read("", "go-test", &files).steps.is_empty());
}
