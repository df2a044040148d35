//! The inner loop of a permutation test: sums of data over one rearrangement, with no copy of the data.

use yates::Error;
use yates::request::Stop;

use super::placements::Placements;
use super::refit::Refit;

/// What is computed from a row. The values have an entry for each item.
pub enum Terms<'a> {
    /// The row itself.
    Items,
    /// The sums of pairs of values over some positions.
    At {
        positions: &'a [u32],
        values: &'a [[f64; 2]],
    },
    Refit(Refit<'a>),
    Placements(Placements<'a>),
}

impl Terms<'_> {
    /// How many numbers a row of this length gives.
    pub fn results(&self, row_len: usize) -> usize {
        match self {
            Self::Items => row_len,
            Self::At { .. } => 2,
            Self::Refit(refit) => refit.results(row_len),
            Self::Placements(placements) => 2 * placements.columns,
        }
    }

    /// Writes the results of each row to `out`.
    pub fn reduce<T: Copy + Into<u32>>(
        &self,
        rows: &[T],
        row_len: usize,
        out: &mut [f64],
        stop: &Stop,
    ) -> Result<(), Error> {
        let each_row = rows
            .chunks(row_len)
            .zip(out.chunks_mut(self.results(row_len)));
        match self {
            Self::Items => {
                for (out, &item) in out.iter_mut().zip(rows) {
                    *out = f64::from(item.into());
                }
            }
            Self::At { positions, values } => {
                for (row, out) in each_row {
                    out.copy_from_slice(&sum(positions, |at| values[row[at].into() as usize]));
                }
            }
            Self::Placements(placements) => {
                let mut counts = Vec::new();
                each_row.for_each(|(row, out)| placements.write(row, &mut counts, out));
            }
            Self::Refit(refit) => refit.write(rows, row_len, out, stop)?,
        }
        stop.check()
    }
}

/// In four running sums, so that no addition waits for the last. The order depends on the row alone.
#[inline(always)]
fn sum(positions: &[u32], values_at: impl Fn(usize) -> [f64; 2]) -> [f64; 2] {
    let add = |one: [f64; 2], other: [f64; 2]| [one[0] + other[0], one[1] + other[1]];
    let mut sums = [[0.0; 2]; 4];
    let (fours, rest) = positions.as_chunks::<4>();
    for four in fours {
        for (sum, &position) in sums.iter_mut().zip(four) {
            *sum = add(*sum, values_at(position as usize));
        }
    }
    let last = rest.iter().map(|&position| values_at(position as usize));
    last.fold(add(add(sums[0], sums[1]), add(sums[2], sums[3])), add)
}
