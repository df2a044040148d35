//! What is amiss with a list's entries. That is an error, or for a literal request a warning.

use anyhow::ensure;
use yates_core::Error;
use yates_input::require;

use super::entries::Entries;
use super::repeats::{hash_of, repeated};
use super::request::ListRequest;
use super::spelling::{Entry, LineEnd, Spelling};
use super::title::{FirstEntries, names_the_separator};
use crate::memory::push;

/// If repeats get only a warning, they are looked for among so many entries.
const MAX_ENTRIES_TO_WARN_OF: u32 = 1_000_000;

/// Enough of an entry for a message.
const SHOWN_BYTES: usize = 1000;

/// It takes every entry, the header too.
pub(super) struct Survey<'a> {
    request: &'a ListRequest,
    spelling: Spelling,
    is_table: bool,
    is_in_place: bool,
    must_be_text: bool,
    /// Whether every entry must have one chance: it is a draw with a key.
    is_strict: bool,
    looks_for_repeats: bool,
    /// Whether it is a draw from the lines of a table, whose empty rows aren't blank.
    looks_for_empty_rows: bool,
    /// Whether more entries can lead to anything, unless they have a quote.
    is_watching: bool,
    pub header: Option<Vec<u8>>,
    header_place: u64,
    /// Without the header.
    pub entries: u32,
    /// With a key, the start of the first and of the last entry.
    pub first_and_last: [Vec<u8>; 2],
    first_entries: FirstEntries,
    line_end: Option<LineEnd>,
    is_torn: bool,
    blanks: u64,
    hashes: Vec<u64>,
    pub warnings: Vec<String>,
}

impl<'a> Survey<'a> {
    pub fn new(
        request: &'a ListRequest,
        spelling: Spelling,
        is_table: bool,
        is_in_place: bool,
    ) -> Self {
        let has_key = request.chance.is_secret(false);
        Self {
            request,
            spelling,
            is_table,
            is_in_place,
            must_be_text: is_in_place && !spelling.is_utf_16() && spelling.entry != Entry::Line(0),
            is_strict: has_key && request.is_draw() && !request.is_literal,
            looks_for_repeats: has_key || request.is_draw() && request.is_literal,
            looks_for_empty_rows: is_table
                && !request.is_csv
                && request.is_draw()
                && !request.is_literal,
            is_watching: true,
            header: None,
            header_place: 0,
            entries: 0,
            first_and_last: Default::default(),
            first_entries: FirstEntries::default(),
            line_end: None,
            is_torn: false,
            blanks: 0,
            hashes: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Takes the `entry` that `from` has just given. Says whether it is one to shuffle, and not the header.
    #[inline(always)]
    pub fn add(&mut self, entry: &[u8], from: &Entries) -> anyhow::Result<bool> {
        if self.is_table && from.may_be_torn {
            self.check_quotes(entry, from.place)?;
        }
        if self.is_watching && !self.watch(entry, from)? {
            return Ok(false);
        }
        ensure!(
            self.entries < u32::MAX,
            "it has more than {} entries",
            u32::MAX
        );
        self.entries += 1;
        Ok(true)
    }

    fn located(&self, place: u64) -> String {
        let name = yates_input::name(&self.request.path);
        format!("{} {place} of {name}", self.spelling.noun())
    }

    /// Only a literal request goes on after a mistake in the entry at `place`, and is warned of it.
    fn mistake(&mut self, place: u64, cause: &str) -> Result<(), Error> {
        let cause = format!("{} {cause}", self.located(place));
        require!(
            self.request.is_literal,
            "{cause}; if it is right as it stands, add --literal"
        );
        self.warnings.push(cause);
        Ok(())
    }

    fn check_quotes(&mut self, entry: &[u8], place: u64) -> Result<(), Error> {
        if self.is_torn || !self.spelling.ends_inside_quotes(entry) {
            return Ok(());
        }
        self.is_torn = true;
        let cause = if self.spelling.entry == Entry::Record {
            "may have a line break inside quotes, but they open only right after a comma, a semicolon or a tab: \
             save the table with one of those, and no space after it"
        } else {
            "has a line break inside quotes, so shuffling the lines tears its row apart: --csv keeps rows whole"
        };
        require!(
            !self.is_in_place,
            "{} {cause}; if it is right as it stands, name another output and add --literal",
            self.located(place)
        );
        self.mistake(place, cause)
    }

    /// Like `add`, for all that only some entries or some requests need.
    fn watch(&mut self, entry: &[u8], from: &Entries) -> anyhow::Result<bool> {
        let spelling = self.spelling;
        let place = from.place;
        require!(
            !self.must_be_text || memchr::memchr(0, entry).is_none(),
            "{} has a zero byte, and only text is shuffled in place: name another output",
            self.located(place)
        );
        if self.is_strict {
            self.check_line_end(entry, from)?;
        }
        let is_first = self.header.is_none() && self.entries == 0;
        if is_first && self.is_table && names_the_separator(entry, spelling) {
            self.mistake(
                place,
                "only names the separator: if it is a title, remove it",
            )?;
        }
        if self.looks_for_empty_rows && spelling.is_blank_as(entry, true) {
            self.mistake(
                place,
                "is an empty row, which could be drawn: --csv skips those",
            )?;
        }
        let wants_widths = self.request.has_header && self.first_entries.wants_more();
        if wants_widths {
            self.first_entries.add(entry, spelling);
        }
        self.is_watching = wants_widths
            || self.must_be_text
            || self.looks_for_repeats
            || self.looks_for_empty_rows;
        if is_first && self.request.has_header {
            if spelling.is_blank(entry) {
                self.mistake(place, "is blank, so it is no header: remove it")?;
            }
            self.header = Some(entry.into());
            self.header_place = place;
            return Ok(false);
        }
        if self.looks_for_repeats {
            self.note_entry(entry)?;
        }
        Ok(true)
    }

    /// Where ends are mixed, programs differ on how many entries there are.
    fn check_line_end(&mut self, entry: &[u8], from: &Entries) -> anyhow::Result<()> {
        let has_return =
            self.spelling.entry == Entry::Line(b'\n') && self.spelling.has_inner_return(entry);
        self.line_end = self.line_end.or(from.end);
        require!(
            !has_return && self.line_end == from.end,
            "line ends are mixed in {}, so programs differ on what the entries are: save it with only LF or \
             only CRLF",
            self.located(from.place)
        );
        Ok(())
    }

    fn note_entry(&mut self, entry: &[u8]) -> anyhow::Result<()> {
        let content = self.spelling.trimmed(entry);
        for shown in &mut self.first_and_last[usize::from(self.entries > 0)..] {
            content[..content.len().min(SHOWN_BYTES)].clone_into(shown);
        }
        // A literal request has lines even for a table, whose empty rows are separators.
        let is_filling = |letter: u8| b",;\" \t".contains(&letter);
        if !self.is_strict && self.spelling.letters(content).all(is_filling) {
            self.blanks += 1;
        } else if self.is_strict || self.entries < MAX_ENTRIES_TO_WARN_OF {
            push(&mut self.hashes, hash_of(content))?;
        }
        Ok(())
    }

    /// Comes after the last entry. Gives the hashes of entries that a strict draw seems to have twice.
    pub fn finish(&mut self) -> anyhow::Result<Vec<u64>> {
        if self.warnings.is_empty() && self.first_entries.begins_with_title(self.spelling) {
            self.mistake(
                self.header_place,
                "has fewer columns than most: if it is a title, remove it, or the real header is shuffled too",
            )?;
        }
        let mut suspects = repeated(std::mem::take(&mut self.hashes));
        if self.is_strict {
            suspects.dedup();
            return Ok(suspects);
        }
        let noun = self.spelling.noun();
        let described = |count: u64, kind: &str| match count {
            0 => None,
            1 => Some(format!("1 {kind} {noun}")),
            _ => Some(format!("{count} {kind} {noun}s")),
        };
        let mut faults = Vec::from_iter(described(self.blanks, "empty"));
        faults.extend(described(suspects.len() as u64, "repeated").map(
            |repeats| match self.entries {
                ..=MAX_ENTRIES_TO_WARN_OF => repeats,
                _ => format!("at least {repeats}"),
            },
        ));
        if !faults.is_empty() {
            self.warnings.push(format!(
                "{} has {}, and each can be drawn like any other: remove them unless that is meant",
                yates_input::name(&self.request.path),
                faults.join(" and ")
            ));
        }
        Ok(Vec::new())
    }
}
