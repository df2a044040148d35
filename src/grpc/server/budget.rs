//! Memory that many runs share.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) struct Budget {
    total: usize,
    used: AtomicUsize,
}

impl Budget {
    pub fn new(total: usize) -> Arc<Self> {
        Arc::new(Self {
            total,
            used: AtomicUsize::new(0),
        })
    }

    pub fn total(&self) -> usize {
        self.total
    }

    /// A share of no bytes yet.
    pub fn share(self: &Arc<Self>) -> Share {
        Share {
            budget: Arc::clone(self),
            bytes: AtomicUsize::new(0),
        }
    }

    /// A share of `bytes`, if the budget has them.
    pub fn take(self: &Arc<Self>, bytes: usize) -> Option<Share> {
        let share = self.share();
        share.grow(bytes).then_some(share)
    }
}

/// Part of a budget, which goes back when this is dropped.
pub(crate) struct Share {
    budget: Arc<Budget>,
    bytes: AtomicUsize,
}

impl Share {
    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    /// Takes `bytes` more, if the budget has them. It never waits.
    pub fn grow(&self, bytes: usize) -> bool {
        self.grow_within(self.budget.total, bytes)
    }

    /// Like `grow`, but only if that leaves half of the budget free.
    pub fn grow_if_plenty(&self, bytes: usize) -> bool {
        self.grow_within(self.budget.total / 2, bytes)
    }

    fn grow_within(&self, limit: usize, bytes: usize) -> bool {
        let add = |used: usize| used.checked_add(bytes).filter(|&sum| sum <= limit);
        let granted = self.budget.used.fetch_update(Relaxed, Relaxed, add).is_ok();
        if granted {
            self.bytes.fetch_add(bytes, Relaxed);
        }
        granted
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}
