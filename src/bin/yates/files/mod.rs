//! Reading the files that flags name, and writing a file whole or not at all.

mod cells;
mod destination;
mod draft;
mod input;
mod keeping;
mod lines;
pub(crate) mod packed;

pub(crate) use self::cells::Cells;
pub(crate) use self::destination::{Destination, open_output};
pub(crate) use self::input::{
    cannot_read, is_same, name, note_input, open, open_decoded, open_replaceable, read_bytes,
    read_start, text_or_file,
};
pub(crate) use self::keeping::create_new;
pub(crate) use self::lines::{Limits, Lines};
