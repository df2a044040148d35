//! When a client tries again, by the table in `docs/grpc.md`.

use std::error::Error;
use std::io;
use std::time::Duration;

use tonic::{Code, Status};

use super::http_refusal::HttpRefusal;
use crate::grpc::jitter::jittered;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// However short the time for retries is, a healthy server gets this long for its next message.
pub(super) const SHORTEST_WAIT: Duration = Duration::from_secs(1);

/// Some causes last, though their code is one that may pass.
pub(super) fn is_worth_retrying(status: &Status) -> bool {
    let lasts = |cause: &(dyn Error + 'static)| match cause.downcast_ref::<HttpRefusal>() {
        Some(refusal) => !refusal.may_pass(),
        // rustls reports a certificate that it doesn't trust in this way.
        None => {
            cause.is::<io::Error>() && cause.to_string().starts_with("invalid peer certificate")
        }
    };
    let mut causes = std::iter::successors(status.source(), |&cause| cause.source());
    may_pass(status.code()) && !causes.any(lasts)
}

pub(super) fn may_pass(code: Code) -> bool {
    use Code::*;
    // This client sets no deadline, so one that has passed is a proxy's.
    matches!(
        code,
        Cancelled
            | Unknown
            | DeadlineExceeded
            | ResourceExhausted
            | Aborted
            | Internal
            | Unavailable
    )
}

/// The tries for one message.
pub(super) struct Retries {
    retry_for: Duration,
    time_left: Duration,
    pause: Duration,
}

impl Retries {
    /// It keeps trying for `retry_for`.
    pub fn new(retry_for: Duration) -> Self {
        Self {
            retry_for,
            time_left: retry_for,
            pause: FIRST_PAUSE,
        }
    }

    /// How long to wait for a message before opening a new connection. A silent one gets only half of the
    /// time, so that the new one gets the rest.
    pub fn wait(&self) -> Duration {
        self.time_left.min(self.retry_for / 2).max(SHORTEST_WAIT)
    }

    /// Notes a try that failed after `waited`. Returns how long to pause before the next, or `None` to give up.
    pub fn fail(&mut self, waited: Duration) -> Option<Duration> {
        // Time in which this process was suspended doesn't count.
        self.time_left = self.time_left.saturating_sub(waited.min(self.wait()));
        if self.time_left.is_zero() {
            return None;
        }
        // Jitter keeps the clients of a restarted server from all returning at once.
        let pause = jittered(self.pause, 0.5..1.0).min(self.time_left);
        self.time_left -= pause;
        self.pause = (2 * self.pause).min(LONGEST_PAUSE);
        Some(pause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pauses_grow_to_their_limit_and_add_up_to_the_time() {
        let mut retries = Retries::new(Duration::from_secs(30));
        let pauses: Vec<_> = std::iter::from_fn(|| retries.fail(Duration::ZERO)).collect();
        assert_eq!(pauses.iter().sum::<Duration>(), Duration::from_secs(30));
        assert!(pauses[0] < FIRST_PAUSE && pauses[8] >= LONGEST_PAUSE / 2);
        assert!(pauses.iter().all(|&pause| pause < LONGEST_PAUSE));
    }

    #[test]
    fn a_suspended_process_still_gets_a_second_try() {
        let mut retries = Retries::new(Duration::from_secs(30));
        assert!(retries.fail(Duration::from_secs(3600)).is_some());
        assert!(retries.fail(Duration::from_secs(3600)).is_none());
    }
}
