//! The flags of every command that writes rows.

use yates::Error;
use yates::request::{Plan, Request, Span, Subject};

use super::key::KeyFlags;
use super::number::whole;
use super::output::OutputFlags;

#[derive(clap::Args)]
#[command(next_help_heading = "Rows")]
pub(crate) struct RowFlags {
    /// How many rows, as 1000000, 1_000_000 or 1e6 [default: 1]
    #[arg(short = 'n', long, value_name = "N", value_parser = whole::<u64>)]
    count: Option<u64>,
    /// The same seed always gives the same rows [default: drawn, and printed]
    #[arg(long, value_name = "S", value_parser = whole::<u64>)]
    seed: Option<u64>,
    /// Another T gives independent results from the same seed or key [default: 0]
    #[arg(long, value_name = "T", value_parser = whole::<u64>)]
    stream: Option<u64>,
    /// The index of the first row. Needs --seed or --key-file [default: 0]
    #[arg(long, value_name = "I", value_parser = whole::<u64>)]
    start: Option<u64>,
    /// Allow what is refused as a likely mistake, and do exactly what it says
    #[arg(long)]
    pub literal: bool,
    #[command(flatten)]
    keys: KeyFlags,
    #[command(flatten)]
    pub output: OutputFlags,
}

impl RowFlags {
    /// It reads the key's file, if there is one.
    pub fn request(&self, subject: impl Into<Subject>, end: Option<u64>) -> Result<Request, Error> {
        let mut request = Request::new(subject);
        request.chance = self.keys.chance(self.seed, self.stream.unwrap_or(0))?;
        request.span = Span::new(self.start.unwrap_or(0), self.count, end);
        // Whoever tires of a rare condition can press Ctrl-C.
        request.span.is_patient = true;
        request.literal = self.literal;
        Ok(request)
    }

    /// Whether the rows are the first of a seed or key that an earlier run may have used.
    pub fn may_repeat(&self) -> bool {
        let is_stored = self.seed.is_some() || self.keys.key_file.is_some();
        is_stored && self.start.is_none() && self.stream.is_none()
    }

    /// See [`KeyFlags::notes`].
    pub fn notes(&self, plan: &Plan) -> Vec<String> {
        self.keys.notes(plan.origin(), self.seed)
    }
}
