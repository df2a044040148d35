//! Rows from lists in brackets, as JSON, Python and numpy print them. A row ends where its bracket closes.

use std::io::{BufReader, Read};

use rustc_hash::FxHashSet;

use super::row::{Row, Vocabulary};
use super::{Fault, LIMITS, MAX_SIZE};

const UNCLEAR: &str =
    "the brackets don't show where a row ends: write one list of rows, or a row on each line";

/// These stand for a comma and for white space outside quotes.
const COMMA: u8 = 0;
const SPACE: u8 = 1;

/// The line on which a text's lists begin, and how deep its rows are. `None` if it can be read as a table.
pub(super) fn layout_of(start: &str) -> Result<Option<(u64, usize)>, &'static str> {
    fn inside(text: &str) -> Option<&str> {
        let list = text.trim_start().trim_start_matches("array(");
        list.strip_prefix(['[', '(', '{'])
    }
    let mut lists = start.lines().zip(1..).filter(|it| inside(it.0).is_some());
    let Some((line, number)) = lists.next() else {
        return Ok(None);
    };
    let from_there = String::from_iter(start.lines().skip(number as usize - 1));
    let is_nested = inside(&from_there).and_then(inside).is_some();
    let has_more = lists.next().is_some();
    if is_nested && has_more && line.matches('[').count() == line.matches(']').count() {
        // Each line may have the hands of one deal, but not if they share an item.
        let mut seen = FxHashSet::default();
        let mut words = line.split(|letter: char| !letter.is_alphanumeric());
        let are_hands = words.all(|word| word.is_empty() || seen.insert(word));
        return are_hands.then_some(None).ok_or(UNCLEAR);
    }
    // Otherwise it is a title.
    let is_list = is_nested || has_more || start.trim_end().ends_with(line.trim_end());
    Ok(is_list.then_some((number, 1 + usize::from(is_nested))))
}

pub(super) fn rows(
    (first_line, row_depth): (u64, usize),
    input: impl Read,
    mut words: Vocabulary,
) -> impl Iterator<Item = Result<Row, Fault>> {
    let mut bytes = BufReader::new(input).bytes();
    // The last has what closes each bracket that is open.
    let (mut line, mut previous, mut has_begun, mut closers) = (1, b' ', false, Vec::new());
    let mut next = move || {
        let (mut text, mut row_line, mut commas, mut quote) = (Vec::new(), line, 0, None);
        while let Some(byte) = bytes.next().transpose()? {
            let is_in_row = closers.len() == row_depth;
            let is_after_all = closers.is_empty() && has_begun && row_depth == 2;
            let before = std::mem::replace(&mut previous, byte);
            let follows_word = before.is_ascii_alphanumeric() || !before.is_ascii();
            line += u64::from(byte == b'\n');
            match byte {
                _ if line < first_line => {}
                _ if quote
                    .take_if(|end| *end == byte && before != b'\\')
                    .is_some() => {}
                _ if quote.is_some() => text.extend(is_in_row.then_some(byte)),
                b'#' if !is_in_row => quote = Some(b'\n'),
                b'"' | b'\'' if is_in_row && !follows_word => quote = Some(byte),
                b'[' if is_in_row || is_after_all => Err(format!("line {row_line}: {UNCLEAR}"))?,
                b'[' | b'(' | b'{' if !is_in_row && (byte == b'[' || !follows_word) => {
                    require_no_items(&std::mem::take(&mut text), line)?;
                    closers.push(if byte == b'(' { b')' } else { byte + 2 });
                    (row_line, has_begun, commas) = (line, true, 0);
                }
                _ if closers.pop_if(|closer| *closer == byte).is_some() && is_in_row => {
                    let (separator, space) = if commas > 0 {
                        (COMMA, b' ')
                    } else {
                        (SPACE, SPACE)
                    };
                    text.iter_mut()
                        .filter(|byte| **byte == SPACE)
                        .for_each(|byte| *byte = space);
                    let cells = text
                        .split(|&byte| byte == separator)
                        .filter(|cell| !cell.is_empty());
                    return Ok(Some(words.row(row_line, cells)?));
                }
                b',' | b';' => {
                    text.push(COMMA);
                    commas += 1;
                }
                _ => text.push(if byte.is_ascii_whitespace() {
                    SPACE
                } else {
                    byte
                }),
            }
            if text.len() > LIMITS.line_bytes || commas > 2 * MAX_SIZE {
                Err(format!(
                    "line {row_line}: an audit takes at most {MAX_SIZE} items"
                ))?;
            }
        }
        if closers.len() == row_depth {
            Err(format!("line {row_line}: a bracket is never closed"))?;
        }
        require_no_items(&text, line).map(|()| None)
    };
    std::iter::from_fn(move || next().transpose())
}

/// Between rows, only numpy's words may stand.
fn require_no_items(text: &[u8], line: u64) -> Result<(), Fault> {
    let text = String::from_utf8_lossy(text);
    let mut words = text.split([COMMA.into(), SPACE.into(), '(', ')', ']']);
    let stray = words.find(|word| !matches!(*word, "" | "array") && !word.starts_with("dtype="));
    match stray.map(yates_core::text::excerpt) {
        Some(word) => Err(format!("{word} stands outside the lists, by line {line}").into()),
        None => Ok(()),
    }
}
