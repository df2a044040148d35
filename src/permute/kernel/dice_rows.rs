//! Rows of dice with any bounds: the stream format without its shuffle, for deals from ranges.

use super::blocks::Blocks;
use super::lanes::WordColumns;
use crate::Error;
use crate::permute::dice::{Group, groups, roll};
use crate::words::{AnyGenerator, Origin};
use crate::workspace::Workspace;

pub(crate) struct DiceRows {
    generator: AnyGenerator,
    pub block_rows: usize,
    groups: Vec<Group>,
    /// The group and the bound of each position that is taken.
    positions: Vec<(usize, usize)>,
}

/// The words of some rows. A row's dice must be rolled in the order of their positions, each once.
pub(crate) struct Rolls<'a> {
    positions: &'a [(usize, usize)],
    columns: WordColumns<'a>,
}

/// One position of each row.
pub(crate) struct Die<'a> {
    words: &'a mut [u64],
    bound: usize,
}

impl DiceRows {
    /// `size` decides the blocks and the derived key. Only the first `take` dice can be rolled.
    pub fn new(origin: &Origin, size: usize, bounds: &[usize], take: usize) -> Self {
        let groups = Vec::from_iter(groups(bounds.len(), take, |position| bounds[position]));
        let mut positions = Vec::new();
        for (number, group) in groups.iter().enumerate() {
            positions.extend(group.positions().map(|position| (number, bounds[position])));
        }
        Self {
            generator: origin.generator(size as u32),
            block_rows: super::block_rows(size),
            groups,
            positions,
        }
    }

    /// `rows` rows from `start` on.
    pub fn draw<'a>(
        &'a self,
        start: u64,
        rows: usize,
        workspace: Workspace<'a>,
    ) -> Result<Rolls<'a>, Error> {
        let columns = match &self.generator {
            AnyGenerator::Xoshiro(origin) => {
                let blocks = Blocks::new(origin, self.block_rows, start);
                WordColumns::draw(&self.groups, blocks, rows, workspace)?
            }
            AnyGenerator::ChaCha(origin) => {
                let blocks = Blocks::new(origin, self.block_rows, start);
                WordColumns::draw(&self.groups, blocks, rows, workspace)?
            }
        };
        Ok(Rolls {
            positions: &self.positions,
            columns,
        })
    }
}

impl Rolls<'_> {
    #[inline(always)]
    pub fn die(&mut self, position: usize) -> Die<'_> {
        let (group, bound) = self.positions[position];
        let words = &mut self.columns.words[group * self.columns.stride..];
        Die { words, bound }
    }
}

impl Die<'_> {
    #[inline(always)]
    pub fn roll(&mut self, row: usize) -> usize {
        roll(&mut self.words[row], self.bound)
    }
}
