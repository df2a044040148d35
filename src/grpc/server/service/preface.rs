//! Which rows a response is about.

use tonic::Status;

use crate::Key;
use crate::grpc::server::admission::call::Call;
use crate::request::{Plan, Request};

/// What the responses of every method say beside their results.
#[derive(Default)]
pub(crate) struct Preface {
    pub seed: Option<u64>,
    pub commitment: String,
    /// Only the first message has these two.
    pub key: String,
    pub warnings: Vec<String>,
}

/// Validates a call's request, and reserves the memory of what that has compiled.
pub(super) fn validate(request: Request, call: &Call) -> Result<(Plan, Preface), Status> {
    let has_own_key = request.chance.key.is_some();
    let plan = request.validate()?;
    call.reserve(plan.parts.card_table_bytes())?;
    let origin = plan.origin();
    call.note_origin(origin);
    // Only the caller who had a key drawn gets it back.
    let drawn_key = origin.key().filter(|_| !has_own_key);
    let preface = Preface {
        seed: origin.seed(),
        commitment: origin.commitment().unwrap_or_default().into(),
        key: drawn_key.map(Key::reveal).unwrap_or_default(),
        warnings: plan.warnings().to_vec(),
    };
    Ok((plan, preface))
}

impl Preface {
    /// For the next message.
    pub fn take(&mut self) -> Self {
        let later = Self {
            seed: self.seed,
            commitment: self.commitment.clone(),
            ..Default::default()
        };
        std::mem::replace(self, later)
    }

    /// What it adds to the first message, beyond the envelope.
    pub fn bytes(&self) -> usize {
        self.warnings
            .iter()
            .chain([&self.commitment, &self.key])
            .map(String::len)
            .sum()
    }
}
