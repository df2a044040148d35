//! Which list is to be shuffled and how, and doing that.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use yates::Error;
use yates::request::{Chance, PermuteSpec, Request, Stop};

use super::{List, Spelling, Survey};
use crate::files::{self, packed};
use crate::memory::zeros;
use crate::require::require;
use crate::say::warn_of;

pub(crate) struct ListRequest {
    /// `-` is standard input.
    pub path: PathBuf,
    pub has_header: bool,
    pub take: Option<u32>,
    /// Like `take`, but fewer lines are no error.
    pub at_most: Option<u64>,
    pub ends_in_nul: bool,
    /// It must have its seed or key before the list is shuffled.
    pub chance: Chance,
    pub start: u64,
    /// What the list's hash must be.
    pub sha256: Option<String>,
}

/// What is needed to write the output.
pub(crate) struct Shuffled {
    list: List,
    /// The numbers in `list` of the lines to write.
    row: Vec<u32>,
    /// The input's lines, without the header.
    pub lines: u32,
    /// Of the input, if there is a key or a hash to check.
    pub hash: Option<String>,
}

impl Shuffled {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.list.write(&self.row, out)
    }
}

impl ListRequest {
    pub fn takes_some(&self) -> bool {
        self.take.is_some() || self.at_most.is_some()
    }

    /// If the list has so many `lines`.
    pub fn lines_to_write(&self, lines: u32) -> u32 {
        let at_most = self.at_most.unwrap_or(u64::MAX).min(lines.into());
        self.take.unwrap_or(at_most as u32)
    }

    /// Reads the list and warns of what is amiss with it. The name of the `output` may show that it is a table.
    pub fn shuffle(&self, output: Option<&Path>) -> Result<Shuffled, Error> {
        let name = files::name(&self.path);
        let is_table = self.has_header || is_table(&self.path) || output.is_some_and(is_table);
        let is_draw = self.takes_some() || self.chance.secure;
        let mut survey = Survey::new(self.has_header, is_table, is_draw);
        let shuffled = self
            .read(&mut survey)
            .map_err(|error| match error.downcast() {
                Ok(ours) => ours,
                Err(other) => Error::invalid("file", format!("cannot read {name}: {other}")),
            })?;
        warn_of(&survey.warnings(&name));
        Ok(shuffled)
    }

    fn read(&self, survey: &mut Survey) -> anyhow::Result<Shuffled> {
        let mut file = files::open_replaceable(&self.path)?;
        // The system's own files have no length, and standard input may have been read in part.
        let metadata = file.metadata()?;
        let can_be_read_twice =
            metadata.is_file() && metadata.len() > 0 && file.stream_position()? == 0;

        let mut text = Vec::new();
        (&mut file)
            .take(packed::START_BYTES as u64)
            .read_to_end(&mut text)?;
        packed::refuse(
            "file",
            &files::name(&self.path),
            &text,
            "yates shuffle -o shuffled.txt",
        )?;
        if self.takes_some() && can_be_read_twice {
            return self.read_twice(&mut file, survey);
        }

        file.read_to_end(&mut text)?;
        let hash = self.checked_hash(&mut Cursor::new(&text))?;
        let spelling = Spelling::of(&mut Cursor::new(&text), self.ends_in_nul)?;
        let list = List::new(text, spelling, self.has_header)?;
        list.add_to(survey);
        Ok(Shuffled {
            row: self.order(list.len())?,
            lines: list.len(),
            list,
            hash,
        })
    }

    /// Counts the lines, and then fetches only those to write, so that the file needn't fit the memory.
    fn read_twice(&self, file: &mut File, survey: &mut Survey) -> anyhow::Result<Shuffled> {
        let version_of = |file: &File| {
            file.metadata()
                .map(|metadata| (metadata.len(), metadata.modified().ok()))
        };
        let version = version_of(file)?;
        let hash = self.checked_hash(file)?;
        let spelling = Spelling::of(file, self.ends_in_nul)?;
        spelling.read_lines(file, |line| {
            survey.add(line);
            Ok(())
        })?;
        let lines = List::require_count(survey.entries())?;
        let mut row = self.order(lines)?;
        let list = List::selected(file, spelling, self.has_header, &mut row)?;
        anyhow::ensure!(
            version_of(file)? == version,
            "it changed while it was read: shuffle a copy"
        );
        Ok(Shuffled {
            list,
            row,
            lines,
            hash,
        })
    }

    /// The list's hash, if it is needed.
    fn checked_hash(&self, input: &mut (impl Read + Seek)) -> anyhow::Result<Option<String>> {
        if !self.chance.secure && self.sha256.is_none() {
            return Ok(None);
        }
        let hash = sha_256(input)?;
        if self
            .sha256
            .as_ref()
            .is_some_and(|expected| *expected != hash)
        {
            let message = format!(
                "{} is not the list of the request file, or was saved with other line ends: its SHA-256 is",
                self.path.display()
            );
            return Err(Error::mismatch("file", &message, &hash).into());
        }
        Ok(Some(hash))
    }

    /// The numbers of the lines to write.
    fn order(&self, lines: u32) -> Result<Vec<u32>, Error> {
        let take = self.lines_to_write(lines);
        let below_header = if self.has_header {
            " below the header"
        } else {
            ""
        };
        require!(
            take <= lines,
            "take",
            "--take is {take}, but the number of lines{below_header} is only {lines}"
        );
        require!(
            self.take != Some(0),
            "take",
            "--take is 0, but must be at least 1"
        );
        let mut row = zeros(take as usize)?;
        if take > 0 {
            let mut spec = PermuteSpec::new(lines);
            spec.take = Some(take);
            let mut request = Request::new(spec);
            request.chance = self.chance.clone();
            request
                .validate()?
                .fill(self.start, &mut row, &Stop::default())?;
        }
        Ok(row)
    }
}

fn is_table(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["csv", "tsv", "tab"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

fn sha_256(input: &mut (impl Read + Seek)) -> io::Result<String> {
    input.rewind()?;
    let mut hasher = Sha256::new();
    let mut block = Vec::new();
    while input.take(1 << 18).read_to_end(&mut block)? > 0 {
        hasher.update(&block);
        block.clear();
    }
    Ok(hex::encode(hasher.finalize()))
}
