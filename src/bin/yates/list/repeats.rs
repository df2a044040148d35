//! Finding entries that come twice, in eight bytes for each entry.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use yates::Error;

use super::entries::Entries;
use super::spelling::Spelling;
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
    pub fn suspects(mut self) -> Vec<u64> {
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

/// Describes two equal entries that have this hash. Different ones have the same only by rare chance.
pub(super) fn find_repeat(
    entries: &mut Entries,
    spelling: Spelling,
    hash: u64,
) -> anyhow::Result<Option<String>> {
    let mut places = HashMap::new();
    while let Some(range) = entries.next()? {
        let entry = spelling.trimmed(&entries.buffer[range]);
        if hash_of(entry) == hash
            && let Some(earlier) = places.insert(entry.to_vec(), entries.place)
        {
            let (noun, place) = (spelling.noun(), entries.place);
            return Ok(Some(format!(
                "{noun}s {earlier} and {place} are both {}",
                spelling.shown(entry)
            )));
        }
    }
    Ok(None)
}
