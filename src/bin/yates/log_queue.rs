//! A server's way to standard error. A reader that is slow, or gone, costs lines and never holds a call up.
//!
//! tracing-appender bounds its queue in lines. Ours have from 200 bytes to over 5 KB, so that bounds no memory.

use std::io::{self, Write};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use crate::formats::safe_to_show;

/// Some thousand lines.
const MAX_WAITING_BYTES: usize = 1 << 20;

/// Lines that come meanwhile share a write, and wake nobody.
const PAUSE: Duration = Duration::from_millis(20);

/// Each write to it must be whole lines. A thread of its own passes them on.
pub(crate) struct LogQueue {
    lines: mpsc::Sender<String>,
    waiting_bytes: AtomicUsize,
    dropped: AtomicUsize,
}

impl LogQueue {
    /// `notice` gives the line that stands for so many dropped ones.
    pub fn start(notice: impl Fn(usize) -> String + Send + 'static) -> io::Result<Arc<Self>> {
        let (lines, waiting) = mpsc::channel();
        let queue = Arc::new(Self {
            lines,
            waiting_bytes: AtomicUsize::new(0),
            dropped: AtomicUsize::new(0),
        });
        let shared = Arc::clone(&queue);
        let pass_on = move || {
            for first in &waiting {
                let lines: String = [first].into_iter().chain(waiting.try_iter()).collect();
                let mut text = safe_to_show(&lines);
                if let dropped @ 1.. = shared.dropped.swap(0, SeqCst) {
                    text += &notice(dropped);
                }
                io::stderr().write_all(text.as_bytes()).ok();
                shared.waiting_bytes.fetch_sub(lines.len(), SeqCst);
                std::thread::sleep(PAUSE);
            }
        };
        std::thread::Builder::new().spawn(pass_on)?;
        Ok(queue)
    }

    pub fn push(&self, line: String) {
        if self.waiting_bytes.load(SeqCst) + line.len() > MAX_WAITING_BYTES {
            self.dropped.fetch_add(1, SeqCst);
        } else {
            self.waiting_bytes.fetch_add(line.len(), SeqCst);
            self.lines.send(line).ok();
        }
    }

    /// Waits until all is written, but at most for `time`.
    pub fn wait_until_written(&self, time: Duration) {
        let began = Instant::now();
        while self.waiting_bytes.load(SeqCst) > 0 && began.elapsed() < time {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Write for &LogQueue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.push(String::from_utf8_lossy(line).into_owned());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
