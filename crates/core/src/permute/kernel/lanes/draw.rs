//! Drawing a block's words, a few at a time.
//!
//! Drawing keeps only the scalar units busy, and tracing only the vector units. So the next block's words
//! are drawn inside the loop that traces this block's rows.

use crate::permute::dice::Group;
use crate::words::Words;

/// The words between two columns, which keep one row's words out of a single cache set.
pub(super) const PADDING: usize = 8;

/// A block's words on their way into columns, one for each group.
pub(super) struct Draw<'a, W> {
    source: W,
    /// The groups whose columns are not yet full.
    groups: &'a [Group],
    /// From the start of the first such column.
    words: &'a mut [u64],
    filled: usize,
    /// The words of the column that is being filled, and of the last one.
    rows: usize,
    last_rows: usize,
    /// From one column to the next.
    stride: usize,
}

impl<'a, W: Words> Draw<'a, W> {
    pub fn new(
        source: W,
        groups: &'a [Group],
        words: &'a mut [u64],
        rows: usize,
        stride: usize,
    ) -> Self {
        Self {
            source,
            groups,
            words,
            filled: 0,
            rows,
            last_rows: rows,
            stride,
        }
    }

    /// Stops once the first `rows` rows have their words. Only the last column can be cut short.
    pub fn up_to(mut self, rows: usize) -> Self {
        self.last_rows = rows;
        if self.groups.len() == 1 {
            self.rows = rows;
        }
        self
    }

    /// How many times [`beside`](Self::beside) can draw `WORDS` words next; 0 when the block is complete.
    #[inline(always)]
    pub fn turns<const WORDS: usize>(&mut self) -> usize {
        loop {
            match self.room() {
                room @ 1.. if room < WORDS => self.beside::<1>(room, drop),
                room => return room / WORDS,
            }
        }
    }

    /// The words that the first unfinished column lacks.
    #[inline(always)]
    fn room(&mut self) -> usize {
        if self.filled == self.rows {
            self.groups = &self.groups[1..];
            self.filled = 0;
            if self.groups.len() == 1 {
                self.rows = self.last_rows;
            }
            let later_columns = std::mem::take(&mut self.words).get_mut(self.stride..);
            self.words = later_columns.unwrap_or_default();
        }
        if self.groups.is_empty() {
            0
        } else {
            self.rows - self.filled
        }
    }

    /// Calls `work` with each number below `count`, last first, and draws `WORDS` words each time.
    #[inline(always)]
    pub fn beside<const WORDS: usize>(&mut self, count: usize, mut work: impl FnMut(usize)) {
        let Some(&group) = self.groups.first() else {
            return;
        };
        let room = &mut self.words[self.filled..self.rows][..WORDS * count];
        let mut number = count;
        let mut accepted = 0;
        self.source.run::<WORDS>(
            count,
            #[inline(always)]
            |words| {
                number = number
                    .checked_sub(1)
                    .expect("a source gives only the words that are asked for");
                work(number);
                for word in words {
                    // Up to 1 word in 16 is rejected, too many for a branch, so it is overwritten instead.
                    // SAFETY: `number` lets at most `WORDS × count` words get here, and `room` has as many places.
                    unsafe { *room.get_unchecked_mut(accepted) = word };
                    accepted += usize::from(group.accepts(word));
                }
            },
        );
        self.filled += accepted;
    }

    /// Draws the rest, and hands back the source.
    #[inline(always)]
    pub fn finish(mut self) -> W {
        while let turns @ 1.. = self.turns::<8>() {
            self.beside::<8>(turns, drop);
        }
        self.source
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::permute::dice::groups;

    struct OneTooMany;

    impl Words for OneTooMany {
        fn next_word(&mut self) -> u64 {
            u64::MAX
        }

        fn run<const N: usize>(&mut self, count: usize, mut visit: impl FnMut([u64; N])) {
            (0..=count).for_each(|_| visit([u64::MAX; N]));
        }
    }

    #[test]
    #[should_panic = "only the words that are asked for"]
    fn a_source_that_gives_too_many_words_cannot_write_past_the_room() {
        let groups = Vec::from_iter(groups(5, 5, |position| 5 - position));
        Draw::new(OneTooMany, &groups, &mut [0; 4], 4, 4).beside::<1>(4, drop);
    }
}
