//! A progress bar that appears only for long runs, and only on a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const QUIET_TIME: Duration = Duration::from_millis(500);

pub(super) struct Progress {
    bar: ProgressBar,
    began: Instant,
}

impl Progress {
    /// A bar for `total` rows. It stays hidden unless `wanted`, or if standard error is no terminal.
    pub fn new(total: u64, wanted: bool) -> Self {
        let template = "{wide_bar} {human_pos} of {human_len}, {eta} left {msg}";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = if wanted { ProgressBar::new(total) } else { ProgressBar::hidden() };
        Self { bar: bar.with_style(style).with_finish(ProgressFinish::AndClear), began: Instant::now() }
    }

    pub fn show(&self, done: u64) {
        if self.began.elapsed() > QUIET_TIME {
            self.bar.set_position(done);
        }
    }
}
