//! From a file's rows to an audit. The first are held until they show what the items are. From then on, each is
//! counted and dropped.

use super::columns::Columns;
use super::items::Items;
use super::misfits::refuse_misfits;
use super::row::{Row, Vocabulary};
use super::titles::{MAX_TITLES, take_titles};
use super::{Fault, Layout};
use crate::MAX_SIZE;
use crate::duplicates::Duplicates;
use crate::item::Item;
use crate::outcome::{Audit, Evidence};

/// The rows that are held have this many items, unless they would be too few or too long.
const HELD_ITEMS: usize = 100_000;

pub(super) fn audit(
    rows: impl Iterator<Item = Result<Row, Fault>>,
    layout: Layout,
) -> Result<Audit, Fault> {
    let mut rows = rows.filter(|row| !row.as_ref().is_ok_and(|row| row.items.is_empty()));
    let (mut held, mut count) = (Vec::new(), 0);
    while (count < HELD_ITEMS || held.len() < 2 * MAX_TITLES)
        && count <= 2 * MAX_SIZE
        && let Some(row) = rows.next().transpose()?
    {
        count += row.items.len().max(row.ends.len());
        held.push(row);
    }
    let header = take_titles(&mut held, layout.inform).unwrap_or_default();
    // A header comes again where files were joined. But one that is only made of items may be a row.
    let name = header.items.iter().find(|item| item.number().is_none());
    let holds = |row: &Row, name| row.items != header.items && row.items.contains(name);
    let has_names = name.is_some_and(|name| !held.iter().any(|row| holds(row, name)));
    let is_header = |row: &Row| has_names && row.items == header.items;
    held.retain(|row| !is_header(row));
    held.truncate(layout.max_rows);
    let columns = columns_of(&header, held.first().ok_or("there are no rows")?, layout)?;
    refuse_misfits(&held, &columns, layout)?;

    let picked = |row: &Row| Row {
        items: Vec::from_iter(columns.ranges().map(|range| row.cells(range))).concat(),
        place: row.place,
        ends: Vec::new(),
    };
    let first_rows = Vec::from_iter(held.iter().map(picked));
    let mut lengths = Vec::from_iter(first_rows.iter().map(|row| row.items.len()));
    let take = *lengths.select_nth_unstable(held.len() / 2).1;
    let most = layout.size.unwrap_or(MAX_SIZE);
    if !(1..=most).contains(&take) {
        Err(format!(
            "a row has {take} values, but there are 1 to {most} items: pick them with --columns"
        ))?;
    }
    first_rows
        .iter()
        .try_for_each(|row| require_complete(row, take))?;
    let mut items = match layout.deck {
        Some(deck) => items_of(deck),
        None => Items::of(&first_rows, layout.size)?,
    };
    let kinds: Result<Vec<_>, _> = first_rows.iter().map(|row| items.kinds_of(row)).collect();
    let cells = columns.below(held[0].ends.len());
    let cells = Vec::from_iter(cells.map(|column| held[0].cell(column).len()));
    let mut evidence = Evidence::for_rows(&kinds?, items.size, &cells, items.has_copies())?;

    let mut duplicates = Duplicates::default();
    let later = rows.filter(|row| !row.as_ref().is_ok_and(is_header));
    for row in held.into_iter().map(Ok).chain(later).take(layout.max_rows) {
        let row = row?;
        let drawn = picked(&row);
        require_complete(&drawn, take)?;
        evidence.add(&items.numbers_of(&drawn)?);
        if row.items.len() > take {
            let left_out = (0..row.ends.len()).filter(|&column| !columns.contains(column));
            let label = Vec::from_iter(left_out.map(|column| row.cell(column)));
            duplicates.add(row.place, label, &drawn.items);
        }
    }
    duplicates.require_no_cause_of_failure(&evidence)?;
    let sample = first_rows[0].items.clone();
    Ok(Audit::of_file(layout.name, evidence, items.names, sample))
}

/// Those that the user has picked, or else all but our own index or that of pandas.
fn columns_of(header: &Row, row: &Row, layout: Layout) -> Result<Columns, String> {
    let name_of = |at| Vec::from_iter(header.cell(at).iter().map(Item::to_string)).join(" ");
    // R leaves a name out, so that the others stand above the wrong columns.
    let is_complete = header.ends.len() >= row.ends.len();
    let names = Vec::from_iter((0..header.ends.len()).filter(|_| is_complete).map(name_of));
    let is_index = |name: &str| matches!(&*name.to_lowercase(), "index" | "" | "unnamed: 0");
    match (layout.columns, &names[..]) {
        (Some(picks), _) => picks.resolve(&names, names.len().max(row.ends.len())),
        (_, [first, _, ..]) if is_index(first) && !names[1..].contains(&String::new()) => {
            Ok(Columns::all_from(1))
        }
        _ => Ok(Columns::all_from(0)),
    }
}

fn items_of(deck: &[(String, u32)]) -> Items {
    let mut cards = Vec::new();
    for (card, (_, copies)) in Vocabulary::new(Some(deck)).deck.into_iter().zip(deck) {
        cards.resize(cards.len() + *copies as usize, card);
    }
    let size = cards.len();
    Items::new(cards, size, false)
}

fn require_complete(row: &Row, take: usize) -> Result<(), String> {
    let is_damaged = |item: &Item| matches!(item, Item::Label(text) if text.contains('\u{fffd}'));
    let len = row.items.len();
    if row.items.iter().any(is_damaged) {
        return Err(row.fault("it is not UTF-8: save the file in that encoding"));
    } else if len != take {
        return Err(row.fault(format!("there are {len} values, but most rows have {take}")));
    }
    Ok(())
}
