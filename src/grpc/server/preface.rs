//! Which rows a response is about.

use crate::words::{Key, Origin};

/// What the responses of every method say beside their results.
#[derive(Default)]
pub(super) struct Preface {
    pub seed: Option<u64>,
    pub commitment: String,
    /// Only the first message has these two.
    pub key: String,
    pub warnings: Vec<String>,
}

impl Preface {
    /// Only the caller who had a key drawn gets it back.
    pub fn new(origin: &Origin, was_drawn: bool, warnings: Vec<String>) -> Self {
        let key = origin.key().filter(|_| was_drawn).map(Key::reveal).unwrap_or_default();
        Self {
            seed: origin.seed(),
            commitment: origin.commitment().unwrap_or_default().into(),
            key,
            warnings,
        }
    }

    /// For the next message.
    pub fn take(&mut self) -> Self {
        let later = Self { seed: self.seed, commitment: self.commitment.clone(), ..Default::default() };
        std::mem::replace(self, later)
    }

    /// What it adds to the first message, beyond the envelope.
    pub fn bytes(&self) -> usize {
        self.warnings.iter().chain([&self.commitment, &self.key]).map(String::len).sum()
    }
}
