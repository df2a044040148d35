//! Rows from CSV, and from lines with spaces between their items.

use std::io::Read;

use yates_input::{Cells, Lines};

use super::row::{Row, Vocabulary};
use super::{Fault, LIMITS};

pub(super) fn rows(
    start: &str,
    input: impl Read,
    mut words: Vocabulary,
) -> impl Iterator<Item = Result<Row, Fault>> {
    let separator = separator_of(start);
    let mut lines = Lines::new(input, LIMITS);
    let mut cells = Cells::new(separator as u8);
    let mut next = move || {
        let mut first_line = 0;
        while lines.advance()? {
            if !cells.is_open() && lines.line.starts_with(b"# ") {
                continue;
            } else if !cells.is_open() {
                first_line = lines.number;
            }
            cells.add_line(&lines.line);
            if cells.byte_count() > LIMITS.line_bytes {
                Err(format!(
                    "line {first_line} begins a row that is longer than {} bytes",
                    LIMITS.line_bytes
                ))?;
            } else if !cells.is_open() {
                // Spaces may be doubled to align columns.
                let row = words.row(
                    first_line,
                    cells
                        .iter()
                        .filter(|cell| separator != ' ' || !cell.is_empty()),
                )?;
                return Ok(Some(row));
            }
        }
        if cells.is_open() && cells.byte_count() > 1 {
            Err(format!("line {first_line}: a quote is never closed"))?;
        }
        Ok(None)
    };
    std::iter::from_fn(move || next().transpose())
}

/// The one that most lines have outside quotes, or a space if few have any. A comma is often part of a cell.
fn separator_of(start: &str) -> char {
    let lines = start
        .split(['\n', '\r'])
        .filter(|line| line.contains(char::is_alphanumeric));
    let lines_with = |separator: &char| {
        let has_it = |line: &&str| {
            line.split('"')
                .step_by(2)
                .any(|part| part.contains(*separator))
        };
        lines.clone().filter(has_it).count()
    };
    let commonest = ['|', ',', ';', '\t'].into_iter().max_by_key(lines_with);
    commonest
        .filter(|separator| 3 * lines_with(separator) >= lines.clone().count())
        .unwrap_or(' ')
}
