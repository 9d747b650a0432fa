//! The conformance kit, which checks an author's plugin in the real host, on the author's samples.
//!
//! [`check_skill`] checks what every skill has in common. Then `runner`, `extractor` or `tool`
//! checks the plugin on each sample. `docs/plugins.md` describes the samples.

mod checks;
mod extractor;
mod host;
mod mutations;
mod recipe;
mod runner;
mod runner_calls;
mod sample;
mod skill;
mod tool;

pub use checks::Check;
pub use skill::check_skill;
