//! Deciding from the first rows of a file how all are counted.

use super::checker::Checker;
use super::items::Items;
use super::row::{Row, Value};
use super::{survey, titles};
use crate::audit::{Draws, MAX_SIZE, Orders, Sums};

pub(super) struct Counter {
    /// The columns that hold no items, in rising order.
    skipped: Vec<usize>,
    pub checker: Checker,
    pub sums: Sums,
    pub sample: Vec<Value<'static>>,
}

impl Counter {
    /// Counts up to `max_rows` of `rows`. `size` is the number of items, if the user has given it.
    pub fn new(
        mut rows: Vec<Row<'static>>,
        size: Option<usize>,
        max_rows: u64,
        notice: &dyn Fn(String),
    ) -> Result<Self, String> {
        let header = rows.drain(..titles::count_titles(&rows, notice)).next_back();
        rows.truncate(max_rows.try_into().unwrap_or(usize::MAX));
        let first = rows.first().ok_or("there are no rows")?;
        let mut skipped = Vec::new();
        if header.is_some_and(|header| titles::heads_an_index(&header, first)) {
            skipped.push(0);
            rows.iter_mut().for_each(|row| row.remove(&[0]));
        }
        // Whole rows have no other columns, whatever a biased shuffle makes theirs look like.
        let mut whole = survey::items_of_whole_rows(&like_the_first(&rows));
        if whole.is_none() {
            let (foreign, shift) = (titles::foreign_columns(&like_the_first(&rows)), skipped.len());
            rows.iter_mut().for_each(|row| row.remove(&foreign));
            skipped.extend(foreign.iter().map(|column| column + shift));
            whole = survey::items_of_whole_rows(&like_the_first(&rows));
        }
        for column in skipped.iter().take(titles::MAX_TITLES) {
            notice(format!("skipped column {} as an index, a date or the like", column + 1));
        }

        let items = items_of(&rows, whole, size, notice)?;
        let mut checker = Checker::new(items, rows[0].values.len(), size.is_none());
        let numbered =
            rows.iter().map(|row| checker.check(row, skipped.len())).collect::<Result<Vec<_>, _>>()?;
        let mut sums = sums_for(&checker, &numbered, &hands(&rows[0].cells, &skipped), notice);
        numbered.iter().for_each(|row| sums.add(row));
        Ok(Self { skipped, checker, sums, sample: rows.swap_remove(0).values })
    }

    pub fn add(&mut self, mut row: Row) -> Result<(), String> {
        row.remove(&self.skipped);
        self.sums.add(&self.checker.check(&row, self.skipped.len())?);
        Ok(())
    }
}

fn items_of(
    rows: &[Row],
    whole: Option<Items>,
    size: Option<usize>,
    notice: &dyn Fn(String),
) -> Result<Items, String> {
    let (take, most) = (rows[0].values.len(), size.unwrap_or(MAX_SIZE));
    if take > most {
        let limit = if size.is_some() { "size is" } else { "an audit takes at most" };
        return Err(format!("{}: there are {take} values, but {limit} {most}", rows[0].place));
    }
    if let Some(items) = whole.filter(|_| size.is_none_or(|size| size == take)) {
        return Ok(items);
    }
    let items = survey::items_of_draws(&like_the_first(rows), size, notice)?;
    if size.is_none() && items.size > take {
        notice(format!(
            "took the rows for draws from the {} items that were seen: give SIZE to catch one that never comes",
            items.size
        ));
    }
    Ok(items)
}

fn like_the_first<'a>(rows: &'a [Row]) -> Vec<&'a Row<'a>> {
    rows.iter().filter(|row| row.values.len() == rows[0].values.len()).collect()
}

/// The lengths of a row's cells without the skipped columns, if they are several and one has several values.
fn hands(cells: &[usize], skipped: &[usize]) -> Vec<usize> {
    let mut columns = 0..;
    let kept = |&len: &usize| {
        columns.by_ref().take(len).filter(|column| skipped.binary_search(column).is_err()).count()
    };
    let hands: Vec<_> = cells.iter().map(kept).filter(|&len| len > 0).collect();
    if hands.len() > 1 && hands.iter().any(|&len| len > 1) { hands } else { Vec::new() }
}

/// The sums for the tests that are valid for rows like these.
fn sums_for(checker: &Checker, rows: &[Vec<u32>], hands: &[usize], notice: &dyn Fn(String)) -> Sums {
    let (size, take) = (checker.items.size, rows[0].len());
    let mut joins = survey::sorted_neighbours(rows, size);
    let mut end = 0;
    for len in &hands[..hands.len().saturating_sub(1)] {
        end += len;
        joins[end - 1] = false;
    }
    let mut groups = vec![1];
    for joins in joins {
        match groups.last_mut() {
            Some(len) if joins => *len += 1,
            _ => groups.push(1),
        }
    }
    if take < size || groups == hands && !checker.has_copies() {
        return Sums::Draws(Draws::new(size, &groups));
    }
    if rows.len() >= 20 && size > 2 && 2 * groups.len() <= size {
        notice(
            "the rows look sorted, which is unfair unless they are hands: then put each in one cell".into(),
        );
    }
    if checker.has_copies() {
        notice(
            "some items come more than once in every row, so their copies are told apart at random".into(),
        );
    }
    Sums::Orders(Orders::new(size, checker.has_copies()))
}
