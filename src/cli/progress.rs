//! A progress bar that appears only for long runs, and only on a terminal.

use std::time::{Duration, Instant};

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use super::say::is_quiet;
use crate::rows::Quota;

const QUIET_TIME: Duration = Duration::from_millis(500);

pub(super) struct Progress {
    bar: ProgressBar,
    began: Instant,
}

impl Progress {
    /// A bar for `total` rows. It stays hidden unless `wanted`, or if standard error is no terminal.
    pub fn new(total: u64, wanted: bool) -> Self {
        let template = "{wide_bar} {human_pos} of {human_len}{left} {msg}";
        let style = ProgressStyle::with_template(template)
            .expect("the template is valid")
            .with_key("left", time_left);
        let bar = if wanted && !is_quiet() { ProgressBar::new(total) } else { ProgressBar::hidden() };
        Self { bar: bar.with_style(style).with_finish(ProgressFinish::AndClear), began: Instant::now() }
    }

    /// A bar for the indexes of a search that has an end, and otherwise for the rows.
    pub fn of(quota: &Quota, wanted: bool) -> Self {
        let indexes = quota.rest();
        Self::new(if quota.has_end() { indexes.end - indexes.start } else { quota.wanted() }, wanted)
    }

    pub fn follow(&self, quota: &Quota) {
        let (tried, matched) = (quota.tried(), quota.delivered());
        if quota.selects() && self.began.elapsed() > QUIET_TIME {
            self.bar.set_message(format!("({} tried, {} matched)", HumanCount(tried), HumanCount(matched)));
        }
        self.show(if quota.has_end() { tried } else { matched });
    }

    /// Takes the bar off the terminal while `print` writes there.
    pub fn hide_for<R>(&self, print: impl FnOnce() -> R) -> R {
        if self.began.elapsed() > QUIET_TIME { self.bar.suspend(print) } else { print() }
    }

    pub fn show(&self, done: u64) {
        if self.began.elapsed() > QUIET_TIME {
            self.bar.set_position(done);
        }
    }
}

/// Nothing until there is a rate to go by, which a search may lack for long.
fn time_left(state: &ProgressState, out: &mut dyn std::fmt::Write) {
    if state.pos() > 0 {
        write!(out, ", {:#} left", HumanDuration(state.eta())).ok();
    }
}
