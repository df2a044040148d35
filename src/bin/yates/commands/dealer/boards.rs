//! A script's deals as boards, in the formats of `deal`.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use clap::ValueEnum;
use yates::Error;
use yates::boards::{LinWriter, PbnWriter};
use yates::dealer::Script;
use yates::request::{Progress, Runner};

use crate::flags::boards::BoardFlags;
use crate::formats::{DealsAsText, Encoder};
use crate::progress_bar::Bar;

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum BoardFormat {
    Pbn,
    Lin,
    #[value(alias = "txt")]
    Text,
}

pub(super) fn encoder_of(
    format: BoardFormat,
    script: &Script,
    flags: BoardFlags,
    on_terminal: bool,
) -> Result<Box<dyn Encoder>, Error> {
    let mut boards = flags.boards(false)?;
    boards.dealer = boards.dealer.or(script.boards().dealer);
    boards.vulnerable = boards.vulnerable.or(script.boards().vulnerable);
    let plan = script.plan();
    Ok(match format {
        BoardFormat::Pbn => Box::new(PbnWriter::new(plan, boards)?),
        BoardFormat::Lin => Box::new(LinWriter::new(plan, boards)?),
        BoardFormat::Text => Box::new(DealsAsText::new(plan, boards, on_terminal)),
    })
}

/// The format that an output's name asks for, unless the script prints that itself.
pub(super) fn format_of(output: &Path, script: &Script) -> Option<BoardFormat> {
    match output.extension()?.to_ascii_lowercase().to_str()? {
        "pbn" if !script.prints_pbn() => Some(BoardFormat::Pbn),
        "lin" => Some(BoardFormat::Lin),
        _ => None,
    }
}

pub(super) fn write_boards(
    script: &Script,
    runner: &Runner,
    encoder: &dyn Encoder,
    out: &mut dyn Write,
    on_terminal: bool,
) -> io::Result<Progress> {
    out.write_all(&encoder.header(0))?;
    let bar = Bar::new(!on_terminal);
    let mut report = BufWriter::new(io::stderr());
    let end = script.write_with(runner, &mut report, move |batch, progress| {
        encoder.encode(batch, progress.matched() - batch.len() as u64, out)?;
        bar.follow(progress);
        out.flush()
    })?;
    report.flush()?;
    Ok(end)
}
