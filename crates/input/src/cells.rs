//! Splitting the lines of a table into cells, by the rules of CSV.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

/// It is given lines one at a time, so that its caller keeps their numbers and limits.
pub struct Cells {
    reader: Reader,
    /// The cells so far, joined, and where each ends. Only the start of each vector is in use.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    bytes_used: usize,
    ends_used: usize,
    is_open: bool,
}

impl Cells {
    /// For cells with `separator` between them.
    pub fn new(separator: u8) -> Self {
        Self {
            reader: ReaderBuilder::new().delimiter(separator).build(),
            bytes: vec![0; 1024],
            ends: vec![0; 64],
            bytes_used: 0,
            ends_used: 0,
            is_open: false,
        }
    }

    /// Begins a record with `line`, or goes on with one that [is open](Self::is_open).
    pub fn add_line(&mut self, line: &[u8]) {
        if !self.is_open {
            (self.bytes_used, self.ends_used) = (0, 0);
            if line.is_empty() {
                return;
            }
        }
        for mut input in [line, b"\n"] {
            while !input.is_empty() {
                let (result, read, bytes, ends) = self.reader.read_record(
                    input,
                    &mut self.bytes[self.bytes_used..],
                    &mut self.ends[self.ends_used..],
                );
                input = &input[read..];
                self.bytes_used += bytes;
                self.ends_used += ends;
                self.is_open = result != ReadRecordResult::Record;
                match result {
                    ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                    ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                    _ => {}
                }
            }
        }
    }

    /// Whether the last line has ended inside quotes.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// The record's length so far.
    pub fn byte_count(&self) -> usize {
        self.bytes_used + self.ends_used
    }

    /// The cells that are complete, without their quotes.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let ends = &self.ends[..self.ends_used];
        let starts = [0].iter().chain(ends);
        starts
            .zip(ends)
            .map(|(&start, &end)| &self.bytes[start..end])
    }
}
