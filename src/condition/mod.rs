//! The language of `dealer`: conditions and expressions as `docs/conditions.md` describes them, tallies of
//! those, and scripts.
//!
//! A text is parsed (`syntax`) and compiled (`compile`) to a graph of steps. A `Program` evaluates the steps
//! that it needs, on a tile of deals at a time.

mod bounds;
mod compile;
mod kaplan;
mod measure;
mod program;
#[cfg(test)]
mod reference;
mod remark;
mod scanner;
mod scoring;
pub(crate) mod script;
mod step;
mod syntax;
pub(crate) mod tally;
#[cfg(test)]
mod tests;
mod texts;

pub(crate) use self::program::{Program, TILE};
pub(crate) use self::texts::compile_condition;
