//! Deals of named cards, as `yates deal --deck` writes them in CSV. A name is only text.

use std::io::BufRead;

use super::records::Records;
use super::row::{FileRow, Place, Value};
use super::shown;
use super::titles::MAX_TITLES;
use super::{Fault, Rows};
use crate::audit::MAX_SIZE;

/// The separator of the cells, if one of the first lines is a header such as `index,p1,p2`, and the cards are
/// named. Without a deck, only bars between the names show that.
pub(super) fn separator_in(start: &str, has_deck: bool) -> Option<char> {
    let mut lines = start.split(['\n', '\r']).filter(|line| !line.is_empty());
    let separator = lines
        .by_ref()
        .take(MAX_TITLES)
        .find_map(separator_of_header)?;
    (has_deck || lines.any(|line| line.contains('|'))).then_some(separator)
}

fn separator_of_header(line: &str) -> Option<char> {
    let line = line.replace(['"', ' '], "").to_ascii_lowercase();
    let hands = line.strip_prefix("index")?;
    let separator = hands
        .chars()
        .next()
        .filter(|letter| matches!(letter, ',' | ';' | '\t'))?;
    let is_of_a_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let has_only_names = hands
        .chars()
        .all(|letter| letter == separator || is_of_a_name(letter));
    has_only_names.then_some(separator)
}

pub(super) fn read(
    mut records: Records<impl BufRead>,
    separator: char,
    rows: &mut Rows,
) -> Result<(), Fault> {
    let mut is_past_header = false;
    while rows.wants_more()
        && let Some(place) = records.advance()?
    {
        let text = shown(&records.text);
        // A header comes again where two files were joined.
        if separator_of_header(&text).is_some() {
            is_past_header = true;
        } else if is_past_header && let Some(row) = row_of(place, &text, separator)? {
            rows.add(row)?;
        }
    }
    Ok(())
}

/// `None` if the line has no cards.
fn row_of(place: Place, text: &str, separator: char) -> Result<Option<FileRow<'_>>, String> {
    // No name has a quote in it, so each one opens or closes a cell.
    let mut is_quoted = false;
    let cells = text.split(|letter| {
        is_quoted ^= letter == '"';
        letter == separator && !is_quoted
    });
    let hands = cells.skip(1).map(|cell| cell.trim().trim_matches('"'));
    let mut row = FileRow::new(place, Vec::new());
    for hand in hands.filter(|hand| !hand.is_empty()) {
        let names = hand.strip_prefix('\'').unwrap_or(hand).split('|');
        let before = row.values.len();
        let values = names.map(|name| Value::Word(name.trim().into(), None));
        row.values.extend(values.take(MAX_SIZE + 1));
        row.cells.push(row.values.len() - before);
        if row.values.len() > MAX_SIZE {
            return Err(format!(
                "{place}: there are too many values: an audit takes at most {MAX_SIZE}"
            ));
        }
    }
    Ok((!row.values.is_empty()).then_some(row))
}

/// Turns the numbers of a row into cards of `deck`. In an array they are codes, and in a text names.
pub(super) fn name_the_numbers(row: &mut FileRow, deck: &[(String, u32)]) {
    for value in &mut row.values {
        let Some(number) = value.number() else {
            continue;
        };
        let is_code = matches!(row.place, Place::Row(_)) && number >= 0.0 && number.fract() == 0.0;
        let kind = deck.get(number as usize).filter(|_| is_code);
        let name = kind.map_or_else(|| value.to_string(), |(name, _)| name.clone());
        *value = Value::Word(name.into(), None);
    }
}
