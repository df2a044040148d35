//! The inner loop of a permutation test: sums of data over one rearrangement, with no copy of the data.

/// What is computed from a row. The tables have an entry for each item.
#[derive(Clone, Copy)]
pub enum Terms<'a> {
    /// The row itself.
    Items,
    /// The sums of a table of `columns`, 1 to 3, over the first `positions`.
    Prefix {
        table: &'a [f64],
        columns: usize,
        positions: usize,
    },
    /// The sums of a table of two columns over some positions.
    At {
        positions: &'a [u32],
        table: &'a [[f64; 2]],
    },
    /// The sum over the even positions.
    EveryOther(&'a [f64]),
    /// The sum of the products of the row's two halves.
    Products(&'a [f64]),
    /// Sums of the row's values, and then of their squares. Each has a weight for every position.
    Weighted {
        values: &'a [f64],
        weights: &'a [f64],
        square_weights: &'a [f64],
    },
}

impl Terms<'_> {
    /// How many numbers a row of this length gives.
    pub fn results(self, row_len: usize) -> usize {
        match self {
            Self::Items => row_len,
            Self::Prefix { columns, .. } => columns,
            Self::At { .. } => 2,
            Self::EveryOther(_) | Self::Products(_) => 1,
            Self::Weighted {
                weights,
                square_weights,
                ..
            } => (weights.len() + square_weights.len()) / row_len,
        }
    }

    /// Writes the results of one row to `out`. `gathered` is scratch space.
    #[inline(always)]
    pub fn reduce<T: Copy + Into<u32>>(self, row: &[T], gathered: &mut Vec<f64>, out: &mut [f64]) {
        let at = |item: T| item.into() as usize;
        match self {
            Self::Items => {
                for (out, &item) in out.iter_mut().zip(row) {
                    *out = f64::from(item.into());
                }
            }
            Self::Prefix {
                table,
                columns: 1,
                positions,
            } => out[0] = sum(&row[..positions], |item| [table[at(item)]])[0],
            Self::Prefix {
                table,
                columns: 2,
                positions,
            } => {
                out.copy_from_slice(&sum(&row[..positions], |item| {
                    table.as_chunks::<2>().0[at(item)]
                }));
            }
            Self::Prefix {
                table, positions, ..
            } => {
                out.copy_from_slice(&sum(&row[..positions], |item| {
                    table.as_chunks::<3>().0[at(item)]
                }));
            }
            Self::At { positions, table } => {
                out.copy_from_slice(&sum(
                    positions,
                    |position| table[at(row[position as usize])],
                ));
            }
            Self::EveryOther(table) => {
                out[0] = sum(row.as_chunks::<2>().0, |[item, _]| [table[at(item)]])[0]
            }
            Self::Products(table) => {
                let (first, second) = row.split_at(row.len() / 2);
                out[0] = first
                    .iter()
                    .zip(second)
                    .map(|(&one, &other)| table[at(one)] * table[at(other)])
                    .sum();
            }
            Self::Weighted {
                values,
                weights,
                square_weights,
            } => {
                gathered.clear();
                gathered.extend(row.iter().map(|&item| values[at(item)]));
                let (sums, square_sums) = out.split_at_mut(weights.len() / row.len());
                for (sum, weights) in sums.iter_mut().zip(weights.chunks_exact(row.len())) {
                    *sum = dot(weights, gathered, |value| value);
                }
                for (sum, weights) in square_sums
                    .iter_mut()
                    .zip(square_weights.chunks_exact(row.len()))
                {
                    *sum = dot(weights, gathered, |value| value * value);
                }
            }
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
    let mut sums = [[0.0; COLUMNS]; 4];
    let (fours, rest) = items.as_chunks::<4>();
    for four in fours {
        for (sum, &item) in sums.iter_mut().zip(four) {
            *sum = add(*sum, values_of(item));
        }
    }
    let total = add(add(sums[0], sums[1]), add(sums[2], sums[3]));
    rest.iter()
        .fold(total, |total, &item| add(total, values_of(item)))
}

/// In eight running sums, which the compiler keeps in vectors.
#[inline(always)]
fn dot(weights: &[f64], values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (weight_eights, last_weights) = weights.as_chunks::<8>();
    let (value_eights, last_values) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (weights, values) in weight_eights.iter().zip(value_eights) {
        for lane in 0..8 {
            sums[lane] += weights[lane] * term(values[lane]);
        }
    }
    let last = last_weights.iter().zip(last_values);
    sums.into_iter()
        .chain(last.map(|(weight, &value)| weight * term(value)))
        .sum()
}
