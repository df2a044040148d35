//! The words of some rows, across any blocks.

use super::draw::{Draw, PADDING};
use crate::Error;
use crate::permute::dice::Group;
use crate::permute::kernel::blocks::Blocks;
use crate::permute::kernel::cpu::tuned;
use crate::words::Generator;
use crate::workspace::{Loan, Workspace};

pub(in crate::permute::kernel) struct WordColumns<'a> {
    /// A column for each group, with a word for each row. Any words fill up the last tile.
    pub words: Loan<'a, u64>,
    /// From one column to the next.
    pub stride: usize,
}

impl<'a> WordColumns<'a> {
    pub fn draw(
        groups: &[Group],
        mut blocks: Blocks<impl Generator>,
        rows: usize,
        workspace: Workspace<'a>,
    ) -> Result<Self, Error> {
        let wanted = blocks.skip..blocks.skip + rows;
        let block_rows = blocks.block_rows;
        let stride = wanted.end.next_multiple_of(block_rows) + PADDING;
        let mut words = workspace.borrow(groups.len() * stride)?;
        for from in (0..wanted.end).step_by(block_rows) {
            let source = blocks.next_words();
            let draw = Draw::new(source, groups, &mut words[from..], block_rows, stride);
            tuned(
                #[inline(always)]
                || draw.finish(),
            );
        }
        if wanted.start > 0 {
            for column in words.chunks_exact_mut(stride) {
                column.copy_within(wanted.clone(), 0);
            }
        }
        Ok(Self { words, stride })
    }
}
