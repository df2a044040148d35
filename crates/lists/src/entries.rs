//! Reading a list entry by entry.

use std::io::{self, Read};
use std::ops::Range;

use anyhow::ensure;

use super::spelling::{BLOCK_BYTES, Entry, LineEnd, Spelling};

/// How a list is cut into entries.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub spelling: Spelling,
    pub skips_blanks: bool,
    pub max_entry_bytes: usize,
}

type ShowMebibytes<'a> = Box<dyn Fn(u64) + 'a>;

/// It holds only a block of the list, or one entry if that is longer.
pub(super) struct Entries<'a> {
    input: Option<(&'a mut dyn Read, ShowMebibytes<'a>)>,
    rules: Rules,
    /// What has been read. The bytes before the next entry may be overwritten.
    pub buffer: Vec<u8>,
    next: usize,
    bytes_read: u64,
    has_added_end: bool,
    /// The line or row of the last entry, from 1, and how it ended.
    pub place: u64,
    pub end: Option<LineEnd>,
    /// Whether the last entry could end inside quotes. Most can be cleared of that at no cost.
    pub may_be_torn: bool,
    /// Whether the entries are lines, and the buffer has a quote at all.
    lines_have_quote: bool,
    /// Whether they are lines that end in the byte LF.
    has_plain_lines: bool,
}

impl<'a> Entries<'a> {
    /// `input` begins after the byte order mark.
    pub fn new(input: &'a mut dyn Read, rules: Rules, progress: ShowMebibytes<'a>) -> Self {
        Self {
            input: Some((input, progress)),
            ..Self::of_text(Vec::new(), 0, rules)
        }
    }

    /// The entries of `text` from `start` on. They stay where they are.
    pub fn of_text(text: Vec<u8>, start: usize, rules: Rules) -> Self {
        Self {
            input: None,
            rules,
            may_be_torn: false,
            has_plain_lines: rules.spelling.entry == Entry::Line(b'\n')
                && !rules.spelling.is_utf_16(),
            lines_have_quote: lines_have_quote(&text, rules),
            buffer: text,
            next: start,
            bytes_read: 0,
            has_added_end: false,
            place: 0,
            end: None,
        }
    }

    /// Where in the buffer the next entry is, with its end.
    #[inline(always)]
    pub fn next(&mut self) -> anyhow::Result<Option<Range<usize>>> {
        // The usual entry, in a third of the instructions.
        let (start, rest) = (self.next, &self.buffer[self.next..]);
        if self.has_plain_lines
            && let Some(len @ 1..BLOCK_BYTES) = memchr::memchr(b'\n', rest)
            && rest[0] > b' '
        {
            self.end = Some(if rest[len - 1] == b'\r' {
                LineEnd::CrLf
            } else {
                LineEnd::Lf
            });
            self.may_be_torn = self.lines_have_quote;
            self.place += 1;
            self.next += len + 1;
            return Ok(Some(start..self.next));
        }
        self.next_of_any_kind()
    }

    fn next_of_any_kind(&mut self) -> anyhow::Result<Option<Range<usize>>> {
        let spelling = self.rules.spelling;
        loop {
            let rest = &self.buffer[self.next..];
            let Some((len, has_stray_quote)) = spelling.entry_len(rest, self.input.is_none())
            else {
                if self.read_on()? {
                    continue;
                }
                return Ok(None);
            };
            self.require_short(len)?;
            let entry = &rest[..len];
            self.next += len;
            self.place += 1;
            let is_skipped = spelling.entry == Entry::Record && spelling.is_empty(entry)
                || self.rules.skips_blanks && spelling.is_blank(entry);
            if !is_skipped {
                self.may_be_torn = has_stray_quote || self.lines_have_quote;
                self.end = Some(spelling.end_of(entry));
                return Ok(Some(self.next - len..self.next));
            }
        }
    }

    #[inline]
    fn require_short(&self, len: usize) -> anyhow::Result<()> {
        ensure!(
            len <= self.rules.max_entry_bytes,
            "{} {} is longer than {} bytes",
            self.rules.spelling.noun(),
            self.place + 1,
            self.rules.max_entry_bytes
        );
        Ok(())
    }

    /// Adds to an entry that is unfinished. Says whether there may be another.
    #[cold]
    fn read_on(&mut self) -> anyhow::Result<bool> {
        let unfinished = self.buffer.len() - self.next;
        self.require_short(unfinished)?;
        if let Some((input, progress)) = &mut self.input {
            self.buffer.drain(..std::mem::take(&mut self.next));
            // A long entry is searched from its start each time, so it has to double.
            let wanted = unfinished.max(BLOCK_BYTES);
            reserve(&mut self.buffer, wanted)?;
            let read = input.take(wanted as u64).read_to_end(&mut self.buffer)?;
            self.lines_have_quote = lines_have_quote(&self.buffer, self.rules);
            self.bytes_read += read as u64;
            progress(self.bytes_read >> 20);
            if read == 0 {
                self.input = None;
            }
        } else if unfinished > 0 {
            let noun = self.rules.spelling.noun();
            ensure!(
                !self.has_added_end,
                "{noun} {} has a quote that is never closed",
                self.place + 1
            );
            let end = self
                .rules
                .spelling
                .missing_end(&self.buffer[self.next..], self.end);
            reserve(&mut self.buffer, end.len())?;
            self.buffer.extend(end);
            self.has_added_end = true;
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

fn lines_have_quote(text: &[u8], rules: Rules) -> bool {
    matches!(rules.spelling.entry, Entry::Line(b'\n' | b'\r'))
        && memchr::memchr(b'"', text).is_some()
}

/// Plain growth would ask for twice the list.
pub(super) fn reserve(bytes: &mut Vec<u8>, more: usize) -> io::Result<()> {
    Ok(bytes.try_reserve_exact(more)?)
}
