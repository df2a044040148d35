//! A server's way to standard error. A reader that is slow, or gone, costs lines and never holds a call up.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use crate::formats::safe_to_show;

/// Some thousand lines. As much again may be on its way out.
const MAX_WAITING_BYTES: usize = 1 << 20;

const NOT_POISONED: &str = "nothing panics while it holds the backlog";

/// Each write to it must be whole lines. A thread of its own passes them on.
#[derive(Default)]
pub(crate) struct LogQueue {
    backlog: Mutex<Backlog>,
    has_changed: Condvar,
}

#[derive(Default)]
struct Backlog {
    lines: Vec<u8>,
    /// The lines after those, for which there was no room.
    dropped: u64,
    is_being_written: bool,
}

impl Backlog {
    fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.dropped == 0
    }
}

impl LogQueue {
    /// `notice` gives the line that stands for so many dropped ones.
    pub fn start(notice: impl Fn(u64) -> String + Send + 'static) -> io::Result<Arc<Self>> {
        let queue = Arc::new(Self::default());
        let shared = Arc::clone(&queue);
        let pass_on = move || {
            loop {
                let Backlog {
                    mut lines, dropped, ..
                } = shared.take_backlog();
                if dropped > 0 {
                    lines.extend(notice(dropped).bytes());
                }
                let lines = safe_to_show(&String::from_utf8_lossy(&lines));
                io::stderr().write_all(lines.as_bytes()).ok();
            }
        };
        std::thread::Builder::new()
            .name("yates-log".into())
            .spawn(pass_on)?;
        Ok(queue)
    }

    pub fn push(&self, line: &[u8]) {
        let mut backlog = self.backlog.lock().expect(NOT_POISONED);
        if backlog.dropped > 0 || backlog.lines.len() + line.len() > MAX_WAITING_BYTES {
            backlog.dropped += 1;
        } else {
            backlog.lines.extend(line);
        }
        self.has_changed.notify_all();
    }

    /// Waits until all is written, but at most for `time`.
    pub fn wait_until_written(&self, time: Duration) {
        let backlog = self.backlog.lock().expect(NOT_POISONED);
        let is_behind = |backlog: &mut Backlog| backlog.is_being_written || !backlog.is_empty();
        drop(
            self.has_changed
                .wait_timeout_while(backlog, time, is_behind),
        );
    }

    /// Notes that the last backlog is written, and waits for the next.
    fn take_backlog(&self) -> Backlog {
        let mut backlog = self.backlog.lock().expect(NOT_POISONED);
        backlog.is_being_written = false;
        self.has_changed.notify_all();
        let waited = self
            .has_changed
            .wait_while(backlog, |backlog| backlog.is_empty());
        let next = Backlog {
            is_being_written: true,
            ..Backlog::default()
        };
        std::mem::replace(&mut waited.expect(NOT_POISONED), next)
    }
}

impl Write for &LogQueue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.push(line);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
