//! The lines above a file's rows: titles, and last of them perhaps a header.

use rustc_hash::FxHashMap;

use super::row::Row;
use crate::item::Item;

pub(super) const MAX_TITLES: usize = 20;

/// Takes the titles off `rows`, and gives the last. At least one row is left.
pub(super) fn take_titles(rows: &mut Vec<Row>, inform: fn(String)) -> Option<Row> {
    let later = &rows[rows.len() / 2..];
    let mut uses = FxHashMap::<_, usize>::default();
    for item in later.iter().flat_map(|row| &row.items) {
        *uses.entry(item.lower_case()).or_default() += 1;
    }
    // Twice is too seldom, since a header comes again where files were joined.
    let is_usual =
        |item: &Item| !matches!(item, Item::Label(_)) || uses.get(&item.lower_case()) > Some(&2);
    let has_usual = |row: &Row, column| row.cell(column).first().is_some_and(is_usual);
    // A column of dates doesn't tell a row from a title, since each is new.
    let usual_in = |column| later.iter().filter(|row| has_usual(row, column)).count();
    let columns = 0..later.get(later.len() / 2)?.ends.len();
    let telling = Vec::from_iter(columns.filter(|&at| 10 * usual_in(at) >= 9 * later.len()));

    let mut count = 0;
    while count < MAX_TITLES.min(rows.len() - 1) && rows[0].place.0 == "line" {
        let row = &rows[count];
        let recurs =
            |item: &Item| uses.contains_key(&item.lower_case()) || later.len() < MAX_TITLES;
        let is_numbered = numbers_the_columns(
            row,
            row.items.iter().all(|item| is_usual(item) && recurs(item)),
        );
        let is_header = is_numbered || row.items[0].lower_case() == Item::Label("index".into());
        let alike = telling.iter().filter(|&&at| has_usual(row, at)).count();
        if !is_header && (telling.is_empty() || 2 * alike > telling.len()) {
            break;
        }
        inform(format!(
            "skipped line {} as a title or header: it begins with {}",
            row.place.1,
            row.items[0].quoted()
        ));
        count += 1;
        if is_header {
            break;
        }
    }
    rows.drain(..count).next_back()
}

/// Whether the numbers in a row, or at the ends of its words, count up from 0 or 1, and are too many for chance.
/// Seven items are in order once in 5,040 rows.
fn numbers_the_columns(row: &Row, has_only_items: bool) -> bool {
    let number_of = |item: &Item| {
        let text = item.to_string();
        text.rsplit(|letter: char| !letter.is_ascii_digit())
            .next()?
            .parse::<usize>()
            .ok()
    };
    let numbers = Vec::from_iter(row.items.iter().filter_map(number_of));
    let is_enough =
        numbers.len() >= 7 || numbers.len() > 1 && (!has_only_items || row.cell(0).is_empty());
    is_enough
        && numbers[0] <= 1
        && numbers
            .windows(2)
            .all(|pair| pair[1].wrapping_sub(pair[0]) == 1)
}
