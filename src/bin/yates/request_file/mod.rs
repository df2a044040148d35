//! Request files, as `docs/request-files.md` defines them. Those for a key are called terms.

mod job;
mod json;
mod metadata;
pub(crate) mod schema;

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use yates::Error;
use yates_core::text::excerpt;
use yates_input::{read_bytes, refusal, require};

pub(crate) use self::job::Job;
pub(crate) use self::metadata::metadata_of;
use crate::flags::key::{quoted_salt, read_key};

const MAX_FILE_BYTES: usize = 16 << 20;

pub(crate) struct RequestFile {
    path: PathBuf,
    pub hash: String,
    pub job: Job,
    /// `None` if it has a seed.
    pub pledge: Option<Pledge>,
}

/// What terms say of the key and the salt.
pub(crate) struct Pledge {
    pub commitment: String,
    pub salt_from: String,
}

impl RequestFile {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&read_bytes("file", path, MAX_FILE_BYTES)?, path)
    }

    /// `text` has no byte order mark.
    fn parse(text: &[u8], path: &Path) -> Result<Self, Error> {
        let located = |cause: String| refusal!("{}: {cause}", yates_input::name(path));
        let file = json::read(text).map_err(located)?;
        let (job, pledge) =
            job_and_pledge(file, path).map_err(|error| located(error.to_string()))?;
        // JSON allows a CR only between its tokens, so leaving those out can't hide another meaning.
        let mut hasher = Sha256::new();
        text.split(|&byte| byte == b'\r')
            .for_each(|piece| hasher.update(piece));
        Ok(Self {
            path: path.into(),
            hash: hex::encode(hasher.finalize()),
            job,
            pledge,
        })
    }

    /// The text of terms that are to be saved at `path`, and their hash. They are read back, so that none
    /// are published that can't be run.
    pub fn write_terms(
        mut file: schema::RequestFile,
        pledge: Pledge,
        path: &Path,
    ) -> Result<(String, String), Error> {
        file.yates = schema::VERSION;
        file.commitment = Some(pledge.commitment);
        file.salt_from = Some(pledge.salt_from);
        let text = json::write(&file);
        require!(
            text.len() <= MAX_FILE_BYTES,
            "the terms would be {} bytes long, but a request file may be at most {MAX_FILE_BYTES}",
            text.len()
        );
        let hash = Self::parse(text.as_bytes(), path)?.hash;
        Ok((text, hash))
    }

    pub fn require_hash(&self, published: &str) -> Result<(), Error> {
        if digest("--sha256", published.trim())? != self.hash {
            let name = yates_input::name(&self.path);
            let message = format!("{name} is not the file that was published: its hash is");
            return Err(Error::mismatch("sha256", &message, &self.hash));
        }
        Ok(())
    }

    /// Gives terms their key and salt. Without `key_file`, the key is the one beside them.
    pub fn unlock(&mut self, key_file: Option<&Path>, salt: Option<&str>) -> Result<(), Error> {
        let name = yates_input::name(&self.path);
        let Some(pledge) = &self.pledge else {
            require!(
                key_file.is_none() && salt.is_none(),
                "{name} has a seed, so it is no terms, and takes no key and no salt: for a fair draw, use yates announce"
            );
            return Ok(());
        };
        let Some(salt) = salt else {
            return Err(refusal!(
                "{name} needs --salt, which it says is {:?}",
                pledge.salt_from
            ));
        };
        require_plain(salt)?;
        let key_file = key_file.map_or_else(|| key_beside(&self.path), Into::into);
        let key = read_key(&key_file)?;
        if key.commitment() != pledge.commitment {
            let message = format!(
                "{} is not the key of {name}: its commitment is",
                key_file.display()
            );
            return Err(Error::mismatch("key-file", &message, key.commitment()));
        }
        let chance = self.job.chance();
        chance.key = Some(key);
        chance.salt = salt.into();
        Ok(())
    }
}

/// Where `announce` puts the key of the terms at `path`.
pub(crate) fn key_beside(path: &Path) -> PathBuf {
    path.with_extension("key")
}

fn job_and_pledge(file: schema::RequestFile, path: &Path) -> Result<(Job, Option<Pledge>), Error> {
    let pledge = match (&file.commitment, &file.salt_from) {
        (None, None) => None,
        (Some(commitment), Some(salt_from)) => Some(Pledge {
            commitment: digest("commitment", commitment)?,
            salt_from: salt_from.clone(),
        }),
        _ => {
            return Err(refusal!("terms need both commitment and saltFrom"));
        }
    };
    let mut job = Job::of(file, path)?;
    let chance = job.chance();
    let fault = match &pledge {
        Some(pledge) if pledge.salt_from.trim().is_empty() => {
            "saltFrom is empty, but must say where the salt will come from, and how it is spelled"
        }
        Some(_) if chance.seed.is_some() => "it has a commitment, so it can't have a seed",
        Some(_) if !chance.is_secret(false) => {
            "it has a commitment, so its algorithm must be ALGORITHM_CHACHA20_V2"
        }
        None if chance.is_secret(false) => {
            "it asks for secret rows, but has no commitment and saltFrom: use yates announce"
        }
        None if chance.seed.is_none() => {
            "it has no seed, so it would give other rows each time: add one"
        }
        _ => return Ok((job, pledge)),
    };
    Err(refusal!("{fault}"))
}

/// A SHA-256 in lower case. The error doesn't quote it, since it may be most of a key.
fn digest(name: &str, text: &str) -> Result<String, Error> {
    require!(
        text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit()),
        "{name} must be 64 hexadecimal digits"
    );
    Ok(text.to_ascii_lowercase())
}

/// Salts that look alike would let the dealer choose among their deals.
fn require_plain(salt: &str) -> Result<(), Error> {
    let is_printable = salt.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    let has_stray_space = salt.split(' ').any(str::is_empty);
    require!(
        is_printable && !has_stray_space,
        "salt is {}, but must be printable ASCII, not empty, with no space at either end or doubled",
        if salt.len() > 1024 {
            excerpt(salt)
        } else {
            quoted_salt(salt)
        }
    );
    Ok(())
}
