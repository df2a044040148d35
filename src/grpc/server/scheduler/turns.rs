//! Whose task runs next, when many accounts share a few workers.
//!
//! Each account is charged the time that its tasks took, and the one that has used least goes next. A
//! newcomer starts from the *clock*: what an account would have used by now, had it always got an equal
//! share. So a client gains nothing by making a new call for each costly task.
//!
//! A task can't be interrupted. So that it doesn't wait for much longer ones, a task may run on an *overflow
//! thread* beside the workers, if none of its own length is running. Brief tasks try theirs first.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::Duration;

/// How far an account may lag behind the clock. That lets it make up for another's long task, but not
/// save up while it is idle.
const MAX_LAG: Duration = Duration::from_millis(100);

/// How far it may lead when its turn comes, so that it doesn't pay for time that nobody else wanted.
const MAX_LEAD: Duration = Duration::from_millis(20);

const BRIEF_WORK: usize = 1 << 15;

/// That of a stream's largest batch.
const ORDINARY_WORK: usize = 1 << 20;

/// How long a task is expected to take. That decides only where it may run, and not what it is charged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Length {
    /// Well under a millisecond.
    Brief,
    /// A few milliseconds at most, like a full chunk.
    Ordinary,
    Long,
}

impl Length {
    const ALL: [Self; 3] = [Self::Brief, Self::Ordinary, Self::Long];

    /// Of a task that touches about `work` values.
    pub fn of(work: usize) -> Self {
        match work {
            _ if work <= BRIEF_WORK => Self::Brief,
            _ if work <= ORDINARY_WORK => Self::Ordinary,
            _ => Self::Long,
        }
    }
}

pub(super) type AccountId = u64;

/// A task that has begun.
pub(super) struct Turn {
    account: AccountId,
    pub length: Length,
    pub is_overflow: bool,
}

pub(super) struct Turns<T> {
    idle_workers: usize,
    /// The tasks that are running, by length.
    running: [usize; 3],
    clock: Duration,
    next_id: AccountId,
    ledgers: HashMap<AccountId, Ledger<T>>,
    /// The accounts that have a task waiting, by its length, and then by the time that they have used.
    lines: [BTreeSet<(Duration, AccountId)>; 3],
}

struct Ledger<T> {
    used: Duration,
    /// They begin in this order.
    waiting: VecDeque<(Length, T)>,
}

impl<T> Turns<T> {
    pub fn new(workers: usize) -> Self {
        Self {
            idle_workers: workers,
            running: [0; 3],
            clock: Duration::ZERO,
            next_id: 0,
            ledgers: HashMap::new(),
            lines: Default::default(),
        }
    }

    pub fn open(&mut self) -> AccountId {
        self.next_id += 1;
        let ledger = Ledger {
            used: self.clock,
            waiting: VecDeque::new(),
        };
        self.ledgers.insert(self.next_id, ledger);
        self.next_id
    }

    /// Returns the tasks that will now never run.
    pub fn close(&mut self, account: AccountId) -> VecDeque<(Length, T)> {
        let waiting = self.change(account, |ledger| std::mem::take(&mut ledger.waiting));
        self.ledgers.remove(&account);
        waiting.unwrap_or_default()
    }

    pub fn push(&mut self, account: AccountId, length: Length, task: T) {
        let least = self.clock.saturating_sub(MAX_LAG);
        self.change(account, |ledger| {
            ledger.used = ledger.used.max(least);
            ledger.waiting.push_back((length, task));
        });
    }

    /// The task that is due, if a thread is free for it.
    pub fn begin(&mut self) -> Option<(Turn, T)> {
        let are_workers_busy = self.idle_workers == 0;
        let running = self.running;
        let may_overflow = |length| length != Length::Long && running[length as usize] == 0;
        let &(_, account) = Length::ALL
            .into_iter()
            .filter(|&length| !are_workers_busy || may_overflow(length))
            .filter_map(|length| self.lines[length as usize].first())
            .min()?;
        let most = self.clock + MAX_LEAD;
        let (length, task) = self.change(account, |ledger| {
            ledger.used = ledger.used.min(most);
            ledger.waiting.pop_front()
        })??;
        let is_overflow = are_workers_busy || (length == Length::Brief && may_overflow(length));
        self.running[length as usize] += 1;
        self.idle_workers -= usize::from(!is_overflow);
        let turn = Turn {
            account,
            length,
            is_overflow,
        };
        Some((turn, task))
    }

    pub fn finish(&mut self, turn: Turn, time: Duration) {
        // An account may be counted twice here, but there are only a few threads.
        let waiting: usize = self.lines.iter().map(BTreeSet::len).sum();
        let running: usize = self.running.iter().sum();
        self.clock += time / (waiting + running) as u32;
        self.running[turn.length as usize] -= 1;
        self.idle_workers += usize::from(!turn.is_overflow);
        self.change(turn.account, |ledger| ledger.used += time);
    }

    /// Changes a ledger, and moves its account to where it then belongs in line. `None` if it is closed.
    fn change<R>(
        &mut self,
        account: AccountId,
        change: impl FnOnce(&mut Ledger<T>) -> R,
    ) -> Option<R> {
        let ledger = self.ledgers.get_mut(&account)?;
        if let Some(&(length, _)) = ledger.waiting.front() {
            self.lines[length as usize].remove(&(ledger.used, account));
        }
        let result = change(ledger);
        if let Some(&(length, _)) = ledger.waiting.front() {
            self.lines[length as usize].insert((ledger.used, account));
        }
        Some(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLISECOND: Duration = Duration::from_millis(1);

    /// One worker serves a stream of 1 ms tasks, and `rivals` clients that make a new call for each task
    /// of `cost` ms. Returns the stream's share of the time.
    fn share_of_a_stream(rivals: usize, cost: u32, length: Length) -> f64 {
        let mut turns = Turns::new(1);
        let stream = turns.open();
        turns.push(stream, Length::Ordinary, 1);
        for _ in 0..rivals {
            let call = turns.open();
            turns.push(call, length, cost);
        }
        let mut total = 0;
        let mut of_stream = 0;
        while total < 200_000 {
            let (turn, time) = turns.begin().unwrap();
            let account = turn.account;
            turns.finish(turn, time * MILLISECOND);
            total += time;
            if account == stream {
                of_stream += time;
                turns.push(stream, Length::Ordinary, 1);
            } else {
                turns.close(account);
                let call = turns.open();
                turns.push(call, length, cost);
            }
        }
        f64::from(of_stream) / f64::from(total)
    }

    #[test]
    fn a_stream_keeps_its_share_beside_new_calls_whatever_they_cost_or_claim() {
        for rivals in [1, 4, 32] {
            for (cost, length) in [(1, Length::Brief), (9, Length::Brief), (50, Length::Long)] {
                let shares = share_of_a_stream(rivals, cost, length) * (rivals + 1) as f64;
                assert!((0.6..1.1).contains(&shares), "{rivals} {cost}: {shares}");
            }
        }
    }

    #[test]
    fn overflow_threads_run_one_task_of_each_shorter_length_beside_long_ones() {
        let mut turns = Turns::new(1);
        for length in Length::ALL.into_iter().rev() {
            for _ in 0..2 {
                let account = turns.open();
                turns.push(account, length, length);
            }
        }
        let begun: Vec<_> = std::iter::from_fn(|| turns.begin())
            .map(|(turn, length)| (length, turn.is_overflow))
            .collect();
        let expected = [
            (Length::Long, false),
            (Length::Ordinary, true),
            (Length::Brief, true),
        ];
        assert_eq!(begun, expected);
    }

    #[test]
    fn an_account_neither_saves_up_while_idle_nor_pays_for_unwanted_time() {
        let mut turns = Turns::new(1);
        let [idle, busy] = [turns.open(), turns.open()];
        let mut serve = |accounts: &[AccountId], tasks: usize| {
            for &account in accounts {
                (0..tasks).for_each(|_| turns.push(account, Length::Long, account));
            }
            let mut order = Vec::new();
            while let Some((turn, account)) = turns.begin() {
                turns.finish(turn, MILLISECOND);
                order.push(account);
            }
            order
        };
        serve(&[busy], 10_000);
        let order = serve(&[idle, busy], 1000);
        let head_start = order.iter().position(|&account| account == busy).unwrap();
        assert!(head_start <= 122, "{head_start}");
    }

    #[test]
    fn closing_an_account_gives_back_its_waiting_tasks() {
        let mut turns = Turns::new(1);
        let account = turns.open();
        turns.push(account, Length::Long, "first");
        turns.push(account, Length::Long, "second");
        let (turn, _) = turns.begin().unwrap();
        assert_eq!(turns.close(account), [(Length::Long, "second")]);
        turns.finish(turn, MILLISECOND);
        assert!(turns.begin().is_none() && turns.ledgers.is_empty());
    }
}
