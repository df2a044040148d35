//! Which indexes a request covers.

use std::ops::Range;

use crate::{Error, require};

/// From index `start`, up to `count` rows and before index `end`. With neither, `count` is 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// The first index. Above 0, it needs a seed or key.
    pub start: u64,
    /// The most rows, or for a search the most matches.
    pub count: Option<u64>,
    /// The index before which the rows stop.
    pub end: Option<u64>,
    /// A search with no end gives up after 100 million deals in a row with no match. With this, it never
    /// does after a first match, which shows that its condition is possible.
    pub is_patient: bool,
}

impl Span {
    /// The three numbers that every front end takes.
    pub fn new(start: u64, count: Option<u64>, end: Option<u64>) -> Self {
        Self {
            start,
            count,
            end,
            is_patient: false,
        }
    }

    /// A search moves its start faster than it lowers its count. This keeps their sum valid.
    pub(crate) fn within_the_indexes(self) -> Self {
        Self {
            count: self.count.map(|count| count.min(u64::MAX - self.start)),
            ..self
        }
    }

    /// Its indexes if there is no condition. A search gives at most as many rows.
    ///
    /// # Errors
    /// If `end` is below `start`, or `start + count` reaches 2^64.
    pub fn indexes(self) -> Result<Range<u64>, Error> {
        let Self { start, end, .. } = self;
        if let Some(end) = end {
            require!(
                end >= start,
                "end",
                "end is {end}, but start is already {start}"
            );
        }
        let count = self.count.or(end.map(|end| end - start)).unwrap_or(1);
        require!(
            start.checked_add(count).is_some(),
            "count",
            "start {start} plus count {count} is too large: the sum must be below 2^64"
        );
        Ok(start..end.unwrap_or(u64::MAX).min(start + count))
    }
}
