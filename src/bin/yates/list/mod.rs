//! A user's file as a list of lines, which are written in another order and otherwise left as they are.

mod request;
mod spelling;
mod survey;

use std::io::{self, BufWriter, Read, Seek, Write};
use std::ops::Range;

use yates::Error;

pub(crate) use self::request::ListRequest;
use self::spelling::{Spelling, ends};
use self::survey::Survey;
use crate::memory::with_room;
use crate::require::require;

/// Most of the time would go into waiting for memory. So this many lines are looked up together, and then
/// touched together, which lets the waits overlap.
const GROUP: usize = 256;

const WRITE_BYTES: usize = 128 << 10;

struct List {
    /// Every line has its end.
    text: Vec<u8>,
    /// The bytes of the byte order mark, and those of the mark and the header.
    mark: usize,
    front: usize,
    starts: Offsets,
}

impl List {
    pub fn new(mut text: Vec<u8>, spelling: Spelling, has_header: bool) -> Result<Self, Error> {
        let mark = spelling.mark.len();
        let end = spelling.end;
        if text.len() > mark && !text.ends_with(end) {
            let (whole_lines, last) = text.split_at(ends(&text, end).next_back().unwrap_or(0));
            let missing = spelling.missing_end(last, spelling.ends_with_return(whole_lines));
            // Plain growth would ask for twice the file.
            text.try_reserve_exact(missing.len())
                .map_err(|_| Error::out_of_memory(4))?;
            text.extend(missing);
        }
        let front = if has_header {
            ends(&text, end).next().unwrap_or(mark)
        } else {
            mark
        };
        let body = &text[front..];
        let count = match end {
            // Counting a single byte is far faster than visiting each.
            [byte] => memchr::memchr_iter(*byte, body).count(),
            _ => ends(body, end).count(),
        };
        Self::require_count(count as u64)?;
        let starts = [0]
            .into_iter()
            .chain(ends(body, end))
            .map(|start| (front + start) as u64);
        let starts = Offsets::new(starts, count + 1)?;
        Ok(Self {
            text,
            mark,
            front,
            starts,
        })
    }

    /// Reads only the header and the lines that `row` names, and then renumbers `row` for the new list.
    pub fn selected(
        input: &mut (impl Read + Seek),
        spelling: Spelling,
        has_header: bool,
        row: &mut [u32],
    ) -> anyhow::Result<Self> {
        let mut in_file_order = Vec::new();
        in_file_order.try_reserve_exact(row.len())?;
        in_file_order.extend(row.iter_mut());
        in_file_order.sort_unstable();
        let mut wanted = in_file_order.into_iter().zip(0..).peekable();
        let mut text = spelling.mark.to_vec();
        let mut number = -i64::from(has_header);
        spelling.read_lines(input, |line| {
            let entry = wanted.next_if(|(entry, _)| i64::from(**entry) == number);
            if entry.is_some() || number < 0 {
                text.try_reserve(line.len())?;
                text.extend(line);
            }
            if let Some((entry, new_number)) = entry {
                *entry = new_number;
            }
            number += 1;
            Ok(())
        })?;
        anyhow::ensure!(wanted.next().is_none(), "it has become shorter");
        Ok(Self::new(text, spelling, has_header)?)
    }

    pub fn require_count(count: u64) -> Result<u32, Error> {
        let most = u32::MAX;
        require!(
            count <= most.into(),
            "file",
            "there are {count} lines, but at most {most} can be shuffled"
        );
        Ok(count as u32)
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
        if self.front > self.mark || !row.is_empty() {
            out.write_all(&self.text[..self.front])?;
        }
        let mut out = BufWriter::with_capacity(WRITE_BYTES, out);
        let mut lines = Vec::with_capacity(GROUP);
        for numbers in row.chunks(GROUP) {
            lines.clear();
            lines.extend(numbers.iter().map(|&number| self.line(number)));
            let ends_of = |line: &Range<usize>| self.text[line.start] ^ self.text[line.end - 1];
            std::hint::black_box(lines.iter().map(ends_of).fold(0, |all, ends| all ^ ends));
            for line in &lines {
                out.write_all(&self.text[line.clone()])?;
            }
        }
        out.flush()
    }

    pub fn add_to(&self, survey: &mut Survey) {
        let header = (self.front > self.mark).then_some(self.mark..self.front);
        let lines = header
            .into_iter()
            .chain((0..self.len()).map(|number| self.line(number)));
        for line in lines.take(survey.lines_wanted(&self.text)) {
            survey.add(&self.text[line]);
        }
    }
}

/// Rising offsets in four bytes each, however long the file is.
struct Offsets {
    low: Vec<u32>,
    /// For each multiple of 2^32, the first entry that has reached it.
    carries: Vec<usize>,
}

impl Offsets {
    fn new(offsets: impl Iterator<Item = u64>, count: usize) -> Result<Self, Error> {
        let mut low = with_room(count)?;
        let mut carries = Vec::new();
        for (entry, offset) in offsets.enumerate() {
            low.push(offset as u32);
            carries.resize((offset >> 32) as usize, entry);
        }
        Ok(Self { low, carries })
    }

    fn get(&self, entry: usize) -> u64 {
        (self.carries.partition_point(|&first| first <= entry) as u64) << 32
            | u64::from(self.low[entry])
    }
}

#[cfg(test)]
mod tests {
    use super::Offsets;

    #[test]
    fn offsets_beyond_4_gib_come_back() {
        let given = [
            0,
            7,
            (1 << 32) - 1,
            1 << 32,
            (1 << 32) + 7,
            (4 << 32) + 3,
            5 << 32,
        ];
        let offsets = Offsets::new(given.into_iter(), given.len()).unwrap();
        assert_eq!(std::array::from_fn(|entry| offsets.get(entry)), given);
    }
}
