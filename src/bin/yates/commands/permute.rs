//! `yates permute`.

use std::path::PathBuf;
use std::sync::Arc;

use yates::Error;
use yates::request::{PermuteSpec, Plan, Request};
use yates_input::refusal;

use crate::flags::number::whole;
use crate::flags::output::{OutputFlags, OutputFormat};
use crate::flags::rows::RowFlags;
use crate::flags::strata::read_strata;
use crate::formats::{Encoder, Lines, Npy, Raw};
use crate::write::write;

/// Write random permutations of 0 to SIZE-1, one to a row
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The number of items, up to 4294967295
    #[arg(value_parser = whole::<u32>)]
    size: u32,
    /// Keep only the first K values of each row [default: SIZE]
    #[arg(long, value_name = "K", value_parser = whole::<u32>)]
    take: Option<u32>,
    /// The lowest value: 1 gives 1 to SIZE
    #[arg(long, value_name = "F", default_value = "0", value_parser = whole::<u32>)]
    first: u32,
    /// Shuffle only within groups. FILE has a label for each position, one to a line
    #[arg(long, value_name = "FILE")]
    strata: Option<PathBuf>,
    #[command(flatten)]
    rows: RowFlags,
}

const EXAMPLES: &str = "\
Examples:
  yates permute 100 --first 1                     1 to 100 in random order
  yates permute 1e9 --take 10                     10 numbers below a billion
  yates permute 52 -n 1e6 --seed 42 -o rows.npy   a million rows for numpy";

impl Args {
    /// It reads the files that the flags name.
    pub(super) fn request(&self) -> Result<Request, Error> {
        let mut spec = PermuteSpec::new(self.size);
        spec.take = self.take;
        spec.first = self.first;
        if let Some(path) = &self.strata {
            spec.strata = Some(read_strata(path, self.size, self.rows.literal)?);
        }
        self.rows.request(spec, None)
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let plan = args.request()?.validate()?;
    write_rows(&plan, &args.rows.output, &args.rows.notes(&plan))
}

pub(super) fn write_rows(plan: &Plan, flags: &OutputFlags, notes: &[String]) -> anyhow::Result<()> {
    let encoder: Arc<dyn Encoder> = match flags.format()? {
        OutputFormat::Text => Arc::new(Lines::text(plan)),
        OutputFormat::Csv => Arc::new(Lines::csv(plan, flags.header())?),
        OutputFormat::Jsonl => Arc::new(Lines::jsonl(plan)),
        OutputFormat::Npy => Arc::new(Npy::new(
            plan,
            flags.dtype.unwrap_or_default(),
            plan.outlook().most_rows(),
        )?),
        OutputFormat::Raw => Arc::new(Raw),
        format @ (OutputFormat::Pbn | OutputFormat::Lin) => {
            return Err(refusal!(
                "format is {}, which is only for yates deal bridge",
                format.name()
            )
            .into());
        }
    };
    write(plan, encoder, flags, notes)
}
