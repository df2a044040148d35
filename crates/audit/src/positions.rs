//! How often each item lands at each position.

use super::findings::{MIN_PER_CELL, MIN_ROWS, chi_squared};

/// Up to this many, each item and each position has a bin of its own.
const MAX_UNBINNED: usize = 128;
const BINS: usize = 64;

pub(super) struct PositionTable {
    pub rows: u64,
    pub positions: Bins,
    pub items: Bins,
    /// Position bin by item bin.
    counts: Vec<u64>,
}

pub(super) struct Bins {
    /// How many positions or items each bin covers.
    pub bin_sizes: Vec<u64>,
    bin_of: Vec<u8>,
}

impl Bins {
    /// No bin divides one of the `groups`, which are given by their lengths.
    fn new(groups: &[usize]) -> Self {
        let bins = if groups.len() <= MAX_UNBINNED {
            groups.len()
        } else {
            BINS
        };
        let members = |(group, &len)| std::iter::repeat_n((group * bins / groups.len()) as u8, len);
        let bin_of: Vec<_> = (0usize..).zip(groups).flat_map(members).collect();
        let sizes = bin_of.chunk_by(u8::eq).map(|bin| bin.len() as u64);
        let bin_sizes = sizes.collect();
        Self { bin_sizes, bin_of }
    }

    pub fn len(&self) -> usize {
        self.bin_of.len()
    }

    fn smallest_bin(&self) -> f64 {
        self.bin_sizes.iter().copied().fold(u64::MAX, u64::min) as f64
    }
}

impl PositionTable {
    /// `groups` are the lengths of the runs of positions within which the order says nothing.
    pub fn new(size: usize, groups: &[usize]) -> Self {
        let positions = Bins::new(groups);
        let items = Bins::new(&vec![1; size]);
        Self {
            rows: 0,
            counts: vec![0; positions.bin_sizes.len() * items.bin_sizes.len()],
            positions,
            items,
        }
    }

    pub fn add(&mut self, row: &[u32]) {
        let bins = self.items.bin_sizes.len();
        for (&position_bin, &item) in self.positions.bin_of.iter().zip(row) {
            self.counts[usize::from(position_bin) * bins
                + usize::from(self.items.bin_of[item as usize])] += 1;
        }
        self.rows += 1;
    }

    /// The count of each cell, and what fairness expects there.
    pub fn cells(&self) -> impl Iterator<Item = (f64, f64)> {
        let per_pair = self.rows as f64 / self.items.len() as f64;
        let item_bins = &self.items.bin_sizes;
        let pairs_of = |positions: u64| item_bins.iter().map(move |items| positions * items);
        let pairs = self.positions.bin_sizes.iter().copied().flat_map(pairs_of);
        let cells = self.counts.iter().zip(pairs);
        cells.map(move |(&count, pairs)| (count as f64, per_pair * pairs as f64))
    }

    /// Refuses a test that needs more rows, or any test of a single item.
    pub fn needs(&self, rows: f64) -> Result<(), String> {
        let rows = rows.max(MIN_ROWS).ceil() as u64;
        match self.items.len() {
            1 => Err("one item has only one order".into()),
            _ if self.rows < rows => Err(format!("needs {rows} rows")),
            _ => Ok(()),
        }
    }

    /// Tests whether the items, however often each was drawn, are spread evenly over the positions.
    pub fn p_value(&self) -> Result<f64, String> {
        let n = self.items.len() as f64;
        let take = self.positions.len() as f64;
        let position_bins = self.positions.bin_sizes.len();
        let item_bins = self.items.bin_sizes.len();
        match (position_bins, item_bins) {
            (1, 2..) if take == 1.0 => return Err("a draw has only one position".into()),
            (1, 2..) => return Err("the draws are sorted".into()),
            _ => self.needs(
                MIN_PER_CELL * n / self.positions.smallest_bin() / self.items.smallest_bin(),
            )?,
        }
        let drawn: Vec<u64> = (0..item_bins)
            .map(|bin| self.counts[bin..].iter().step_by(item_bins).sum())
            .collect();
        let deviations = self.cells().enumerate().map(|(cell, (count, expected))| {
            let share = self.positions.bin_sizes[cell / item_bins] as f64 / take;
            let deviation = count - share * drawn[cell % item_bins] as f64;
            // No row holds an item twice, which inflates Pearson's sum by n / (n − 1).
            (deviation, expected * n / (n - 1.0))
        });
        let freedom = (position_bins - 1) * (item_bins - 1);
        Ok(chi_squared(deviations, freedom))
    }
}
