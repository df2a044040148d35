//! Which indexes a request covers, and where it stops.

use std::ops::{ControlFlow, Range};

use super::Chunk;
use crate::Error;
use crate::error::require;

/// Without an end, this many deals in a row with no match is an error.
const MAX_DROUGHT: u64 = 100_000_000;

/// From index `start`, up to `count` rows and before index `end`. With neither, `count` is 1.
#[derive(Debug, Clone, Copy, Default)]
#[allow(missing_docs)]
pub struct Span {
    pub start: u64,
    pub count: Option<u64>,
    pub end: Option<u64>,
}

impl Span {
    /// Its indexes, if every row counts.
    pub fn indexes(self) -> Result<Range<u64>, Error> {
        let Self { start, end, .. } = self;
        if let Some(end) = end {
            require!(end >= start, "end", "end is {end}, but start is already {start}");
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

/// What a server allows one call.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Caps {
    pub rows: Option<u64>,
    pub tries: Option<u64>,
}

/// How far a run has come, and what it still owes.
#[derive(Debug, Clone)]
pub(crate) struct Quota {
    span: Span,
    /// Whether a condition chooses among the rows.
    selects: bool,
    /// The most rows that can come.
    wanted: u64,
    delivered: u64,
    /// The first index that has not been tried.
    next: u64,
    /// The index after the last match.
    dry_since: u64,
    /// Whether a first match, which shows that the condition is possible, lifts the limit on droughts.
    patient: bool,
    caps: Caps,
    hit_row_cap: bool,
}

impl Quota {
    pub fn new(span: Span, selects: bool) -> Result<Self, Error> {
        let Range { start, end } = span.indexes()?;
        Ok(Self {
            span,
            selects,
            wanted: end - start,
            delivered: 0,
            next: start,
            dry_since: start,
            patient: false,
            caps: Caps::default(),
            hit_row_cap: false,
        })
    }

    /// Never gives up once there has been a match.
    pub fn patient(self) -> Self {
        Self { patient: true, ..self }
    }

    /// Refuses what is sure to pass a cap. A search that only may pass one fails when it gets there.
    pub fn capped(self, caps: Caps) -> Result<Self, Error> {
        let field = if self.span.count.is_some() { "count" } else { "end" };
        if let Some(limit) = caps.rows.filter(|_| !(self.selects && self.has_end())) {
            require!(
                self.wanted <= limit,
                field,
                "count is {}, but this server sends at most {limit} rows for a request",
                self.wanted
            );
        }
        if let Some(limit) = caps.tries {
            require!(
                self.wanted <= limit,
                field,
                "that takes {} deals or more, but this server tries at most {limit} for a request",
                self.wanted
            );
        }
        Ok(Self { caps, ..self })
    }

    /// What to ask a server for, so that it never gives up on a search before this quota would.
    pub fn open_span(&self) -> Span {
        Span { start: self.span.start, count: Some(self.wanted), end: self.selects.then(|| self.end()) }
    }

    pub fn start(&self) -> u64 {
        self.span.start
    }

    pub fn next(&self) -> u64 {
        self.next
    }

    pub fn selects(&self) -> bool {
        self.selects
    }

    pub fn wanted(&self) -> u64 {
        self.wanted
    }

    pub fn delivered(&self) -> u64 {
        self.delivered
    }

    pub fn tried(&self) -> u64 {
        self.next - self.span.start
    }

    pub fn has_end(&self) -> bool {
        self.span.end.is_some()
    }

    /// Whether fewer rows than `wanted` may come. Running out of indexes from below 2^63 takes millennia.
    pub fn may_fall_short(&self) -> bool {
        self.selects && (self.has_end() || self.span.start > u64::MAX / 2)
    }

    /// The indexes that may still have to be tried.
    pub fn rest(&self) -> Range<u64> {
        if self.is_met() || self.hit_row_cap {
            return self.next..self.next;
        }
        let last_try = self.span.start.saturating_add(self.caps.tries.unwrap_or(u64::MAX));
        self.next..if self.selects { self.end().min(last_try) } else { self.span.start + self.wanted }
    }

    fn end(&self) -> u64 {
        self.span.end.unwrap_or(u64::MAX)
    }

    fn is_met(&self) -> bool {
        self.delivered == self.wanted
    }

    fn gives_up(&self) -> bool {
        !self.has_end() && (!self.patient || self.delivered == 0)
    }

    /// Takes the next indexes and the rows that they hold, and returns how many of those to keep. What
    /// they cover then ends at `next`.
    pub fn admit(&mut self, covered: Range<u64>, selected: Option<&[u64]>) -> Result<u64, Error> {
        let Some(selected) = selected else {
            self.next = covered.end;
            self.delivered += covered.end - covered.start;
            return Ok(covered.end - covered.start);
        };
        let dry_until = selected.first().map_or(covered.end, |&first| first);
        if self.gives_up() && dry_until - self.dry_since >= MAX_DROUGHT {
            return Err(Error::NoMatch { from: self.dry_since, tried: MAX_DROUGHT });
        }
        let allowed = self.wanted.min(self.caps.rows.unwrap_or(u64::MAX)) - self.delivered;
        let (kept, dropped) = selected.split_at(allowed.min(selected.len() as u64) as usize);
        self.delivered += kept.len() as u64;
        self.dry_since = kept.last().map_or(self.dry_since, |last| last + 1);
        self.hit_row_cap = !self.is_met() && !dropped.is_empty();
        self.next =
            if self.is_met() { self.dry_since } else { dropped.first().map_or(covered.end, |&next| next) };
        Ok(kept.len() as u64)
    }

    /// Takes a server's word for how far it has come. Only a drought before any match can be seen so.
    pub fn follow(&mut self, next: u64, delivered: u64) -> Result<(), Error> {
        (self.next, self.delivered) = (next, delivered);
        if self.gives_up() && delivered == 0 && self.tried() >= MAX_DROUGHT {
            return Err(Error::NoMatch { from: self.span.start, tried: MAX_DROUGHT });
        }
        Ok(())
    }

    /// Makes a chunk without matches cover all that is left, for a condition that no deal can satisfy. The
    /// run then ends at once, as it would have ended after trying them.
    pub fn stretch_to_the_end(&self, chunk: &mut Chunk) {
        chunk.covered.end = self.rest().end;
    }

    /// Admits a chunk, cuts it to what is kept, and says whether it is the last.
    pub fn admit_chunk(&mut self, chunk: &mut Chunk, row_bytes: usize) -> Result<ControlFlow<()>, Error> {
        let kept = self.admit(chunk.covered.clone(), chunk.selected.as_deref())? as usize;
        if let Some(selected) = &mut chunk.selected {
            selected.truncate(kept);
        }
        chunk.packed.truncate(kept * row_bytes);
        chunk.covered.end = self.next;
        Ok(if self.rest().is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    /// An error if nothing is left to try, and yet the request is not fulfilled.
    pub fn finish(&self) -> Result<(), Error> {
        if self.is_met() || !self.rest().is_empty() {
            return Ok(());
        }
        if self.next == self.end() {
            let ran_out = Error::NoMatch { from: self.dry_since, tried: self.next - self.dry_since };
            return if self.gives_up() { Err(ran_out) } else { Ok(()) };
        }
        let limit = if self.hit_row_cap {
            format!("sends at most {} rows", self.delivered)
        } else {
            format!("tries at most {} deals", self.tried())
        };
        let message =
            format!("this server {limit} for a request, so the search stopped at index {}", self.next);
        Err(Error::invalid(if self.has_end() { "end" } else { "count" }, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(count: u64, end: Option<u64>) -> Quota {
        Quota::new(Span { start: 7, count: Some(count), end }, true).unwrap()
    }

    #[test]
    fn a_drought_is_exactly_as_long_wherever_the_chunks_are_cut() {
        let admit = |end, covered, selected: &[u64]| search(1, end).admit(covered, Some(selected));
        let (limit, dry) = (7 + MAX_DROUGHT, Err(Error::NoMatch { from: 7, tried: MAX_DROUGHT }));
        assert_eq!(admit(None, 7..limit - 1, &[]), Ok(0));
        assert_eq!(admit(None, 7..limit, &[]), dry);
        assert_eq!(admit(None, 7..limit + 9, &[limit - 1]), Ok(1));
        assert_eq!(admit(None, 7..limit + 9, &[limit]), dry);
        assert_eq!(admit(Some(u64::MAX), 7..limit + 9, &[limit]), Ok(1));
    }

    #[test]
    fn only_a_patient_search_outlasts_a_drought_and_only_after_a_match() {
        let (hasty, patient) = (search(2, None), search(2, None).patient());
        for (mut quota, matches, goes_on) in
            [(patient.clone(), &[7][..], true), (patient, &[], false), (hasty, &[7], false)]
        {
            quota.admit(7..8, Some(matches)).unwrap();
            assert_eq!(quota.admit(8..2 * MAX_DROUGHT, Some(&[])).is_ok(), goes_on);
        }
    }

    #[test]
    fn a_cap_on_rows_fails_a_search_only_at_the_match_that_passes_it() {
        for (matches, next, passes) in [(&[8, 9][..], 99, false), (&[8, 9, 50], 50, true)] {
            let mut quota = search(9, Some(99)).capped(Caps { rows: Some(2), tries: None }).unwrap();
            assert_eq!((quota.admit(7..99, Some(matches)), quota.next()), (Ok(2), next));
            assert_eq!(quota.finish().is_err(), passes);
        }
    }
}
