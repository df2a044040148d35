//! What a long computation borrows from whoever runs it: scratch memory, threads, and a flag that says to give up.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::{Pod, Zeroable};

use crate::Error;

/// `len` zeros, or an error where `vec!` would abort. A large buffer takes up no memory until it is written.
pub(crate) fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>, Error> {
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { bytes })
}

/// Gives `buffer` this length, with any content. It keeps its memory if that is large enough.
pub(crate) fn refit<T: Pod>(buffer: &mut Vec<T>, len: usize) -> Result<(), Error> {
    if len > buffer.capacity() {
        // The old one goes first, so that the two never count together.
        *buffer = Vec::new();
        *buffer = zeroed(len)?;
    }
    buffer.resize(len, T::zeroed());
    Ok(())
}

/// Locks data that a panic can't leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stops work from another thread. Clones share one flag, which is never lowered.
#[derive(Debug, Clone, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Makes the work end within milliseconds, with [`Error::Stopped`].
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// For a long loop of your own.
    ///
    /// # Errors
    /// [`Error::Stopped`], once the flag has been raised.
    pub fn check(&self) -> Result<(), Error> {
        if self.0.load(Relaxed) {
            Err(Error::Stopped)
        } else {
            Ok(())
        }
    }
}

/// Buffers that a thread keeps from batch to batch, since fresh ones cost a page fault for every 4 KiB.
// They are a stack, so nested loans meet the same buffers in the same roles each time.
#[derive(Default)]
pub struct Scratch(Mutex<Vec<Vec<u64>>>);

impl Scratch {
    /// A workspace that nobody stops.
    pub(crate) fn workspace(&self) -> Workspace<'_> {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Workspace {
            scratch: self,
            stop: &NEVER,
            threads: 1,
        }
    }

    pub(crate) fn workspace_until<'a>(&'a self, stop: &'a Stop) -> Workspace<'a> {
        Workspace {
            scratch: self,
            stop: &stop.0,
            threads: 1,
        }
    }
}

/// A [`Scratch`] for each thread of a rayon pool, and for a reader outside it.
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

#[derive(Clone, Copy)]
pub(crate) struct Workspace<'a> {
    scratch: &'a Scratch,
    stop: &'a AtomicBool,
    threads: usize,
}

impl<'a> Workspace<'a> {
    /// How many values a loop may touch between two calls of `check`: a few milliseconds' worth.
    pub(crate) const STRIDE: usize = 1 << 20;

    /// The same, but [`share`](Self::share) may use so many threads.
    pub(crate) fn on_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Applies `work` to each of `pieces`, which take a few milliseconds at most, in any order. Once the work
    /// is stopped, it skips the rest, so [`check`](Self::check) before using the result.
    ///
    /// The helpers are threads of its own. A rayon worker that waits for one would begin another long row meanwhile.
    #[inline]
    pub(crate) fn share<T>(
        self,
        pieces: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(T) + Sync,
    ) {
        let threads = self.threads.min(pieces.len());
        if threads <= 1 {
            return pieces.take_while(|_| !self.is_stopped()).for_each(work);
        }
        let pieces = Mutex::new(pieces);
        let next = || lock(&pieces).next().filter(|_| !self.is_stopped());
        let help = || std::iter::from_fn(next).for_each(&work);
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // Without it, the others do its part.
                std::thread::Builder::new().spawn_scoped(scope, help).ok();
            }
            help();
        });
    }

    /// `len` items with any content.
    pub(crate) fn borrow<T: Pod>(self, len: usize) -> Result<Loan<'a, T>, Error> {
        let mut words = lock(&self.scratch.0).pop().unwrap_or_default();
        let bytes = len * size_of::<T>();
        if size_of_val(&words[..]) < bytes {
            refit(&mut words, bytes.div_ceil(size_of::<u64>()))?;
        }
        Ok(Loan {
            words,
            bytes,
            owner: self.scratch,
            item: PhantomData,
        })
    }

    /// `len` zeros.
    pub(crate) fn borrow_zeroed<T: Pod>(self, len: usize) -> Result<Loan<'a, T>, Error> {
        let mut loan = self.borrow(len)?;
        for piece in loan.chunks_mut(Self::STRIDE) {
            self.check()?;
            piece.fill(T::zeroed());
        }
        Ok(loan)
    }

    #[inline(always)]
    pub(crate) fn is_stopped(self) -> bool {
        self.stop.load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn check(self) -> Result<(), Error> {
        if self.is_stopped() {
            Err(Error::Stopped)
        } else {
            Ok(())
        }
    }
}

/// A slice of scratch memory, which goes back when this is dropped.
pub(crate) struct Loan<'a, T> {
    words: Vec<u64>,
    bytes: usize,
    owner: &'a Scratch,
    item: PhantomData<T>,
}

impl<T: Pod> Deref for Loan<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&bytemuck::cast_slice::<u64, u8>(&self.words)[..self.bytes])
    }
}

impl<T: Pod> DerefMut for Loan<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(
            &mut bytemuck::cast_slice_mut::<u64, u8>(&mut self.words)[..self.bytes],
        )
    }
}

impl<T> Drop for Loan<'_, T> {
    fn drop(&mut self) {
        lock(&self.owner.0).push(std::mem::take(&mut self.words));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[test]
    fn shared_pieces_are_worked_on_at_the_same_time() {
        let (first, second) = (mpsc::channel(), mpsc::channel());
        let pieces = [(first.0, second.1), (second.0, first.1)];
        let scratch = Scratch::default();
        let workspace = scratch.workspace().on_threads(2);
        workspace.share(pieces.into_iter(), |(mine, other)| {
            mine.send(()).unwrap();
            other.recv_timeout(Duration::from_secs(30)).unwrap();
        });
    }

    #[test]
    fn no_shared_piece_is_begun_after_a_stop() {
        for threads in [1, 2] {
            let (scratch, stop, begun) = (Scratch::default(), Stop::default(), Mutex::new(0));
            let workspace = scratch.workspace_until(&stop).on_threads(threads);
            workspace.share(0..100, |_| {
                *lock(&begun) += 1;
                stop.raise();
            });
            assert!((1..=threads).contains(&lock(&begun)));
        }
    }
}
