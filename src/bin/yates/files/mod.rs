//! Writing a file whole or not at all, and never in the place of one that must stay.

mod destination;
mod draft;
mod keeping;

pub(crate) use self::destination::{Destination, open_output};
pub(crate) use self::keeping::create_new;
