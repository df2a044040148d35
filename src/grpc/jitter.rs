//! Keeping clients that came together from all moving together.

use std::ops::Range;
use std::time::Duration;

/// `time`, times a random one of these `factors`.
pub(super) fn jittered(time: Duration, factors: Range<f64>) -> Duration {
    let share = f64::from(getrandom::u32().unwrap_or(0) % 512) / 512.0;
    time.mul_f64(factors.start + share * (factors.end - factors.start))
}
