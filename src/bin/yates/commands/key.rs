//! `yates key`.

use std::io::Write;
use std::path::{Path, PathBuf};

use yates::Key;
use yates_input::require;

use crate::flags::key::{read_key, write_key};

/// Save a new key for secret deals, and print its commitment
#[derive(clap::Args)]
#[command(after_help = ABOUT)]
pub(crate) struct Args {
    /// The new file. Only you will be able to read it
    file: PathBuf,
    /// Print the commitment of an existing key file
    #[arg(long)]
    show: bool,
}

const ABOUT: &str = "\
A key reveals all of its deals, so make a new one for each event.
For a deal or draw that others can check, use yates announce instead.
That makes the key for you.";

pub(crate) fn run(Args { file, show }: Args) -> anyhow::Result<()> {
    let key = if show {
        read_key(&file)?
    } else {
        draw_into(&file)?
    };
    Ok(writeln!(std::io::stdout(), "{}", key.commitment())?)
}

fn draw_into(path: &Path) -> anyhow::Result<Key> {
    require!(path != "-", "a key is never printed: name a file for it");
    require!(
        path.symlink_metadata().is_err(),
        "{} exists, and a key is never overwritten: name a new file, or add --show",
        path.display()
    );
    let key = Key::draw()?;
    write_key(&key, path)?;
    Ok(key)
}
