//! Getting a list's bytes to where they can be read more than once.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, Write};
use std::path::Path;
use std::time::SystemTime;

use anyhow::ensure;
use sha2::{Digest, Sha256};

use super::entries::reserve;
use super::other_formats::START_BYTES;
use super::request::ListRequest;
use super::spelling::BLOCK_BYTES;
use super::spool::Spool;
use crate::ShowProgress;

pub(super) struct Source {
    pub bytes: Spool,
    pub len: u64,
    /// If the request has a key or a hash to check.
    pub hash: Option<String>,
    /// The length and time of the user's own file, if that is read again.
    version: Option<(u64, Option<SystemTime>)>,
}

impl Source {
    /// `start` has been read from `file` already, and is all of it or [`START_BYTES`].
    ///
    /// A list that is hashed is copied, so that the entries are those of the hash whatever happens to the file.
    pub fn of(
        mut file: File,
        start: &[u8],
        request: &ListRequest,
        memory: u64,
        show: ShowProgress,
    ) -> anyhow::Result<Self> {
        let mut hasher = request.needs_hash().then(Sha256::new);
        // The system's own files have no length, and standard input may have been read in part.
        let metadata = file.metadata()?;
        let is_whole_file = metadata.is_file()
            && metadata.len() > 0
            && file.stream_position()? == start.len() as u64;
        let known_len = is_whole_file.then_some(metadata.len());
        let progress = |bytes: u64| show("MiB read", bytes >> 20, known_len.map(|len| len >> 20));
        let mut version = None;
        let mut bytes = match known_len {
            Some(len) if hasher.is_none() && (request.is_draw() || len > memory) => {
                version = Some(version_of(&file)?);
                Spool::File(file, 0)
            }
            Some(len) if len <= memory => {
                let mut text = Vec::new();
                // With room for a missing line end.
                reserve(&mut text, len as usize + 4)?;
                text.extend(start);
                while (&mut file).take(16 << 20).read_to_end(&mut text)? > 0 {
                    progress(text.len() as u64);
                }
                hasher.iter_mut().for_each(|hasher| hasher.update(&text));
                Spool::Memory(Cursor::new(text), memory)
            }
            _ => {
                let mut spool = Spool::new(if known_len.is_some() { 0 } else { memory });
                let mut limits = StreamLimits::new(request);
                let mut block = start.to_vec();
                // A terminal would wait for a second end of input.
                let mut has_ended = start.len() < START_BYTES;
                while !block.is_empty() {
                    limits.check(&block)?;
                    hasher.iter_mut().for_each(|hasher| hasher.update(&block));
                    spool.write_all(&block)?;
                    progress(limits.bytes);
                    block.clear();
                    has_ended = has_ended
                        || (&mut file)
                            .take(BLOCK_BYTES as u64)
                            .read_to_end(&mut block)?
                            < BLOCK_BYTES;
                }
                spool
            }
        };
        Ok(Self {
            len: bytes.seek(io::SeekFrom::End(0))?,
            bytes,
            hash: hasher.map(|hasher| hex::encode(hasher.finalize())),
            version,
        })
    }

    /// Where to put the list's runs once they are ordered. A copy of our own is overwritten, since a run is read
    /// whole before it is written, and never grows. That saves half of the disk, and time.
    pub fn spool_for_runs(&self, max_memory: u64) -> io::Result<Spool> {
        match (&self.bytes, self.version) {
            (Spool::File(copy, _), None) => Ok(Spool::File(copy.try_clone()?, 0)),
            _ => Ok(Spool::new(max_memory)),
        }
    }

    pub fn has_changed(&self) -> io::Result<bool> {
        Ok(match (&self.bytes, self.version) {
            (Spool::File(file, _), Some(version)) => version_of(file)? != version,
            _ => false,
        })
    }

    /// Whether the regular file at `path` has these very bytes.
    pub fn equals(&mut self, path: &Path) -> io::Result<bool> {
        let Ok(mut file) = File::open(path) else {
            return Ok(false);
        };
        if file.metadata()?.len() != self.len {
            return Ok(false);
        }
        self.bytes.rewind()?;
        let mut blocks = [Vec::new(), Vec::new()];
        loop {
            let [ours, its] = &mut blocks;
            (&mut self.bytes)
                .take(BLOCK_BYTES as u64)
                .read_to_end(ours)?;
            (&mut file).take(BLOCK_BYTES as u64).read_to_end(its)?;
            if ours != its || ours.is_empty() {
                return Ok(ours == its);
            }
            blocks.iter_mut().for_each(Vec::clear);
        }
    }
}

fn version_of(file: &File) -> io::Result<(u64, Option<SystemTime>)> {
    let metadata = file.metadata()?;
    Ok((metadata.len(), metadata.modified().ok()))
}

/// Stops a stream that is past a limit before it fills the disk. How its entries end is known only afterwards, so
/// any line end counts.
struct StreamLimits {
    ends: [u8; 2],
    max_line_bytes: u64,
    bytes: u64,
    line_start: u64,
    /// How often each of the ends has come.
    lines: [u64; 2],
}

impl StreamLimits {
    fn new(request: &ListRequest) -> Self {
        Self {
            ends: if request.ends_in_nul {
                [0; 2]
            } else {
                *b"\n\r"
            },
            max_line_bytes: request.max_entry_bytes() as u64,
            bytes: 0,
            line_start: 0,
            lines: [0; 2],
        }
    }

    fn check(&mut self, block: &[u8]) -> anyhow::Result<()> {
        if let Some(end) = memchr::memrchr2(self.ends[0], self.ends[1], block) {
            self.line_start = self.bytes + end as u64 + 1;
        }
        self.bytes += block.len() as u64;
        for (count, end) in self.lines.iter_mut().zip(self.ends) {
            *count += memchr::memchr_iter(end, block).count() as u64;
        }
        let lines = self.lines[0].max(self.lines[1]);
        ensure!(
            self.bytes - self.line_start <= self.max_line_bytes,
            "line {} is longer than {} bytes",
            lines + 1,
            self.max_line_bytes
        );
        // One of them may be the header.
        ensure!(lines <= 1 << 32, "it has more than {} lines", u32::MAX);
        Ok(())
    }
}
