//! Finding entries that come twice, in eight bytes for each entry.

use std::hash::{DefaultHasher, Hasher};

/// `entry` is trimmed. Different entries have the same hash only by rare chance.
pub(super) fn hash_of(entry: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(entry);
    hasher.finish()
}

/// A hash for each entry that seems to have come before.
pub(super) fn repeated(mut hashes: Vec<u64>) -> Vec<u64> {
    hashes.sort_unstable();
    let mut previous = None;
    hashes.retain(|&hash| previous.replace(hash) == Some(hash));
    hashes.shrink_to_fit();
    hashes
}
