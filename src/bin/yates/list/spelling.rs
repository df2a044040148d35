//! How a list begins and how its lines end, and reading it line by line.

use std::io::{self, Read, Seek, SeekFrom};

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

/// It is even, so that no block divides a unit of UTF-16.
const BLOCK_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy)]
pub(crate) struct Spelling {
    /// The byte order mark, or nothing.
    pub(super) mark: &'static [u8],
    pub(super) end: &'static [u8],
    /// What may stand before `end` as a part of it, or nothing.
    carriage_return: &'static [u8],
}

impl Spelling {
    /// `ends_in_nul` is for lists such as `find -print0` writes.
    pub fn of(input: &mut (impl Read + Seek), ends_in_nul: bool) -> io::Result<Self> {
        let has_even_length = input.seek(SeekFrom::End(0))?.is_multiple_of(2);
        let mut start = Vec::new();
        input.rewind()?;
        input.take(UTF8_MARK.len() as u64).read_to_end(&mut start)?;
        // Other bytes can begin like UTF-16 too, but cutting real UTF-16 after a 10 would garble it.
        let may_be_wide = has_even_length && !ends_in_nul;
        let [mark, line_feed, carriage_return]: [&[u8]; 3] = match start[..] {
            [0xff, 0xfe, ..] if may_be_wide && contains(input, b"\0")? => {
                [b"\xff\xfe", b"\n\0", b"\r\0"]
            }
            [0xfe, 0xff, ..] if may_be_wide && contains(input, b"\0")? => {
                [b"\xfe\xff", b"\0\n", b"\0\r"]
            }
            _ if start == UTF8_MARK => [UTF8_MARK, b"\n", b"\r"],
            _ => [b"", b"\n", b"\r"],
        };
        Ok(if ends_in_nul {
            Self {
                mark,
                end: b"\0",
                carriage_return: b"",
            }
        } else if !contains(input, line_feed)? && contains(input, carriage_return)? {
            Self {
                mark,
                end: carriage_return,
                carriage_return: b"",
            }
        } else {
            Self {
                mark,
                end: line_feed,
                carriage_return,
            }
        })
    }

    /// Whether the last of these whole lines ends in CR and LF.
    pub(super) fn ends_with_return(&self, lines: &[u8]) -> bool {
        lines
            .strip_suffix(self.end)
            .is_some_and(|rest| rest.ends_with(self.carriage_return))
    }

    /// What a last line without an end lacks, if it is to end like the one before it.
    pub(super) fn missing_end(&self, line: &[u8], previous_has_return: bool) -> Vec<u8> {
        let wants_return = previous_has_return && !line.ends_with(self.carriage_return);
        [
            if wants_return {
                self.carriage_return
            } else {
                b""
            },
            self.end,
        ]
        .concat()
    }

    /// Calls `visit` with each line and its end. It holds only one block, or one line if that is longer.
    pub fn read_lines(
        &self,
        input: &mut (impl Read + Seek),
        mut visit: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        input.seek(SeekFrom::Start(self.mark.len() as u64))?;
        let mut buffer = Vec::new();
        let mut previous_has_return = false;
        loop {
            let searched = buffer.len();
            if input.take(BLOCK_BYTES).read_to_end(&mut buffer)? == 0 {
                break;
            }
            let mut start = 0;
            for end in ends(&buffer[searched..], self.end) {
                visit(&buffer[start..searched + end])?;
                start = searched + end;
            }
            if start > 0 {
                previous_has_return = self.ends_with_return(&buffer[..start]);
            }
            buffer.drain(..start);
        }
        if buffer.is_empty() {
            return Ok(());
        }
        buffer.extend(self.missing_end(&buffer, previous_has_return));
        visit(&buffer)
    }
}

fn contains(input: &mut (impl Read + Seek), unit: &[u8]) -> io::Result<bool> {
    input.rewind()?;
    let mut block = Vec::new();
    while input.take(BLOCK_BYTES).read_to_end(&mut block)? > 0 {
        if ends(&block, unit).next().is_some() {
            return Ok(true);
        }
        block.clear();
    }
    Ok(false)
}

/// The offset after each `end`, which is one unit of one or two bytes.
pub(super) fn ends<'a>(text: &'a [u8], end: &'a [u8]) -> impl DoubleEndedIterator<Item = usize> {
    // A zero is far more common in UTF-16 than the unit's other byte.
    let place = usize::from(matches!(end, [0, _]));
    memchr::memchr_iter(end[place], text).filter_map(move |at| {
        let start = at.checked_sub(place)?;
        let is_end = end.len() == 1 || (start.is_multiple_of(2) && text[start..].starts_with(end));
        is_end.then_some(start + end.len())
    })
}
