//! Writes the commands that configure and build a CMake project.

use patchproof_sdk::script::{quote, quote_all};

/// This prints a checksum of the project's CMake files.
const CHECKSUM_CMAKE_FILES: &str = concat!(
    r"find . -type f \( -name CMakeLists.txt -o -name '*.cmake' \) -exec cksum {} + ",
    "| sort | cksum",
);

pub fn configure_command(build_folder: &str, arguments: &[String]) -> String {
    let build_folder = quote(build_folder);
    let arguments = quote_all(arguments);
    format!("cmake -S . -B {build_folder} {arguments}")
}

pub fn build_command(build_folder: &str) -> String {
    let build_folder = quote(build_folder);
    format!(r#"cmake --build {build_folder} --parallel "$(nproc)""#)
}

/// Returns a command that builds the targets which are named like a program that a test runs. A
/// plain build leaves out those that are marked `EXCLUDE_FROM_ALL`.
pub fn build_test_programs_command(build_folder: &str) -> String {
    let build = build_command(build_folder);
    let folder = quote(build_folder);
    format!(
        r#"{{ programs=$(ctest --test-dir {folder} -N -V 2>&1 |
            sed -nE 's#^(Could not find executable|[0-9]+: Test command:) [^ ]*/([^ /]+).*#\2#p')
        targets=$(cmake --build {folder} --target help | sed 's/^\.\.\. //; s/:.*//' |
            grep -xF "$programs")
        [ -z "$targets" ] || {build} --target $targets; }}"#
    )
}

/// Returns a shell line that deletes CMake's cache unless it was made from the same CMake files.
/// The cache holds the values of options and checks, and CMake never takes a new default for those.
pub fn drop_outdated_cache(build_folder: &str) -> String {
    let folder = quote(build_folder);
    format!(
        r#"mkdir -p {folder}; checksum=$({CHECKSUM_CMAKE_FILES}); \
        grep -qsxF "$checksum" {folder}/cmake-files.sum || rm -f {folder}/CMakeCache.txt; \
        echo "$checksum" >{folder}/cmake-files.sum"#
    )
}
