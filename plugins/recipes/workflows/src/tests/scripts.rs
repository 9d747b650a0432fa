//! Tests of the project's own scripts and Makefiles.

use super::check;

#[test]
fn a_script_runs_whole_only_if_all_of_it_may() {
    for (text, expected) in [
        ("protoc api.proto", vec!["run: bash ./prepare.sh 'a b'"]),
        ("cat a b >\"$OUT\"", vec!["run: bash ./prepare.sh 'a b'"]),
        ("echo hello", vec![]),
        ("echo a=1 >>\"$GITHUB_OUTPUT\"", vec![]),
        (
            "#!/bin/sh\npip install -U pip six",
            vec!["install: python -m pip install six"],
        ),
        (
            "sudo apt-get install x",
            vec!["omitted: bash ./prepare.sh a b (it needs root)"],
        ),
        (
            "f() { docker run x; }",
            vec!["omitted: bash ./prepare.sh a b (it needs Docker)"],
        ),
        (
            "$PIP install .",
            vec!["omitted: bash ./prepare.sh a b (Patchproof cannot tell what it runs)"],
        ),
        (
            "#!/usr/bin/env python\nurlopen(address)",
            vec!["omitted: ./prepare.sh a b (it downloads from an address of its own)"],
        ),
    ] {
        let scripts = ["./prepare.sh 'a b'", "pytest"];
        check("pytest", &[("prepare.sh", text)], &scripts, &expected);
    }
}

#[test]
fn a_script_keeps_its_folder_its_variables_and_its_output_file() {
    let files = [
        ("tools/make.py", ""),
        (".env.example", ""),
        ("check_style.py", ""),
    ];
    let scripts = [
        "cp .env.example .env && mkdir reports && python check_style.py",
        "cd tools && LEVEL=2 python make.py >table.py",
        "python tools/make.py ${{ secrets.KEY }}",
        "python tools/make.py --serve &",
        "pytest",
        "python tools/make.py --afterwards",
    ];
    let expected = [
        "run: cp .env.example .env",
        "run: cd tools && LEVEL=2 python make.py >table.py",
        "omitted: python tools/make.py ${{ secrets.KEY }} (it needs a secret)",
        "omitted: python tools/make.py --serve (it needs a service)",
    ];
    check("pytest", &files, &scripts, &expected);
}

#[test]
fn the_test_target_of_a_makefile_gives_its_arguments_and_its_generating_prerequisites() {
    let makefile = "\
GO ?= $(shell which go)
TAGS = sqlite
export MODE = test
test: lint table.go
\t@$(GO) test -race -tags $(TAGS) $(EXTRA) $$(go list ./...) | tee log
lint:
\tgolangci-lint run
table.go:
\techo 'package a' > $@
install:
\tcp a /usr/bin
";
    let expected = [
        "MODE=test",
        "run: make table.go TAGS=fts",
        "arguments: -tags fts",
        "omitted: make install (it installs a copy of the repository's code, which would hide the patch)",
    ];
    check(
        "go-test",
        &[("Makefile", makefile)],
        &["make install", "make -j 4 test TAGS=fts"],
        &expected,
    );
}

#[test]
fn a_further_test_script_is_a_suite_if_it_needs_nothing_else() {
    let files = [
        ("cli_test.sh", "./a --check"),
        ("e2e.sh", "docker compose up"),
    ];
    let expected = [
        "suite cli-test-sh (command): sh cli_test.sh",
        "omitted suite: sh e2e.sh (it needs Docker)",
    ];
    check(
        "go-test",
        &files,
        &["go test ./...", "sh cli_test.sh", "sh e2e.sh"],
        &expected,
    );
}
