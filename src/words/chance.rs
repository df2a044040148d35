//! The part of a request that decides its words.

use crate::Error;
use crate::error::require;

/// As the user gave it.
#[derive(Debug, Clone, Default)]
#[allow(missing_docs)]
pub struct Chance {
    pub seed: Option<u64>,
    pub stream: u64,
}

/// With nothing left to draw.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    pub seed: u64,
    pub stream: u64,
}

impl Chance {
    pub(crate) fn settle(&self) -> Result<Origin, Error> {
        Ok(Origin { seed: seed_or_drawn(self.seed)?, stream: self.stream })
    }

    /// Refuses to resume a stream whose seed nobody knows.
    pub(crate) fn require_known_from(&self, start: u64) -> Result<(), Error> {
        require!(
            start == 0 || self.seed.is_some(),
            "start",
            "start is {start}, but there is no seed: give the seed of the rows that you want to continue"
        );
        Ok(())
    }
}

impl From<&Origin> for Chance {
    fn from(origin: &Origin) -> Self {
        Self { seed: Some(origin.seed), stream: origin.stream }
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
