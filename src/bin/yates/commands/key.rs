//! `yates key`.

use std::io::Write;
use std::path::{Path, PathBuf};

use yates::Key;

use crate::flags::key::{read_key, write_key};
use crate::require::require;

/// Draw a key for secret deals into a new file, and print its commitment
#[derive(clap::Args)]
#[command(after_help = ABOUT)]
pub(crate) struct Args {
    /// The file, which only you will be able to read
    file: PathBuf,
    /// Print the commitment of the key that the file already holds
    #[arg(long)]
    show: bool,
}

const ABOUT: &str = "\
For a fair deal or draw, use yates announce, which draws the key and fixes all the terms with it. A key
reveals all of its deals, so draw one for each event.";

pub(crate) fn run(Args { file, show }: Args) -> anyhow::Result<()> {
    let key = if show {
        read_key(&file)?
    } else {
        draw_into(&file)?
    };
    Ok(writeln!(std::io::stdout(), "{}", key.commitment())?)
}

fn draw_into(path: &Path) -> anyhow::Result<Key> {
    require!(
        path != "-",
        "file",
        "a key is never printed: name a file for it"
    );
    require!(
        path.symlink_metadata().is_err(),
        "file",
        "{} exists, and a key is never overwritten: name a new file, or add --show",
        path.display()
    );
    let key = Key::draw()?;
    write_key(&key, path)?;
    Ok(key)
}
