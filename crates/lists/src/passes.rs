//! Going through a list, whether it is in memory or in a file.

use std::collections::HashSet;
use std::io::{self, Seek, SeekFrom};

use yates_core::Error;
use yates_input::require;

use super::entries::{Entries, Rules};
use super::in_memory::{HeldEntries, Offsets};
use super::repeats::hash_of;
use super::request::ListRequest;
use super::runs::Runs;
use super::source::Source;
use super::spool::Spool;
use super::survey::Survey;
use crate::ShowProgress;

pub(super) struct Passes<'a> {
    pub request: &'a ListRequest,
    pub source: &'a mut Source,
    pub rules: Rules,
    pub show: ShowProgress<'a>,
}

/// What the first pass leaves.
pub(super) enum Surveyed {
    Held(HeldEntries),
    Runs(Runs),
}

impl Passes<'_> {
    /// The first pass. It takes a list that is in memory out of the source.
    pub fn survey(&mut self, survey: &mut Survey, memory: u64) -> anyhow::Result<Surveyed> {
        if let Spool::Memory(bytes, _) = &mut self.source.bytes {
            let text = std::mem::take(bytes.get_mut());
            return hold(text, self.rules, survey).map(Surveyed::Held);
        }
        let mut runs = Runs::new(self.source.len, memory);
        let mut entries = self.entries("MiB counted")?;
        while let Some(entry) = entries.next()? {
            if survey.add(&entries.buffer[entry.clone()], &entries)? {
                runs.add(entry.len());
            }
        }
        Ok(Surveyed::Runs(runs))
    }

    /// An error if two of the list's `count` entries that have this hash are equal.
    pub fn refuse_repeat(&mut self, list: &Surveyed, count: u32, hash: u64) -> anyhow::Result<()> {
        let spelling = self.rules.spelling;
        let name = yates_input::name(&self.request.path);
        let mut seen = HashSet::new();
        let mut check = |entry: &[u8]| -> Result<(), Error> {
            let entry = spelling.trimmed(entry);
            require!(
                hash_of(entry) != hash || seen.insert(entry.to_vec()),
                "{name} has {} more than once, so that entry has more chances than others: remove the repeats, \
                 or add --literal if they are meant",
                spelling.shown(entry)
            );
            Ok(())
        };
        if let Surveyed::Held(held) = list {
            return Ok((0..count).try_for_each(|number| check(&held.text[held.range(number)]))?);
        }
        let mut entries = self.below_header("MiB searched")?;
        while let Some(entry) = entries.next()? {
            check(&entries.buffer[entry])?;
        }
        Ok(())
    }

    fn entries(&mut self, step: &'static str) -> io::Result<Entries<'_>> {
        let bytes = &mut self.source.bytes;
        bytes.seek(SeekFrom::Start(self.rules.spelling.mark.len() as u64))?;
        let (show, total) = (self.show, Some(self.source.len >> 20));
        let progress = Box::new(move |done| show(step, done, total));
        Ok(Entries::new(bytes, self.rules, progress))
    }

    pub fn below_header(&mut self, step: &'static str) -> anyhow::Result<Entries<'_>> {
        let has_header = self.request.has_header;
        let mut entries = self.entries(step)?;
        if has_header {
            entries.next()?;
        }
        Ok(entries)
    }
}

/// Finds the entries of `text`, and closes any gaps between them.
fn hold(text: Vec<u8>, rules: Rules, survey: &mut Survey) -> anyhow::Result<HeldEntries> {
    let mut entries = Entries::of_text(text, rules.spelling.mark.len(), rules);
    let mut bounds = Offsets::default();
    let mut end = 0;
    while let Some(entry) = entries.next()? {
        if !survey.add(&entries.buffer[entry.clone()], &entries)? {
            continue;
        }
        if survey.entries == 1 {
            end = entry.start;
            bounds.push(end as u64)?;
        }
        let start = end;
        end += entry.len();
        bounds.push(end as u64)?;
        if start != entry.start {
            entries.buffer.copy_within(entry, start);
        }
    }
    Ok(HeldEntries {
        text: entries.buffer,
        bounds,
    })
}
