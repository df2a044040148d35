//! The flags that say where rows are made and how they are written. None changes the rows.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueEnum;
use yates::Error;
use yates::boards::{Boards, LinWriter, PbnWriter};
use yates::request::{Plan, Runner};
use yates_input::{refusal, require};

use super::number::whole;
use super::remote::ServerFlags;
use crate::formats::{DealsAsText, Dtype, Encoder, HandLines, Lines, Npy, Raw};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum OutputFormat {
    #[value(alias = "txt")]
    Text,
    Csv,
    #[value(alias = "ndjson")]
    Jsonl,
    Npy,
    Parquet,
    #[value(alias = "bin")]
    Raw,
    Pbn,
    Lin,
}

impl OutputFormat {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputFlags {
    /// The most threads to use [default: one for each CPU]
    #[arg(long, value_name = "N", value_parser = whole::<usize>)]
    threads: Option<usize>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The output format; pbn and lin are for bridge [default: by the extension of --output, or else text]
    #[arg(long, ignore_case = true)]
    format: Option<OutputFormat>,
    /// Begin csv with column names. That is the default, except for permutations with --literal
    #[arg(long)]
    header: bool,
    /// Leave the column names out of csv
    #[arg(long, conflicts_with = "header")]
    no_header: bool,
    /// The integer type of an npy array, or of permutations in parquet [default: int64]
    #[arg(long, value_name = "TYPE", ignore_case = true)]
    dtype: Option<Dtype>,
    #[command(flatten)]
    server: ServerFlags,
}

impl OutputFlags {
    pub fn runner(&self) -> Result<Runner, Error> {
        match self.server.client()? {
            Some(client) => Runner::server(client),
            None => Runner::threads(self.threads),
        }
    }

    /// The same for a job with a rayon pool of its own, and the threads of that pool.
    pub fn runner_in_pool(&self) -> Result<(Runner, usize), Error> {
        let runner = self.server.client()?.map(Runner::server).transpose()?;
        let threads = Runner::threads(self.threads)?.thread_count();
        Ok((runner.unwrap_or_else(Runner::current_pool), threads))
    }

    pub fn dtype(&self) -> Option<Dtype> {
        self.dtype
    }

    /// What writes the plan's rows in this format, which is not Parquet.
    pub fn encoder(&self, plan: &Plan, boards: Boards) -> Result<Arc<dyn Encoder>, Error> {
        use OutputFormat::{Csv, Jsonl, Lin, Pbn, Text};
        let are_deals = !plan.hands().is_empty();
        Ok(match self.format()? {
            OutputFormat::Npy => Arc::new(Npy::new(plan, self.dtype.unwrap_or_default())?),
            OutputFormat::Raw => Arc::new(Raw),
            Text if are_deals => {
                Arc::new(DealsAsText::new(plan, boards, self.writes_to_terminal()))
            }
            Csv if are_deals => Arc::new(HandLines::csv(plan, self.header().unwrap_or(true))?),
            Jsonl if are_deals => Arc::new(HandLines::jsonl(plan)),
            Pbn if are_deals => Arc::new(PbnWriter::new(plan, boards)?),
            Lin if are_deals => Arc::new(LinWriter::new(plan, boards)?),
            Text => Arc::new(Lines::text(plan)),
            Csv => Arc::new(Lines::csv(plan, self.header())?),
            Jsonl => Arc::new(Lines::jsonl(plan)),
            other => Err(refusal!(
                "format is {}, which is only for yates deal bridge",
                other.name()
            ))?,
        })
    }

    /// `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != "-")
    }

    /// Whether CSV is to have a header, if a flag says so.
    pub fn header(&self) -> Option<bool> {
        (self.header || self.no_header).then_some(self.header)
    }

    pub fn writes_to_terminal(&self) -> bool {
        self.path().is_none() && std::io::stdout().is_terminal()
    }

    /// Refuses what a shuffled list has no use for.
    pub fn require_only_a_path(&self) -> Result<(), Error> {
        require!(
            self.header().is_none(),
            "--header or --no-header would change the result of a shuffle, so only the file can say it"
        );
        require!(
            self.format.is_none() && self.dtype.is_none() && !self.server.is_given(),
            "a shuffle writes its own lines, here: leave out --format, --dtype and --server"
        );
        Ok(())
    }

    pub fn format(&self) -> Result<OutputFormat, Error> {
        let unknown = |extension| {
            refusal!("the output's extension {extension:?} is not a known format: add --format")
        };
        let format = match (self.format, self.path().and_then(Path::extension)) {
            (Some(format), _) => format,
            (None, None) => OutputFormat::Text,
            (None, Some(name)) => {
                OutputFormat::from_str(&name.to_string_lossy(), true).map_err(|_| unknown(name))?
            }
        };
        let name = format.name();
        require!(
            self.dtype.is_none() || matches!(format, OutputFormat::Npy | OutputFormat::Parquet),
            "dtype is for npy and parquet, but the format is {name}"
        );
        require!(
            self.header().is_none() || format == OutputFormat::Csv,
            "--{}header is for csv, but the format is {name}: add --format csv",
            if self.header { "" } else { "no-" }
        );
        let is_binary = matches!(
            format,
            OutputFormat::Npy | OutputFormat::Parquet | OutputFormat::Raw
        );
        require!(
            !is_binary || !self.writes_to_terminal(),
            "format is {name}, which is binary: add --output FILE, or send it to a pipe"
        );
        Ok(format)
    }
}
