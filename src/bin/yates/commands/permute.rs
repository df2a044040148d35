//! `yates permute`.

use std::path::PathBuf;

use yates::Error;
use yates::request::{PermuteSpec, Request};

use crate::flags::boards::BoardFlags;
use crate::flags::number::whole;
use crate::flags::rows::RowFlags;
use crate::flags::strata::read_strata;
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
    let rows = &args.rows;
    write(
        &plan,
        &BoardFlags::default(),
        &rows.output,
        &rows.notes(&plan),
    )
}
