//! The part of a request that decides its words.

use std::fmt;

use super::{AnyGenerator, ChaCha, Key, Xoshiro};
use crate::{Error, require};

const MAX_SALT_BYTES: usize = 1024;

/// The seed or key of a request, as the user gave it. With neither, deals get a key, and
/// all else gets a seed.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Chance {
    /// Fixes predictable rows: stream format 1. One that is drawn is below 2^53.
    pub seed: Option<u64>,
    /// One of the seed's or key's 2^64 independent streams.
    pub stream: u64,
    /// Whether the rows are secret: stream format 2. By default they are with a key, and for deals without a seed.
    pub secret: Option<bool>,
    /// Fixes secret rows.
    pub key: Option<Key>,
    /// Public text of up to 1,024 bytes that changes every row of a key.
    pub salt: String,
}

/// A valid [`Chance`] with nothing left to draw. It prints as `seed 42` or `commitment 630d…`, which names
/// the rows and may be published.
#[derive(Debug, Clone)]
pub struct Origin {
    root: Root,
    stream: u64,
}

#[derive(Debug, Clone)]
enum Root {
    Seed(u64),
    Key { key: Key, salt: String },
}

impl Chance {
    /// Checks the fields for rows from index `start` on. With neither a seed nor a key, it draws a seed, or
    /// for secret rows a key.
    ///
    /// # Errors
    /// If the fields contradict each other, or `start` would continue rows whose seed or key nobody knows.
    pub fn settle(&self, start: u64) -> Result<Origin, Error> {
        self.settle_as(self.is_secret(false), start)
    }

    /// `by_default` is the answer if nothing says which stream format is wanted.
    pub fn is_secret(&self, by_default: bool) -> bool {
        self.key.is_some() || self.secret.unwrap_or(by_default && self.seed.is_none())
    }

    pub(crate) fn settle_as(&self, is_secret: bool, start: u64) -> Result<Origin, Error> {
        let name = if self.secret == Some(true) {
            "key"
        } else {
            "seed"
        };
        require!(
            start == 0 || self.seed.is_some() || self.key.is_some(),
            "start",
            "start is {start}, but there is no {name}: give the {name} of the rows that you want to continue"
        );
        self.require_consistent()?;
        let root = if is_secret {
            Root::Key {
                key: self.key.clone().map_or_else(Key::draw, Ok)?,
                salt: self.salt.clone(),
            }
        } else {
            Root::Seed(self.seed.map_or_else(draw_seed, Ok)?)
        };
        Ok(Origin {
            root,
            stream: self.stream,
        })
    }

    fn require_consistent(&self) -> Result<(), Error> {
        require!(
            self.key.is_none() || self.secret != Some(false),
            "algorithm",
            "algorithm asks for predictable rows, but a key is for secret ones"
        );
        require!(
            self.key.is_some() || self.salt.is_empty(),
            "salt",
            "there is a salt, but no key: give the key that was committed to"
        );
        require!(
            self.salt.len() <= MAX_SALT_BYTES,
            "salt",
            "salt is {} bytes long, but may be at most {MAX_SALT_BYTES}",
            self.salt.len()
        );
        require!(
            !self.is_secret(false) || self.seed.is_none(),
            "seed",
            "there is a seed, but secret rows take a key in its place: leave the seed out"
        );
        Ok(())
    }
}

/// Predictable rows from this seed.
impl From<u64> for Chance {
    fn from(seed: u64) -> Self {
        Self {
            seed: Some(seed),
            ..Self::default()
        }
    }
}

/// Secret rows from this key.
impl From<Key> for Chance {
    fn from(key: Key) -> Self {
        Self {
            secret: Some(true),
            key: Some(key),
            ..Self::default()
        }
    }
}

impl Origin {
    /// The seed, given or drawn. `None` for secret rows.
    pub fn seed(&self) -> Option<u64> {
        match self.root {
            Root::Seed(seed) => Some(seed),
            Root::Key { .. } => None,
        }
    }

    /// The key, given or drawn. `None` for rows from a seed.
    pub fn key(&self) -> Option<&Key> {
        match &self.root {
            Root::Seed(_) => None,
            Root::Key { key, .. } => Some(key),
        }
    }

    /// The key's commitment, which is for publishing.
    pub fn commitment(&self) -> Option<&str> {
        self.key().map(Key::commitment)
    }

    /// Which of the seed's or key's streams it is.
    pub fn stream(&self) -> u64 {
        self.stream
    }

    /// What asks for the same rows again.
    pub fn chance(&self) -> Chance {
        let chance = match self.root.clone() {
            Root::Seed(seed) => seed.into(),
            Root::Key { key, salt } => Chance { salt, ..key.into() },
        };
        Chance {
            stream: self.stream,
            ..chance
        }
    }

    /// Block 0 of the rows of this size.
    pub(crate) fn generator(&self, size: u32) -> AnyGenerator {
        match &self.root {
            Root::Seed(seed) => AnyGenerator::Xoshiro(Xoshiro::origin(*seed, self.stream)),
            Root::Key { key, salt } => {
                AnyGenerator::ChaCha(ChaCha::origin(key, salt, self.stream, size))
            }
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.root {
            Root::Seed(seed) => write!(formatter, "seed {seed}"),
            Root::Key { key, .. } => write!(formatter, "commitment {}", key.commitment()),
        }
    }
}

/// It is below 2^53, so that R and JavaScript keep it exactly.
fn draw_seed() -> Result<u64, Error> {
    let bits = getrandom::u64()
        .map_err(|error| Error::Internal(format!("cannot draw a seed: {error}")))?;
    Ok(bits >> 11)
}
