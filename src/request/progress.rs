//! How far a run has come.

use std::ops::Range;

use super::span::Span;
use crate::Error;

/// How far a run has come, counting all that it has yielded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    span: Span,
    is_search: bool,
    most_rows: u64,
    /// No index from here on is tried.
    limit: u64,
    next_index: u64,
    matched: u64,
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

    pub(crate) fn next_index(&self) -> u64 {
        self.next_index
    }

    pub(crate) fn rows_owed(&self) -> u64 {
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

    /// Notes that the indexes up to `next_index` have given `rows` more.
    pub(super) fn advance(&mut self, next_index: u64, rows: u64) {
        self.next_index = next_index;
        self.matched += rows;
    }

    #[cfg(feature = "server")]
    pub(crate) fn try_at_most(&mut self, tries: u64) {
        self.limit = self.limit.min(self.span.start.saturating_add(tries));
    }
}
