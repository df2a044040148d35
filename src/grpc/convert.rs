//! Requests and tallies, to and from their proto forms. Each request's two directions stand side by side.

use std::collections::HashMap;

use zeroize::Zeroizing;

use super::proto::{
    self, Algorithm, CardKind, Cell, DealRequest, FrequencySpec, HandSpec, PermuteRequest,
    TallyRequest, TallyResponse,
};
use crate::error::require;
use crate::request::{Chance, DealSpec, PermuteSpec, Plan, Request, Span, Subject, TallySpec};
use crate::{Average, Error, Frequency, Key, Tally};

/// The request of a plan for permutations, with its seed or key.
impl TryFrom<&Plan> for PermuteRequest {
    type Error = Error;

    fn try_from(plan: &Plan) -> Result<Self, Error> {
        let Subject::Permutations(spec) = plan.subject() else {
            return Err(other_subject("permutations"));
        };
        let chance = plan.origin().chance();
        let span = plan.span();
        Ok(Self {
            size: spec.size,
            take: spec.take,
            first: spec.first,
            strata: spec.strata.clone().unwrap_or_default(),
            seed: chance.seed,
            stream: chance.stream,
            algorithm: algorithm_of(&chance),
            key: key_of(&chance),
            salt: chance.salt,
            start: span.start,
            // The message has no end.
            count: span.end.map(|_| plan.outlook().most_rows()).or(span.count),
            literal: plan.is_literal(),
            encoding: Default::default(),
        })
    }
}

/// Its encoding is left out. It fails if the algorithm is unknown or the key is malformed.
impl TryFrom<PermuteRequest> for Request {
    type Error = Error;

    fn try_from(message: PermuteRequest) -> Result<Self, Error> {
        let spec = PermuteSpec {
            size: message.size,
            take: message.take,
            first: message.first,
            strata: Some(message.strata).filter(|labels| !labels.is_empty()),
        };
        Ok(Self {
            subject: spec.into(),
            chance: chance_of(
                message.algorithm,
                message.seed,
                message.stream,
                message.key,
                message.salt,
            )?,
            span: Span::new(message.start, message.count, None),
            literal: message.literal,
        })
    }
}

/// The request of a plan for deals, with its seed or key.
impl TryFrom<&Plan> for DealRequest {
    type Error = Error;

    fn try_from(plan: &Plan) -> Result<Self, Error> {
        match plan.subject() {
            Subject::Deals(spec) => Ok(Self::of(spec, plan)),
            _ => Err(other_subject("deals")),
        }
    }
}

/// Its encoding is left out. It fails if the algorithm is unknown or the key is malformed.
impl TryFrom<DealRequest> for Request {
    type Error = Error;

    fn try_from(message: DealRequest) -> Result<Self, Error> {
        message.into_request(Subject::Deals)
    }
}

impl DealRequest {
    /// `spec` is the plan's, and so is valid: a map would swallow a hand that is named twice.
    fn of(spec: &DealSpec, plan: &Plan) -> Self {
        let chance = &plan.origin().chance();
        let span = plan.span();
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
            literal: plan.is_literal(),
            encoding: Default::default(),
        }
    }

    fn into_request(self, subject_of: impl FnOnce(DealSpec) -> Subject) -> Result<Request, Error> {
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
        Ok(Request {
            subject: subject_of(spec),
            chance: chance_of(self.algorithm, self.seed, self.stream, self.key, self.salt)?,
            span: Span::new(self.start, self.count, self.end),
            literal: self.literal,
        })
    }
}

/// The request of a plan for a tally, with its seed or key.
impl TryFrom<&Plan> for TallyRequest {
    type Error = Error;

    fn try_from(plan: &Plan) -> Result<Self, Error> {
        let Subject::Tally(spec) = plan.subject() else {
            return Err(other_subject("a tally"));
        };
        let frequencies = spec.frequencies.iter().cloned();
        Ok(Self {
            deals: Some(DealRequest::of(&spec.deals, plan)),
            averages: spec.averages.clone(),
            frequencies: frequencies
                .map(|expressions| FrequencySpec { expressions })
                .collect(),
        })
    }
}

/// It fails if the algorithm is unknown or the key is malformed.
impl TryFrom<TallyRequest> for Request {
    type Error = Error;

    fn try_from(message: TallyRequest) -> Result<Self, Error> {
        let frequencies = message.frequencies.into_iter();
        message.deals.unwrap_or_default().into_request(|deals| {
            Subject::Tally(TallySpec {
                deals,
                averages: message.averages,
                frequencies: frequencies.map(|frequency| frequency.expressions).collect(),
            })
        })
    }
}

fn other_subject(wanted: &str) -> Error {
    Error::invalid(
        "subject",
        format!("this message is for {wanted}, but the plan is not"),
    )
}

/// A map has no order, and the same request should always get the same error.
fn sorted(map: HashMap<String, String>) -> Vec<(String, String)> {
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
        predictable: algorithm == Algorithm::XoshiroV1 as i32,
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
            unseen_bound: average.unseen_bound(),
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
