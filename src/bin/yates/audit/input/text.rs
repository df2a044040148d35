//! Rows from text, as programs and spreadsheets write them.

use std::io::BufRead;

use rustc_hash::{FxHashMap, FxHashSet};
use yates::Card;
use yates::text::excerpt;

use super::format::refusal;
use super::records::Records;
use super::row::{FileRow, Kind, Place, Value};
use super::shown;
use super::{Fault, Rows};
use crate::audit::MAX_SIZE;

/// Ten, a suit's symbol and its variation selector.
const MAX_CARD_BYTES: usize = 8;
const MAX_REMEMBERED_WORDS: usize = 10_000;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

pub(super) fn read(mut records: Records<impl BufRead>, rows: &mut Rows) -> Result<(), Fault> {
    let mut splitter = Splitter::default();
    while rows.wants_more()
        && let Some(place) = records.advance()?
    {
        let text = shown(&records.text);
        if matches!(pieces(&text).next(), None | Some("#")) {
            continue;
        }
        if let Some(cause) = refusal(&text) {
            return Err(format!("{place}: {cause}").into());
        }
        if text.len() > 2 * MAX_SIZE && pieces(&text).nth(2 * MAX_SIZE).is_some() {
            return Err(format!(
                "{place}: there are too many values: an audit takes at most {MAX_SIZE}"
            )
            .into());
        }
        let mut row = splitter.row(place, inside_array(&text));
        if records.is_nested && has_equal_numbers(&row) {
            return Err(format!(
                "{place}: its lists share numbers, so they may be several rows: write one on each line"
            )
            .into());
        }
        if rows.may_take_a_title() {
            row.excerpt = Some(excerpt(&text));
            row.has_corner = text
                .trim_start_matches(['"', '\u{feff}'])
                .starts_with(SEPARATORS);
        }
        rows.add(row)?;
    }
    Ok(())
}

/// numpy's `array([3, 0, 1], dtype=uint8)` without its words.
fn inside_array(text: &str) -> &str {
    text.strip_prefix("array(")
        .and_then(|rest| rest.rsplit_once(']'))
        .map_or(text, |(inside, _)| inside)
}

fn has_equal_numbers(row: &FileRow) -> bool {
    let mut seen = FxHashSet::default();
    !row.values
        .iter()
        .filter_map(Value::number)
        .all(|number| seen.insert(number as i64))
}

/// Quotes and brackets come from spreadsheets, JSON lines and printed lists.
fn is_wrapping(letter: char) -> bool {
    letter.is_whitespace()
        || matches!(
            letter,
            '"' | '\'' | '[' | ']' | '(' | ')' | '{' | '}' | '\u{feff}' | '\u{200b}'
        )
}

/// The text between all gaps.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| is_wrapping(letter) || SEPARATORS.contains(&letter))
        .filter(|piece| !piece.is_empty())
}

/// The cells that aren't empty. Nothing in quotes ends one. Single quotes count only in a row
/// like numpy's `['Mary Ann' 'Bob']`, since elsewhere they are apostrophes.
fn cells(text: &str, ends_cell: impl Fn(char) -> bool) -> Vec<&str> {
    let has_single_quotes = ["' '", "\" '", "' \""].iter().any(|gap| text.contains(gap));
    let mut open_quote = None;
    let cells = text.split(|letter| {
        if open_quote == Some(letter) {
            open_quote = None;
        } else if open_quote.is_none() && (letter == '"' || letter == '\'' && has_single_quotes) {
            open_quote = Some(letter);
        }
        open_quote.is_none() && ends_cell(letter)
    });
    cells
        .map(|cell| cell.trim_matches(is_wrapping))
        .filter(|cell| pieces(cell).next().is_some())
        .collect()
}

fn number(piece: &str) -> Option<f64> {
    // Nan is a name.
    piece.parse().ok().filter(|number: &f64| number.is_finite())
}

#[derive(Default)]
struct Splitter {
    /// Reading a card is slow, and the same words come again and again.
    cards: FxHashMap<String, Option<Card>>,
}

impl Splitter {
    /// A cell of numbers or of cards holds several values. Any other is one label, such as `Mary Ann`.
    fn row<'a>(&mut self, place: Place, text: &'a str) -> FileRow<'a> {
        if let Some(values) = pieces(text)
            .map(|piece| number(piece).map(Value::Number))
            .collect()
        {
            return FileRow::new(place, values);
        }
        let mut row = FileRow::new(place, Vec::new());
        let mut parts = cells(text, |letter| SEPARATORS.contains(&letter));
        if parts.len() == 1 {
            parts = cells(text, |letter| {
                letter.is_whitespace() || SEPARATORS.contains(&letter)
            });
        }
        for cell in parts {
            let before = row.values.len();
            row.values
                .extend(pieces(cell).map(|piece| self.value(piece)));
            let count = |kind| {
                row.values[before..]
                    .iter()
                    .filter(|value| value.kind() == kind)
                    .count()
            };
            // A slip among cards is left on its own, so that an error can name it.
            let len = row.values.len() - before;
            if count(Kind::Number) < len && 2 * count(Kind::Card) <= len {
                row.values.truncate(before);
                row.values.push(Value::Word(cell.into(), None));
            }
            row.cells.push(row.values.len() - before);
        }
        row
    }

    fn value<'a>(&mut self, piece: &'a str) -> Value<'a> {
        number(piece).map_or_else(
            || Value::Word(piece.into(), self.card(piece)),
            Value::Number,
        )
    }

    fn card(&mut self, word: &str) -> Option<Card> {
        if word.len() > MAX_CARD_BYTES || word.contains(['.', '-']) {
            return None;
        }
        if let Some(&card) = self.cards.get(word) {
            return card;
        }
        if self.cards.len() == MAX_REMEMBERED_WORDS {
            self.cards.clear();
        }
        *self.cards.entry(word.into()).or_insert(word.parse().ok())
    }
}
