//! What was stored with a release still means the same, and its proto file still holds.
//!
//! `manual-0.2.0/` has the examples of the last release's manual, which `cargo test --doc` and
//! `python/tests/test_manual.py` run. Change one only by a step of CHANGELOG.md. Never change what was stored.

mod outputs;
#[path = "../suite/process.rs"]
mod process;
mod proto;
mod stored;
mod terms;
