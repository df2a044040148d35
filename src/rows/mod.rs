//! What permutations and deals have in common: rows of numbers that an index alone decides.

mod batch;
mod item;
mod source;
mod width;

pub(crate) use self::batch::Chunk;
pub use self::batch::{Batch, Row};
pub use self::item::Item;
pub(crate) use self::source::Source;
pub(crate) use self::width::{Width, pack, unpack, with_width};
