//! How far a call's run works ahead of its client.

use crate::request::{Run, Window};

const FIRST: Window = Window {
    batch_bytes: 16 << 10,
    batches: 1,
};

/// Above the size for a cache, since another thread sends it anyway, and each message costs several wake-ups.
const LARGEST_BATCH_BYTES: usize = 1 << 20;

/// A window grows once its client has read this many times what it holds.
const READS_TO_GROW: usize = 4;

/// One small batch at first. Reading earns more and larger ones, as far as there is memory. So a client that
/// stalls holds little, and a full server slows a stream but never stops it.
pub(super) struct GrowingWindow {
    pub window: Window,
    most_batch_bytes: usize,
    most_batches: usize,
    bytes_read: usize,
}

impl GrowingWindow {
    pub fn new(threads: usize, max_message_size: usize) -> Self {
        Self {
            window: FIRST,
            // The rest of a message is for its hands and indexes.
            most_batch_bytes: LARGEST_BATCH_BYTES.min(max_message_size / 2),
            most_batches: threads + 2,
            bytes_read: 0,
        }
    }

    /// The most that one batch holds.
    pub fn batch_bytes<T: Send>(&self, run: &Run<T>) -> usize {
        run.bytes_with(Window {
            batches: 1,
            ..self.window
        })
    }

    /// Notes that a batch has been read. `grant` takes so many more bytes of memory, if it can.
    pub fn note_read<T: Send>(&mut self, run: &mut Run<T>, grant: impl Fn(usize) -> bool) {
        let batch_bytes = self.batch_bytes(run);
        self.bytes_read = self.bytes_read.saturating_add(batch_bytes);
        if self.bytes_read < READS_TO_GROW * run.bytes_with(self.window) {
            return;
        }
        let larger = Window {
            batch_bytes: self
                .most_batch_bytes
                .min(2 * batch_bytes.max(self.window.batch_bytes)),
            ..self.window
        };
        let deeper = Window {
            batches: self.most_batches.min(self.window.batches + 1),
            ..self.window
        };
        // A second batch lets making and sending overlap, so it comes before larger ones.
        let mut choices = [larger, deeper]
            .into_iter()
            .skip(usize::from(self.window.batches == 1));
        let is_granted = |&choice: &Window| {
            let more = run.bytes_with(choice) - run.bytes_with(self.window);
            more > 0 && grant(more)
        };
        if let Some(window) = choices.find(is_granted) {
            self.window = window;
            run.set_window(window);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::request::{Batch, PermuteSpec, Request, Runner, Span};

    /// The longest batch of a long run of rows of 64 bytes, if so many bytes can be had, and those that were taken.
    fn longest_batch(budget: usize, max_message_size: usize) -> (usize, usize) {
        let mut request = Request::new(PermuteSpec::new(64));
        request.span = Span::new(0, Some(1 << 20), None);
        let runner = Runner::threads(1).unwrap();
        let mut run = request
            .validate()
            .unwrap()
            .run(&runner, |batch: &Batch| batch.len())
            .unwrap();
        let mut window = GrowingWindow::new(2, max_message_size);
        run.set_window(window.window);
        let taken = Cell::new(0);
        let grant = |bytes| {
            (taken.get() + bytes <= budget)
                .then(|| taken.set(taken.get() + bytes))
                .is_some()
        };
        let mut lengths = Vec::new();
        while let Some(length) = run.next() {
            lengths.push(length.unwrap());
            window.note_read(&mut run, grant);
        }
        assert_eq!((lengths[0], lengths.iter().sum()), (256, 1 << 20));
        (lengths.into_iter().max().unwrap(), taken.get())
    }

    #[test]
    fn reading_earns_batches_as_large_as_memory_and_messages_allow() {
        assert_eq!(longest_batch(0, 4 << 20), (256, 0));
        // Three batches of 16 KiB, or two of 32, less the first.
        assert_eq!(longest_batch(47 << 10, 4 << 20), (256, 32 << 10));
        assert_eq!(longest_batch(48 << 10, 4 << 20), (512, 48 << 10));
        assert_eq!(
            longest_batch(usize::MAX, 4 << 20),
            (16_384, (4 * 1024 - 16) << 10)
        );
        assert_eq!(
            longest_batch(usize::MAX, 1 << 20),
            (8192, (4 * 512 - 16) << 10)
        );
    }
}
