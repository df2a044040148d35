//! The inner loop of a permutation test: sums of data over each rearrangement, with no copy of the data.

mod enumeration;

use std::ops::Range;
use std::sync::Arc;

pub use self::enumeration::Enumeration;
use crate::error::require;
use crate::rows::{Source, Span, Width, unpack, with_width};
use crate::run::{Cost, Stage, on_current_pool};
use crate::workspace::{Stop, Workspace};
use crate::{Error, Permutations};

/// Rows that each say which item comes to each position.
pub enum Arrangements {
    Drawn(Permutations),
    Every(Enumeration),
    /// Two samples of this length. Row `i` leaves the first, and rotates the second by `i`.
    Rotations(usize),
}

/// What is computed from a row. The tables have an entry for each item.
#[derive(Clone, Copy)]
pub enum Terms<'a> {
    /// The row itself.
    Items,
    /// The sums of a table of `columns`, 1 to 3, over the first `positions`.
    Prefix { table: &'a [f64], columns: usize, positions: usize },
    /// The sum over the even positions.
    EveryOther(&'a [f64]),
    /// The sum of the products of the row's two halves.
    Products(&'a [f64]),
}

impl Arrangements {
    pub fn row_len(&self) -> usize {
        match self {
            Self::Drawn(permutations) => permutations.row_len(),
            Self::Every(enumeration) => enumeration.size(),
            Self::Rotations(len) => 2 * len,
        }
    }

    /// Fills `out` with the results of the rows from `start` on, in parallel on the current rayon pool.
    pub fn compute(&self, terms: Terms, start: u64, out: &mut [f64], stop: Arc<Stop>) -> Result<(), Error> {
        let results = match terms {
            Terms::Items => self.row_len(),
            Terms::Prefix { columns, .. } => columns,
            Terms::EveryOther(_) | Terms::Products(_) => 1,
        };
        require!(
            results > 0 && out.len().is_multiple_of(results),
            "out",
            "out is not a whole number of results"
        );
        let indexes = Span { start, count: Some((out.len() / results) as u64), end: None }.indexes()?;
        on_current_pool(Arc::new(Summing { rows: self, terms, results }), out, indexes, stop, |_| ())
            .map(drop)
    }

    fn write_listed(&self, start: u64, out: &mut [u32]) {
        match *self {
            Self::Drawn(_) => unreachable!("drawn rows are written packed"),
            Self::Every(ref enumeration) => enumeration.write(start, out),
            Self::Rotations(len) => {
                for (row, index) in out.chunks_exact_mut(2 * len).zip(start..) {
                    for (item, position) in row.iter_mut().zip(0..) {
                        *item = position;
                    }
                    row[len..].rotate_right((index % len as u64) as usize);
                }
            }
        }
    }
}

/// The stage whose chunks are pieces of the caller's results.
struct Summing<'a> {
    rows: &'a Arrangements,
    terms: Terms<'a>,
    /// For each row.
    results: usize,
}

impl<'a> Stage for Summing<'a> {
    type Chunk = &'a mut [f64];
    /// What has not been handed out.
    type Progress = &'a mut [f64];

    fn cost(&self) -> Cost {
        let len = self.rows.row_len();
        match self.rows {
            Arrangements::Drawn(rows) => Cost { held_bytes: 0, ..rows.cost(rows.packed_row_bytes()) },
            _ => Cost {
                block_rows: 1,
                least_rows: 1,
                work: len,
                cached_bytes: len * size_of::<u32>(),
                held_bytes: 0,
            },
        }
    }

    fn prepare(&self, rest: &mut &'a mut [f64], indexes: &Range<u64>, piece: &mut &'a mut [f64]) {
        let len = (indexes.end - indexes.start) as usize * self.results;
        *piece = rest.split_off_mut(..len).expect("the chunks add up to the buffer");
    }

    fn map(&self, indexes: Range<u64>, out: &mut &'a mut [f64], workspace: Workspace) -> Result<(), Error> {
        let items = (indexes.end - indexes.start) as usize * self.rows.row_len();
        if let Arrangements::Drawn(rows) = self.rows {
            let mut packed = workspace.borrow(items * rows.packed_width().bytes())?;
            rows.write(indexes.start, rows.packed_width(), &mut packed, workspace)?;
            self.reduce(&packed, rows.packed_width(), out);
        } else {
            let mut listed = workspace.borrow::<u32>(items)?;
            self.rows.write_listed(indexes.start, &mut listed);
            for item in listed.iter_mut() {
                *item = item.to_le();
            }
            self.reduce(bytemuck::cast_slice(&listed), Width::Four, out);
        }
        Ok(())
    }
}

impl Summing<'_> {
    fn reduce(&self, packed: &[u8], width: Width, out: &mut [f64]) {
        with_width!(width, N => {
            let rows = packed.as_chunks::<N>().0.chunks_exact(self.rows.row_len());
            for (row, out) in rows.zip(out.chunks_exact_mut(self.results)) {
                reduce_row(row, self.terms, out);
            }
        });
    }
}

#[inline(always)]
fn reduce_row<const N: usize>(row: &[[u8; N]], terms: Terms, out: &mut [f64]) {
    let at = |item: [u8; N]| unpack(item) as usize;
    match terms {
        Terms::Items => out.iter_mut().zip(row).for_each(|(out, &item)| *out = unpack(item).into()),
        Terms::Prefix { table, columns: 1, positions } => {
            out[0] = sum(&row[..positions], |item| [table[at(item)]])[0]
        }
        Terms::Prefix { table, columns: 2, positions } => {
            out.copy_from_slice(&sum(&row[..positions], |item| table.as_chunks::<2>().0[at(item)]));
        }
        Terms::Prefix { table, positions, .. } => {
            out.copy_from_slice(&sum(&row[..positions], |item| table.as_chunks::<3>().0[at(item)]));
        }
        Terms::EveryOther(table) => out[0] = sum(row.as_chunks::<2>().0, |[item, _]| [table[at(item)]])[0],
        Terms::Products(table) => {
            let (first, second) = row.split_at(row.len() / 2);
            out[0] = first.iter().zip(second).map(|(&one, &other)| table[at(one)] * table[at(other)]).sum();
        }
    }
}

/// In four running sums, so that no addition waits for the last. The order depends on the row alone.
#[inline(always)]
fn sum<T: Copy, const COLUMNS: usize>(
    items: &[T],
    values_of: impl Fn(T) -> [f64; COLUMNS],
) -> [f64; COLUMNS] {
    let add = |one: [f64; COLUMNS], other: [f64; COLUMNS]| {
        std::array::from_fn(|column| one[column] + other[column])
    };
    let (mut sums, (fours, rest)) = ([[0.0; COLUMNS]; 4], items.as_chunks::<4>());
    for four in fours {
        for (sum, &item) in sums.iter_mut().zip(four) {
            *sum = add(*sum, values_of(item));
        }
    }
    let total = add(add(sums[0], sums[1]), add(sums[2], sums[3]));
    rest.iter().fold(total, |total, &item| add(total, values_of(item)))
}
