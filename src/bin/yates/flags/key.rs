//! The flags that say where a command's chance comes from.

use std::path::{Path, PathBuf};

use yates::request::{Chance, Origin};
use yates::{Error, Key};
use zeroize::Zeroizing;

use crate::files::read_bytes;
use crate::require::require;
use crate::say::{inform, warn};

pub(crate) fn read_key(path: &Path) -> Result<Key, Error> {
    let bytes = Zeroizing::new(read_bytes("key-file", path, 4096)?);
    let key = String::from_utf8_lossy(&bytes).parse();
    let key = key.map_err(|error| {
        Error::invalid("key-file", format!("key-file {}: {error}", path.display()))
    })?;
    if is_readable_by_others(path) {
        warn(format_args!(
            "others can read {0}: while the key is a secret, run chmod 600 {0}",
            path.display()
        ));
    }
    Ok(key)
}

#[cfg(unix)]
fn is_readable_by_others(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.mode() & 0o044 != 0)
}

#[cfg(not(unix))]
fn is_readable_by_others(_: &Path) -> bool {
    false
}

#[derive(clap::Args)]
#[command(next_help_heading = "Secret rows (those from a seed are predictable)")]
pub(crate) struct KeyFlags {
    /// Draw a key and forget it, so that nobody can predict or repeat the rows
    #[arg(long)]
    secure: bool,
    /// Use the key in this file, made by yates key, in place of a seed
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Public text that changes every row; it should be decided after the commitment is published
    #[arg(
        long,
        value_name = "TEXT",
        requires = "key_file",
        allow_hyphen_values = true
    )]
    salt: Option<String>,
    /// Refuse a key that doesn't have this commitment
    #[arg(long, value_name = "HEX", requires = "key_file")]
    commitment: Option<String>,
}

impl KeyFlags {
    /// `output` is the file that the command will replace.
    pub fn chance(
        &self,
        seed: Option<u64>,
        stream: u64,
        output: Option<&Path>,
    ) -> Result<Chance, Error> {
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
        let mut chance = Chance::default();
        chance.seed = seed;
        chance.stream = stream;
        chance.secure = self.secure || key.is_some();
        chance.key = key;
        chance.salt = self.salt.clone().unwrap_or_default();
        Ok(chance)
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
