//! Plain requests and errors, to and from their proto forms.

#[cfg(feature = "server")]
use tonic::{Code, Status};
#[cfg(feature = "server")]
use tonic_types::{ErrorDetails, StatusExt};
use zeroize::Zeroizing;

use super::proto::{Algorithm, DealRequest, Encoding, HandSpec, PermuteRequest};
use crate::Error;
use crate::cards::DealSpec;
use crate::error::require;
use crate::permute::PermuteSpec;
use crate::rows::Span;
use crate::words::{Chance, Key};

/// prost hands unknown numbers of an enum to the handler.
fn chance_of(
    algorithm: i32,
    seed: Option<u64>,
    stream: u64,
    key: String,
    salt: String,
) -> Result<Chance, Error> {
    require!(
        Algorithm::try_from(algorithm).is_ok(),
        "algorithm",
        "algorithm is {algorithm}, but this server knows only ALGORITHM_XOSHIRO_V1 (1) and ALGORITHM_CHACHA20_V2 (2)"
    );
    let text = Zeroizing::new(key);
    let key = if text.is_empty() { None } else { Some(text.parse()?) };
    Ok(Chance { seed, stream, secure: algorithm == Algorithm::Chacha20V2 as i32, key, salt })
}

/// The fields `algorithm` and `key`.
fn secrecy_of(chance: &Chance) -> (i32, String) {
    let algorithm = if chance.secure { Algorithm::Chacha20V2 } else { Algorithm::Unspecified };
    (algorithm.into(), chance.key.as_ref().map(Key::reveal).unwrap_or_default())
}

impl PermuteRequest {
    pub(crate) fn into_spec(self) -> Result<(PermuteSpec, Span), Error> {
        let Self { size, seed, stream, start, count, algorithm, take, first, strata, key, salt, encoding: _ } =
            self;
        let strata = Some(strata).filter(|labels| !labels.is_empty());
        let chance = chance_of(algorithm, seed, stream, key, salt)?;
        Ok((PermuteSpec { size, take, first, strata, chance }, Span { start, count, end: None }))
    }

    /// A request for packed rows.
    pub(crate) fn of(spec: PermuteSpec, Span { start, count, .. }: Span) -> Self {
        let (algorithm, key) = secrecy_of(&spec.chance);
        let PermuteSpec { size, take, first, strata, chance: Chance { seed, stream, salt, .. } } = spec;
        let (encoding, strata) = (Encoding::Packed.into(), strata.unwrap_or_default());
        Self { size, seed, stream, start, count, encoding, algorithm, key, salt, take, first, strata }
    }
}

impl DealRequest {
    /// Also gives the condition.
    pub(crate) fn into_spec(self) -> Result<(DealSpec, Option<String>, Span), Error> {
        let Self { game, start, count, end, cards, jokers, dead, .. } = self;
        let mut give: Vec<_> = self.give.into_iter().collect();
        // A map has no order, and the same request should always get the same error.
        give.sort();
        let spec = DealSpec {
            game: if game.is_empty() { "deck".into() } else { game },
            players: Some(self.players).filter(|&players| players > 0),
            hands: self.hands.into_iter().map(|hand| (hand.name, hand.size)).collect(),
            decks: Some(self.decks).filter(|&decks| decks > 0),
            chance: chance_of(self.algorithm, self.seed, self.stream, self.key, self.salt)?,
            cards,
            jokers,
            give,
            dead,
        };
        Ok((spec, Some(self.condition).filter(|text| !text.is_empty()), Span { start, count, end }))
    }

    /// A request for packed deals. `spec` must be valid: a map would swallow a hand that is given cards twice.
    pub(crate) fn of(spec: DealSpec, condition: Option<String>, Span { start, count, end }: Span) -> Self {
        let (algorithm, key) = secrecy_of(&spec.chance);
        let DealSpec {
            game,
            players,
            hands,
            cards,
            decks,
            jokers,
            give,
            dead,
            chance: Chance { seed, stream, salt, .. },
        } = spec;
        Self {
            game,
            seed,
            stream,
            start,
            count,
            encoding: Encoding::Packed.into(),
            algorithm,
            key,
            salt,
            players: players.unwrap_or(0),
            hands: hands.into_iter().map(|(name, size)| HandSpec { name, size }).collect(),
            cards,
            decks: decks.unwrap_or(0),
            jokers,
            give: give.into_iter().collect(),
            dead,
            condition: condition.unwrap_or_default(),
            end,
        }
    }
}

#[cfg(feature = "server")]
impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid { field, message } => {
                let details = ErrorDetails::with_bad_request_violation(field, &message);
                Self::with_error_details(Code::InvalidArgument, message, details)
            }
            Error::NoMatch { .. } => Self::not_found(error.to_string()),
            Error::OutOfMemory { .. } => Self::resource_exhausted(error.to_string()),
            Error::Internal(message) => Self::internal(message),
        }
    }
}
