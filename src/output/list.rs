//! A user's file as a list of lines, which are written in another order and otherwise left as they are.

use std::io::{self, BufWriter, Write};
use std::ops::Range;

use crate::Error;
use crate::error::require;
use crate::permute::prefetch;
use crate::workspace::refit;

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

/// Most of the time would go into waiting for memory. So a line is fetched this many turns before its own,
/// and its place twice as many.
const AHEAD: usize = 32;

const WRITE_BYTES: usize = 128 << 10;

pub(crate) struct List {
    /// Every line has its end.
    text: Vec<u8>,
    /// The bytes of the byte order mark, and those of the mark and the header.
    mark: usize,
    front: usize,
    starts: Offsets,
}

impl List {
    /// `ends_in_nul` is for lists such as `find -print0` writes.
    pub fn new(mut text: Vec<u8>, has_header: bool, ends_in_nul: bool) -> Result<Self, Error> {
        let Spelling { mark, end, carriage_return } = Spelling::of(&text, ends_in_nul);
        if text.len() > mark && !text.ends_with(end) {
            let last_end = ends(&text, end).next_back().map(|after| after - end.len());
            let wants_return = !ends_in_nul
                && last_end.is_some_and(|at| text[..at].ends_with(carriage_return))
                && !text.ends_with(carriage_return);
            let missing = [if wants_return { carriage_return } else { b"" }, end].concat();
            // Plain growth would ask for twice the file.
            text.try_reserve_exact(missing.len()).map_err(|_| Error::OutOfMemory { bytes: 4 })?;
            text.extend(missing);
        }
        let front = if has_header { ends(&text, end).next().unwrap_or(mark) } else { mark };
        let body = &text[front..];
        let count = match end {
            // Counting a single byte is far faster than visiting each.
            [byte] => memchr::memchr_iter(*byte, body).count(),
            _ => ends(body, end).count(),
        };
        require!(
            count <= u32::MAX as usize,
            "file",
            "there are {count} lines, but at most {} can be shuffled",
            u32::MAX
        );
        let starts = [0].into_iter().chain(ends(body, end)).map(|start| (front + start) as u64);
        let starts = Offsets::new(starts, count + 1)?;
        Ok(Self { text, mark, front, starts })
    }

    /// The number of lines, without the header.
    pub fn len(&self) -> u32 {
        (self.starts.low.len() - 1) as u32
    }

    fn line(&self, number: u32) -> Range<usize> {
        self.starts.get(number as usize) as usize..self.starts.get(number as usize + 1) as usize
    }

    /// Writes the front, and then the lines that `row` names.
    pub fn write(&self, row: &[u32], out: &mut dyn Write) -> io::Result<()> {
        if self.text.len() > self.mark {
            out.write_all(&self.text[..self.front])?;
        }
        let mut out = BufWriter::with_capacity(WRITE_BYTES, out);
        for (turn, &number) in row.iter().enumerate() {
            if let Some(&later) = row.get(turn + 2 * AHEAD) {
                prefetch(&self.starts.low[later as usize]);
                let soon = self.line(row[turn + AHEAD]);
                prefetch(&self.text[soon.start]);
                prefetch(&self.text[soon.end - 1]);
            }
            out.write_all(&self.text[self.line(number)])?;
        }
        out.flush()
    }

    /// Taking the lines for CSV: the first that ends inside a quoted cell, counted from 1 with the header.
    pub fn line_with_open_quote(&self) -> Option<u64> {
        memchr::memchr(b'"', &self.text)?;
        let header = (self.front > self.mark).then_some(self.mark..self.front);
        let mut lines = header.into_iter().chain((0..self.len()).map(|number| self.line(number)));
        lines.position(|line| ends_inside_quotes(&self.text[line])).map(|at| at as u64 + 1)
    }
}

/// Only a quote that begins a cell opens it, so that `5" disk` is no quotation.
fn ends_inside_quotes(line: &[u8]) -> bool {
    let (mut is_inside, mut may_open) = (false, true);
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

/// How a text begins, and how its lines end.
struct Spelling {
    mark: usize,
    end: &'static [u8],
    carriage_return: &'static [u8],
}

impl Spelling {
    fn of(text: &[u8], ends_in_nul: bool) -> Self {
        let has = |byte| memchr::memchr(byte, text).is_some();
        // Other bytes can begin like UTF-16 too, but cutting real UTF-16 after a 10 would garble it.
        let is_wide = || !ends_in_nul && text.len().is_multiple_of(2) && has(0);
        let (mark, line_feed, carriage_return): (_, &[u8], &[u8]) = match text {
            [0xff, 0xfe, ..] if is_wide() => (2, b"\n\0", b"\r\0"),
            [0xfe, 0xff, ..] if is_wide() => (2, b"\0\n", b"\0\r"),
            _ => (if text.starts_with(UTF8_MARK) { UTF8_MARK.len() } else { 0 }, b"\n", b"\r"),
        };
        let end = if ends_in_nul {
            b"\0"
        } else if ends(text, line_feed).next().is_none() && ends(text, carriage_return).next().is_some() {
            carriage_return
        } else {
            line_feed
        };
        Self { mark, end, carriage_return }
    }
}

/// The offset after each `end`, which is one unit of one or two bytes.
fn ends<'a>(text: &'a [u8], end: &'a [u8]) -> impl DoubleEndedIterator<Item = usize> {
    // A zero is far more common in UTF-16 than the unit's other byte.
    let place = usize::from(matches!(end, [0, _]));
    memchr::memchr_iter(end[place], text).filter_map(move |at| {
        let start = at.checked_sub(place)?;
        let is_end = end.len() == 1 || start.is_multiple_of(2) && text[start..].starts_with(end);
        is_end.then_some(start + end.len())
    })
}

/// Rising offsets in four bytes each, however long the file is.
struct Offsets {
    low: Vec<u32>,
    /// For each multiple of 2^32, the first entry that has reached it.
    carries: Vec<usize>,
}

impl Offsets {
    fn new(offsets: impl Iterator<Item = u64>, count: usize) -> Result<Self, Error> {
        let (mut low, mut carries) = (Vec::new(), Vec::new());
        refit(&mut low, count)?;
        for (entry, offset) in offsets.enumerate() {
            low[entry] = offset as u32;
            carries.resize((offset >> 32) as usize, entry);
        }
        Ok(Self { low, carries })
    }

    fn get(&self, entry: usize) -> u64 {
        (self.carries.partition_point(|&first| first <= entry) as u64) << 32 | u64::from(self.low[entry])
    }
}

#[cfg(test)]
mod tests {
    use super::Offsets;

    #[test]
    fn offsets_beyond_4_gib_come_back() {
        let given = [0, 7, (1 << 32) - 1, 1 << 32, (1 << 32) + 7, (4 << 32) + 3, 5 << 32];
        let offsets = Offsets::new(given.into_iter(), given.len()).unwrap();
        assert_eq!(std::array::from_fn(|entry| offsets.get(entry)), given);
    }
}
