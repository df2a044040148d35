//! A run's deals, copied out in batches of a useful size.

use std::time::{Duration, Instant};

use super::Run;
use crate::Error;

/// An item gathers batches for this long, since handing one to another language costs as much as making it.
const GATHERING_TIME: Duration = Duration::from_millis(2);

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

impl<T: Send + 'static> Run<T> {
    /// The deals themselves, with their indexes. Each item takes a few milliseconds, and may be empty.
    pub fn into_matches(mut self) -> impl Iterator<Item = Result<Matches, Error>> + Send + use<T> {
        // It waits here while the matches before it are handed out.
        let mut error = None;
        std::iter::from_fn(move || {
            let began = Instant::now();
            let mut gathered: Option<Matches> = None;
            while gathered.is_none() || began.elapsed() < GATHERING_TIME {
                let Some(item) = self.next() else { break };
                if let Err(failure) = item {
                    error = Some(failure);
                    break;
                }
                let matches = gathered.get_or_insert_default();
                matches
                    .indexes
                    .extend(self.batch().rows().map(|deal| deal.index));
                matches.codes.extend(self.batch().bytes());
                matches.next_start = self.progress().next_index();
            }
            gathered.map(Ok).or_else(|| error.take().map(Err))
        })
    }
}
