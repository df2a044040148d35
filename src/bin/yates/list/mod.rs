//! A user's file as a list of entries, which are written in another order and otherwise left as they are.
//! `docs/shuffle.md` has the rules.

mod entries;
mod in_memory;
mod other_formats;
mod passes;
mod repeats;
mod request;
mod runs;
mod shuffled;
mod source;
mod spelling;
mod spool;
mod survey;
mod title;

pub(crate) use self::request::{ListRequest, has_extension, is_named_as_table};
pub(crate) use self::shuffled::Shuffled;
