//! How a list is encoded, and where its entries end.

use std::io::{self, Read, Seek, SeekFrom};

use memchr::{memchr, memchr3};
use yates_input::{decoded, read_start};

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

/// It is even, so that no block divides a unit of UTF-16.
pub(super) const BLOCK_BYTES: usize = 256 << 10;

/// What [`Spelling::letters`] gives for a unit of UTF-16 that is no single byte.
const OTHER_LETTER: u8 = 0xff;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Entry {
    /// It ends in this byte.
    Line(u8),
    /// A row of CSV. Any line end outside quotes ends it.
    Record,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LineEnd {
    Lf,
    CrLf,
    Cr,
    Nul,
}

#[derive(Clone, Copy)]
pub(super) struct Spelling {
    /// The byte order mark, or nothing.
    pub mark: &'static [u8],
    pub entry: Entry,
    /// The bytes of a unit, which are two in UTF-16, and which of them holds an ASCII letter.
    width: usize,
    low_byte: usize,
}

/// A text has ended inside quotes.
pub(super) struct OpenQuote;

impl Spelling {
    /// A list whose lines are said to end in LF may turn out to have only CR.
    pub fn of(input: &mut (impl Read + Seek), entry: Entry) -> io::Result<Self> {
        let has_even_length = input.seek(SeekFrom::End(0))?.is_multiple_of(2);
        input.rewind()?;
        let start = read_start(&mut *input, UTF8_MARK.len())?;
        let new = |mark, width, low_byte| Self {
            mark,
            entry,
            width,
            low_byte,
        };
        let bytes = new(b"", 1, 0);
        // Other bytes can begin like UTF-16 too, but cutting real UTF-16 after a 10 would garble it.
        let may_be_wide = has_even_length && entry != Entry::Line(0);
        let mut spelling = match start[..] {
            [0xff, 0xfe, ..] if may_be_wide && bytes.occurs(0, input)? => new(b"\xff\xfe", 2, 0),
            [0xfe, 0xff, ..] if may_be_wide && bytes.occurs(0, input)? => new(b"\xfe\xff", 2, 1),
            _ if start == UTF8_MARK => new(UTF8_MARK, 1, 0),
            _ => bytes,
        };
        if entry == Entry::Line(b'\n')
            && !spelling.occurs(b'\n', input)?
            && spelling.occurs(b'\r', input)?
        {
            spelling.entry = Entry::Line(b'\r');
        }
        Ok(spelling)
    }

    fn occurs(&self, letter: u8, input: &mut (impl Read + Seek)) -> io::Result<bool> {
        input.rewind()?;
        let mut block = Vec::new();
        while input.take(BLOCK_BYTES as u64).read_to_end(&mut block)? > 0 {
            if self.find(&block, 0, |text| memchr(letter, text)).is_some() {
                return Ok(true);
            }
            block.clear();
        }
        Ok(false)
    }

    pub fn is_utf_16(&self) -> bool {
        self.width == 2
    }

    /// What an entry is called where a message gives its place. A spreadsheet numbers its rows in the same way.
    pub fn noun(&self) -> &'static str {
        if self.entry == Entry::Record {
            "row"
        } else {
            "line"
        }
    }

    #[inline]
    fn letter_of(&self, unit: &[u8]) -> u8 {
        match unit {
            [byte] => *byte,
            _ if unit[1 - self.low_byte] == 0 => unit[self.low_byte],
            _ => OTHER_LETTER,
        }
    }

    /// A byte for each unit, which is right for ASCII.
    pub fn letters(&self, text: &[u8]) -> impl DoubleEndedIterator<Item = u8> + Clone {
        text.chunks_exact(self.width)
            .map(|unit| self.letter_of(unit))
    }

    #[inline]
    fn letter_at(&self, text: &[u8], at: usize) -> Option<u8> {
        text.get(at..at.wrapping_add(self.width))
            .map(|unit| self.letter_of(unit))
    }

    /// The offset of the first unit from `at` on that is a letter which `search` finds.
    #[inline]
    fn find(
        &self,
        text: &[u8],
        mut at: usize,
        search: impl Fn(&[u8]) -> Option<usize>,
    ) -> Option<usize> {
        loop {
            let found = at + search(&text[at..])?;
            if self.width == 1 {
                return Some(found);
            }
            if found % 2 == self.low_byte && text.get(found ^ 1) == Some(&0) {
                return Some(found & !1);
            }
            at = found + 1;
        }
    }

    /// The length of the entry that `text` begins with, if all of it is there. `is_all` says that no more follows.
    /// Also whether it is a record with a quote that opens no field.
    #[inline]
    pub fn entry_len(&self, text: &[u8], is_all: bool) -> Option<(usize, bool)> {
        if let Entry::Line(end) = self.entry {
            return Some((
                self.find(text, 0, |text| memchr(end, text))? + self.width,
                false,
            ));
        }
        let mut has_stray_quote = false;
        let opens = |spelling: &Self, before: &[u8]| {
            let opens = spelling.opens_field(before);
            has_stray_quote |= !opens;
            opens
        };
        let end = self.find_unquoted(text, 0, [b'\n', b'\r'], opens).ok()??;
        Some((self.after_line_end(text, end, is_all)?, has_stray_quote))
    }

    #[inline]
    fn after_line_end(&self, text: &[u8], end: usize, is_all: bool) -> Option<usize> {
        // CRLF becomes CR CR LF when a program on Windows writes it as text.
        for next in 0..3 {
            match self.letter_at(text, end + next * self.width) {
                Some(b'\n') => return Some(end + (next + 1) * self.width),
                Some(b'\r') => {}
                None if !is_all => return None,
                _ => break,
            }
        }
        Some(end + self.width)
    }

    /// The first of `stops` in an entry, from `at` on, that stands outside quotes. `opens` says whether a quote
    /// after some text is an opening one.
    #[inline]
    fn find_unquoted(
        &self,
        entry: &[u8],
        mut at: usize,
        [one, other]: [u8; 2],
        mut opens: impl FnMut(&Self, &[u8]) -> bool,
    ) -> Result<Option<usize>, OpenQuote> {
        while let Some(found) = self.find(entry, at, |text| memchr3(one, other, b'"', text)) {
            if self.letter_at(entry, found) != Some(b'"') {
                return Ok(Some(found));
            }
            at = found + self.width;
            let mut is_inside = opens(self, &entry[..found]);
            while is_inside {
                at = self
                    .find(entry, at, |text| memchr(b'"', text))
                    .ok_or(OpenQuote)?
                    + self.width;
                is_inside = self.letter_at(entry, at) == Some(b'"');
                at += usize::from(is_inside) * self.width;
            }
        }
        Ok(None)
    }

    /// So `5" disk` is no quotation.
    #[inline]
    fn opens_field(&self, before: &[u8]) -> bool {
        let last = self.letter_at(before, before.len().wrapping_sub(self.width));
        matches!(last, None | Some(b',' | b';' | b'\t'))
    }

    /// Whether some program would read on into the next entry. Some allow spaces before a quote, or bars as
    /// separators.
    pub fn ends_inside_quotes(&self, entry: &[u8]) -> bool {
        let may_open = |spelling: &Self, before: &[u8]| {
            let last = spelling.letters(before).rfind(|&letter| letter != b' ');
            matches!(last, None | Some(b',' | b';' | b'\t' | b'|'))
        };
        self.find_unquoted(entry, 0, [b'"'; 2], may_open).is_err()
    }

    /// The cells of an entry that has this separator, with their quotes.
    pub fn cells<'a>(&self, entry: &'a [u8], separator: u8) -> Vec<&'a [u8]> {
        let mut cells = Vec::new();
        let mut start = 0;
        while let Ok(Some(end)) =
            self.find_unquoted(entry, start, [separator; 2], Self::opens_field)
        {
            cells.push(&entry[start..end]);
            start = end + self.width;
        }
        cells.push(&entry[start..]);
        cells
    }

    /// How a whole entry ends.
    #[inline]
    pub fn end_of(&self, entry: &[u8]) -> LineEnd {
        let from_end =
            |units: usize| self.letter_at(entry, entry.len().wrapping_sub(units * self.width));
        match from_end(1) {
            Some(b'\n') if from_end(2) == Some(b'\r') => LineEnd::CrLf,
            Some(b'\n') => LineEnd::Lf,
            Some(b'\r') => LineEnd::Cr,
            _ => LineEnd::Nul,
        }
    }

    /// Whether a whole entry has a CR that is no part of its end.
    pub fn has_inner_return(&self, entry: &[u8]) -> bool {
        let first = self.find(entry, 0, |text| memchr(b'\r', text));
        first.is_some_and(|at| {
            self.letters(&entry[at..])
                .any(|letter| !b"\r\n".contains(&letter))
        })
    }

    /// What a last entry without an end lacks, if it is to end like the one before it.
    pub fn missing_end(&self, entry: &[u8], previous: Option<LineEnd>) -> Vec<u8> {
        let has_return = self.letters(entry).next_back() == Some(b'\r');
        let letters = match (previous, self.entry) {
            (Some(LineEnd::CrLf), _) if !has_return => vec![b'\r', b'\n'],
            (_, Entry::Line(end)) => vec![end],
            (Some(LineEnd::Cr), Entry::Record) => vec![b'\r'],
            (_, Entry::Record) => vec![b'\n'],
        };
        let mut end = vec![0; letters.len() * self.width];
        for (unit, letter) in end.chunks_exact_mut(self.width).zip(letters) {
            unit[self.low_byte] = letter;
        }
        end
    }

    /// A whole entry without its end and the white space around it.
    #[inline]
    pub fn trimmed<'a>(&self, entry: &'a [u8]) -> &'a [u8] {
        let entry = &entry[..entry.len() - self.width];
        let before = self
            .letters(entry)
            .take_while(|&letter| is_space(letter))
            .count();
        let entry = &entry[before * self.width..];
        let after = self
            .letters(entry)
            .rev()
            .take_while(|&letter| is_space(letter))
            .count();
        &entry[..entry.len() - after * self.width]
    }

    /// Whether a whole entry is only its end.
    #[inline]
    pub fn is_empty(&self, entry: &[u8]) -> bool {
        matches!(self.letter_at(entry, 0), Some(b'\n' | b'\r'))
    }

    /// Whether a whole entry has only white space, or for a record also separators and empty quotes.
    pub fn is_blank(&self, entry: &[u8]) -> bool {
        self.is_blank_as(entry, self.entry == Entry::Record)
    }

    pub fn is_blank_as(&self, entry: &[u8], is_record: bool) -> bool {
        let mut letters = self.letters(&entry[..entry.len() - self.width]).peekable();
        while let Some(letter) = letters.next() {
            let is_blank = match letter {
                b',' | b';' => is_record,
                b'"' => is_record && letters.next() == Some(b'"') && letters.peek() != Some(&b'"'),
                _ => is_space(letter),
            };
            if !is_blank {
                return false;
            }
        }
        true
    }

    /// The start of some of the list's bytes, for a message.
    pub fn shown(&self, text: &[u8]) -> String {
        let start = read_start(decoded(self.mark.chain(text)), 1000).unwrap_or_default();
        yates_core::text::excerpt(&String::from_utf8_lossy(&start))
    }
}

pub(super) fn is_space(letter: u8) -> bool {
    matches!(letter, b' ' | b'\t'..=b'\r')
}
