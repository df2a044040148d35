//! Requests and tallies, to and from their proto forms. Each request's two directions stand side by side.

#[cfg(feature = "server")]
use zeroize::Zeroizing;

use super::proto::{
    self, Algorithm, CardKind, Cell, DealRequest, Encoding, FrequencySpec, HandSpec,
    PermuteRequest, TallyRequest, TallyResponse,
};
use crate::request::{Chance, DealSpec, PermuteSpec, Span, TallySpec};
use crate::{Average, Frequency, Key, Tally};
#[cfg(feature = "server")]
use crate::{Error, error::require};

impl PermuteRequest {
    /// A request for packed rows. The span must have a count.
    pub(crate) fn of(spec: &PermuteSpec, chance: &Chance, span: Span) -> Self {
        Self {
            size: spec.size,
            take: spec.take,
            first: spec.first,
            strata: spec.strata.clone().unwrap_or_default(),
            seed: chance.seed,
            stream: chance.stream,
            algorithm: algorithm_of(chance),
            key: key_of(chance),
            salt: chance.salt.clone(),
            start: span.start,
            count: span.count,
            encoding: Encoding::Packed.into(),
        }
    }

    #[cfg(feature = "server")]
    pub(crate) fn into_parts(self) -> Result<(PermuteSpec, Chance, Span), Error> {
        let spec = PermuteSpec {
            size: self.size,
            take: self.take,
            first: self.first,
            strata: Some(self.strata).filter(|labels| !labels.is_empty()),
        };
        let chance = chance_of(self.algorithm, self.seed, self.stream, self.key, self.salt)?;
        Ok((spec, chance, Span::new(self.start, self.count, None)))
    }
}

impl DealRequest {
    /// A request for packed deals. `spec` must be valid: a map would swallow a hand that is named twice.
    pub(crate) fn of(spec: &DealSpec, chance: &Chance, span: Span) -> Self {
        Self {
            game: spec.game.clone(),
            players: spec.players.unwrap_or(0),
            hands: spec
                .hands
                .iter()
                .cloned()
                .map(|(name, size)| HandSpec { name, size })
                .collect(),
            cards: spec.cards.clone(),
            deck: spec
                .deck
                .iter()
                .cloned()
                .map(|(name, copies)| CardKind { name, copies })
                .collect(),
            decks: spec.decks.unwrap_or(0),
            jokers: spec.jokers,
            give: spec.give.iter().cloned().collect(),
            dead: spec.dead.clone(),
            ranges: spec.ranges.iter().cloned().collect(),
            condition: spec.condition.clone().unwrap_or_default(),
            seed: chance.seed,
            stream: chance.stream,
            algorithm: algorithm_of(chance),
            key: key_of(chance),
            salt: chance.salt.clone(),
            start: span.start,
            count: span.count,
            end: span.end,
            encoding: Encoding::Packed.into(),
        }
    }

    #[cfg(feature = "server")]
    pub(crate) fn into_parts(self) -> Result<(DealSpec, Chance, Span), Error> {
        let spec = DealSpec {
            game: if self.game.is_empty() {
                "deck".into()
            } else {
                self.game
            },
            players: Some(self.players).filter(|&players| players > 0),
            hands: self
                .hands
                .into_iter()
                .map(|hand| (hand.name, hand.size))
                .collect(),
            cards: self.cards,
            deck: self
                .deck
                .into_iter()
                .map(|kind| (kind.name, kind.copies))
                .collect(),
            decks: Some(self.decks).filter(|&decks| decks > 0),
            jokers: self.jokers,
            give: sorted(self.give),
            dead: self.dead,
            ranges: sorted(self.ranges),
            condition: Some(self.condition).filter(|text| !text.is_empty()),
        };
        let chance = chance_of(self.algorithm, self.seed, self.stream, self.key, self.salt)?;
        Ok((spec, chance, Span::new(self.start, self.count, self.end)))
    }
}

impl TallyRequest {
    pub(crate) fn of(spec: &TallySpec, chance: &Chance, span: Span) -> Self {
        let frequencies = spec.frequencies.iter().cloned();
        Self {
            deals: Some(DealRequest::of(&spec.deals, chance, span)),
            averages: spec.averages.clone(),
            frequencies: frequencies
                .map(|expressions| FrequencySpec { expressions })
                .collect(),
        }
    }

    #[cfg(feature = "server")]
    pub(crate) fn into_parts(self) -> Result<(TallySpec, Chance, Span), Error> {
        let (deals, chance, span) = self.deals.unwrap_or_default().into_parts()?;
        let frequencies = self
            .frequencies
            .into_iter()
            .map(|frequency| frequency.expressions)
            .collect();
        Ok((
            TallySpec {
                deals,
                averages: self.averages,
                frequencies,
            },
            chance,
            span,
        ))
    }
}

/// A map has no order, and the same request should always get the same error.
#[cfg(feature = "server")]
fn sorted(map: std::collections::HashMap<String, String>) -> Vec<(String, String)> {
    let mut entries = Vec::from_iter(map);
    entries.sort();
    entries
}

fn algorithm_of(chance: &Chance) -> i32 {
    let algorithm = if chance.secure {
        Algorithm::Chacha20V2
    } else {
        Algorithm::Unspecified
    };
    algorithm.into()
}

fn key_of(chance: &Chance) -> String {
    chance.key.as_ref().map(Key::reveal).unwrap_or_default()
}

/// prost hands unknown numbers of an enum to the handler.
#[cfg(feature = "server")]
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
    let key = if text.is_empty() {
        None
    } else {
        Some(text.parse()?)
    };
    Ok(Chance {
        seed,
        stream,
        secure: algorithm == Algorithm::Chacha20V2 as i32,
        key,
        salt,
    })
}

impl TallyResponse {
    pub(crate) fn set_tally(&mut self, tally: &Tally) {
        let average = |average: &Average| proto::Average {
            expression: average.expression.clone(),
            mean: average.mean(),
            standard_error: average.standard_error(),
            sum: average.sum.to_string(),
            sum_of_squares: average.sum_of_squares.to_string(),
        };
        let cell = |(values, &count): (&Vec<i32>, &u64)| Cell {
            values: values.clone(),
            count,
        };
        let frequency = |frequency: &Frequency| proto::Frequency {
            expressions: frequency.expressions.clone(),
            cells: frequency.cells.iter().map(cell).collect(),
        };
        self.tried = Some(tally.tried);
        self.matched = Some(tally.matched);
        self.averages = tally.averages.iter().map(average).collect();
        self.frequencies = tally.frequencies.iter().map(frequency).collect();
    }

    /// `None` if a number is missing or malformed.
    pub(crate) fn tally(&self) -> Option<Tally> {
        let mut tally = Tally {
            tried: self.tried?,
            matched: self.matched?,
            ..Tally::default()
        };
        for average in &self.averages {
            tally.averages.push(Average {
                expression: average.expression.clone(),
                count: tally.matched,
                sum: average.sum.parse().ok()?,
                sum_of_squares: average.sum_of_squares.parse().ok()?,
            });
        }
        for frequency in &self.frequencies {
            tally.frequencies.push(Frequency {
                expressions: frequency.expressions.clone(),
                cells: frequency
                    .cells
                    .iter()
                    .map(|cell| (cell.values.clone(), cell.count))
                    .collect(),
            });
        }
        Some(tally)
    }
}
