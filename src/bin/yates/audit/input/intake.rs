//! Deciding from the first rows of a file how all are counted.

use std::collections::HashMap;

use super::checker::Checker;
use super::items::Items;
use super::row::{FileRow, Value};
use super::{Known, survey, titles};
use crate::audit::MAX_SIZE;
use crate::audit::draws::Draws;
use crate::audit::orders::Orders;
use crate::audit::outcome::Evidence;

/// So many fair rows agree on anything less than once in a million files.
const MIN_ROWS_TO_DOUBT: usize = 25;

pub(super) struct Intake {
    /// The columns that hold no items, in rising order.
    skipped: Vec<usize>,
    pub checker: Checker,
    pub evidence: Evidence,
    pub sample: Vec<Value<'static>>,
    pub warnings: Vec<String>,
}

impl Intake {
    /// Counts up to `max_rows` of `rows`.
    pub fn new(
        mut rows: Vec<FileRow<'static>>,
        known: Known,
        max_rows: u64,
        notice: &dyn Fn(String),
    ) -> Result<Self, String> {
        let header = rows
            .drain(..titles::count_titles(&rows, notice))
            .next_back();
        rows.truncate(max_rows.try_into().unwrap_or(usize::MAX));
        let skipped = remove_foreign_columns(&mut rows, header.as_ref())?;
        for column in skipped.iter().take(titles::MAX_TITLES) {
            notice(format!(
                "skipped column {} as an index, a date or the like",
                column + 1
            ));
        }

        let usual = usual(&rows);
        let items = items_of(&usual, known, notice)?;
        let take = usual[0].values.len();
        let mut checker = Checker::new(items, take, known.size.is_none());
        let numbered = rows
            .iter()
            .map(|row| checker.check(row, skipped.len()))
            .collect::<Result<Vec<_>, _>>()?;
        if checker.has_copies() && known.deck.is_none() {
            notice(
                "some items come more than once in every row, so their copies are told apart at random"
                    .into(),
            );
        }
        let mut evidence = evidence_for(&checker, &numbered, &hands(&rows[0].cells, &skipped));
        numbered.iter().for_each(|row| evidence.add(row));
        let warnings = doubts(&rows, &numbered, &evidence, &skipped);
        Ok(Self {
            skipped,
            checker,
            evidence,
            warnings,
            sample: rows.swap_remove(0).values,
        })
    }

    pub fn add(&mut self, mut row: FileRow) -> Result<(), String> {
        row.remove(&self.skipped);
        self.evidence
            .add(&self.checker.check(&row, self.skipped.len())?);
        Ok(())
    }
}

/// The rows that have the most common length, or of several the earliest.
fn usual<'a>(rows: &'a [FileRow]) -> Vec<&'a FileRow<'a>> {
    let mut counts = HashMap::<_, usize>::new();
    for row in rows {
        *counts.entry(row.values.len()).or_default() += 1;
    }
    let len = rows
        .iter()
        .rev()
        .map(|row| row.values.len())
        .max_by_key(|len| counts[len]);
    rows.iter()
        .filter(|row| Some(row.values.len()) == len)
        .collect()
}

/// Returns those columns, in rising order.
fn remove_foreign_columns(
    rows: &mut [FileRow<'static>],
    header: Option<&FileRow>,
) -> Result<Vec<usize>, String> {
    let first = *usual(rows).first().ok_or("there are no rows")?;
    let has_index = header.is_some_and(|header| titles::heads_an_index(header, first));
    let has_named_fields = header.is_some_and(|header| titles::names_the_fields(header, first));
    let mut skipped = Vec::from_iter(has_index.then_some(0));
    rows.iter_mut().for_each(|row| row.remove(&skipped));
    let typical = usual(rows);
    let foreign =
        titles::foreign_columns(&typical, survey::items_of_whole_rows(&typical).is_some());
    let is_in_every_row = |value: &Value| {
        typical
            .iter()
            .all(|row| foreign.iter().any(|&at| row.values[at] == *value))
    };
    let mut candidates = foreign
        .iter()
        .take(titles::MAX_TITLES)
        .map(|&at| &typical[0].values[at]);
    let constant = candidates
        .find(|value| is_in_every_row(value))
        .map(Value::quoted);
    rows.iter_mut().for_each(|row| row.remove(&foreign));

    // A word is no ball of a lottery, but in a deck it may be a card that is stuck.
    let rest = usual(rows);
    let are_balls =
        rest[0].values[0].number().is_some() && survey::items_of_whole_rows(&rest).is_none();
    if let Some(value) = constant.filter(|_| !are_balls && !has_named_fields) {
        return Err(format!(
            "every row has {value} apart from its other items: if that is a note, cut its column away; if it is \
             an item, it is stuck and the shuffle is unfair"
        ));
    }
    skipped.extend(foreign.iter().map(|column| column + usize::from(has_index)));
    Ok(skipped)
}

fn items_of(
    rows: &[&FileRow],
    Known { size, deck }: Known,
    notice: &dyn Fn(String),
) -> Result<Items, String> {
    let take = rows[0].values.len();
    let most = size.unwrap_or(MAX_SIZE);
    if take > most {
        let limit = if size.is_some() {
            "size is"
        } else {
            "an audit takes at most"
        };
        return Err(format!(
            "{}: there are {take} values, but {limit} {most}",
            rows[0].place
        ));
    }
    if let Some(deck) = deck {
        return Ok(Items::of_deck(deck));
    }
    if let Some(items) =
        survey::items_of_whole_rows(rows).filter(|_| size.is_none_or(|size| size == take))
    {
        return Ok(items);
    }
    let items = survey::items_of_draws(rows, size)?;
    if size.is_none() && items.size > take {
        notice(format!(
            "took the rows for draws from the {} items that were seen: give SIZE to catch one that never comes",
            items.size
        ));
    }
    Ok(items)
}

/// The lengths of a row's cells without the skipped columns, if they are several and one has several values.
fn hands(cells: &[usize], skipped: &[usize]) -> Vec<usize> {
    let mut columns = 0..;
    let kept = |&len: &usize| {
        columns
            .by_ref()
            .take(len)
            .filter(|column| skipped.binary_search(column).is_err())
            .count()
    };
    let hands: Vec<_> = cells.iter().map(kept).filter(|&len| len > 0).collect();
    if hands.len() > 1 && hands.iter().any(|&len| len > 1) {
        hands
    } else {
        Vec::new()
    }
}

/// What is to be kept for the tests that are valid for rows like these.
fn evidence_for(checker: &Checker, rows: &[Vec<u32>], hands: &[usize]) -> Evidence {
    let size = checker.items.size;
    let take = rows[0].len();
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
        return Evidence::Draws(Draws::new(size, &groups));
    }
    Evidence::Orders(Orders::new(size, checker.has_copies()))
}

/// What will fail the audit, and may yet be the file's form and not the shuffle's fault.
fn doubts(
    rows: &[FileRow],
    numbered: &[Vec<u32>],
    evidence: &Evidence,
    skipped: &[usize],
) -> Vec<String> {
    let size = evidence.table().items.len();
    let take = numbered[0].len();
    let mut doubts = Vec::new();
    if rows.len() < MIN_ROWS_TO_DOUBT || take == 1 {
        return doubts;
    }
    let is_constant = |&at: &usize| numbered.iter().all(|row| row[at] == numbered[0][at]);
    if let Some(at) = (0..take).find(is_constant) {
        let column = (0..)
            .filter(|column| !skipped.contains(column))
            .nth(at)
            .expect("the range is endless");
        let value = rows[0].values[at].quoted();
        doubts.push(format!(
            "column {} is always {value}: if that is no shuffled item, cut it away",
            column + 1
        ));
    }
    let sorted = survey::sorted_neighbours(numbered, size)
        .into_iter()
        .filter(|&is_sorted| is_sorted)
        .count();
    if matches!(evidence, Evidence::Orders(_)) && 2 * sorted >= take {
        doubts.push("the rows look sorted: if they are hands, put each in one cell".into());
    }
    doubts
}
