//! A request for deals, to and from its proto form.

use super::proto::{DealRequest, HandSpec};
use crate::DealsBuilder;

impl DealsBuilder {
    pub(crate) fn from_proto(request: DealRequest) -> Self {
        let DealRequest { game, seed, stream, cards, jokers, dead, .. } = request;
        let mut give: Vec<_> = request.give.into_iter().collect();
        // A map has no order, and the same request should always get the same error.
        give.sort();
        Self {
            game: if game.is_empty() { "deck".into() } else { game },
            players: Some(request.players).filter(|&players| players > 0),
            hands: request.hands.into_iter().map(|hand| (hand.name, hand.size)).collect(),
            decks: Some(request.decks).filter(|&decks| decks > 0),
            seed,
            stream,
            cards,
            jokers,
            give,
            dead,
        }
    }

    /// The request must be valid: a map would swallow a hand that is given cards twice.
    pub(crate) fn into_proto(self) -> DealRequest {
        let Self { game, seed, stream, players, hands, cards, decks, jokers, give, dead } = self;
        let (players, decks) = (players.unwrap_or(0), decks.unwrap_or(0));
        let hands = hands.into_iter().map(|(name, size)| HandSpec { name, size }).collect();
        let give = give.into_iter().collect();
        DealRequest {
            game,
            seed,
            stream,
            players,
            hands,
            cards,
            decks,
            jokers,
            give,
            dead,
            ..Default::default()
        }
    }
}
