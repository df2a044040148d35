//! Rows from text, as programs and spreadsheets write them.

use std::io::{self, BufRead};

use super::{Fault, Rows};
use crate::audit::MAX_SIZE;
use crate::error::excerpt;

/// Room for the longest row in numpy's default text format, which has 25 characters for a value.
const MAX_LINE_BYTES: usize = 32 * MAX_SIZE;
const MAX_TITLE_LINES: u64 = 20;

/// From this size on, a first row in rising order is a header far more often than chance: 1 in 5,040.
const MIN_SIZE_TO_SKIP_NUMBERING: usize = 7;

pub(super) fn read(mut input: impl BufRead, rows: &mut Rows, notice: impl Fn(String)) -> Result<(), Fault> {
    let (mut bytes, mut number, mut preamble) = (Vec::new(), 0u64, Preamble::default());
    let mut values = Vec::new();
    while rows.wants_more() && next_line(&mut input, &mut bytes)? {
        number += 1;
        let at_line = |cause| format!("line {number}: {cause}");
        if bytes.len() > MAX_LINE_BYTES {
            return Err(at_line(format!("it is longer than {MAX_LINE_BYTES} bytes")).into());
        }
        let text = String::from_utf8_lossy(&bytes);
        let mut cells = text.split(is_gap).filter(|cell| !cell.is_empty()).peekable();
        if cells.peek().is_none_or(|cell| *cell == "#") {
            continue;
        }
        let mut words = Vec::new();
        values.clear();
        for cell in cells {
            match cell.parse() {
                Ok(value) => values.push(value),
                Err(_) => words.push(cell),
            }
        }
        if rows.is_empty()
            && preamble.takes(&Line { number, text: &text, values: &values, words: words.len() }, &notice)
        {
            continue;
        }
        if let Some(word) = words.first() {
            let rule = "values are separated by spaces, tabs, commas or semicolons";
            return Err(at_line(format!("{} is not a number ({rule})", excerpt(word))).into());
        }
        rows.add(&values[usize::from(preamble.has_index_column)..]).map_err(at_line)?;
    }
    Ok(())
}

/// Quotes and brackets come from spreadsheets, JSON lines and printed lists.
fn is_gap(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, ',' | ';' | '"' | '[' | ']' | '\u{feff}')
}

struct Line<'a> {
    number: u64,
    text: &'a str,
    values: &'a [f64],
    /// The cells that are no numbers.
    words: usize,
}

/// What stands before the first row.
#[derive(Default)]
struct Preamble {
    titles: u64,
    has_numbering: bool,
    /// The names in the last title, if an empty cell stood before them: pandas and R head an index so.
    names_after_corner: Option<usize>,
    has_index_column: bool,
}

impl Preamble {
    /// Whether `line` is a title or a header, and not the first row.
    fn takes(&mut self, line: &Line, notice: &impl Fn(String)) -> bool {
        let Line { number, text, values, words } = *line;
        if words == 0 && self.names_after_corner == Some(values.len() - 1) {
            self.has_index_column = true;
            notice("skipped the first column as an index, since the header gives it no name".into());
            return false;
        }
        let has_corner = text.trim_start_matches(['"', '\u{feff}']).starts_with([',', ';', '\t']);
        let is_numbering = words == 0
            && !self.has_numbering
            && matches!(values[0], 0.0 | 1.0)
            && values.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        if is_numbering && !has_corner && values.len() < MIN_SIZE_TO_SKIP_NUMBERING {
            notice(format!("counted line {number} as a row: if it only numbers the columns, remove it"));
            return false;
        }
        let is_title = words > 0 && 2 * words >= values.len() && self.titles < MAX_TITLE_LINES;
        if is_numbering || is_title {
            self.titles += 1;
            self.has_numbering |= is_numbering;
            self.names_after_corner = has_corner.then_some(values.len() + words);
            notice(format!("skipped line {number} as a title: {}", excerpt(text)));
        }
        is_numbering || is_title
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
