//! What the Python package needs beyond the public interface. It is no promise, and may change at any time.

use std::sync::Arc;

pub use crate::cards::DealSpec;
pub use crate::error::without_keys;
use crate::fill::{fill, is_brief};
pub use crate::permute::PermuteSpec;
pub use crate::resample::{Arrangements, Enumeration, Terms};
use crate::rows::Source;
pub use crate::rows::{Span, require_dtype};
pub use crate::run::thread_count;
pub use crate::words::Chance;
pub use crate::workspace::Stop;
use crate::{Counter, Deals, Error, Item, Permutations, Tally};

pub enum Table {
    Permutations(Permutations),
    Deals(Deals),
}

macro_rules! with_source {
    ($table:expr, $source:ident => $body:expr) => {
        match $table {
            Table::Permutations($source) => $body,
            Table::Deals($source) => $body,
        }
    };
}

impl Table {
    pub fn seed(&self) -> Option<u64> {
        with_source!(self, source => source.origin().seed())
    }

    pub fn row_len(&self) -> usize {
        with_source!(self, source => source.row_len())
    }

    pub fn max_value(&self) -> u32 {
        with_source!(self, source => source.max_value())
    }

    pub fn warnings(&self) -> &[String] {
        with_source!(self, source => source.warnings())
    }

    /// Whether `fill` makes these rows soon, and needs no pool.
    pub fn is_brief(&self, start: u64, rows: u64) -> bool {
        with_source!(self, source => is_brief(source, start, rows))
    }

    /// Like the public `fill`, but it can be stopped.
    pub fn fill<T: Item>(&self, start: u64, out: &mut [T], stop: Arc<Stop>) -> Result<(), Error> {
        with_source!(self, source => fill(source, start, out, stop))
    }
}

/// Like the public `run`, but it can be stopped.
pub fn run_tally(counter: &Counter, span: Span, stop: Arc<Stop>) -> Result<Tally, Error> {
    counter.run_until(span, stop)
}
