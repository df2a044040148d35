//! Guards the two promises: programs written against the releases still compile and run, and what they
//! stored still means the same. Add to these files. Change a program only by a step of CHANGELOG.md, and never
//! what was stored.

mod command;
mod embedded;
mod keys;
mod library;
#[rustfmt::skip] // It is formatted with the suite, by other rules than this folder's.
#[path = "../suite/process.rs"]
mod process;
mod proto;
mod stored;
mod tallies;
mod terms;
mod tools;
