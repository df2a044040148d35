//! Which list is to be shuffled, and how.

use std::path::{Path, PathBuf};

use yates_core::{Chance, Error, PermuteSpec, Request, Stop};
use yates_input::require;

use super::spelling::Entry;
use crate::memory::zeros;

/// All that decides the result, as the flags of `yates shuffle` give it.
pub struct ListRequest {
    /// `-` is standard input.
    pub path: PathBuf,
    /// Whether the first entry stays in its place.
    pub has_header: bool,
    /// The entries to draw, if not all.
    pub take: Option<u32>,
    /// Like `take`, but fewer entries are no error.
    pub at_most: Option<u64>,
    /// Whether entries end in a zero byte.
    pub ends_in_nul: bool,
    /// Whether they are records of CSV instead.
    pub is_csv: bool,
    /// Whether each line is taken as it is.
    pub is_literal: bool,
    /// It must have its seed or key before the list is shuffled.
    pub chance: Chance,
    /// The index of the permutation.
    pub start: u64,
    /// What the list's hash must be.
    pub sha256: Option<String>,
}

impl ListRequest {
    /// Whether only some entries are written.
    pub fn is_draw(&self) -> bool {
        self.take.is_some() || self.at_most.is_some()
    }

    /// If the list has so many `entries`.
    pub fn entries_to_write(&self, entries: u32) -> u32 {
        let at_most = self.at_most.unwrap_or(u64::MAX).min(entries.into());
        self.take.unwrap_or(at_most as u32)
    }

    pub(super) fn needs_hash(&self) -> bool {
        self.chance.is_secret(false) || self.sha256.is_some()
    }

    pub(super) fn entry(&self) -> Entry {
        match (self.is_csv, self.ends_in_nul) {
            (true, _) => Entry::Record,
            (_, true) => Entry::Line(0),
            _ => Entry::Line(b'\n'),
        }
    }

    /// Stored requests are literal, and were made when there was no limit.
    pub(super) fn max_entry_bytes(&self) -> usize {
        if self.is_literal { 1 << 31 } else { 64 << 20 }
    }

    /// The numbers of the entries to write.
    pub(super) fn order(&self, entries: u32) -> Result<Vec<u32>, Error> {
        const MAX_TAKE: u32 = 1 << 30;
        let take = self.entries_to_write(entries);
        let noun = if self.is_csv { "rows" } else { "lines" };
        let below = if self.has_header {
            " below the header"
        } else {
            ""
        };
        let filled = if self.is_literal {
            ""
        } else {
            " that aren't blank"
        };
        require!(
            take <= entries,
            "--take is {take}, but the number of {noun}{below}{filled} is only {entries}"
        );
        require!(self.take != Some(0), "--take is 0, but must be at least 1");
        require!(
            take <= MAX_TAKE,
            "{take} entries are to be written, but at most {MAX_TAKE} can be: use --take"
        );
        let mut row = zeros(take as usize)?;
        if take > 0 {
            let mut spec = PermuteSpec::new(entries);
            spec.take = Some(take);
            let mut request = Request::new(spec);
            request.chance = self.chance.clone();
            // Each thread would count under `ulimit -v`.
            request
                .validate()?
                .fill_on_this_thread(self.start, &mut row, &Stop::default())?;
        }
        Ok(row)
    }
}

/// In any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether its extension is that of CSV or TSV.
pub fn is_named_as_table(path: &Path) -> bool {
    has_extension(path, &["csv", "tsv", "tab"])
}
