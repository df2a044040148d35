//! What is amiss with a list's lines: a row of CSV that they tear apart, a title that is taken for the
//! header, or entries that skew a draw.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// Beyond so many different lines, repeats are counted in a sample.
const MAX_REMEMBERED_LINES: usize = 900_000;

/// So many lines show whether a list has several columns.
const FIRST_LINES: u64 = 100;

/// It takes every line, the header too, and needs the same memory for any number.
#[derive(Default)]
pub(crate) struct Survey {
    has_header: bool,
    is_table: bool,
    is_draw: bool,
    lines: u64,
    /// The first line that ends inside a quoted cell, counted from 1.
    torn_line: Option<u64>,
    header_has_columns: bool,
    first_lines_with_columns: u64,
    empty_lines: u64,
    /// By hash, how often a line came again. Only hashes that begin with `halvings` zeros are kept, so equal
    /// lines stay or go together.
    repeats: FxHashMap<u64, u32>,
    halvings: u32,
}

impl Survey {
    /// Only a table is checked for quotes, and only a draw for empty and repeated lines.
    pub fn new(has_header: bool, is_table: bool, is_draw: bool) -> Self {
        Self {
            has_header,
            is_table,
            is_draw,
            ..Default::default()
        }
    }

    /// How many lines of this text can lead to a warning. The others are not worth a pass.
    pub(super) fn lines_wanted(&self, text: &[u8]) -> usize {
        let may_be_torn = self.is_table && memchr::memchr(b'"', text).is_some();
        if self.is_draw || may_be_torn {
            usize::MAX
        } else {
            FIRST_LINES as usize
        }
    }

    pub fn add(&mut self, line: &[u8]) {
        self.lines += 1;
        if self.is_table && self.torn_line.is_none() && ends_inside_quotes(line) {
            self.torn_line = Some(self.lines);
        }
        let is_header = self.has_header && self.lines == 1;
        if is_header {
            self.header_has_columns = has_columns(line);
        } else if self.has_header && self.lines <= FIRST_LINES {
            self.first_lines_with_columns += u64::from(has_columns(line));
        }
        if self.is_draw && !is_header {
            self.add_entry(line);
        }
    }

    /// The lines so far, without the header.
    pub fn entries(&self) -> u64 {
        self.lines.saturating_sub(self.has_header.into())
    }

    fn add_entry(&mut self, line: &[u8]) {
        // A spreadsheet writes an empty row as separators or quotes. A zero is half of a letter of UTF-16.
        let is_content = |byte: &u8| !byte.is_ascii_whitespace() && !b",;\"\0".contains(byte);
        let first = line.iter().position(is_content);
        let last = line.iter().rposition(is_content);
        let Some((first, last)) = first.zip(last) else {
            self.empty_lines += 1;
            return;
        };
        let hash = FxBuildHasher.hash_one(&line[first..=last]);
        if hash.leading_zeros() >= self.halvings {
            self.repeats
                .entry(hash)
                .and_modify(|count| *count = count.saturating_add(1))
                .or_default();
        }
        if self.repeats.len() > MAX_REMEMBERED_LINES {
            self.halvings += 1;
            self.repeats
                .retain(|hash, _| hash.leading_zeros() >= self.halvings);
        }
    }

    /// `name` is the list's.
    pub fn warnings(&self, name: &str) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.torn_line.map(|line| {
            format!("line {line} of {name} has a line break inside quotes, so shuffling the lines tears its row apart")
        }));
        if !self.header_has_columns
            && 2 * self.first_lines_with_columns > self.lines.min(FIRST_LINES)
        {
            warnings.push(format!(
                "line 1 of {name} has one column, but most have more: if it is a title, remove it, or the real \
                 header is shuffled too"
            ));
        }
        let repeated: u64 = self.repeats.values().map(|&count| u64::from(count)).sum();
        let estimate = if self.halvings > 0 { "at least " } else { "" };
        let lines = |count: u64| if count == 1 { "line" } else { "lines" };
        let mut faults = Vec::new();
        if self.empty_lines > 0 {
            faults.push(format!(
                "{} empty {}",
                self.empty_lines,
                lines(self.empty_lines)
            ));
        }
        if repeated > 0 {
            faults.push(format!("{estimate}{repeated} repeated {}", lines(repeated)));
        }
        if !faults.is_empty() {
            warnings.push(format!(
                "{name} has {}, and each can be drawn like any other: remove them unless that is meant",
                faults.join(" and ")
            ));
        }
        warnings
    }
}

/// Whether something stands after a separator. A comma and a space are prose, as in `Doe, Jo`.
fn has_columns(line: &[u8]) -> bool {
    let is_separator = |byte: u8| b",;\t".contains(&byte);
    let letters = Vec::from_iter(line.iter().copied().filter(|&byte| byte != 0).take(10_000));
    letters.windows(2).any(|pair| {
        is_separator(pair[0]) && !is_separator(pair[1]) && !pair[1].is_ascii_whitespace()
    })
}

/// Only a quote that begins a cell opens it, so that `5" disk` is no quotation.
fn ends_inside_quotes(line: &[u8]) -> bool {
    let mut is_inside = false;
    let mut may_open = true;
    for &byte in line {
        match byte {
            // The second of a doubled quote opens again what the first has closed.
            b'"' if is_inside => (is_inside, may_open) = (false, true),
            b'"' => is_inside = may_open,
            b',' | b';' | b'\t' => may_open = true,
            // A zero is half of a letter of UTF-16.
            b' ' | 0 => {}
            _ => may_open = false,
        }
    }
    is_inside
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_sampled_and_never_accused_of_repeats_that_it_lacks() {
        let mut survey = Survey::new(false, false, true);
        let mut add = |numbers: std::ops::Range<u32>| {
            numbers.for_each(|number| survey.add(format!("ticket {number}\n").as_bytes()));
            assert!(survey.repeats.len() <= MAX_REMEMBERED_LINES);
            survey.warnings("list").concat()
        };
        assert_eq!(add(0..1_000_000), "");
        let warning = add(0..1000);
        let found: u32 = warning.split(' ').nth(4).unwrap().parse().unwrap();
        assert!(
            warning.starts_with("list has at least ") && (400..600).contains(&found),
            "{warning}"
        );
    }
}
