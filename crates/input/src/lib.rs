//! Reading the files that users name: their text, lines and cells, each within limits.

mod cells;
mod decoding;
mod lines;
mod opening;
pub mod packed;
mod refusal;
mod tokens;

pub use self::cells::Cells;
pub use self::decoding::{as_text, decoded};
pub use self::lines::{Limits, Lines};
pub use self::opening::{
    cannot_read, is_input, is_same, name, note_input, open, open_decoded, open_replaceable,
    read_bytes, read_secrets, read_start, text_or_file,
};
pub use self::tokens::{any_tokens_in, read_tokens};
