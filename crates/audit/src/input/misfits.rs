//! Columns that don't fit the others. Each may be a rigged item as well as a date, so the user must say which.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Layout;
use super::columns::Columns;
use super::row::Row;
use crate::item::Item;

struct Column<'a> {
    number: usize,
    /// Each with the number of its row.
    items: Vec<(usize, &'a Item)>,
    distinct: FxHashSet<&'a Item>,
}

/// An error for the first column of these `rows` that doesn't fit, with the `--columns` that would.
pub(super) fn refuse_misfits(rows: &[Row], picked: &Columns, layout: Layout) -> Result<(), String> {
    // Fewer rows get no verdict anyway.
    let width = rows
        .iter()
        .map(|row| row.ends.len())
        .max()
        .filter(|_| rows.len() >= 20);
    let mut columns = Vec::new();
    for number in picked.below(width.unwrap_or(0)) {
        let cells = rows.iter().map(|row| row.cell(number)).enumerate();
        let items =
            Vec::from_iter(cells.flat_map(|(at, cell)| cell.iter().map(move |item| (at, item))));
        let distinct = items.iter().map(|&(_, item)| item).collect();
        // One stray value gets an error for its row.
        columns.extend((items.len() > 1).then_some(Column {
            number,
            items,
            distinct,
        }));
    }
    let take: usize = columns
        .iter()
        .map(|column| column.items.len() / rows.len())
        .sum();
    let mut first = None;
    let mut refuse = |columns: &mut Vec<Column>, cause, is_misfit: &dyn Fn(&Column) -> bool| {
        if !columns.iter().all(is_misfit) {
            let misfit = columns.iter().find(|column| is_misfit(column));
            first = first.or(misfit.map(|column| (column.number, column.items[0].0, cause)));
            columns.retain(|column| !is_misfit(column));
        }
    };
    let has_trend = |column: &Column| has_trend(column, rows.len());
    if !columns.is_empty() && columns.iter().all(has_trend) {
        return Err("the items count up or down from row to row, which is far from random".into());
    }
    refuse(&mut columns, "counts up or down", &has_trend);
    // Otherwise the user has said that all are items.
    if layout.columns.is_none() && layout.size != Some(take) {
        let is_patchy = |column: &Column| 10 * column.items.len() < 9 * rows.len();
        refuse(&mut columns, "is often empty", &is_patchy);
        refuse(&mut columns, "never changes", &|it| it.distinct.len() == 1);
        let numbers = |column: &Column| column.items.iter().filter_map(|it| it.1.number()).count();
        let all: usize = columns.iter().map(|column| column.items.len()).sum();
        let are_numbers = 2 * columns.iter().map(numbers).sum::<usize>() >= all;
        let is_other = |it: &Column| numbers(it) == if are_numbers { 0 } else { it.items.len() };
        refuse(&mut columns, "has another kind of value", &is_other);
        let strangers = strangers(&columns, rows.len(), layout.size);
        refuse(&mut columns, "has other values", &|it| {
            strangers.contains(&it.number)
        });
        let clashing = clashing(&columns)
            .filter(|_| layout.deck.is_none())
            .unwrap_or_default();
        refuse(&mut columns, "repeats items of its row", &|it| {
            clashing.contains(&it.number)
        });
    }
    let Some((number, row, cause)) = first else {
        return Ok(());
    };
    let fitting = Columns::of(columns.iter().map(|column| column.number));
    Err(format!(
        "column {}, which begins with {}, {cause}, so it doesn't fit the others. If it holds no items, add \
         --columns {fitting}. If it does, it is far from random",
        number + 1,
        rows[row].cell(number)[0].quoted()
    ))
}

/// Whether the rises and falls at some place of its cells differ by six standard deviations, each of which is at
/// most √((n + 1) / 3).
fn has_trend(column: &Column, rows: usize) -> bool {
    let width = ((column.items.len() + rows / 2) / rows).max(1);
    (0..width).any(|place| {
        let items = column.items[place..].iter().step_by(width).map(|it| it.1);
        let steps = items.clone().zip(items.skip(1));
        let lead: i64 = steps.map(|(one, next)| next.cmp(one) as i64).sum();
        lead.pow(2) > 12 * (rows as i64 + 1)
    })
}

/// The columns that have values beyond the size, or share hardly any. In draws from very many items, or beside
/// just one other column, sharing shows nothing. Then a column of items has about as many values as any.
fn strangers(columns: &[Column], rows: usize, size: Option<usize>) -> FxHashSet<usize> {
    let mut holders = FxHashMap::<_, usize>::default();
    for item in columns.iter().flat_map(|column| &column.distinct) {
        *holders.entry(item).or_default() += 1;
    }
    // The widest hand is like several columns.
    let widest = columns
        .iter()
        .map(|column| column.items.len())
        .fold(2 * rows, usize::max);
    let percent_shared = |column: &Column| {
        let is_shared = |item: &&&Item| holders[item] > 1 || column.items.len() == widest;
        100 * column.distinct.iter().filter(is_shared).count() / column.distinct.len()
    };
    let best = columns.iter().map(percent_shared).max().unwrap_or(0);
    let is_beyond = |column: &&Column, size: usize| {
        let is_above = |item: &&Item| item.number() > Some(size as i64);
        let kinds = FxHashSet::from_iter(column.distinct.iter().map(|item| item.lower_case()));
        kinds.len() > size + 1 || best < 50 && column.distinct.iter().all(is_above)
    };
    let is_outside = |column: &&Column| size.is_some_and(|size| is_beyond(column, size));
    let most = columns
        .iter()
        .filter(|it| !is_outside(it))
        .map(|it| it.distinct.len())
        .max();
    let is_stranger = |column: &&Column| match best {
        _ if is_outside(column) => true,
        50.. if columns.len() > 2 || widest > 2 * rows => 10 * percent_shared(column) < best,
        _ => Some(4 * column.distinct.len()) < most,
    };
    columns
        .iter()
        .filter(is_stranger)
        .map(|it| it.number)
        .collect()
}

/// The few columns without which no row has an item twice, such as the balls of a second drum. `None` if it takes
/// many, as in a shoe, or if there are only a slip or two.
fn clashing(columns: &[Column]) -> Option<Vec<usize>> {
    let mut found = Vec::new();
    while 2 * found.len() < columns.len().min(10) {
        let (mut holders, mut pairs) = (FxHashMap::default(), Vec::new());
        for Column { number, items, .. } in columns.iter().filter(|it| !found.contains(&it.number))
        {
            let earlier = items
                .iter()
                .filter_map(|item| holders.insert(item, *number));
            pairs.extend(earlier.map(|earlier| [earlier, *number]));
        }
        let mut partners = BTreeMap::<usize, usize>::new();
        for &number in FxHashSet::from_iter(&pairs).into_iter().flatten() {
            *partners.entry(number).or_default() += 1;
        }
        match partners.into_iter().max_by_key(|&(_, count)| count) {
            Some((worst, _)) if pairs.len() > 2 => found.push(worst),
            Some(_) => break,
            None => return Some(found),
        }
    }
    None
}
