//! `yates run`.

use std::path::PathBuf;

use yates_input::{note_input, require};

use super::shuffle;
use crate::flags::key::shown_salt;
use crate::flags::number::byte_size;
use crate::flags::output::OutputFlags;
use crate::request_file::{Job, RequestFile};
use crate::write::write;

/// Run the terms that announce wrote, or a saved job
#[derive(clap::Args)]
#[command(after_help = ABOUT)]
pub(crate) struct Args {
    /// The request file
    #[arg(value_name = "FILE.json")]
    file: PathBuf,
    /// The key of the terms [default: the .key file beside them]
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// The salt, spelled as the terms say
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    salt: Option<String>,
    /// Refuse a file that doesn't have this hash
    #[arg(long, value_name = "HEX")]
    sha256: Option<String>,
    /// For a shuffle: the longest list to hold in memory, as in yates shuffle
    #[arg(long, value_name = "SIZE", value_parser = byte_size)]
    memory: Option<u64>,
    #[command(flatten)]
    output: OutputFlags,
}

const ABOUT: &str = "\
Examples:
  yates run monday.json --salt \"5 8 21 30 31 44\" -o boards.pbn
  echo '{\"yates\": 2, \"permute\": {\"size\": 52, \"seed\": 42}}' | yates run -

The file, the key and the salt decide the result. No other flag changes it.";

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let mut file = RequestFile::read(&args.file)?;
    if let Some(hash) = &args.sha256 {
        file.require_hash(hash)?;
    }
    file.unlock(args.key_file.as_deref(), args.salt.as_deref())?;
    let output = &args.output;

    let mut notes = Vec::new();
    if let Some(pledge) = &file.pledge {
        notes.push(format!("terms: {}", file.hash));
        notes.push(format!("salt: {}", shown_salt(file.job.chance())));
        notes.push(format!(
            "Check it against the terms, which say: {:?}",
            pledge.salt_from
        ));
    }
    match file.job {
        Job::Rows(request, boards) => {
            require!(args.memory.is_none(), "--memory is only for a shuffle");
            let plan = request.validate()?;
            boards.require_fit(&plan)?;
            write(&plan, &boards, output, &notes)
        }
        Job::Shuffle(request) => {
            output.require_only_a_path()?;
            // The list must stay as it was announced.
            note_input(&request.path);
            shuffle::write_lines(&request, output.path(), args.memory, &notes)
        }
    }
}
