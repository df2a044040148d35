//! Running a search on the caller's rayon pool.

use rayon::prelude::*;

use crate::cards::Quota;
use crate::rows::Source;
use crate::{Error, Search, batch};

/// The chunks that each thread tries in a batch, once the search has got going.
const CHUNKS_PER_THREAD: usize = 16;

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
        let (search, mut quota) = (self.clone(), Quota::new(start, count, end)?);
        let mut waiting = batch::split(quota.searched(), self.chunk_rows(self.row_len()) as u64);
        let (mut chunks_per_thread, mut failure, mut done) = (1, None, false);
        Ok(std::iter::from_fn(move || {
            let due = if done { 0 } else { chunks_per_thread * rayon::current_num_threads() };
            let ranges: Vec<_> = waiting.by_ref().take(due).collect();
            if ranges.is_empty() {
                let exhausted = !std::mem::replace(&mut done, true);
                return if exhausted { quota.finish().err() } else { failure.take() }.map(Err);
            }
            chunks_per_thread = CHUNKS_PER_THREAD.min(2 * chunks_per_thread);
            let mut matches = Matches { next_start: ranges[0].start, ..Default::default() };
            let chunks: Vec<_> = ranges.into_par_iter().map(|indexes| search.chunk(indexes)).collect();
            for chunk in chunks {
                match chunk.and_then(|chunk| quota.admit(chunk)) {
                    Ok(chunk) => {
                        matches.indexes.extend(chunk.selected.into_iter().flatten());
                        matches.codes.extend(chunk.packed);
                        matches.next_start = chunk.covered.end;
                    }
                    Err(error) => failure = Some(error),
                }
                done = failure.is_some() || quota.is_met();
                if done {
                    break;
                }
            }
            Some(Ok(matches))
        }))
    }
}
