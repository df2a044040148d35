//! Counting where the deals are made, so that none has to travel.

mod counting;
mod spec;
mod totals;
mod values;

pub use self::counting::BatchSums;
pub(crate) use self::counting::Counting;
pub use self::spec::TallySpec;
pub(crate) use self::totals::MAX_CELLS;
pub use self::totals::{Average, Frequency, Tally};
