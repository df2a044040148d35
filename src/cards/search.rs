//! Finding the deals that satisfy a condition.

use std::ops::Range;
use std::sync::Arc;

use super::Deals;
use super::condition::{Program, compile};
use crate::Error;
use crate::error::require;
use crate::rows::{Chunk, Source, Width};

/// Without an end, this many deals in a row with no match is an error.
const MAX_DROUGHT: u64 = 100_000_000;

/// Deals and a compiled condition, which only selects among them. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Search {
    deals: Deals,
    program: Arc<Program>,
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
        Ok(Search { deals: self.clone(), program: Arc::new(compile(condition, self.hands())?) })
    }
}

impl Search {
    /// How many conditions in the text a later one replaced, as in `dealer`.
    pub(crate) fn overridden(&self) -> usize {
        self.program.overridden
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

    fn write(&self, start: u64, width: Width, out: &mut [u8]) {
        self.deals.write(start, width, out);
    }

    fn chunk(&self, indexes: Range<u64>) -> Chunk {
        let (all, row_len) = (self.deals.chunk(indexes.clone()).packed, self.row_len());
        let (mut packed, mut selected) = (Vec::new(), Vec::new());
        self.program.evaluate(&all, row_len, |deal, value| {
            if value != 0 {
                packed.extend(&all[deal * row_len..][..row_len]);
                selected.push(indexes.start + deal as u64);
            }
        });
        Chunk { packed, covered: indexes, selected: Some(selected) }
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
}

impl Quota {
    pub fn new(start: u64, count: Option<u64>, end: Option<u64>) -> Result<Self, Error> {
        if let Some(end) = end {
            require!(end >= start, "end", "end is {end}, but start is already {start}");
        }
        let count = count.or(end.map(|end| end - start)).unwrap_or(1);
        crate::rows::index_range(start, count)?;
        Ok(Self { start, end, left: count.min(end.unwrap_or(u64::MAX) - start), dry_since: start })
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

    pub fn is_met(&self) -> bool {
        self.left == 0
    }

    /// Takes a search's next chunk, and cuts it short after the last match that is wanted.
    pub fn admit(&mut self, mut chunk: Chunk) -> Result<Chunk, Error> {
        let selected = chunk.selected.as_mut().expect("a search selects");
        let dry_until = selected.first().map_or(chunk.covered.end, |&first| first);
        if self.end.is_none() && dry_until - self.dry_since >= MAX_DROUGHT {
            return Err(Error::NoMatch { from: self.dry_since, tried: MAX_DROUGHT });
        }
        if selected.len() as u64 >= self.left {
            chunk.packed.truncate(chunk.packed.len() / selected.len() * self.left as usize);
            selected.truncate(self.left as usize);
            chunk.covered.end = selected[selected.len() - 1] + 1;
        }
        self.left -= selected.len() as u64;
        self.dry_since = selected.last().map_or(self.dry_since, |last| last + 1);
        if self.end.is_none() && chunk.covered.end == u64::MAX && !self.is_met() {
            return Err(Error::NoMatch { from: self.dry_since, tried: u64::MAX - self.dry_since });
        }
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
}
