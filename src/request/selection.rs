//! Making the rows of a range, and keeping those that match.

use std::ops::Range;
use std::sync::Arc;

use crate::Error;
use crate::condition::{Program, TILE};
use crate::rows::{Chunk, Source};
use crate::run::Cost;
use crate::workspace::{Workspace, refit};

/// A match's index in a chunk, and again in a message.
const INDEX_BYTES: usize = 18;

#[derive(Clone)]
pub(crate) struct Selection {
    pub source: Arc<dyn Source>,
    /// Without one, every row is kept.
    pub condition: Option<Arc<Program>>,
}

impl Selection {
    pub fn is_search(&self) -> bool {
        self.condition.is_some()
    }

    /// Whether the condition has been shown to be true of no deal.
    pub fn is_impossible(&self) -> bool {
        self.condition
            .as_deref()
            .is_some_and(Program::is_never_true)
    }

    pub fn cost(&self) -> Cost {
        let cost = self.source.cost(self.source.packed_row_bytes());
        let Some(condition) = &self.condition else {
            return cost;
        };
        Cost {
            least_rows: TILE,
            work: cost.work + condition.steps(),
            held_bytes: cost.held_bytes + INDEX_BYTES,
            ..cost
        }
    }

    /// Overwrites `chunk` with what is kept of `indexes`.
    pub fn make(
        &self,
        indexes: Range<u64>,
        chunk: &mut Chunk,
        workspace: Workspace,
    ) -> Result<(), Error> {
        let start = indexes.start;
        let width = self.source.packed_width();
        let row_bytes = self.source.packed_row_bytes();
        let all_bytes = (indexes.end - start) as usize * row_bytes;
        chunk.covered = indexes;
        let Some(condition) = &self.condition else {
            refit(&mut chunk.packed, all_bytes)?;
            return self
                .source
                .write(start, width, &mut chunk.packed, workspace);
        };

        let mut all = workspace.borrow(all_bytes)?;
        self.source.write(start, width, &mut all, workspace)?;
        let selected = chunk.selected.get_or_insert_default();
        selected.clear();
        condition.select(&all, row_bytes, |deal| selected.push(start + deal as u64));
        refit(&mut chunk.packed, selected.len() * row_bytes)?;
        for (row, &index) in chunk.packed.chunks_exact_mut(row_bytes).zip(&*selected) {
            let from = (index - start) as usize * row_bytes;
            row.copy_from_slice(&all[from..from + row_bytes]);
        }
        Ok(())
    }
}
