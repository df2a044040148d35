//! `yates key`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use yates::Key;
use zeroize::Zeroizing;

use crate::flags::key::read_key;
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
Publish the commitment with all the terms, deal with --key-file and a --salt that comes after that, and
publish the key once the cards are played. A key reveals all of its deals, so draw one for each event.";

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
    let key = Key::draw()?;
    let name = path.display();
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let created = options.write(true).create_new(true).open(path);
    let exists = created
        .as_ref()
        .is_err_and(|error| error.kind() == ErrorKind::AlreadyExists);
    require!(
        !exists,
        "file",
        "{name} exists, and a key is never overwritten: name a new file, or add --show"
    );
    let mut file = created.with_context(|| format!("cannot write {name}"))?;
    let written =
        writeln!(file, "{}", *Zeroizing::new(key.reveal())).and_then(|()| file.sync_all());
    written
        .inspect_err(|_| drop(std::fs::remove_file(path)))
        .with_context(|| format!("cannot write {name}"))?;
    Ok(key)
}
