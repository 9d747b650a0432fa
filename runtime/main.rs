//! The `patchproof` executable.

fn main() -> std::process::ExitCode {
    patchproof::main()
}
