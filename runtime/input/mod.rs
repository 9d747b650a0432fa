//! Reading the files that users write: within a size limit, in any common encoding, and with errors
//! that name the line.

mod encoding;
mod file;
mod size_limit;
mod suggestion;
mod toml_file;

pub use encoding::{
    crlf_to_lf, decode, decode_any_size, decode_leniently, to_utf8_keeping_line_ends,
};
pub use file::{read, read_file_or_standard_input, read_text};
pub use size_limit::{MAX_TEXT_BYTES, too_large_message};
pub use suggestion::closest_name;
pub use toml_file::Toml;
