//! Follows a Makefile's rules and variables, to find what only its tests use.

use std::collections::BTreeSet;

use patchproof_sdk::path;

use super::definitions::{definitions, is_separator, reach};
use super::is_named_for_tests;
use super::test_programs::test_program_words;

/// These targets make the product, even if only the tests ask for them.
const PRODUCT_TARGETS: &[&str] = &["all", "build", "install"];
const COMPILED_EXTENSIONS: &[&str] = &["c", "cc", "cpp", "cxx", "o"];

/// What a Makefile's tests use, and what the rest of it uses.
pub struct TestTargets {
    /// These are the commands of the test rules, and of the targets that only they need.
    pub commands: String,
    test_words: BTreeSet<String>,
    product_words: BTreeSet<String>,
    test_program_words: BTreeSet<String>,
}

impl TestTargets {
    /// Reads the text of a Makefile. It does not follow `include`.
    pub fn read(makefile: &str) -> Self {
        let makefile = makefile.replace("\\\n", " ");
        let (definitions, targets) = definitions(&makefile);
        let (test_roots, mut product_roots): (Vec<&str>, Vec<&str>) = targets
            .iter()
            .partition(|target| is_named_for_tests(target));

        let test_words = reach(&definitions, test_roots, |_| true);
        product_roots.retain(|target| {
            let is_default = targets.first() == Some(target);
            is_default || PRODUCT_TARGETS.contains(target) || !test_words.contains(*target)
        });
        let product_words = reach(&definitions, product_roots, |word| {
            !is_named_for_tests(&word.to_lowercase())
        });

        // A target with an extension is a generated file, whose generator belongs to the product.
        let commands = targets
            .iter()
            .filter(|target| !product_words.contains(**target) && !target.contains('.'))
            .filter_map(|target| definitions.get(target))
            .flat_map(|text| text.split_inclusive('\n'))
            .filter(|line| line.starts_with('\t'))
            .collect();
        Self {
            commands,
            test_words,
            product_words,
            test_program_words: test_program_words(&makefile),
        }
    }

    /// Tells whether the C or C++ `file`, relative to the Makefile, is compiled only to test.
    pub fn is_test_source(&self, file: &str, has_main: bool) -> bool {
        let (stem, extension) = file.rsplit_once('.').unwrap_or_default();
        let names = [file, stem, &format!("{stem}.o")];
        let is_in = |words: &BTreeSet<String>| names.iter().any(|name| words.contains(*name));
        let is_only_for_tests = is_in(&self.test_words) && !is_in(&self.product_words);
        if !COMPILED_EXTENSIONS.contains(&extension) {
            return false;
        }

        if has_main {
            let is_test = is_named_for_tests(path::split(stem).1) || self.runs_as_test(stem);
            (is_only_for_tests && is_test) || is_in(&self.test_program_words)
        } else {
            is_only_for_tests && self.lists_product_sources()
        }
    }

    /// A program that is given arguments, or whose output is passed on, may be the product.
    fn runs_as_test(&self, program: &str) -> bool {
        let commands = self.commands.split(['\n', ';', '&']);
        let (bare_commands, other_commands): (Vec<&str>, Vec<&str>) = commands
            .map(|command| command.trim().trim_start_matches('@'))
            .filter(|command| command.contains("./"))
            .partition(|command| !command.contains(' '));
        let call = format!("./{program}");
        let mut other_words = other_commands
            .iter()
            .flat_map(|line| line.split(is_separator));
        !bare_commands.is_empty() && !other_words.any(|word| word == call)
    }

    /// Without such a list, the tests may be all that compiles the product.
    fn lists_product_sources(&self) -> bool {
        let mut names = self
            .product_words
            .iter()
            .filter_map(|word| word.rsplit_once('.'));
        !self.product_words.contains("wildcard")
            && !self.product_words.contains("shell")
            && names.any(|(stem, extension)| {
                !stem.is_empty() && COMPILED_EXTENSIONS.contains(&extension)
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_that_only_the_tests_compile_is_no_part_of_the_product() {
        let library = "all: calc.o\nSUMS = sums.c \\\n rows.c\nsums: $(SUMS) calc.o calc.h\n\
                       check: sums tool\n\t./sums\n\t./tool 2 3\nclean:\n\trm sums\n";
        let only_tests = "test:\n\tcc -o t prove.c calc.c && ./t\n";
        let named = "all: calc.o check_calc\ncheck: check_calc\n\t./check_calc -v\n";
        for (makefile, file, has_main, expected) in [
            (library, "sums.c", true, true),
            (library, "rows.c", false, true),
            (library, "tool.c", true, false),
            (library, "calc.c", false, false),
            (library, "calc.h", false, false),
            (only_tests, "prove.c", true, true),
            (only_tests, "calc.c", false, false),
            (named, "check_calc.c", true, true),
            (
                "calc: main.c\ntest: calc\n\t./calc\n",
                "main.c",
                true,
                false,
            ),
        ] {
            let is_test = TestTargets::read(makefile).is_test_source(file, has_main);
            assert_eq!(is_test, expected, "{file} in {makefile}");
        }
    }

    #[test]
    fn a_test_program_may_be_built_along_with_the_product() {
        for (makefile, expected) in [
            ("all: calc.o sums\ntest: sums\n\t@./sums", true),
            (
                "P = prove\nall: app $(P)\n$(P): sums.o\ncheck: all\n\t./${P}",
                true,
            ),
            (
                "L = a sums\nall: $(L)\ntest:\n\tfor t in $(L); do ./$$t; done",
                true,
            ),
            (
                "all: app selfcheck\nselfcheck: sums.c\ntest:\n\t./selfcheck -v",
                true,
            ),
            (
                "all: calc.o sums\ntest:\n\t./sums\n\t./sums 2 3 | grep 5",
                false,
            ),
            (
                "all: calc.o sums\ntest:\n\t./sums\ninstall:\n\tcp sums /bin",
                false,
            ),
            (
                "all: spellcheck\nspellcheck: sums.c\ntest:\n\t./spellcheck a",
                false,
            ),
            ("all: sums\ntest: all\n\t./sums", false),
        ] {
            let targets = TestTargets::read(makefile);
            assert_eq!(
                targets.is_test_source("sums.c", true),
                expected,
                "{makefile}"
            );
        }
    }

    #[test]
    fn the_commands_include_those_of_a_target_that_only_the_tests_need() {
        let makefile = "test: build smoke\nbuild:\n\tsh build.sh\nsmoke:\n\tsh smoke.sh\n";

        assert_eq!(TestTargets::read(makefile).commands, "\tsh smoke.sh\n");
    }
}
