//! What a file holds beside its items: titles above them, and columns such as an index or a date.

use std::collections::{HashMap, HashSet};

use super::row::{FileRow, Kind, Value};

pub(super) const MAX_TITLES: usize = 20;

/// From this size on, a first row in rising order is a header far more often than chance: 1 in 5,040.
const MIN_SIZE_TO_SKIP_NUMBERING: usize = 7;

/// A column of fair items rises through this many rows once in 3.6 million files.
const MIN_ROWS_TO_JUDGE_A_COLUMN: usize = 10;

/// How many of the first rows are titles or headers. At least one row is left.
pub(super) fn count_titles(rows: &[FileRow], notice: &dyn Fn(String)) -> usize {
    let Some((last, earlier)) = rows.split_last() else {
        return 0;
    };
    let later_values = || rows[rows.len() / 2..].iter().flat_map(|row| &row.values);
    let known: HashSet<_> = later_values()
        .filter_map(Value::word)
        .map(str::to_lowercase)
        .collect();
    let has_cards = later_values().any(|value| value.kind() == Kind::Card);
    let is_stranger = |value: &&Value| {
        value
            .word()
            .is_some_and(|word| !known.contains(&word.to_lowercase()))
            && !(has_cards && value.kind() == Kind::Card)
    };
    let mut has_numbering = false;
    for (count, row) in earlier.iter().enumerate() {
        let Some(text) = &row.excerpt else {
            return count;
        };
        let strangers = row.values.iter().filter(is_stranger).count();
        let others = row.values.len() - strangers;
        // A row's date is a stranger too.
        let is_like_a_row = others > 0
            && row
                .values
                .iter()
                .map(Value::kind)
                .eq(last.values.iter().map(Value::kind));
        let is_title = strangers > 0 && 2 * strangers >= others && !is_like_a_row;
        let is_numbering = !has_numbering && numbers_the_columns(row, others);
        let has_a_name_too = strangers > 0 && others > 2;
        let looks_like_a_header =
            row.has_corner || others >= MIN_SIZE_TO_SKIP_NUMBERING || has_a_name_too;
        let is_header = is_numbering && looks_like_a_header;
        if !is_title && !is_header {
            if is_numbering {
                notice(format!(
                    "counted {} as a row: if it only numbers the columns, remove it",
                    row.place
                ));
            }
            return count;
        }
        has_numbering |= is_numbering;
        notice(format!("skipped {} as a title: {text}", row.place));
    }
    earlier.len()
}

/// Whether the row has `count` numbers, which count up from 0 or 1.
fn numbers_the_columns(row: &FileRow, count: usize) -> bool {
    let numbers: Vec<_> = row.values.iter().filter_map(Value::number).collect();
    count > 1
        && numbers.len() == count
        && matches!(numbers[0], 0.0 | 1.0)
        && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
}

/// Whether `header` leaves the first column of `row` unnamed, or names it as our own CSV does.
pub(super) fn heads_an_index(header: &FileRow, row: &FileRow) -> bool {
    let is_unnamed = header.has_corner && header.values.len() < row.values.len();
    let is_named = header.values[0]
        .word()
        .is_some_and(|name| name.eq_ignore_ascii_case("index"));
    if row.values.len() < 2 {
        return false;
    }
    let is_our_index = is_named && row.values[0].kind() == Kind::Number;
    is_unnamed || is_our_index
}

/// Whether `header` names each cell of `row`, and not just by its place, as `card 53` would.
pub(super) fn names_the_fields(header: &FileRow, row: &FileRow) -> bool {
    let is_name = |value: &Value| {
        value
            .word()
            .is_some_and(|word| !word.contains(char::is_numeric))
    };
    header.values.len() == row.cells.len() && header.values[1..].iter().any(is_name)
}

/// The columns that hold no items, in rising order. The rows are equally long.
///
/// A column isn't among them just because it looks unfair. So if the rows `are_whole`, each with the same
/// values, it must differ in kind from most others, as a word does from numbers.
pub(super) fn foreign_columns(rows: &[&FileRow], are_whole: bool) -> Vec<usize> {
    let width = rows[0].values.len();
    if rows.len() < MIN_ROWS_TO_JUDGE_A_COLUMN {
        return Vec::new();
    }
    let column = |at: usize| rows.iter().map(move |row| &row.values[at]);
    let is_mostly = |kind| {
        let of_kind = rows
            .iter()
            .flat_map(|row| &row.values)
            .filter(|value| value.kind() == kind);
        2 * of_kind.count() > rows.len() * width
    };
    let main_kind = [Kind::Number, Kind::Card]
        .into_iter()
        .find(|&kind| is_mostly(kind));
    let is_foreign =
        |value: &Value| main_kind.is_some_and(|kind| value.kind() != kind) && !is_joker(value);
    let has_other_kind = |at| column(at).all(is_foreign);

    // An index starts again where two files were joined.
    let counts_the_rows = |at| {
        let steps = column(at)
            .zip(column(at).skip(1))
            .filter_map(|(one, next)| Some(next.number()? - one.number()?));
        let enough = rows.len() - 1 - rows.len() / 20;
        steps
            .clone()
            .filter(|&step| step > 0.0)
            .count()
            .max(steps.filter(|&step| step < 0.0).count())
            >= enough
    };

    let mut uses = HashMap::<_, usize>::new();
    for word in rows
        .iter()
        .flat_map(|row| &row.values)
        .filter_map(Value::word)
    {
        *uses.entry(word).or_default() += 1;
    }
    let lone_words = |at| {
        column(at)
            .filter_map(Value::word)
            .filter(|word| uses[word] == 1)
            .count()
    };
    let has_items_that_recur = (0..width).any(|at| 2 * lone_words(at) < rows.len());
    let names_the_rows = |at| has_items_that_recur && 10 * lone_words(at) >= 9 * rows.len();

    let labels_the_rows = |at| !are_whole && (counts_the_rows(at) || names_the_rows(at));

    let foreign: Vec<_> = (0..width)
        .filter(|&at| has_other_kind(at) || labels_the_rows(at))
        .collect();
    if 2 * foreign.len() <= width {
        foreign
    } else {
        Vec::new()
    }
}

fn is_joker(value: &Value) -> bool {
    value
        .word()
        .map(str::to_lowercase)
        .is_some_and(|word| word.contains("joker") || ["x", "jk", "🃏"].contains(&&*word))
}
