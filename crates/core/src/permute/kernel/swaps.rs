//! The scalar kernel: real swaps in an array. It suits every shape without strata.
//!
//! Words go from the generator straight into swaps, in the format's own order. No load may lie on the
//! way from a word to an address: the CPU would hold it behind earlier stores, at twice the time.

use super::Shape;
use super::blocks::Blocks;
use super::cpu::{opaque, tuned};
use super::huge_pages::ask_for_huge_pages;
use super::long_row::{CACHED_ITEMS, LongRow};
use super::runs::{Runs, Walker};
use crate::Error;
use crate::permute::dice::{Group, lone_word, roll};
use crate::rows::{pack, unpack};
use crate::words::{Generator, Words};
use crate::workspace::Workspace;

/// Swapping 32-bit items is twice as fast as swapping narrower ones, so rows are narrowed afterwards.
pub(super) type Item = [u8; 4];

pub(in crate::permute) struct Swaps {
    shape: Shape,
    runs: Runs,
    /// Empty if each row has a block of its own: the list would be longer than it is worth.
    groups: Vec<Group>,
}

impl Swaps {
    pub(super) fn new(shape: Shape) -> Self {
        let groups = if shape.block_rows() > 1 {
            shape.groups(None).collect()
        } else {
            Vec::new()
        };
        Self {
            shape,
            runs: Runs::new(shape.size, shape.take),
            groups,
        }
    }

    pub(super) fn write<const N: usize>(
        &self,
        blocks: Blocks<impl Generator>,
        out: &mut [[u8; N]],
        workspace: Workspace,
    ) -> Result<(), Error> {
        let Shape { size, take, .. } = self.shape;
        if N == size_of::<Item>() && take == size {
            return blocks.for_each_block(take, out, |words, skip, out| {
                self.shuffle(
                    words,
                    skip,
                    out.as_flattened_mut().as_chunks_mut().0,
                    workspace,
                )
            });
        }
        let mut scratch =
            workspace.borrow::<Item>(size * blocks.block_rows.min(out.len() / take))?;
        blocks.for_each_block(take, out, |words, skip, out| {
            let items = &mut scratch[..out.len() / take * size];
            self.shuffle(words, skip, items, workspace)?;
            if take == size {
                return convert(items, out, workspace);
            }
            let mut rows = items.chunks_exact(size).zip(out.chunks_exact_mut(take));
            rows.try_for_each(|(items, out)| convert(&items[..take], out, workspace))
        })
    }

    /// Makes the rows of one block, from its row `skip` on.
    #[inline(never)]
    fn shuffle(
        &self,
        words: impl Words,
        skip: usize,
        items: &mut [Item],
        workspace: Workspace,
    ) -> Result<(), Error> {
        let Shape { size, take, first } = self.shape;
        if size > CACHED_ITEMS {
            ask_for_huge_pages(items);
            let pieces = items.chunks_mut(Workspace::STRIDE).enumerate();
            workspace.share(pieces, |(number, piece)| {
                count_from(first + (number * Workspace::STRIDE) as u32, piece);
            });
            return LongRow::new(&self.runs, words, items, take, workspace).shuffle();
        }
        workspace.check()?;
        for row in items.chunks_exact_mut(size) {
            count_from(first, row);
        }
        if self.groups.is_empty() {
            self.runs.walk_tuned(size, 0, LoneRow { words, items });
        } else {
            let block = Block {
                words,
                groups: self.groups.iter(),
                before: skip,
                after: self.shape.block_rows() - skip - items.len() / size,
                size,
                items,
            };
            self.runs.walk_tuned(size, 0, block);
        }
        Ok(())
    }
}

fn count_from(first: u32, items: &mut [Item]) {
    tuned(
        #[inline(always)]
        || {
            for (item, offset) in items.iter_mut().zip(0..) {
                *item = pack(first + offset);
            }
        },
    );
}

fn convert<const N: usize>(
    items: &[Item],
    out: &mut [[u8; N]],
    workspace: Workspace,
) -> Result<(), Error> {
    ask_for_huge_pages(out);
    let pieces = items.chunks(Workspace::STRIDE);
    workspace.share(
        pieces.zip(out.chunks_mut(Workspace::STRIDE)),
        |(items, out)| {
            tuned(
                #[inline(always)]
                || {
                    for (out, &item) in out.iter_mut().zip(items) {
                        *out = pack(unpack(item));
                    }
                },
            );
        },
    );
    workspace.check()
}

/// Settles the first `LEN` of the unsettled `items`.
#[inline(always)]
fn settle<const LEN: usize>(mut word: u64, items: &mut [Item]) {
    assert!(LEN <= items.len());
    let left = opaque(items.len());
    let items = items.as_mut_ptr();
    for position in 0..LEN {
        let target = position + roll(&mut word, left - position);
        // SAFETY: a die is below its bound, so position <= target < left, the number of items.
        unsafe { std::ptr::swap(items.add(position), items.add(target)) };
    }
}

/// Some rows of a block, with `before` and `after` more whose words are thrown away.
struct Block<'a, W> {
    words: W,
    groups: std::slice::Iter<'a, Group>,
    before: usize,
    after: usize,
    size: usize,
    items: &'a mut [Item],
}

impl<W: Words> Walker for Block<'_, W> {
    #[inline(always)]
    fn group<const LEN: usize>(&mut self, left: usize) {
        let group = *self.groups.next().expect("the runs cover the same groups");
        group.discard(&mut self.words, self.before);
        let mut from = self.size - left;
        while let Some(unsettled) = self.items.get_mut(from..from + left) {
            settle::<LEN>(group.word(&mut self.words), unsettled);
            from += self.size;
        }
        group.discard(&mut self.words, self.after);
    }
}

/// A row with a block of its own. `items` are the unsettled ones.
pub(super) struct LoneRow<'a, W> {
    pub words: W,
    pub items: &'a mut [Item],
}

impl<W: Words> Walker for LoneRow<'_, W> {
    #[inline(always)]
    fn group<const LEN: usize>(&mut self, _: usize) {
        let items = std::mem::take(&mut self.items);
        settle::<LEN>(lone_word(&mut self.words, items.len(), LEN), items);
        self.items = &mut items[LEN..];
    }
}
