//! Ordering a list that is not held in memory.
//!
//! A *run* is a stretch of the list that fits. Each run's entries are put in the order in which the output needs
//! them, and stored. The output then takes each entry from the front of its run. So all reading is sequential,
//! and the order is the very one that a list in memory gets.

use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};

use anyhow::ensure;

use super::entries::{Entries, reserve};
use super::in_memory::HeldEntries;
use super::spelling::BLOCK_BYTES;
use super::spool::Spool;
use crate::memory::zeros;

/// Less than these would cost far more time than it saves memory.
const MIN_RUN_BYTES: u64 = 1 << 20;
const MIN_BUFFER_BYTES: u64 = 4 << 10;

/// What is read of a run at a time, if the memory allows.
const BUFFER_BYTES: u64 = 32 << 10;

/// So many runs are touched together, which lets the waits for memory overlap.
const GROUP: usize = 64;

const BLOCK_ENTRIES: u32 = 2048;

pub(super) const CHANGED: &str = "it changed while it was read: shuffle a copy";

/// Where a list is cut into runs.
pub(super) struct Runs {
    run_bytes: u64,
    /// For each run that is complete, the number of the entry after it.
    ends: Vec<u32>,
    entries: u32,
    open_bytes: u64,
}

impl Runs {
    pub fn new(list_bytes: u64, memory: u64) -> Self {
        // A short run is quick to order, and at this length all runs' buffers together take no more than one run.
        let balanced = list_bytes.saturating_mul(BUFFER_BYTES).isqrt();
        Self {
            run_bytes: balanced.min(memory / 4).max(MIN_RUN_BYTES),
            ends: Vec::new(),
            entries: 0,
            open_bytes: 0,
        }
    }

    /// Notes the list's next entry.
    #[inline]
    pub fn add(&mut self, entry_bytes: usize) {
        self.entries += 1;
        self.open_bytes += entry_bytes as u64;
        if self.open_bytes >= self.run_bytes {
            self.ends.push(self.entries);
            self.open_bytes = 0;
        }
    }

    fn first_entry(&self, run: usize) -> u32 {
        run.checked_sub(1).map_or(0, |before| self.ends[before])
    }

    /// Reads the list again, and puts the entries that `row` names in `spool`. In `row`, each is replaced by its
    /// run.
    pub fn store(
        self,
        entries: &mut Entries,
        row: &mut [u32],
        mut spool: Spool,
    ) -> anyhow::Result<StoredRuns> {
        let (mut numbers, starts) = self.grouped(row)?;
        let mut out = BufWriter::with_capacity(BLOCK_BYTES, &mut spool);
        let mut held = HeldEntries::default();
        let mut readers = Vec::new();
        let mut offset = 0;
        let buffer_bytes = (self.run_bytes / starts.len() as u64).max(MIN_BUFFER_BYTES);
        for (run, bounds) in starts.windows(2).enumerate() {
            let wanted = &mut numbers[bounds[0]..bounds[1]];
            let count = self.ends.get(run).unwrap_or(&self.entries) - self.first_entry(run);
            read_run(entries, count, (!wanted.is_empty()).then_some(&mut held))?;
            held.write(wanted, &mut out)?;
            let start = offset;
            for number in wanted {
                *number = held.range(*number).len() as u32;
                offset += u64::from(*number);
            }
            readers.push(RunReader {
                next_entry: bounds[0],
                unread: start..offset,
                buffer: vec![0; buffer_bytes.min(offset - start) as usize],
                buffered: 0..0,
            });
        }
        ensure!(entries.next()?.is_none(), CHANGED);
        out.flush()?;
        drop(out);
        Ok(StoredRuns {
            lengths: numbers,
            readers,
            spool,
        })
    }

    /// The numbers of `row`, run by run and each counted within its run. Also where each run's begin, and the
    /// last one's end.
    fn grouped(&self, row: &mut [u32]) -> anyhow::Result<(Vec<u32>, Vec<usize>)> {
        let mut starts = vec![0; self.ends.len() + 2];
        // The run in which each block of entries begins. Runs are far longer, so few blocks reach another.
        let firsts = (0..=self.entries / BLOCK_ENTRIES).map(|block| block * BLOCK_ENTRIES);
        let runs = Vec::from_iter(
            firsts.map(|entry| self.ends.partition_point(|&end| end <= entry) as u32),
        );
        let run_of = |entry: u32| {
            let first = runs[(entry / BLOCK_ENTRIES) as usize] as usize;
            first
                + self.ends[first..]
                    .iter()
                    .take_while(|&&end| end <= entry)
                    .count()
        };
        for &entry in &*row {
            starts[run_of(entry) + 1] += 1;
        }
        for run in 1..starts.len() {
            starts[run] += starts[run - 1];
        }
        let mut numbers = zeros(row.len())?;
        let mut next = starts.clone();
        for entry in row {
            let run = run_of(*entry);
            numbers[next[run]] = *entry - self.first_entry(run);
            *entry = run as u32;
            next[run] += 1;
        }
        Ok((numbers, starts))
    }
}

/// Passes over `count` entries, or puts them in `held`.
fn read_run(
    entries: &mut Entries,
    count: u32,
    mut held: Option<&mut HeldEntries>,
) -> anyhow::Result<()> {
    if let Some(held) = &mut held {
        held.text.clear();
        held.bounds.clear();
        held.bounds.push(0)?;
    }
    for _ in 0..count {
        let Some(entry) = entries.next()? else {
            anyhow::bail!(CHANGED);
        };
        if let Some(HeldEntries { text, bounds }) = &mut held {
            if text.capacity() - text.len() < entry.len() {
                reserve(text, text.len() / 4 + entry.len())?;
            }
            text.extend_from_slice(&entries.buffer[entry]);
            bounds.push(text.len() as u64)?;
        }
    }
    Ok(())
}

pub(super) struct StoredRuns {
    /// Of the stored entries, in their order.
    lengths: Vec<u32>,
    readers: Vec<RunReader>,
    spool: Spool,
}

struct RunReader {
    /// Its place among the lengths.
    next_entry: usize,
    /// What the spool and the buffer still have of this run.
    unread: std::ops::Range<u64>,
    buffer: Vec<u8>,
    buffered: std::ops::Range<usize>,
}

impl StoredRuns {
    /// Writes the next entry of each of these runs. `out` should have a buffer.
    pub fn write(&mut self, runs: &[u32], out: &mut impl Write) -> io::Result<()> {
        for group in runs.chunks(GROUP) {
            let touched = group.iter().map(|&run| self.readers[run as usize].touch());
            std::hint::black_box(touched.fold(0, |all, bytes| all ^ bytes));
            for &run in group {
                let reader = &mut self.readers[run as usize];
                let mut len = self.lengths[reader.next_entry] as usize;
                reader.next_entry += 1;
                while len > reader.buffered.len() {
                    out.write_all(&reader.buffer[reader.buffered.clone()])?;
                    len -= reader.buffered.len();
                    reader.refill(&mut self.spool)?;
                }
                out.write_all(&reader.buffer[reader.buffered.start..][..len])?;
                reader.buffered.start += len;
            }
        }
        Ok(())
    }
}

impl RunReader {
    /// Brings its next bytes into the cache.
    fn touch(&self) -> u8 {
        let byte = |ahead: usize| *self.buffer.get(self.buffered.start + ahead).unwrap_or(&0);
        byte(64) ^ byte(128) ^ byte(192)
    }

    fn refill(&mut self, spool: &mut Spool) -> io::Result<()> {
        let len = (self.unread.end - self.unread.start).min(self.buffer.len() as u64);
        self.buffered = 0..len as usize;
        spool.seek(SeekFrom::Start(self.unread.start))?;
        self.unread.start += len;
        spool.read_exact(&mut self.buffer[self.buffered.clone()])
    }
}
