//! Finding entries that come twice, in eight bytes for each entry.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use yates_core::Error;

use crate::memory::push;

#[derive(Default)]
pub(super) struct Repeats {
    hashes: Vec<u64>,
}

impl Repeats {
    /// `entry` is trimmed.
    pub fn add(&mut self, entry: &[u8]) -> Result<(), Error> {
        push(&mut self.hashes, hash_of(entry))
    }

    /// A hash for each entry that seems to have come before.
    pub fn repeated_hashes(mut self) -> Vec<u64> {
        self.hashes.sort_unstable();
        let mut previous = None;
        self.hashes
            .retain(|&hash| previous.replace(hash) == Some(hash));
        self.hashes.shrink_to_fit();
        self.hashes
    }
}

fn hash_of(entry: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(entry);
    hasher.finish()
}

/// Looks for two equal entries among those with one hash. Different ones have the same only by rare chance.
pub(super) struct Suspects {
    hash: u64,
    seen: HashSet<Vec<u8>>,
}

impl Suspects {
    pub fn with_hash(hash: u64) -> Self {
        Self {
            hash,
            seen: HashSet::new(),
        }
    }

    /// `entry` is trimmed.
    pub fn has_seen(&mut self, entry: &[u8]) -> bool {
        hash_of(entry) == self.hash && !self.seen.insert(entry.into())
    }
}
