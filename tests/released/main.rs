//! Guards the two promises: programs written against the release still compile and run, and what they
//! stored still means the same. Add to these files, but never change what is there.

mod command;
mod library;
#[path = "../suite/process.rs"]
mod process;
mod proto;
