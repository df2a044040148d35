//! Steps 4 and 5 of the format: which positions share a word, and how a word becomes their dice.

use crate::words::Words;

const MAX_PRODUCT: u64 = 1 << 60;

/// Consecutive positions whose dice come from one word.
#[derive(Debug, Clone, Copy)]
pub(super) struct Group {
    pub from: usize,
    /// The positions below `take`. The product also covers those past it.
    pub len: usize,
    product: u64,
    /// 2^64 mod `product`.
    threshold: u64,
}

impl Group {
    pub fn positions(&self) -> std::ops::Range<usize> {
        self.from..self.from + self.len
    }

    #[inline(always)]
    pub fn accepts(&self, word: u64) -> bool {
        word.wrapping_mul(self.product) >= self.threshold
    }

    /// The next word that this group accepts.
    #[inline(always)]
    pub fn word(&self, words: &mut impl Words) -> u64 {
        loop {
            let word = words.next_word();
            if self.accepts(word) {
                return word;
            }
        }
    }

    /// Spends the words of `rows` rows.
    #[inline(always)]
    pub fn discard(&self, words: &mut impl Words, mut rows: usize) {
        while rows > 0 {
            rows -= usize::from(self.accepts(words.next_word()));
        }
    }
}

/// The groups that start before `take`, given each position's bound.
pub(super) fn groups(
    size: usize,
    take: usize,
    bound: impl Fn(usize) -> usize,
) -> impl Iterator<Item = Group> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let from = position;
        let mut product = 1u64;
        if from >= take {
            return None;
        }
        while position < size
            && let Some(larger @ ..=MAX_PRODUCT) = product.checked_mul(bound(position) as u64)
        {
            product = larger;
            position += 1;
        }
        Some(Group {
            from,
            len: position.min(take) - from,
            product,
            threshold: product.wrapping_neg() % product,
        })
    })
}

/// The product of `len` falling bounds from `highest`, if they fit one group.
pub(super) fn product(highest: usize, len: usize) -> Option<u64> {
    let product = (0..len).try_fold(1u64, |product, offset| {
        product.checked_mul((highest - offset) as u64)
    });
    product.filter(|&product| product <= MAX_PRODUCT)
}

/// The next word that a group of `len` falling bounds from `highest` accepts, with no stored threshold.
#[inline(always)]
pub(super) fn lone_word(words: &mut impl Words, highest: usize, len: usize) -> u64 {
    let product: u64 = (0..len).map(|offset| (highest - offset) as u64).product();
    loop {
        let word = words.next_word();
        let low = word.wrapping_mul(product);
        // The threshold is below the product, so the division is seldom needed.
        if low >= product || low >= product.wrapping_neg() % product {
            return word;
        }
    }
}

/// Takes one die, below `bound`, out of `word`.
#[inline(always)]
pub(super) fn roll(word: &mut u64, bound: usize) -> usize {
    let wide = u128::from(*word) * bound as u128;
    *word = wide as u64;
    (wide >> 64) as usize
}
