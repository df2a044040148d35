//! The stream format written plainly, step by step. Every kernel is tested against this.

use std::ops::Range;

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher};
use hmac::{Hmac, KeyInit, Mac};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rustc_hash::FxHashMap;
use sha2::Sha256;

/// Step 2 of format 1.
pub fn xoshiro_words(seed: u64, stream: u64, block: u64) -> impl FnMut() -> u64 {
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(seed);
    generator.jump_n(&[0, 0, block, stream]);
    move || generator.next_u64()
}

/// Step 2 of format 2.
pub fn chacha_words(
    key: [u8; 32],
    salt: &str,
    stream: u64,
    size: u32,
    block: u64,
) -> impl FnMut() -> u64 + use<> {
    let message = [
        &b"yates-2:"[..],
        &stream.to_le_bytes(),
        &size.to_le_bytes(),
        salt.as_bytes(),
    ]
    .concat();
    let derived_key = Hmac::<Sha256>::new_from_slice(&key)
        .expect("any length is valid")
        .chain_update(message)
        .finalize();
    let nonce = [&[0; 4][..], &block.to_le_bytes()].concat();
    let mut cipher =
        ChaCha20::new_from_slices(derived_key.as_bytes(), &nonce).expect("the lengths are right");
    move || {
        let mut word = [0; 8];
        cipher.apply_keystream(&mut word);
        u64::from_le_bytes(word)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Shuffle {
    pub size: u32,
    pub take: u32,
    pub first: u32,
    pub strata: Option<Vec<u32>>,
}

impl Shuffle {
    /// `words_of` is step 2: it gives the words of a block.
    pub fn rows<W: FnMut() -> u64>(
        &self,
        indexes: Range<u64>,
        words_of: impl Fn(u64) -> W,
    ) -> Vec<Vec<u32>> {
        let mut blocks = FxHashMap::default();
        let block_rows = block_rows(self.size);
        let bounds = (0..self.size).map(|position| self.candidates(position).len());
        let groups = groups(bounds, self.take);
        let row = |index: u64| {
            let block = blocks
                .entry(index / block_rows)
                .or_insert_with_key(|&block| dice(&groups, block_rows, words_of(block)));
            self.shuffle(&block[(index % block_rows) as usize])
        };
        indexes.map(row).collect()
    }

    /// Step 3: the positions that `position` may swap with.
    fn candidates(&self, position: u32) -> Box<dyn ExactSizeIterator<Item = u32>> {
        let later = position..self.size;
        let Some(labels) = &self.strata else {
            return Box::new(later);
        };
        Box::new(
            Vec::from_iter(
                later.filter(|&other| labels[other as usize] == labels[position as usize]),
            )
            .into_iter(),
        )
    }

    /// Steps 3 and 6. A position that is not in the map still holds itself.
    fn shuffle(&self, dice: &[usize]) -> Vec<u32> {
        let mut row = FxHashMap::default();
        for (position, &die) in (0..self.take).zip(dice) {
            let target = self
                .candidates(position)
                .nth(die)
                .expect("a die is below its bound");
            let [here, there] = [position, target].map(|at| *row.get(&at).unwrap_or(&at));
            row.extend([(position, there), (target, here)]);
        }
        (0..self.take)
            .map(|position| row[&position] + self.first)
            .collect()
    }
}

/// Step 1.
pub fn block_rows(size: u32) -> u64 {
    let mut rows = 1;
    while 2 * rows * u64::from(size) <= 65536 {
        rows *= 2;
    }
    rows
}

/// Step 4: the bounds of each group that starts before `take`.
pub fn groups(bounds: impl Iterator<Item = usize>, take: u32) -> Vec<Vec<u128>> {
    let mut groups: Vec<Vec<u128>> = vec![vec![]];
    for (bound, position) in bounds.map(|bound| bound as u128).zip(0..) {
        let last = groups.last_mut().expect("there is always a group");
        if last.iter().product::<u128>() * bound <= 1 << 60 {
            last.push(bound);
        } else if position < take {
            groups.push(vec![bound]);
        } else {
            break;
        }
    }
    groups
}

/// Step 5: the dice of each row of a block.
pub fn dice(
    groups: &[Vec<u128>],
    block_rows: u64,
    mut next_word: impl FnMut() -> u64,
) -> Vec<Vec<usize>> {
    const WORDS: u128 = 1 << 64;
    let mut rows = vec![vec![]; block_rows as usize];
    for bounds in groups {
        let product: u128 = bounds.iter().product();
        for dice in &mut rows {
            let mut word = u128::from(next_word());
            while word * product % WORDS < WORDS % product {
                word = next_word().into();
            }
            for bound in bounds {
                dice.push((word * bound / WORDS) as usize);
                word = word * bound % WORDS;
            }
        }
    }
    rows
}
