//! The inner loop of a permutation test: sums of data over one rearrangement, with no copy of the data.

use std::iter::zip;

use pyo3::FromPyObject;
use yates::Error;
use yates::request::Stop;

use super::Values;
use super::placements::Placements;
use super::refit::Refit;
use super::robust_t::t;

/// What is computed from a row. The attributes of a Python object tell which. Values are those of the items.
#[derive(FromPyObject)]
pub(super) enum Terms {
    /// Over some rising positions, s and q are the sums of pairs of values. With `variance` = [a, b], the
    /// result is s / √(q + a − b s²). `errors` are as for `robust_t`.
    At {
        positions: Values<u32>,
        values: Values<f64>,
        variance: [f64; 2],
        errors: [f64; 2],
    },
    /// The sum of the products of the row's two halves.
    Products {
        factors: Values<f64>,
    },
    Refit(Refit),
    Placements(Placements),
    /// The row itself.
    Items {
        size: usize,
    },
}

impl Terms {
    /// How many numbers a row of this length gives.
    pub fn results(&self, row_len: usize) -> usize {
        match self {
            Self::Items { size } => *size,
            Self::At { .. } | Self::Products { .. } => 1,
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
        let at = |item: T| item.into() as usize;
        let each_row = rows
            .chunks(row_len)
            .zip(out.chunks_mut(self.results(row_len)));
        match self {
            Self::Items { .. } => {
                for (out, &item) in out.iter_mut().zip(rows) {
                    *out = f64::from(item.into());
                }
            }
            Self::At {
                positions,
                values,
                variance: [a, b],
                errors,
            } => {
                let values = values.as_chunks().0;
                for (row, out) in each_row {
                    let [s, q] = if positions.len() == row_len {
                        sum(row, |item| values[at(item)])
                    } else {
                        sum(positions, |position| values[at(row[position as usize])])
                    };
                    out[0] = t(s, q + a - b * s * s, q + a, *errors);
                }
            }
            Self::Products { factors } => {
                for (row, out) in each_row {
                    let (first, second) = row.split_at(row_len / 2);
                    out[0] = products(first, second, |item| factors[at(item)]);
                }
            }
            Self::Placements(placements) => {
                let mut counts = Vec::new();
                each_row.for_each(|(row, out)| {
                    placements.write(&row[..placements.first], &mut counts, out)
                });
            }
            Self::Refit(refit) => refit.write(rows, row_len, out, stop)?,
        }
        stop.check()
    }
}

/// In running sums, as in `sum`.
#[inline(always)]
fn products<T: Copy>(first: &[T], second: &[T], value_of: impl Fn(T) -> f64) -> f64 {
    let ((first, last), (second, other_last)) = (first.as_chunks::<4>(), second.as_chunks::<4>());
    let mut sums = [0.0; 4];
    let mut add = |one: &[T], other: &[T]| {
        for (sum, (&one, &other)) in zip(&mut sums, zip(one, other)) {
            *sum += value_of(one) * value_of(other);
        }
    };
    zip(first, second).for_each(|(one, other)| add(one, other));
    add(last, other_last);
    sums.iter().sum()
}

/// In four running sums, so that no addition waits for the last. The order depends on the row alone.
#[inline(always)]
fn sum<T: Copy>(terms: &[T], values_of: impl Fn(T) -> [f64; 2]) -> [f64; 2] {
    let add = |one: [f64; 2], other: [f64; 2]| [one[0] + other[0], one[1] + other[1]];
    let mut sums = [[0.0; 2]; 4];
    let (fours, rest) = terms.as_chunks::<4>();
    for four in fours {
        for (sum, &term) in sums.iter_mut().zip(four) {
            *sum = add(*sum, values_of(term));
        }
    }
    let last = rest.iter().map(|&term| values_of(term));
    last.fold(add(add(sums[0], sums[1]), add(sums[2], sums[3])), add)
}
