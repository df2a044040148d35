//! Scratch memory for each thread of a pool, and for a reader outside it.

use crate::workspace::Scratch;

pub(crate) struct Scratches(Vec<Scratch>);

impl Scratches {
    pub fn new(threads: usize) -> Self {
        Self((0..=threads).map(|_| Scratch::default()).collect())
    }

    pub fn of_this_thread(&self) -> &Scratch {
        let number = rayon::current_thread_index().map_or(0, |index| index + 1);
        // A reader may belong to a larger pool. It then shares another thread's, which is safe.
        &self.0[number % self.0.len()]
    }
}
