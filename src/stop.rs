//! Giving up work that nobody waits for any more, even in the middle of a long row.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::Error;

/// A flag that long loops look at. It is never lowered.
#[derive(Debug, Default)]
pub struct Stop(AtomicBool);

impl Stop {
    /// How many values a loop may touch between two looks: about a millisecond's worth.
    pub(crate) const STRIDE: usize = 1 << 20;

    /// Asks the work to end soon, with an error.
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn is_raised(&self) -> bool {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.is_raised() { Err(Error::Internal("the work was stopped".into())) } else { Ok(()) }
    }
}
