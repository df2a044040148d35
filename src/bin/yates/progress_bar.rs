//! A progress bar that appears only for long runs, and only on a terminal.

use std::time::{Duration, Instant};

use indicatif::{
    HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle,
};
use yates::request::Progress;

use crate::say::is_quiet;

const QUIET_TIME: Duration = Duration::from_millis(500);

pub(crate) struct Bar {
    bar: ProgressBar,
    began: Instant,
}

impl Bar {
    /// It stays hidden unless `wanted`, or if standard error is no terminal.
    pub fn new(wanted: bool) -> Self {
        let style = style_of("{wide_bar} {human_pos} of {human_len}{left} {msg}");
        let bar = if wanted && !is_quiet() {
            ProgressBar::no_length()
        } else {
            ProgressBar::hidden()
        };
        Self {
            bar: bar.with_style(style).with_finish(ProgressFinish::AndClear),
            began: Instant::now(),
        }
    }

    /// Shows the indexes of a run that has an end, and otherwise its rows.
    pub fn follow(&self, progress: Progress) {
        if progress.is_search() && self.is_due() {
            let tried = HumanCount(progress.tried());
            let matched = HumanCount(progress.matched());
            self.bar
                .set_message(format!("({tried} tried, {matched} matched)"));
        }
        match progress.most_tries() {
            Some(most) => self.show(progress.tried(), most),
            None => self.show(progress.matched(), progress.most_rows()),
        }
    }

    /// Takes the bar off the terminal while `print` writes there.
    pub fn hide_for<R>(&self, print: impl FnOnce() -> R) -> R {
        if self.is_due() {
            self.bar.suspend(print)
        } else {
            print()
        }
    }

    pub fn show(&self, done: u64, total: u64) {
        if !self.is_due() {
            return;
        }
        if self.bar.length().is_none() {
            self.bar.set_length(total);
        }
        self.bar.set_position(done);
    }

    /// Like `show`, for a job with several passes. `what` says what this one counts.
    pub fn show_pass(&self, what: &'static str, done: u64, total: Option<u64>) {
        if !self.is_due() {
            return;
        }
        if self.bar.message() != what {
            self.bar.set_style(style_of(match total {
                Some(_) => "{wide_bar} {human_pos} of {human_len} {msg}{left}",
                None => "{human_pos} {msg}",
            }));
            self.bar.reset();
            self.bar.set_message(what);
            self.bar.set_length(total.unwrap_or(0));
        }
        self.bar.set_position(done);
    }

    fn is_due(&self) -> bool {
        self.began.elapsed() > QUIET_TIME
    }
}

fn style_of(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template)
        .expect("the template is valid")
        .with_key("left", time_left)
}

/// Nothing until there is a rate to go by, which a search may lack for long.
fn time_left(state: &ProgressState, out: &mut dyn std::fmt::Write) {
    if state.pos() > 0 {
        write!(out, ", {:#} left", HumanDuration(state.eta())).ok();
    }
}
