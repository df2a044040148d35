//! Reading a list, checking it, and putting it in order.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::ensure;
use yates_core::Error;
use yates_input::{packed, read_start, refusal, require};

use super::entries::Rules;
use super::in_memory::HeldEntries;
use super::other_formats::{self, other_format, other_format_of_one_line, wide_text};
use super::passes::{Passes, Surveyed};
use super::request::{ListRequest, has_extension, is_named_as_table};
use super::runs::{CHANGED, StoredRuns};
use super::source::Source;
use super::spelling::Spelling;
use super::spool::NoRoom;
use super::survey::Survey;
use crate::ShowProgress;

const WRITE_BYTES: usize = 128 << 10;
const ENTRIES_BETWEEN_REPORTS: usize = 1 << 14;

/// What is needed to write the output.
pub struct Shuffled {
    /// The byte order mark and the header.
    front: Vec<u8>,
    /// What to ask the store for: the numbers of entries, or of their runs.
    row: Vec<u32>,
    store: Store,
    /// Of the input, without the header.
    pub entries: u32,
    /// Its SHA-256, if there is a key or a hash to check.
    pub hash: Option<String>,
    /// In that case too, these two entries.
    pub first_and_last: [String; 2],
    /// What is doubtful in the list.
    pub warnings: Vec<String>,
}

enum Store {
    Held(HeldEntries),
    Runs(StoredRuns),
}

impl Shuffled {
    /// Refuses what is amiss with the list, and with putting it in the place of `output`. It holds at most
    /// `memory` bytes of the list, which never changes the result.
    pub fn of(
        request: &ListRequest,
        output: Option<&Path>,
        memory: u64,
        show: ShowProgress,
    ) -> anyhow::Result<Self> {
        Self::read(request, output, memory, show).map_err(|error| {
            let cause = error
                .downcast_ref::<io::Error>()
                .and_then(io::Error::get_ref);
            if error.is::<Error>() || cause.is_some_and(|cause| cause.is::<NoRoom>()) {
                return error;
            }
            let name = yates_input::name(&request.path);
            refusal!("cannot read {name}: {error}").into()
        })
    }

    fn read(
        request: &ListRequest,
        output: Option<&Path>,
        memory: u64,
        show: ShowProgress,
    ) -> anyhow::Result<Self> {
        let (mut source, start, is_in_place) = open(request, output, memory, show)?;
        let spelling = Spelling::of(&mut source.bytes, request.entry())?;
        if !spelling.is_utf_16() && !request.ends_in_nul {
            refuse_format(request, is_in_place, wide_text(&start))?;
        }
        let rules = Rules {
            spelling,
            skips_blanks: request.is_draw() && !request.is_literal,
            max_entry_bytes: request.max_entry_bytes(),
        };
        let is_table = request.has_header
            || request.is_csv
            || is_named_as_table(&request.path)
            || output.is_some_and(is_named_as_table);
        let mut survey = Survey::new(request, spelling, is_table, is_in_place);
        let mut passes = Passes {
            request,
            source: &mut source,
            rules,
            show,
        };
        let list = passes.survey(&mut survey, memory)?;
        for hash in survey.finish()? {
            passes.refuse_repeat(&list, survey.entries, hash)?;
        }
        let is_one_line = matches!((&survey.header, survey.entries), (None, 1) | (Some(_), 0));
        if is_one_line && !has_extension(&request.path, &["jsonl", "ndjson"]) {
            refuse_format(request, is_in_place, other_format_of_one_line(&start))?;
        }

        let mut row = request.order(survey.entries)?;
        let store = match list {
            Surveyed::Held(held) => Store::Held(held),
            Surveyed::Runs(runs) => {
                let max_memory = if request.is_draw() { memory / 2 } else { 0 };
                let spool = passes.source.spool_for_runs(max_memory)?;
                let mut entries = passes.below_header("MiB ordered")?;
                Store::Runs(runs.store(&mut entries, &mut row, spool)?)
            }
        };
        ensure!(!source.has_changed()?, CHANGED);
        let front = match survey.header {
            None if row.is_empty() => Vec::new(),
            header => [spelling.mark, &header.unwrap_or_default()].concat(),
        };
        Ok(Self {
            front,
            row,
            store,
            entries: survey.entries,
            hash: source.hash,
            warnings: survey.warnings,
            first_and_last: survey.first_and_last.map(|entry| spelling.shown(&entry)),
        })
    }

    /// Writes the header, and the entries in their new order.
    pub fn write(mut self, out: &mut dyn Write, show: ShowProgress) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(WRITE_BYTES, out);
        out.write_all(&self.front)?;
        for (number, part) in self.row.chunks(ENTRIES_BETWEEN_REPORTS).enumerate() {
            let done = (number * ENTRIES_BETWEEN_REPORTS) as u64;
            show("entries written", done, Some(self.row.len() as u64));
            match &mut self.store {
                Store::Held(held) => held.write(part, &mut out)?,
                Store::Runs(runs) => runs.write(part, &mut out)?,
            }
        }
        out.flush()
    }
}

/// The list, how it begins, and whether the output would replace it.
fn open(
    request: &ListRequest,
    output: Option<&Path>,
    memory: u64,
    show: ShowProgress,
) -> anyhow::Result<(Source, Vec<u8>, bool)> {
    let name = yates_input::name(&request.path);
    let mut file = yates_input::open_replaceable(&request.path)?;
    let replaced = output.filter(|path| {
        path.metadata()
            .is_ok_and(|old| old.is_file() && old.len() > 0)
    });
    let is_stream = request.path == Path::new("-") || !file.metadata()?.is_file();
    let is_same_file = replaced.is_some_and(|path| yates_input::is_same(&file, path));
    let start = read_start(&mut file, other_formats::START_BYTES)?;
    packed::refuse("file", &name, &start, "yates shuffle -o shuffled.txt")?;
    let refuse = |is_in_place: bool| -> Result<(), Error> {
        require!(
            !is_in_place || !request.is_draw(),
            "the output is the list itself, so the entries that aren't drawn would be lost: name another file"
        );
        let format = other_format(&start).filter(|_| !request.ends_in_nul);
        refuse_format(request, is_in_place, format)
    };
    refuse(is_same_file)?;

    let mut source = Source::of(file, &start, request, memory, show)?;
    if let Some((expected, hash)) = request.sha256.as_ref().zip(source.hash.as_ref())
        && expected != hash
    {
        let message = format!(
            "{name} is not the list of the request file, or was saved with other line ends: its SHA-256 is"
        );
        return Err(Error::mismatch("file", &message, hash).into());
    }
    let mut is_in_place = is_same_file;
    if let Some(path) = replaced.filter(|_| is_stream && !is_same_file) {
        require!(
            source.len > 0,
            "{name} is empty, so what {} holds would be lost: to shuffle that, give its name",
            path.display()
        );
        // As with `cat list | yates shuffle -o list`.
        is_in_place = source.equals(path)?;
        refuse(is_in_place)?;
    }
    Ok((source, start, is_in_place))
}

/// A literal request may shuffle any text, but not the only copy of one that is no list.
fn refuse_format(
    request: &ListRequest,
    is_in_place: bool,
    format: Option<&str>,
) -> Result<(), Error> {
    let Some(format) = format.filter(|_| is_in_place || !request.is_literal) else {
        return Ok(());
    };
    let name = yates_input::name(&request.path);
    let elsewhere = if is_in_place {
        "name another output and "
    } else {
        ""
    };
    Err(refusal!(
        "{name} is no list, but {format}; to shuffle its lines anyway, {elsewhere}add --literal"
    ))
}
