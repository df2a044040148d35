//! Finding the deals that satisfy a condition.

use std::ops::Range;
use std::sync::Arc;

use super::Deals;
use super::condition::{Program, compile};
use crate::error::require;
use crate::rows::{Chunk, Source, Width};
use crate::{Error, Stop};

/// Without an end, this many deals in a row with no match is an error.
const MAX_DROUGHT: u64 = 100_000_000;

/// Deals and a compiled condition, which only selects among them. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Search {
    deals: Deals,
    program: Arc<Program>,
    warnings: Arc<[String]>,
}

impl Deals {
    /// Compiles a condition in the expression language of `dealer`. See [`Search::matches`].
    ///
    /// # Errors
    /// If the condition is malformed or too large, or the cards are not one 52-card deck.
    pub fn search(&self, condition: &str) -> Result<Search, Error> {
        require!(
            self.is_one_standard_deck(),
            "condition",
            "a condition needs exactly one 52-card deck, with no jokers"
        );
        let (program, warnings) = compile(condition, self)?;
        let warnings = [self.warnings(), &warnings].concat().into();
        Ok(Search { deals: self.clone(), program: Arc::new(program), warnings })
    }
}

impl Search {
    /// The [deals' warnings](Deals::warnings), and then those of the condition: that a part of it is
    /// ignored or doesn't mean what it seems to, or that it is constant.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// `write` gives every deal, and `chunk` only those that match.
impl Source for Search {
    fn row_len(&self) -> usize {
        self.deals.row_len()
    }

    fn max_value(&self) -> u32 {
        self.deals.max_value()
    }

    fn block_rows(&self) -> usize {
        self.deals.block_rows()
    }

    fn row_work(&self) -> usize {
        self.deals.row_work() + self.program.steps()
    }

    fn write(&self, start: u64, width: Width, out: &mut [u8], stop: &Stop) -> Result<(), Error> {
        self.deals.write(start, width, out, stop)
    }

    fn chunk(&self, indexes: Range<u64>) -> Result<Chunk, Error> {
        let (all, row_len) = (self.deals.chunk(indexes.clone())?.packed, self.row_len());
        let (mut packed, mut selected) = (Vec::new(), Vec::new());
        self.program.evaluate(&all, row_len, |deal, value| {
            if value != 0 {
                packed.extend(&all[deal * row_len..][..row_len]);
                selected.push(indexes.start + deal as u64);
            }
        });
        Ok(Chunk { packed, covered: indexes, selected: Some(selected) })
    }
}

/// Where dealing stops: at `count` deals or before index `end`, whichever comes first.
#[derive(Debug, Clone)]
pub(crate) struct Quota {
    start: u64,
    end: Option<u64>,
    /// The deals still wanted.
    left: u64,
    /// The index after the last match.
    dry_since: u64,
    /// Whether a first match, which shows that the condition is possible, lifts the limit on droughts.
    patient: bool,
}

impl Quota {
    pub fn new(start: u64, count: Option<u64>, end: Option<u64>) -> Result<Self, Error> {
        if let Some(end) = end {
            require!(end >= start, "end", "end is {end}, but start is already {start}");
        }
        let count = count.or(end.map(|end| end - start)).unwrap_or(1);
        crate::rows::index_range(start, count)?;
        Ok(Self {
            start,
            end,
            left: count.min(end.unwrap_or(u64::MAX) - start),
            dry_since: start,
            patient: false,
        })
    }

    /// Never gives up once there has been a match.
    pub fn patient(self) -> Self {
        Self { patient: true, ..self }
    }

    /// The indexes to deal if every deal counts.
    pub fn plain(&self) -> Range<u64> {
        self.start..self.start + self.left
    }

    /// The indexes that a search may have to try.
    pub fn searched(&self) -> Range<u64> {
        self.start..if self.is_met() { self.start } else { self.end.unwrap_or(u64::MAX) }
    }

    pub fn has_end(&self) -> bool {
        self.end.is_some()
    }

    /// Whether a search can come to the end of its indexes. From below 2^63 that would take millennia.
    pub fn may_run_out(&self) -> bool {
        self.has_end() || self.start > u64::MAX / 2
    }

    pub fn is_met(&self) -> bool {
        self.left == 0
    }

    fn gives_up(&self) -> bool {
        self.end.is_none() && !(self.patient && self.dry_since > self.start)
    }

    /// Whether a search that has tried every index may end with fewer deals than were wanted.
    pub fn finish(&self) -> Result<(), Error> {
        if self.gives_up() && !self.is_met() {
            return Err(Error::NoMatch { from: self.dry_since, tried: u64::MAX - self.dry_since });
        }
        Ok(())
    }

    /// Takes a search's next chunk, and cuts it short after the last match that is wanted.
    pub fn admit(&mut self, mut chunk: Chunk) -> Result<Chunk, Error> {
        let selected = chunk.selected.as_mut().expect("a search selects");
        let dry_until = selected.first().map_or(chunk.covered.end, |&first| first);
        if self.gives_up() && dry_until - self.dry_since >= MAX_DROUGHT {
            return Err(Error::NoMatch { from: self.dry_since, tried: MAX_DROUGHT });
        }
        if selected.len() as u64 >= self.left {
            chunk.packed.truncate(chunk.packed.len() / selected.len() * self.left as usize);
            selected.truncate(self.left as usize);
            chunk.covered.end = selected[selected.len() - 1] + 1;
        }
        self.left -= selected.len() as u64;
        self.dry_since = selected.last().map_or(self.dry_since, |last| last + 1);
        Ok(chunk)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drought_is_exactly_as_long_wherever_the_chunks_are_cut() {
        let admit = |end, covered, index: Option<u64>| {
            let chunk = Chunk {
                packed: vec![0; index.iter().len()],
                covered,
                selected: Some(index.into_iter().collect()),
            };
            Quota::new(7, Some(1), end).unwrap().admit(chunk).map(|chunk| chunk.len())
        };
        let (limit, dry) = (7 + MAX_DROUGHT, Err(Error::NoMatch { from: 7, tried: MAX_DROUGHT }));
        assert_eq!(admit(None, 7..limit - 1, None), Ok(0));
        assert_eq!(admit(None, 7..limit, None), dry);
        assert_eq!(admit(None, 7..limit + 9, Some(limit - 1)), Ok(1));
        assert_eq!(admit(None, 7..limit + 9, Some(limit)), dry);
        assert_eq!(admit(Some(u64::MAX), 7..limit + 9, Some(limit)), Ok(1));
    }

    #[test]
    fn only_a_patient_search_outlasts_a_drought_and_only_after_a_match() {
        let chunk = |covered, selected: Vec<u64>| Chunk {
            packed: vec![0; selected.len()],
            covered,
            selected: Some(selected),
        };
        let quota = Quota::new(0, Some(2), None).unwrap();
        for (mut quota, matches, goes_on) in [
            (quota.clone().patient(), vec![0], true),
            (quota.clone().patient(), vec![], false),
            (quota, vec![0], false),
        ] {
            quota.admit(chunk(0..1, matches)).unwrap();
            assert_eq!(quota.admit(chunk(1..2 * MAX_DROUGHT, vec![])).is_ok(), goes_on);
        }
    }
}
