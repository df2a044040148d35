//! Reading a file line by line, within limits.

use std::io::{self, BufRead, BufReader, Read};

/// Lines that end in LF, CRLF or CR. They are bytes.
pub struct Lines<R> {
    input: BufReader<R>,
    limits: Limits,
    bytes_read: u64,
    /// Two CRs in a row have been taken, and the second has ended a line too.
    is_empty_line_due: bool,
    /// The line that [`advance`](Self::advance) has moved to, without its end.
    pub line: Vec<u8>,
    /// Its number, from 1.
    pub number: u64,
}

/// Input beyond these is an error.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Of one line.
    pub line_bytes: usize,
    /// Of all.
    pub file_bytes: u64,
}

impl<R: Read> Lines<R> {
    /// It stands before the first line.
    pub fn new(input: R, limits: Limits) -> Self {
        Self {
            input: BufReader::with_capacity(64 << 10, input),
            limits,
            bytes_read: 0,
            is_empty_line_due: false,
            line: Vec::new(),
            number: 0,
        }
    }

    /// Moves to the next line, if there is one.
    pub fn advance(&mut self) -> io::Result<bool> {
        self.line.clear();
        self.number += 1;
        if std::mem::take(&mut self.is_empty_line_due) {
            return Ok(true);
        }
        loop {
            let block = self.input.fill_buf()?;
            if block.is_empty() {
                return Ok(!self.line.is_empty());
            }
            let len = memchr::memchr2(b'\n', b'\r', block).unwrap_or(block.len());
            let end = block.get(len).copied();
            self.line.extend(&block[..len]);
            self.consume(len + usize::from(end.is_some()))?;
            if end == Some(b'\r') {
                // CRLF becomes CR CR LF when a program on Windows writes it as text.
                let has_two_returns = self.skip(b'\r')?;
                self.is_empty_line_due = !self.skip(b'\n')? && has_two_returns;
            }
            if end.is_some() {
                return Ok(true);
            }
        }
    }

    fn skip(&mut self, byte: u8) -> io::Result<bool> {
        let is_next = self.input.fill_buf()?.first() == Some(&byte);
        self.consume(is_next.into())?;
        Ok(is_next)
    }

    fn consume(&mut self, len: usize) -> io::Result<()> {
        self.input.consume(len);
        self.bytes_read += len as u64;
        let Limits {
            line_bytes,
            file_bytes,
        } = self.limits;
        let excess = if self.line.len() > line_bytes {
            format!("line {} is longer than {line_bytes} bytes", self.number)
        } else if self.bytes_read > file_bytes {
            format!("it is longer than {file_bytes} bytes")
        } else {
            return Ok(());
        };
        Err(io::Error::other(excess))
    }
}

impl<R: Read> Iterator for Lines<R> {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance()
            .map(|has_line| has_line.then(|| self.line.clone()))
            .transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines_of(input: impl Read, line_bytes: usize, file_bytes: u64) -> io::Result<Vec<String>> {
        let limits = Limits {
            line_bytes,
            file_bytes,
        };
        let mut lines = Lines::new(input, limits);
        let mut all = Vec::new();
        while lines.advance()? {
            all.push(format!("{}:{}", lines.number, lines.line.escape_ascii()));
        }
        Ok(all)
    }

    #[test]
    fn every_line_end_counts_once_wherever_a_read_stops() {
        let text = b"a\nb\r\nc\r\r\nd\r\re";
        for cut in 0..text.len() {
            let input = text[..cut].chain(&text[cut..]);
            let lines = lines_of(input, 1, text.len() as u64).unwrap();
            assert_eq!(lines, ["1:a", "2:b", "3:c", "4:d", "5:", "6:e"]);
        }
    }

    #[test]
    fn endless_input_stops_at_a_limit() {
        let error = |byte| {
            lines_of(io::repeat(byte), 9, 1 << 17)
                .unwrap_err()
                .to_string()
        };
        assert_eq!(error(0), "line 1 is longer than 9 bytes");
        assert_eq!(error(b'\r'), "it is longer than 131072 bytes");
    }
}
