//! Which tests are valid for rows that may have been sorted after they were drawn.

use rustc_hash::FxHashSet;

use super::draws::Draws;
use super::orders::Orders;
use super::outcome::Evidence;

impl Evidence {
    /// What is to be kept of rows like these first ones, in which copies have one number. `cells`
    /// are the lengths of a row's cells.
    pub fn for_rows(
        rows: &[Vec<usize>],
        size: usize,
        cells: &[usize],
        has_copies: bool,
    ) -> Result<Self, &'static str> {
        let take = rows[0].len();
        let hands = Vec::from_iter(cells.iter().copied().filter(|&len| len > 0));
        let has_hands = hands.len() > 1 && hands.len() < take;
        let mut joins = sorted_neighbours(rows, size);
        let mut end = 0;
        for len in &hands[..if has_hands { hands.len() - 1 } else { 0 }] {
            end += len;
            joins[end - 1] = false;
        }
        let runs = joins.split(|&is_joined| !is_joined);
        let groups = Vec::from_iter(runs.map(|run| run.len() + 1));
        if take < size || has_hands && groups == hands {
            return Ok(Self::Draws(Draws::new(size, &groups)));
        }
        // Rows that were hardly shuffled are few. So few in all as 20 get no verdict anyway.
        let are_varied =
            rows.len() > 20 && FxHashSet::from_iter(rows).len() > size.min(rows.len() / 2);
        if are_varied && 2 * groups.len() <= take {
            return Err(
                "the rows are made of sorted runs, so their order says nothing: if those are hands, put \
                 each in one cell, or pick one with --columns and give SIZE",
            );
        }
        Ok(Self::Orders(Orders::new(size, has_copies)))
    }
}

/// For each position but the first, whether it and the one before it are in some fixed order.
fn sorted_neighbours(rows: &[Vec<usize>], size: usize) -> Vec<bool> {
    let take = rows[0].len();
    let pairs = |position: usize| {
        rows.iter()
            .map(move |row| (row[position - 1], row[position]))
    };
    let is_monotonic = |position| {
        pairs(position).all(|(one, next)| one <= next)
            || pairs(position).all(|(one, next)| one >= next)
    };
    // An order of the user's own, as by suit, shows in that no two items ever change places.
    let never_turns = |position| {
        let seen = FxHashSet::from_iter(pairs(position));
        !seen
            .iter()
            .any(|&(one, next)| one < next && seen.contains(&(next, one)))
    };
    // Among fair rows, 18 pairs would at each position if there are 6 rows for each item. With 1.75 it is still
    // 1.5, so that most of 20 positions are without one about once in a million files.
    let is_clear = rows.len() >= 6 * size;
    if is_clear || 4 * rows.len() >= 7 * size && take >= 20 {
        let joins = Vec::from_iter((1..take).map(never_turns));
        if is_clear || 10 * joins.iter().filter(|&&is_joined| is_joined).count() >= 7 * take {
            return joins;
        }
    }
    (1..take).map(is_monotonic).collect()
}
