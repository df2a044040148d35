//! A user's file as a list of entries, which are written in another order and otherwise left as they are.
//! `docs/shuffle.md` has the rules.

mod entries;
mod in_memory;
mod memory;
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

pub use self::request::{ListRequest, has_extension, is_named_as_table};
pub use self::shuffled::Shuffled;

/// Is told what the current pass counts, how many of that are done, and how many there are if that is known.
pub type ShowProgress<'a> = &'a dyn Fn(&'static str, u64, Option<u64>);
