//! The threads that make chunks beside the reader.

use std::sync::Arc;

use super::scratches::Scratches;
use super::workers::Workers;
use crate::workspace::Scratch;

pub(crate) enum Helpers {
    /// The reader makes every chunk.
    Nobody,
    /// The rayon pool of the thread that reads.
    CurrentPool(Arc<Scratches>),
    Own(Workers),
    /// Workers that other runs use too. The run's owner keeps the account open.
    #[cfg(feature = "server")]
    Shared(std::sync::Weak<super::scheduler::Account>),
}

impl Helpers {
    pub fn current_pool() -> Self {
        Self::CurrentPool(Arc::new(Scratches::new(rayon::current_num_threads())))
    }

    /// `task` touches about `work` values.
    #[cfg_attr(not(feature = "server"), expect(unused_variables))]
    pub(super) fn summon(&self, work: usize, task: impl FnOnce(&Scratch) + Send + 'static) {
        match self {
            Self::Nobody => {}
            Self::CurrentPool(scratches) => {
                let scratches = Arc::clone(scratches);
                rayon::spawn(move || task(scratches.of_this_thread()));
            }
            Self::Own(workers) => workers.spawn(task),
            #[cfg(feature = "server")]
            Self::Shared(account) => {
                if let Some(account) = account.upgrade() {
                    account.submit(super::turns::Length::of(work), task);
                }
            }
        }
    }
}
