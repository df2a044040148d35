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
    /// Those that are taken.
    positions: Vec<Position>,
}

struct Position {
    bound: usize,
    /// The number of the group that begins here, if one does.
    new_group: Option<usize>,
}

/// The words of some rows.
pub(crate) struct Rolls<'a> {
    positions: &'a [Position],
    columns: WordColumns<'a>,
}

impl DiceRows {
    /// `size` decides the blocks and the derived key. Only the first `take` dice can be rolled.
    pub fn new(origin: &Origin, size: usize, bounds: &[usize], take: usize) -> Self {
        let groups = Vec::from_iter(groups(bounds.len(), take, |position| bounds[position]));
        let mut positions = Vec::new();
        for (number, group) in groups.iter().enumerate() {
            positions.extend(group.positions().map(|position| Position {
                bound: bounds[position],
                new_group: (position == group.from).then_some(number),
            }));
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
    /// The dice of `N` rows from `first` on, position after position. Up to 8 rows past the last have any dice.
    #[inline(always)]
    pub fn of_rows<const N: usize>(&self, first: usize) -> impl Iterator<Item = [usize; N]> {
        let columns = &self.columns.words[first..];
        let mut words = [0; N];
        self.positions.iter().map(
            #[inline(always)]
            move |position| {
                if let Some(group) = position.new_group {
                    words.copy_from_slice(&columns[group * self.columns.stride..][..N]);
                }
                words.each_mut().map(|word| roll(word, position.bound))
            },
        )
    }
}
