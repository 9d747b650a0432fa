//! What a person, or a log file, sees.

use std::process::Command;

use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

const ARGUMENTS: [&str; 2] = ["run", "octo/calc#42"];

fn world() -> World {
    let mut world = World::new();
    world.set("TERM", "xterm");
    world.put(
        "own/config.toml",
        "models.'local/fake' = { input = 10, output = 0 }",
    );
    world.github.state().issue["title"] = "add() subtracts".into();
    world.model.script(cycle(
        vec![shell("echo '\u{1b}]0;owned\u{7}'"), add_test(), fix()],
        approve(),
    ));
    world
}

#[test]
fn a_log_gets_plain_lines_and_the_result_goes_to_stdout() {
    let world = world();
    let ran = world.finish(world.command(&ARGUMENTS).output().unwrap());
    for part in [
        "] preflight\n",
        ", $0.01] step 1 of 1: Fix it\n",
        "  str_replace_in_file calc.py\n",
        "    -    return a - b\n    +    return a + b\n",
        "  before    1 passed, 1 failed",
        "  APPROVED\n",
    ] {
        assert_has(&ran.stderr, part);
    }
    for part in [
        "\n+    return a + b\n",
        "\nfixed: tests/test_calc.py",
        "\nverified: 1 test failed without",
        "/pull/43\n",
        "4200 tokens, $0.04",
    ] {
        assert_has(&ran.stdout, part);
    }
    assert!(!(ran.stdout + &ran.stderr).contains(['\u{1b}', '\r', '\u{7}']));
}

#[test]
fn a_terminal_gets_colour_and_a_status_line_but_no_escape_of_the_models() {
    let world = world();
    let mut terminal = Command::new("python3");
    terminal
        .args([
            "-c",
            "import pty, sys; pty.spawn(sys.argv[1:])",
            env!("CARGO_BIN_EXE_patchproof"),
        ])
        .args(ARGUMENTS);
    let ran = world.finish(
        terminal
            .env_clear()
            .envs(&world.variables)
            .current_dir(&world.root)
            .output()
            .unwrap(),
    );
    assert_has(&ran.stdout, "\u{1b}[32m+    return a + b");
    assert_has(&ran.stdout, " test, 3150 tokens, $0.03");
    assert_lacks(&ran.stdout, "\u{1b}]0;");
}

#[test]
fn a_closed_pipe_does_not_stop_a_run() {
    let world = world();
    let mut child = world.command(&ARGUMENTS).spawn().unwrap();
    drop((child.stdout.take(), child.stderr.take()));
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_eq!(world.github.only_pull()["draft"], false);
}

#[test]
fn bash_completes_a_command() {
    let world = World::new();
    let script = world.put(
        "completions",
        world
            .command(&["completions", "bash"])
            .output()
            .unwrap()
            .stdout,
    );
    let line = r#"source "$0"; COMP_WORDS=(patchproof ver) COMP_CWORD=1; _patchproof patchproof ver patchproof; echo "${COMPREPLY[@]}""#;
    let mut bash = std::process::Command::new("bash");
    assert_eq!(
        crate::support::machine::output(bash.args(["-c", line]).arg(script)),
        "verify"
    );
}
