//! When a search with no end gives up.

use super::span::Span;
use crate::Error;

/// This many deals in a row with no match are an error.
pub(super) const MAX_DROUGHT: u64 = 100_000_000;

/// The deals since the last match.
#[derive(Debug, Clone, Copy)]
pub(super) struct Drought {
    /// The index after that match.
    since: u64,
    gives_up: bool,
    is_patient: bool,
}

impl Drought {
    pub fn new(span: Span) -> Self {
        Self {
            since: span.start,
            gives_up: span.end.is_none(),
            is_patient: span.is_patient,
        }
    }

    /// Notes that nothing has matched before `index`.
    pub fn last_until(&self, index: u64) -> Result<(), Error> {
        if self.gives_up && index - self.since >= MAX_DROUGHT {
            return Err(Error::NoMatch {
                from: self.since,
                tried: MAX_DROUGHT,
            });
        }
        Ok(())
    }

    pub fn note_match(&mut self, index: u64) {
        self.since = index + 1;
        if self.is_patient {
            self.gives_up = false;
        }
    }

    /// Notes that the very last index has been tried, and more rows are wanted.
    pub fn run_out(&self) -> Result<(), Error> {
        if self.gives_up {
            return Err(Error::NoMatch {
                from: self.since,
                tried: u64::MAX - self.since,
            });
        }
        Ok(())
    }
}
