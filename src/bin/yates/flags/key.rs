//! The flags that say where a command's chance comes from.

use std::path::{Path, PathBuf};

use yates::request::{Chance, Origin};
use yates::{Error, Key};
use yates_core::text::redacted;
use yates_input::{as_text, cannot_read, read_bytes, refusal};
use zeroize::Zeroizing;

use crate::files::create_new;
use crate::say::warn;

pub(crate) fn read_key(path: &Path) -> Result<Key, Error> {
    let bytes = Zeroizing::new(read_bytes("key-file", path, 4096)?);
    let key = as_text(&bytes, 1)
        .map_err(|error| cannot_read("key-file", path, &error))?
        .parse();
    let key = key.map_err(|error| refusal!("key-file {}: {error}", path.display()))?;
    if is_readable_by_others(path) {
        warn(format_args!(
            "others can read {0}: while the key is a secret, run chmod 600 {0}",
            path.display()
        ));
    }
    Ok(key)
}

/// Into a new file that only its owner can read.
pub(crate) fn write_key(key: &Key, path: &Path) -> anyhow::Result<()> {
    let text = Zeroizing::new(key.reveal());
    create_new(
        path,
        &Zeroizing::new([text.as_bytes(), b"\n"].concat()),
        true,
    )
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
    /// Draw a key and forget it, so that nobody can predict or repeat the result
    #[arg(long)]
    secure: bool,
    /// Use the key that yates key saved in this file, instead of a seed
    #[arg(long, value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    /// Public text that changes every row. Decide it after you publish the commitment
    #[arg(
        long,
        value_name = "TEXT",
        requires = "key_file",
        allow_hyphen_values = true
    )]
    pub salt: Option<String>,
    /// Refuse a key that doesn't have this commitment
    #[arg(long, value_name = "HEX", requires = "key_file")]
    commitment: Option<String>,
}

impl KeyFlags {
    /// It reads the key's file, if there is one.
    pub fn chance(&self, seed: Option<u64>, stream: u64) -> Result<Chance, Error> {
        let key = self.key_file.as_deref().map(read_key).transpose()?;
        if let (Some(key), Some(commitment)) = (&key, &self.commitment) {
            key.require_commitment(commitment)?;
        }
        let mut chance = Chance::default();
        chance.seed = seed;
        chance.stream = stream;
        chance.secret = (self.secure || key.is_some()).then_some(true);
        chance.key = key;
        chance.salt = self.salt.clone().unwrap_or_default();
        Ok(chance)
    }

    /// Lines for standard error with what the user can't know yet, or should check: a drawn seed, or a key's
    /// commitment and salt. It warns at once if a stored key has no salt.
    pub fn notes(&self, origin: &Origin, given_seed: Option<u64>) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(seed) = origin.seed().filter(|_| given_seed.is_none()) {
            notes.push(format!("seed: {seed}"));
        }
        if let Some(commitment) = origin.commitment().filter(|_| self.commitment.is_none()) {
            notes.push(format!("commitment: {commitment}"));
        }
        if origin.key().is_some() && !self.secure && self.key_file.is_none() {
            notes.push("these deals are secret: --seed gives deals that can be repeated".into());
        }
        notes.extend(self.salt_note(origin));
        notes
    }

    /// The part of [`notes`](Self::notes) that is about the salt.
    pub fn salt_note(&self, origin: &Origin) -> Option<String> {
        self.key_file.as_ref()?;
        let salt = self.salt.as_deref().unwrap_or_default();
        if salt.is_empty() {
            warn(
                "there is no salt, so whoever drew the key could have tried many: for a draw that others can \
                 trust, use yates announce",
            );
        }
        Some(format!("salt: {}", shown_salt(&origin.chance())))
    }
}

/// A salt may well be a hash, so its digits are hidden only if they are the key's.
pub(crate) fn shown_salt(chance: &Chance) -> String {
    let is_in_salt = |key: &Key| {
        let text = Zeroizing::new(key.reveal());
        let digits = text.rsplit('-').next().unwrap_or_default();
        chance.salt.to_ascii_lowercase().contains(digits)
    };
    let quoted = quoted_salt(&chance.salt);
    if chance.key.as_ref().is_some_and(is_in_salt) {
        redacted(&quoted)
    } else {
        quoted
    }
}

/// In quotes, and with escapes for all but printable ASCII, so that no two salts look alike.
pub(crate) fn quoted_salt(salt: &str) -> String {
    let spell = |letter: char| match letter {
        '\'' => letter.to_string(),
        _ => letter.escape_default().to_string(),
    };
    format!("\"{}\"", String::from_iter(salt.chars().map(spell)))
}
