//! The options of each test framework that a recipe passes on. Any other is dropped.

use crate::names::is_listed;

/// In each list, a name that ends with `=` takes a value.
pub struct Options {
    pub kept: &'static str,
    /// These may leave tests out.
    pub narrowing: &'static str,
    /// These are listed only so that their values are not taken for paths or options.
    pub dropped: &'static str,
}

impl Options {
    pub fn has(&self, key: &str) -> bool {
        let lists = [self.kept, self.narrowing, self.dropped];
        lists.iter().any(|list| is_listed(list, key))
    }

    pub fn takes_value(&self, name: &str) -> bool {
        self.has(&format!("{name}="))
    }
}

pub fn options_of(runner: &str) -> Options {
    let options = |kept, narrowing, dropped| Options {
        kept,
        narrowing,
        dropped,
    };
    match runner {
        "pytest" => options(
            "-p= -c= --doctest-modules --doctest-glob= --doctest-plus --doctest-rst --import-mode= \
             --ds= --dc= --nomigrations --no-migrations --asyncio-mode= --benchmark-disable",
            "-m= -k= --ignore= --ignore-glob= --deselect= --benchmark-skip",
            "--cov= --cov-config= --cov-report= --junitxml= --junit-xml= --rootdir= --basetemp= \
             -n= -r= -W= -o= --html=",
        ),
        "django" => options(
            "--settings= --pythonpath= --configuration=",
            "--tag= --exclude-tag=",
            "",
        ),
        "go-test" => options("-tags= -ldflags= -gcflags=", "-short -run= -skip=", ""),
        "cargo-test" => options(
            "--features= -F= --all-features --no-default-features --workspace --all",
            "-p= --package= --exclude= --lib --doc --bins --test= --bin=",
            "",
        ),
        "junit" => options(
            "-P= --activate-profiles= -D= --define=",
            "-pl= --projects= -am --also-make",
            "",
        ),
        "rspec" => options("-r= --require= -I=", "-t= --tag= --exclude-pattern=", ""),
        "phpunit" => options(
            "",
            "-c= --configuration= --testsuite= --group= --exclude-group=",
            "",
        ),
        "ctest" => options("-D=", "", ""),
        "jest" | "vitest" | "mocha" | "node-test" | "ava" | "tap" | "tape" => options(
            "--config= -c= --env= --environment= --require= -r= --import= --loader= --ui= \
             --recursive --exit --globals --experimental-strip-types --mode= --dir= --root= \
             --rootDir= --roots= --projects= --spec= --testMatch= --testRegex=",
            "--project= --selectProjects= --testPathPattern= --testPathIgnorePatterns= --exclude= \
             --ignore= --grep= -g= --invert -t= --testNamePattern=",
            "--reporter= --reporters= -R= --outputFile= --coverageDirectory= --coverageReporters= \
             --maxWorkers= --shard= --timeout= --testTimeout= --test-reporter= --retry= --retries= \
             --test-reporter-destination= --coverage.reporter= --slow=",
        ),
        _ => options("", "", ""),
    }
}
