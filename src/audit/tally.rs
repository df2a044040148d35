//! Sums over rows, in memory that doesn't grow with their number.

use super::repeats::Repeats;

/// Up to this size the position table has a cell for each item and position.
const MAX_UNBINNED: usize = 128;
const BINS: usize = 64;

pub(super) const MAX_SIZE_TO_COUNT_ORDERS: usize = 8;

pub(super) struct Tally {
    pub size: usize,
    pub rows: u64,
    /// How many positions, and how many items, each bin of the table covers.
    pub bin_sizes: Vec<u64>,
    /// Position bin by item bin.
    pub table: Vec<u64>,
    /// How often each order came, if the size is small enough.
    pub orders: Vec<u64>,
    pub fixed_points: u64,
    pub cycles: u64,
    pub inversions: u128,
    pub rising: u64,
    pub inverse_rising: u64,
    /// The positions at which a row equals the one before it.
    pub agreements: u64,
    pub repeats: Repeats,
    bin_of: Vec<u8>,
    previous: Vec<u32>,
    inverse: Vec<u32>,
    seen: SeenSet,
}

impl Tally {
    pub fn new(size: usize) -> Self {
        let bins = if size <= MAX_UNBINNED { size } else { BINS };
        let bin_of: Vec<_> = (0..size).map(|at| (at * bins / size) as u8).collect();
        Self {
            size,
            rows: 0,
            bin_sizes: bin_of.chunk_by(u8::eq).map(|bin| bin.len() as u64).collect(),
            table: vec![0; bins * bins],
            orders: vec![0; if size <= MAX_SIZE_TO_COUNT_ORDERS { (1..=size).product() } else { 0 }],
            fixed_points: 0,
            cycles: 0,
            inversions: 0,
            rising: 0,
            inverse_rising: 0,
            agreements: 0,
            repeats: Repeats::new(size),
            bin_of,
            previous: Vec::new(),
            inverse: vec![0; size],
            seen: SeenSet::new(size),
        }
    }

    /// Adds a permutation of `0..size`.
    pub fn add(&mut self, row: &[u32]) {
        let bins = self.bin_sizes.len();
        // The row's number among all orders. It wraps above 20 items, where nothing uses it.
        let mut rank = 0u64;
        self.seen.clear();
        for (position, &item) in row.iter().enumerate() {
            let item = item as usize;
            self.table[usize::from(self.bin_of[position]) * bins + usize::from(self.bin_of[item])] += 1;
            self.fixed_points += u64::from(item == position);
            self.inverse[item] = position as u32;
            let smaller_to_come = (item - self.seen.insert(item)) as u64;
            self.inversions += u128::from(smaller_to_come);
            rank = rank.wrapping_mul((self.size - position) as u64).wrapping_add(smaller_to_come);
        }
        if let Some(count) = self.orders.get_mut(rank as usize) {
            *count += 1;
        }
        self.repeats.add(row, rank);
        // A rising sequence ends wherever the next item stands further left.
        self.rising += 1 + descents(&self.inverse);
        self.inverse_rising += 1 + descents(row);
        self.cycles += take_apart_cycles(&mut self.inverse);
        self.agreements +=
            row.iter().zip(&self.previous).filter(|(now, before)| now == before).count() as u64;
        row.clone_into(&mut self.previous);
        self.rows += 1;
    }

    /// The count of each cell of the table, and what fairness expects there.
    pub fn cells(&self) -> impl Iterator<Item = (f64, f64)> {
        let per_pair = self.rows as f64 / self.size as f64;
        let pairs = self
            .bin_sizes
            .iter()
            .flat_map(|positions| self.bin_sizes.iter().map(move |items| positions * items));
        self.table.iter().zip(pairs).map(move |(&count, pairs)| (count as f64, per_pair * pairs as f64))
    }
}

fn descents(row: &[u32]) -> u64 {
    row.windows(2).filter(|pair| pair[0] > pair[1]).count() as u64
}

/// Counts the cycles, and leaves `row` overwritten.
fn take_apart_cycles(row: &mut [u32]) -> u64 {
    const VISITED: u32 = u32::MAX;
    let mut cycles = 0;
    for start in 0..row.len() {
        cycles += u64::from(row[start] != VISITED);
        let mut at = start;
        while row[at] != VISITED {
            at = std::mem::replace(&mut row[at], VISITED) as usize;
        }
    }
    cycles
}

/// A bit set, with a Fenwick tree over its words to count the members below an item.
struct SeenSet {
    words: Vec<u64>,
    tree: Vec<u32>,
}

impl SeenSet {
    fn new(size: usize) -> Self {
        Self { words: vec![0; size.div_ceil(64)], tree: vec![0; size.div_ceil(64)] }
    }

    fn clear(&mut self) {
        self.words.fill(0);
        self.tree.fill(0);
    }

    /// Returns how many smaller items were in the set.
    fn insert(&mut self, item: usize) -> usize {
        let (word, bit) = (item / 64, 1 << (item % 64));
        let mut smaller = (self.words[word] & (bit - 1)).count_ones();
        self.words[word] |= bit;
        let mut node = word;
        while node > 0 {
            smaller += self.tree[node];
            node &= node - 1;
        }
        node = word + 1;
        while node < self.tree.len() {
            self.tree[node] += 1;
            node += node & node.wrapping_neg();
        }
        smaller as usize
    }
}
