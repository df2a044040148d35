//! Rows from text, as programs and spreadsheets write them.

use std::io::{self, BufRead};

use rustc_hash::FxHashMap;

use super::row::{Kind, Place, Row, Value};
use super::{Fault, Rows};
use crate::Card;
use crate::audit::MAX_SIZE;
use crate::error::excerpt;
use crate::files::shown;

/// Room for the longest row in numpy's default text format, which has 25 characters for a value.
const MAX_LINE_BYTES: usize = 32 * MAX_SIZE;

/// Ten, a suit's symbol and its variation selector.
const MAX_CARD_BYTES: usize = 8;
const MAX_REMEMBERED_WORDS: usize = 10_000;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

pub(super) fn read(mut input: impl BufRead, rows: &mut Rows) -> Result<(), Fault> {
    let (mut bytes, mut number, mut splitter) = (Vec::new(), 0, Splitter::default());
    while rows.wants_more() && next_line(&mut input, &mut bytes)? {
        number += 1;
        let place = Place::Line(number);
        if bytes.len() > MAX_LINE_BYTES {
            return Err(format!("{place}: it is longer than {MAX_LINE_BYTES} bytes").into());
        }
        let text = shown(&bytes);
        match pieces(&text).next() {
            None | Some("#") => continue,
            Some(piece) if piece.starts_with('{') && text.contains("\":") => {
                return Err(
                    format!("{place}: a JSON object is no row: write CSV, or a list on each line").into()
                );
            }
            Some(_) => {}
        }
        if text.len() > 2 * MAX_SIZE && pieces(&text).nth(2 * MAX_SIZE).is_some() {
            return Err(
                format!("{place}: there are too many values: an audit takes at most {MAX_SIZE}").into()
            );
        }
        let mut row = splitter.row(place, &text);
        if rows.may_take_a_title() {
            row.excerpt = Some(excerpt(&text));
            row.has_corner = text.trim_start_matches(['"', '\u{feff}']).starts_with(SEPARATORS);
        }
        rows.add(row)?;
    }
    Ok(())
}

/// Quotes and brackets come from spreadsheets, JSON lines and printed lists.
fn is_wrapping(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '"' | '\'' | '[' | ']' | '(' | ')' | '\u{feff}' | '\u{200b}')
}

/// The text between all gaps.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| is_wrapping(letter) || SEPARATORS.contains(&letter)).filter(|piece| !piece.is_empty())
}

/// The cells that aren't empty. Nothing between double quotes ends one.
fn cells(text: &str, ends_cell: impl Fn(char) -> bool) -> Vec<&str> {
    let mut is_quoted = false;
    let cells = text.split(|letter| {
        is_quoted ^= letter == '"';
        !is_quoted && ends_cell(letter)
    });
    cells.map(|cell| cell.trim_matches(is_wrapping)).filter(|cell| pieces(cell).next().is_some()).collect()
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
    fn row<'a>(&mut self, place: Place, text: &'a str) -> Row<'a> {
        if let Some(values) = pieces(text).map(|piece| number(piece).map(Value::Number)).collect() {
            return Row::new(place, values);
        }
        let mut row = Row::new(place, Vec::new());
        let mut parts = cells(text, |letter| SEPARATORS.contains(&letter));
        if parts.len() == 1 {
            parts = cells(text, |letter| letter.is_whitespace() || SEPARATORS.contains(&letter));
        }
        for cell in parts {
            let before = row.values.len();
            row.values.extend(pieces(cell).map(|piece| self.value(piece)));
            let count = |kind| row.values[before..].iter().filter(|value| value.kind() == kind).count();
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
        number(piece).map_or_else(|| Value::Word(piece.into(), self.card(piece)), Value::Number)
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

/// Reads up to LF, CRLF or CR, but not far past the limit. Returns whether there was a line.
fn next_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    while line.len() <= MAX_LINE_BYTES {
        let buffer = input.fill_buf()?;
        let len = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(buffer.len());
        let end = buffer.get(len).copied();
        line.extend(&buffer[..len]);
        input.consume(len + usize::from(end.is_some()));
        if end == Some(b'\r') && input.fill_buf()?.starts_with(b"\n") {
            input.consume(1);
        }
        if end.is_some() || len == 0 {
            return Ok(end.is_some() || !line.is_empty());
        }
    }
    Ok(true)
}
