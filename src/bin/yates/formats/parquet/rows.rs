//! Gathering a run's batches into row groups, wherever the batches are cut.

use yates::Error;
use yates::request::{Progress, Run};

/// Those of one group.
#[derive(Default)]
pub(crate) struct Rows {
    pub(super) indexes: Vec<u64>,
    pub(super) packed: Vec<u8>,
}

pub(crate) struct Gathering {
    run: Run<()>,
    group_rows: usize,
    /// The rows of the run's batch that are in some group.
    used: usize,
}

impl Gathering {
    pub fn new(run: Run<()>, group_rows: usize) -> Self {
        Self {
            run,
            group_rows,
            used: 0,
        }
    }

    pub fn progress(&self) -> Progress {
        self.run.progress()
    }

    /// Overwrites `group` with the next one. Returns whether that has a row.
    pub fn refill(&mut self, group: &mut Rows, follow: impl Fn(Progress)) -> Result<bool, Error> {
        group.indexes.clear();
        group.packed.clear();
        while group.indexes.len() < self.group_rows {
            if self.used >= self.run.batch().len() {
                if self.run.next().transpose()?.is_none() {
                    break;
                }
                self.used = 0;
                follow(self.run.progress());
            }
            let (batch, from) = (self.run.batch(), self.used);
            let to = batch
                .len()
                .min(from + self.group_rows - group.indexes.len());
            let row_bytes = batch.bytes().len() / batch.len().max(1);
            let bytes = &batch.bytes()[from * row_bytes..to * row_bytes];
            let reserved = group.packed.try_reserve(bytes.len());
            reserved.map_err(|_| Error::out_of_memory(bytes.len() as u64))?;
            group.packed.extend(bytes);
            let mut indexes = batch.rows().take(to).skip(from).map(|row| row.index);
            if self.progress().is_search() {
                group.indexes.extend(indexes);
            } else if let Some(first) = indexes.next() {
                group.indexes.extend(first..first + (to - from) as u64);
            }
            self.used = to;
        }
        Ok(!group.indexes.is_empty())
    }
}
