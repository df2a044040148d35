//! How long a client may keep its stream waiting.

use std::cell::Cell;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::http2::FAREWELL;

tokio::task_local! {
    static TIMER: StallTimer;
}

/// All but `supervise` must be called inside that.
pub(crate) struct StallTimer {
    /// Since when the stream has been waiting for its client; `None` while the next move is the server's.
    waiting_since: Cell<Option<Instant>>,
    deadline: Cell<Option<Instant>>,
}

impl StallTimer {
    /// Runs `stream`, and drops it once it has waited for its client for `stall`, or outlived its deadline.
    pub async fn supervise(stall: Duration, stream: impl Future<Output = ()>) {
        let timer = Self {
            // The first wait is for the request itself.
            waiting_since: Cell::new(Some(Instant::now())),
            deadline: Cell::new(None),
        };
        let watched = async {
            // The stream goes first, so its layers have set any deadline by the time that the timer looks.
            tokio::select! {
                biased;
                () = stream => {}
                () = Self::run_out(stall) => {}
            }
        };
        TIMER.scope(timer, watched).await;
    }

    pub fn set_clients_turn(is_clients: bool) {
        TIMER.with(|timer| timer.waiting_since.set(is_clients.then(Instant::now)));
    }

    /// A status can't pass the rows that a client leaves unread. So soon after this, the stream is reset.
    pub fn set_deadline(deadline: Option<Instant>) {
        TIMER.with(|timer| timer.deadline.set(deadline));
    }

    async fn run_out(stall: Duration) {
        let waiting_since = || TIMER.with(|timer| timer.waiting_since.get());
        let last_moment = TIMER.with(|timer| timer.deadline.get()?.checked_add(FAREWELL));
        loop {
            let since = waiting_since().unwrap_or_else(Instant::now);
            if let Some(last_moment) = last_moment.filter(|&moment| moment < since + stall) {
                return sleep_until(last_moment).await;
            }
            sleep_until(since + stall).await;
            if waiting_since() == Some(since) {
                return tracing::warn!("reset a stream whose client stalled for {stall:?}");
            }
        }
    }
}
