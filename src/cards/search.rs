//! Finding the deals that satisfy a condition.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::Deals;
use super::condition::{Compiled, Program, TILE, compile};
use crate::rows::{Chunk, Quota, Source, Width};
use crate::run::{Cost, Stage};
use crate::workspace::{Workspace, refit};
use crate::{Error, Format};

/// Deals and a compiled condition, which only selects among them. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Search {
    pub(crate) deals: Deals,
    /// A tally compiles it again, for its names.
    pub(crate) text: Arc<str>,
    program: Arc<Program>,
    warnings: Arc<[String]>,
}

impl<F: Format> Deals<F> {
    /// Compiles a condition in the expression language of `dealer`. See [`Search::matches`].
    ///
    /// # Errors
    /// If the condition is malformed or too large, or the deck has doubled cards or jokers.
    pub fn search(&self, condition: &str) -> Result<Search, Error> {
        let deals = self.clone().cast();
        let Compiled { condition: program, warnings, .. } = compile(Some(condition), &[], &[], &deals)?;
        let (program, warnings) =
            (program.expect("a condition was given"), [self.warnings(), &warnings].concat());
        Ok(Search { deals, text: condition.into(), program: Arc::new(program), warnings: warnings.into() })
    }
}

impl Search {
    /// The [deals' warnings](Deals::warnings), and then those of the condition: that a part of it is
    /// ignored or doesn't mean what it seems to, or that it is constant.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// More than the compiled condition takes.
    pub(crate) fn table_bytes(&self) -> usize {
        self.program.bytes()
    }
}

impl Stage for Search {
    type Chunk = Chunk;
    type Progress = Quota;

    fn cost(&self) -> Cost {
        /// A match's index in a chunk, and again in a message.
        const INDEX_BYTES: usize = 18;
        let cost = self.deals.cost(self.deals.row_len());
        Cost {
            least_rows: TILE,
            work: cost.work + self.program.steps(),
            held_bytes: cost.held_bytes + INDEX_BYTES,
            ..cost
        }
    }

    fn map(&self, indexes: Range<u64>, chunk: &mut Chunk, workspace: Workspace) -> Result<(), Error> {
        let (start, row_len) = (indexes.start, self.deals.row_len());
        let mut all = workspace.borrow((indexes.end - start) as usize * row_len)?;
        self.deals.write(start, Width::One, &mut all, workspace)?;
        let selected = chunk.selected.get_or_insert_default();
        selected.clear();
        self.program.select(&all, row_len, |deal| selected.push(start + deal as u64));
        refit(&mut chunk.packed, selected.len() * row_len)?;
        for (row, &index) in chunk.packed.chunks_exact_mut(row_len).zip(&*selected) {
            row.copy_from_slice(&all[(index - start) as usize * row_len..][..row_len]);
        }
        chunk.covered = indexes;
        Ok(())
    }

    fn merge(&self, quota: &mut Quota, chunk: &mut Chunk) -> Result<ControlFlow<()>, Error> {
        if self.program.is_never_true() {
            quota.stretch_to_the_end(chunk);
        }
        quota.admit_chunk(chunk, self.deals.row_len())
    }

    fn finish(&self, quota: &Quota) -> Result<(), Error> {
        quota.finish()
    }
}
