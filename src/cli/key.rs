//! `yates key`, and the flags that say where a command's chance comes from.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use zeroize::Zeroizing;

use super::say::{inform, warn};
use crate::error::require;
use crate::files::read_bytes;
use crate::words::{Chance, Origin};
use crate::{Error, Key};

/// Draw a key for secret deals into a new file, and print its commitment
#[derive(clap::Args)]
#[command(after_help = ABOUT)]
pub(super) struct Args {
    /// The file, which only you will be able to read
    file: PathBuf,
    /// Print the commitment of the key that the file already holds
    #[arg(long)]
    show: bool,
}

const ABOUT: &str = "\
Publish the commitment with all the terms, deal with --key-file and a --salt that comes after that, and
publish the key once the cards are played. A key reveals all of its deals, so draw one for each event.";

pub(super) fn run(Args { file, show }: Args) -> anyhow::Result<()> {
    let key = if show { read_key(&file)? } else { draw_into(&file)? };
    Ok(writeln!(std::io::stdout(), "{}", key.commitment())?)
}

fn draw_into(path: &Path) -> anyhow::Result<Key> {
    require!(path != "-", "file", "a key is never printed: name a file for it");
    let (key, name, mut options) = (Key::draw()?, path.display(), File::options());
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let created = options.write(true).create_new(true).open(path);
    let exists = created.as_ref().is_err_and(|error| error.kind() == ErrorKind::AlreadyExists);
    require!(
        !exists,
        "file",
        "{name} exists, and a key is never overwritten: name a new file, or add --show"
    );
    let mut file = created.with_context(|| format!("cannot write {name}"))?;
    let written = writeln!(file, "{}", *Zeroizing::new(key.reveal())).and_then(|()| file.sync_all());
    written
        .inspect_err(|_| drop(std::fs::remove_file(path)))
        .with_context(|| format!("cannot write {name}"))?;
    Ok(key)
}

fn read_key(path: &Path) -> Result<Key, Error> {
    let bytes = Zeroizing::new(read_bytes("key-file", path, 4096)?);
    let key = String::from_utf8_lossy(&bytes).parse();
    let key =
        key.map_err(|error| Error::invalid("key-file", format!("key-file {}: {error}", path.display())))?;
    #[cfg(unix)]
    if path
        .metadata()
        .is_ok_and(|file| file.is_file() && std::os::unix::fs::MetadataExt::mode(&file) & 0o044 != 0)
    {
        warn(format_args!(
            "others can read {0}: while the key is a secret, run chmod 600 {0}",
            path.display()
        ));
    }
    Ok(key)
}

#[derive(clap::Args)]
#[command(next_help_heading = "Secret rows (those from a seed are predictable)")]
pub(super) struct KeyFlags {
    /// Draw a key and forget it, so that nobody can predict or repeat the rows
    #[arg(long)]
    secure: bool,
    /// Use the key in this file, made by yates key, in place of a seed
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Public text that changes every row; it should be decided after the commitment is published
    #[arg(long, value_name = "TEXT", requires = "key_file", allow_hyphen_values = true)]
    salt: Option<String>,
    /// Refuse a key that doesn't have this commitment
    #[arg(long, value_name = "HEX", requires = "key_file")]
    commitment: Option<String>,
}

impl KeyFlags {
    /// `output` is the file that the command will replace.
    pub fn chance(&self, seed: Option<u64>, stream: u64, output: Option<&Path>) -> Result<Chance, Error> {
        if let Some(output) = output.and_then(|path| path.canonicalize().ok()) {
            let is_key_file = self
                .key_file
                .as_ref()
                .is_some_and(|path| path.canonicalize().is_ok_and(|path| path == output));
            require!(
                !is_key_file,
                "output",
                "output is the key file {}, which would be lost",
                output.display()
            );
        }
        let key = self.key_file.as_deref().map(read_key).transpose()?;
        if let (Some(key), Some(commitment)) = (&key, &self.commitment) {
            key.require_commitment(commitment)?;
        }
        Ok(Chance {
            seed,
            stream,
            secure: self.secure || key.is_some(),
            key,
            salt: self.salt.clone().unwrap_or_default(),
        })
    }

    /// Prints what the user can't know yet: a drawn seed, or a key's commitment.
    pub fn announce(&self, origin: &Origin, given_seed: Option<u64>) {
        match (origin.seed(), origin.commitment()) {
            (Some(seed), _) if given_seed.is_none() => inform(format_args!("seed: {seed}")),
            (_, Some(commitment)) if self.commitment.is_none() => {
                inform(format_args!("commitment: {commitment}"))
            }
            _ => {}
        }
    }
}
