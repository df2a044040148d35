//! Running a search on the caller's rayon pool.

use std::sync::Arc;

use crate::rows::{Chunk, Quota, Span};
use crate::run::{Stage, on_current_pool};
use crate::{Error, Search};

/// The chunks that each thread tries in a batch, once the search has got going.
const CHUNKS_PER_THREAD: u64 = 16;

/// The deals that a stretch of a search found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Matches {
    /// The index of each deal.
    pub indexes: Vec<u64>,
    /// The card codes, deal after deal.
    pub codes: Vec<u8>,
    /// The `start` from which to resume after this batch.
    pub next_start: u64,
}

impl Search {
    /// The matching deals from index `start` on, up to `count` of them and before index `end`. With
    /// neither, `count` is 1. Each batch takes a few milliseconds on the current rayon pool, and may be
    /// empty. Without `end`, 100 million deals in a row with no match end in [`Error::NoMatch`].
    ///
    /// ```
    /// let deals = yates::Deals::builder("bridge").seed(42).build()?;
    /// let mut indexes = Vec::new();
    /// for batch in deals.search("hcp(north) >= 22")?.matches(0, Some(10), None)? {
    ///     indexes.extend(batch?.indexes);
    /// }
    /// assert_eq!(indexes.len(), 10);
    /// # Ok::<(), yates::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `end` is below `start`, or `start + count` reaches 2^64.
    pub fn matches(
        &self,
        start: u64,
        count: Option<u64>,
        end: Option<u64>,
    ) -> Result<impl Iterator<Item = Result<Matches, Error>> + Send + use<>, Error> {
        let quota = Quota::new(Span { start, count, end }, true)?;
        Ok(Batches {
            search: Arc::new(self.clone()),
            quota: Ok(quota),
            chunks_per_thread: 1,
            has_failed: false,
        })
    }
}

/// Each batch is a whole run of the driver, so nothing goes on between two calls of `next`.
struct Batches {
    search: Arc<Search>,
    /// An error waits here while the matches before it are handed out.
    quota: Result<Quota, Error>,
    chunks_per_thread: u64,
    has_failed: bool,
}

impl Iterator for Batches {
    type Item = Result<Matches, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let quota = match &self.quota {
            Ok(quota) if !quota.rest().is_empty() => quota.clone(),
            Err(error) if !self.has_failed => {
                self.has_failed = true;
                return Some(Err(error.clone()));
            }
            _ => return None,
        };
        let (rest, step) = (quota.rest(), self.search.cost().full_step());
        let stretch = self.chunks_per_thread * rayon::current_num_threads() as u64 * step;
        let indexes = rest.start..rest.end.min((rest.start - rest.start % step).saturating_add(stretch));
        self.chunks_per_thread = CHUNKS_PER_THREAD.min(2 * self.chunks_per_thread);

        let mut matches = Matches { next_start: rest.start, ..Default::default() };
        let gather = |chunk: &Chunk| {
            matches.indexes.extend(chunk.selected.iter().flatten());
            matches.codes.extend(&chunk.packed);
            matches.next_start = chunk.covered.end;
        };
        self.quota = on_current_pool(Arc::clone(&self.search), quota, indexes, Arc::default(), gather);
        Some(Ok(matches))
    }
}
