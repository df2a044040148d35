//! The part of a request that decides its words.

use super::{AnyGenerator, ChaCha, Key, Xoshiro};
use crate::Error;
use crate::error::require;

const MAX_SALT_BYTES: usize = 1024;

/// As the user gave it.
#[derive(Debug, Clone, Default)]
#[allow(missing_docs)]
pub struct Chance {
    pub seed: Option<u64>,
    pub stream: u64,
    /// Whether stream format 2 is wanted. Without a key, one is then drawn.
    pub secure: bool,
    pub key: Option<Key>,
    pub salt: String,
}

/// A valid [`Chance`] with nothing left to draw: it has a seed or a key.
#[derive(Debug, Clone)]
pub(crate) struct Origin(Chance);

impl Chance {
    pub(crate) fn settle(&self) -> Result<Origin, Error> {
        let Self { seed, secure, key, salt, .. } = self;
        require!(
            *secure || key.is_none(),
            "algorithm",
            "there is a key, but algorithm is not ALGORITHM_CHACHA20_V2: set it, so that no server can ignore the key"
        );
        require!(
            key.is_some() || salt.is_empty(),
            "salt",
            "there is a salt, but no key: give the key that was committed to"
        );
        require!(
            salt.len() <= MAX_SALT_BYTES,
            "salt",
            "salt is {} bytes long, but may be at most {MAX_SALT_BYTES}",
            salt.len()
        );
        if !secure {
            return Ok(Origin(Self { seed: Some(seed_or_drawn(*seed)?), ..self.clone() }));
        }
        require!(
            seed.is_none(),
            "seed",
            "there is a seed, but secret rows take a key in its place: leave the seed out"
        );
        let key = key.clone().map_or_else(Key::draw, Ok)?;
        Ok(Origin(Self { key: Some(key), ..self.clone() }))
    }

    /// Refuses to resume a stream whose seed or key nobody knows.
    pub(crate) fn require_known_from(&self, start: u64) -> Result<(), Error> {
        let root = if self.secure { "key" } else { "seed" };
        require!(
            start == 0 || self.seed.is_some() || self.key.is_some(),
            "start",
            "start is {start}, but there is no {root}: give the {root} of the rows that you want to continue"
        );
        Ok(())
    }
}

impl Origin {
    /// `None` in format 2.
    pub fn seed(&self) -> Option<u64> {
        self.0.seed
    }

    /// `None` in format 1.
    pub fn key(&self) -> Option<&Key> {
        self.0.key.as_ref()
    }

    pub fn commitment(&self) -> Option<&str> {
        self.key().map(Key::commitment)
    }

    pub fn stream(&self) -> u64 {
        self.0.stream
    }

    /// What asks for the same words again.
    pub fn chance(&self) -> Chance {
        self.0.clone()
    }

    /// Block 0 of the rows of this size.
    pub fn generator(&self, size: u32) -> AnyGenerator {
        let Chance { seed, stream, key, salt, .. } = &self.0;
        match key {
            Some(key) => AnyGenerator::ChaCha(ChaCha::origin(key, salt, *stream, size)),
            None => AnyGenerator::Xoshiro(Xoshiro::origin(seed.expect("there is a seed or a key"), *stream)),
        }
    }
}

/// `seed 42` or `commitment 630d…`: what may be published, and names the rows.
impl std::fmt::Display for Origin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.commitment() {
            Some(commitment) => write!(formatter, "commitment {commitment}"),
            None => write!(formatter, "seed {}", self.seed().unwrap_or_default()),
        }
    }
}

/// The given seed, or one from the OS that is below 2^53, so that R and JavaScript keep it exactly.
pub(crate) fn seed_or_drawn(seed: Option<u64>) -> Result<u64, Error> {
    let Some(seed) = seed else {
        let bits =
            getrandom::u64().map_err(|error| Error::Internal(format!("cannot draw a seed: {error}")))?;
        return Ok(bits >> 11);
    };
    Ok(seed)
}
