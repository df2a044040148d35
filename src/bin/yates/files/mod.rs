//! Reading the files that flags name, and writing a file whole or not at all.

mod destination;
mod draft;
mod input;
mod keeping;
pub(crate) mod packed;

pub(crate) use self::destination::{Destination, open_output};
pub(crate) use self::input::{
    name, note_input, open, open_replaceable, read_bytes, read_text, shown, text_or_file,
};
pub(crate) use self::keeping::create_new;
