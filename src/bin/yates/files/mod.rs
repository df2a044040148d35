//! Writing a file whole or not at all, and never in the place of one that must stay.

mod draft;
mod keeping;
mod output;

pub(crate) use self::keeping::create_new;
pub(crate) use self::output::Output;
