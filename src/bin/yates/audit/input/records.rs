//! Cutting a text into the records that each hold a row. One ends with its line, or where its bracket closes.

use std::io::BufRead;

use super::Fault;
use super::row::Place;
use crate::audit::MAX_SIZE;

/// Room for the longest row in numpy's default text format, which has 25 characters for a value.
const MAX_BYTES: usize = 32 * MAX_SIZE;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Brackets {
    Ignored,
    /// A row goes on in the next line while its bracket is open.
    AroundRows,
    /// The whole text is one list, whose members are the rows.
    AroundAll,
}

impl Brackets {
    /// Lists in a list are the rows, unless each line has such a list, as for the hands of a deal.
    pub fn of(start: &str) -> Self {
        let start: String = start
            .split_inclusive(['\n', '\r'])
            .filter(|line| !line.starts_with("# "))
            .collect();
        let Some((_, inside)) = start.split_once('[') else {
            return Self::AroundRows;
        };
        let first_member = inside.trim_start().trim_start_matches("array");
        let (line, later_lines) = inside.split_once(['\n', '\r']).unwrap_or((inside, ""));
        let is_closed = line.matches(']').count() > line.matches('[').count();
        let has_a_list_on_each_line = is_closed && later_lines.contains('[');
        if first_member.starts_with(['[', '(']) && !has_a_list_on_each_line {
            Self::AroundAll
        } else {
            Self::AroundRows
        }
    }
}

pub(super) struct Records<R> {
    input: R,
    brackets: Brackets,
    /// The record that [`advance`](Self::advance) has moved to, and whether it has lists inside its list.
    pub text: Vec<u8>,
    pub is_nested: bool,
    lines_read: u64,
    /// What closes each bracket that is open.
    closers: Vec<u8>,
    has_seen_outer_list: bool,
}

impl<R: BufRead> Records<R> {
    pub fn new(input: R, brackets: Brackets) -> Self {
        Self {
            input,
            brackets,
            text: Vec::new(),
            is_nested: false,
            lines_read: 0,
            closers: Vec::new(),
            has_seen_outer_list: false,
        }
    }

    /// Moves to the next record, which may be empty, and returns where it begins.
    pub fn advance(&mut self) -> Result<Option<Place>, Fault> {
        self.text.clear();
        self.is_nested = false;
        let is_member = self.brackets == Brackets::AroundAll;
        let row_depth = if is_member { 2 } else { 1 };
        let mut first_line = self.lines_read + 1;
        while let Some(mark) = self.read_to_mark(first_line)? {
            let depth_before = self.closers.len();
            if mark == b'\n' {
                self.lines_read += 1;
                if depth_before == 0 && !is_member {
                    return Ok(Some(Place::Line(first_line)));
                }
            }
            self.follow(mark);
            self.is_nested |= self.closers.len() > row_depth;
            let opens_outer_list = is_member && depth_before == 0 && !self.closers.is_empty();
            let is_second_list = opens_outer_list && self.has_seen_outer_list;
            self.has_seen_outer_list |= opens_outer_list;
            let spans_lines = self.lines_read >= first_line;
            let is_too_deep = self.is_nested && (is_member || spans_lines);
            if is_second_list || is_too_deep {
                let cure = "write one list of rows, or a row on each line";
                return Err(format!(
                    "line {first_line}: the brackets don't show where a row ends: {cure}"
                )
                .into());
            }
            if is_member && depth_before < row_depth {
                self.text.clear();
                first_line = self.lines_read + 1;
            } else if is_member && self.closers.len() < row_depth {
                return Ok(Some(Place::Line(first_line)));
            } else {
                self.text.push(if mark == b'\n' { b' ' } else { mark });
            }
        }
        if self.closers.len() >= row_depth {
            return Err(format!("line {first_line}: a bracket is never closed").into());
        }
        Ok((!is_member && !self.text.is_empty()).then_some(Place::Line(first_line)))
    }

    /// Any but a square bracket counts only before a row, since names and titles have them too.
    fn follow(&mut self, mark: u8) {
        let is_gap = |byte: &u8| matches!(byte, b' ' | b'\t' | b',');
        let begins_row = self.text.len() < 100 && self.text.iter().all(is_gap);
        match mark {
            _ if self.brackets == Brackets::Ignored || self.text.starts_with(b"# ") => {}
            b'[' => self.closers.push(b']'),
            b'(' if begins_row => self.closers.push(b')'),
            b'{' if begins_row => self.closers.push(b'}'),
            _ => drop(self.closers.pop_if(|closer| *closer == mark)),
        }
    }

    /// Adds to the text all up to the next bracket or line end, and returns that. CR and CRLF count as LF.
    fn read_to_mark(&mut self, first_line: u64) -> Result<Option<u8>, Fault> {
        loop {
            let buffer = self.input.fill_buf()?;
            let is_mark = |byte: &u8| {
                matches!(
                    byte,
                    b'\n' | b'\r' | b'[' | b']' | b'(' | b')' | b'{' | b'}'
                )
            };
            let len = buffer.iter().position(is_mark).unwrap_or(buffer.len());
            let mark = buffer.get(len).copied();
            self.text.extend(&buffer[..len]);
            self.input.consume(len + usize::from(mark.is_some()));
            if self.text.len() > MAX_BYTES {
                return Err(
                    format!("line {first_line}: it is longer than {MAX_BYTES} bytes").into(),
                );
            }
            if mark == Some(b'\r') {
                let has_line_feed = self.input.fill_buf()?.starts_with(b"\n");
                self.input.consume(has_line_feed.into());
                return Ok(Some(b'\n'));
            }
            if mark.is_some() || len == 0 {
                return Ok(mark);
            }
        }
    }
}
