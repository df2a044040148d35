//! What permutations and deals have in common: rows of numbers that an index alone decides.

mod batch;
mod cost;
mod item;
mod source;
mod width;

pub(crate) use self::batch::BatchBuffer;
pub use self::batch::{Batch, Row};
pub(crate) use self::cost::{Cost, split_off};
pub use self::item::Item;
pub(crate) use self::source::Source;
pub(crate) use self::width::{Width, pack, unpack, with_width};
