//! How far a run has come, and where it stops: at its count, at its end, or after too long without a match.

use std::ops::Range;

use crate::Error;
use crate::rows::Batch;
use crate::span::Span;

/// A search with no end gives up after this many deals in a row with no match.
const MAX_MISSES: u64 = 100_000_000;

/// How far a run has come, counting all that it has yielded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    span: Span,
    is_search: bool,
    most_rows: u64,
    /// No index from here on is tried.
    limit: u64,
    /// A search stops at the match that would pass this.
    row_cap: u64,
    next_index: u64,
    matched: u64,
    /// The index after the last match, as long as the search may give up.
    misses_since: Option<u64>,
}

impl Progress {
    pub(crate) fn new(span: Span, is_search: bool) -> Result<Self, Error> {
        let indexes = span.indexes()?;
        Ok(Self {
            span,
            is_search,
            most_rows: indexes.end - indexes.start,
            limit: if is_search {
                span.end.unwrap_or(u64::MAX)
            } else {
                indexes.end
            },
            next_index: span.start,
            matched: 0,
            row_cap: u64::MAX,
            misses_since: span.end.is_none().then_some(span.start),
        })
    }

    /// The rows or deals that were looked at.
    pub fn tried(&self) -> u64 {
        self.next_index - self.span.start
    }

    /// Those that satisfied the condition, or all if there is none.
    pub fn matched(&self) -> u64 {
        self.matched
    }

    /// Whether a condition or ranges leave some indexes out.
    pub fn is_search(&self) -> bool {
        self.is_search
    }

    /// The most rows that the whole run can give.
    pub fn most_rows(&self) -> u64 {
        self.most_rows
    }

    /// The most that the whole run can try, if its span has an end.
    pub fn most_tries(&self) -> Option<u64> {
        self.span.end.map(|_| self.limit - self.span.start)
    }

    /// The span from which another run gives what this one has yet to give.
    pub fn rest(&self) -> Span {
        Span {
            start: self.next_index,
            count: Some(self.rows_owed()),
            ..self.span
        }
        .within_the_indexes()
    }

    /// The first index that has not been looked at.
    pub fn next_index(&self) -> u64 {
        self.next_index
    }

    fn rows_owed(&self) -> u64 {
        self.most_rows - self.matched
    }

    /// The indexes that may still have to be tried.
    pub(crate) fn untried(&self) -> Range<u64> {
        let end = if self.rows_owed() == 0 {
            self.next_index
        } else {
            self.limit
        };
        self.next_index..end
    }

    pub(crate) fn cap(&mut self, rows: u64, tries: u64) {
        self.row_cap = rows;
        let tries = if self.is_search {
            tries
        } else {
            tries.min(rows)
        };
        self.limit = self.limit.min(self.span.start.saturating_add(tries));
    }

    /// If the run ends among the next `matches`, it sets the end. Returns whether some of them lie beyond that.
    pub(crate) fn end_within(&mut self, matches: &[u64]) -> bool {
        let nth = |number: u64| matches.get(usize::try_from(number).ok()?).copied();
        let allowed = self.row_cap - self.matched;
        let end = if self.rows_owed() <= allowed {
            nth(self.rows_owed() - 1).map(|last| last + 1)
        } else {
            nth(allowed)
        };
        self.limit = end.unwrap_or(self.limit);
        matches.last().is_some_and(|&last| last >= self.limit)
    }

    /// Counts the next batch.
    pub(crate) fn take(&mut self, batch: &Batch) -> Result<(), Error> {
        let matches = batch.selected.unwrap_or_default();
        self.advance(batch.covered.end, batch.len() as u64, matches)
    }

    /// Like `take`, where only the run's totals are known.
    pub(crate) fn take_totals(&mut self, tried: u64, matched: u64) -> Result<(), Error> {
        self.advance(self.span.start + tried, matched - self.matched, &[])
    }

    /// Without their indexes, the `rows` count as lying at both ends.
    fn advance(&mut self, next_index: u64, rows: u64, matches: &[u64]) -> Result<(), Error> {
        if let Some(from) = self.misses_since {
            let misses_until = match rows {
                0 => next_index,
                _ => matches.first().copied().unwrap_or(from),
            };
            if misses_until - from >= MAX_MISSES {
                let tried = MAX_MISSES;
                return Err(Error::NoMatch { from, tried });
            }
            if rows > 0 {
                let after_last = matches.last().map_or(next_index, |last| last + 1);
                self.misses_since = (!self.span.is_patient).then_some(after_last);
            }
        }
        self.next_index = next_index;
        self.matched += rows;
        Ok(())
    }

    /// An error if the indexes have run out before the rows that were wanted.
    pub(crate) fn finish(&self) -> Result<(), Error> {
        match self.misses_since {
            Some(from) if self.rows_owed() > 0 && self.next_index == u64::MAX => {
                let tried = u64::MAX - from;
                Err(Error::NoMatch { from, tried })
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(count: u64, end: Option<u64>, is_patient: bool) -> Progress {
        let mut span = Span::new(7, Some(count), end);
        span.is_patient = is_patient;
        Progress::new(span, true).unwrap()
    }

    #[test]
    fn a_search_gives_up_at_the_same_index_wherever_the_chunks_are_cut() {
        let advance = |end, next_index, matches: &[u64]| {
            search(1, end, false).advance(next_index, matches.len() as u64, matches)
        };
        let limit = 7 + MAX_MISSES;
        let gives_up = Err(Error::NoMatch {
            from: 7,
            tried: MAX_MISSES,
        });
        assert_eq!(advance(None, limit - 1, &[]), Ok(()));
        assert_eq!(advance(None, limit, &[]), gives_up);
        assert_eq!(advance(None, limit + 9, &[limit - 1]), Ok(()));
        assert_eq!(advance(None, limit + 9, &[limit]), gives_up);
        assert_eq!(advance(Some(u64::MAX), limit + 9, &[limit]), Ok(()));
    }

    #[test]
    fn only_a_patient_search_outlasts_the_misses_and_only_after_a_match() {
        for (is_patient, matches, goes_on) in [
            (true, &[7][..], true),
            (true, &[], false),
            (false, &[7], false),
        ] {
            let found = matches.len() as u64;
            let mut by_indexes = search(2, None, is_patient);
            by_indexes.advance(8, found, matches).unwrap();
            assert_eq!(by_indexes.advance(2 * MAX_MISSES, 0, &[]).is_ok(), goes_on);

            let mut by_totals = search(2, None, is_patient);
            by_totals.take_totals(1, found).unwrap();
            assert_eq!(
                by_totals.take_totals(1 + MAX_MISSES, found).is_ok(),
                goes_on
            );
        }
    }
}
