//! Scripts of the bridge program `dealer`, run unchanged and on all cores.

mod printer;
mod report;
mod script;

pub use self::script::Script;
