//! Step 2 of the stream format: where the random words of each block of rows come from.

mod chance;
mod xoshiro;

pub use self::chance::Chance;
pub(crate) use self::chance::{Origin, seed_or_drawn};
pub(crate) use self::xoshiro::Xoshiro;

/// The words of one block, in order.
pub(crate) trait Words {
    fn next_word(&mut self) -> u64;

    /// Calls `visit` `count` times, each time with the next `N` words. Hot loops use this, since a
    /// generator can keep its state in registers meanwhile, or hand out a buffer with no test per word.
    #[inline(always)]
    fn run<const N: usize>(&mut self, count: usize, mut visit: impl FnMut([u64; N])) {
        for _ in 0..count {
            visit(std::array::from_fn(|_| self.next_word()));
        }
    }
}

/// A place among the blocks of a stream.
pub(crate) trait Generator: Clone {
    type Words: Words;

    /// The words of this block.
    fn words(&self) -> Self::Words;

    /// Goes on by one block.
    fn step(&mut self);

    /// Goes on by any number of blocks, in about constant time.
    fn skip(&mut self, blocks: u64);
}
