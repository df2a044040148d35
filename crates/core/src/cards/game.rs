//! The games, and the hands that they deal.

use std::ops::Range;

use super::{Card, Rank};
use crate::text::excerpt;
use crate::{Error, invalid, require};

pub(super) const MAX_HANDS: usize = 1000;
const MAX_NAME_BYTES: usize = 64;

pub(super) const SEATS: [&str; 4] = ["north", "east", "south", "west"];

/// A hand's name, and where its cards stand in a deal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hand {
    name: String,
    places: Range<usize>,
}

impl Hand {
    /// The name, such as `north` or `p1`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The hand's part of a row.
    pub fn places(&self) -> Range<usize> {
        self.places.clone()
    }
}

pub(super) struct Game {
    pub name: &'static str,
    layout: Layout,
}

enum Layout {
    /// One hand of all the cards that aren't dead.
    Whole(&'static str),
    Fixed(&'static [(&'static str, u32)]),
    /// The cards of each player, and of the board.
    Poker(u32, Option<u32>),
}

const BRIDGE: [(&str, u32); 4] = [("north", 13), ("east", 13), ("south", 13), ("west", 13)];
const SKAT: [(&str, u32); 4] = [("p1", 10), ("p2", 10), ("p3", 10), ("skat", 2)];

const GAMES: [Game; 7] = [
    game("deck", Layout::Whole("deck")),
    game("blackjack", Layout::Whole("shoe")),
    game("bridge", Layout::Fixed(&BRIDGE)),
    game("holdem", Layout::Poker(2, Some(5))),
    game("omaha", Layout::Poker(4, Some(5))),
    game("draw", Layout::Poker(5, None)),
    game("skat", Layout::Fixed(&SKAT)),
];

const fn game(name: &'static str, layout: Layout) -> Game {
    Game { name, layout }
}

impl Game {
    pub fn named(name: &str) -> Result<&'static Self, Error> {
        let game = GAMES
            .iter()
            .find(|game| game.name.eq_ignore_ascii_case(name));
        game.ok_or_else(|| {
            let known = GAMES.map(|game| game.name).join(", ");
            invalid!(
                "game",
                "game is {}, but the games are {known}",
                excerpt(name)
            )
        })
    }

    /// How many are shuffled together by default.
    pub fn decks(&self) -> u32 {
        if self.name == "blackjack" { 6 } else { 1 }
    }

    /// The cards of one deck.
    pub fn cards(&self) -> Vec<Card> {
        let lowest = if self.name == "skat" {
            Rank::Seven
        } else {
            Rank::Two
        };
        (4 * lowest as u8..52).filter_map(Card::from_code).collect()
    }

    /// The names and sizes of the hands, when `live` cards aren't dead.
    pub fn hands(&self, players: Option<u32>, live: usize) -> Result<Vec<(String, u32)>, Error> {
        match (&self.layout, players) {
            (&Layout::Poker(hole, board), _) => {
                let players = players.unwrap_or(2);
                require!(
                    (1..MAX_HANDS).contains(&(players as usize)),
                    "players",
                    "players is {players}, but must be from 1 to {}",
                    MAX_HANDS - 1
                );
                let seats = (1..=players).map(|player| (format!("p{player}"), hole));
                Ok(seats
                    .chain(board.map(|size| ("board".into(), size)))
                    .collect())
            }
            (_, Some(players)) => Err(invalid!(
                "players",
                "players is {players}, but is for holdem, omaha and draw, not {}: name the hands instead",
                self.name
            )),
            (&Layout::Whole(name), None) => Ok(vec![(name.into(), live as u32)]),
            (Layout::Fixed(hands), None) => Ok(hands
                .iter()
                .map(|&(name, size)| (name.into(), size))
                .collect()),
        }
    }
}

/// Checks the hands, and puts them one after another in a row of at most `live` cards. If they need more,
/// `blamed` is the field at fault.
pub(super) fn lay_out(
    sizes: &[(String, u32)],
    live: usize,
    blamed: &'static str,
) -> Result<Vec<Hand>, Error> {
    require!(
        sizes.len() <= MAX_HANDS,
        "hands",
        "there are {} hands, but at most {MAX_HANDS} are allowed",
        sizes.len()
    );
    let needed: u64 = sizes.iter().map(|&(_, size)| u64::from(size)).sum();
    let mut hands: Vec<Hand> = Vec::new();
    for (name, size) in sizes.iter().cloned() {
        let is_name = name.len() <= MAX_NAME_BYTES
            && name.starts_with(|letter: char| letter.is_ascii_lowercase())
            && name
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        require!(
            is_name,
            "hands",
            "hand {} needs a name of up to {MAX_NAME_BYTES} lower-case letters, digits and _, with a letter first",
            excerpt(&name)
        );
        require!(
            hands.iter().all(|hand| hand.name != name),
            "hands",
            "hand {name} is named twice"
        );
        require!(
            size > 0,
            "hands",
            "hand {name} has size 0, but must hold at least 1 card"
        );
        let from = hands.last().map_or(0, |hand| hand.places.end);
        require!(
            size as usize <= live - from,
            blamed,
            "the hands need {needed} cards, but only {live} can be dealt: they run out at {name}"
        );
        hands.push(Hand {
            name,
            places: from..from + size as usize,
        });
    }
    Ok(hands)
}

/// The number of the hand called `name`, in any letter case. `N`, `E`, `S` and `W` stand for the seats.
pub(crate) fn find_hand(hands: &[Hand], name: &str) -> Result<usize, String> {
    let position = |name: &str| {
        hands
            .iter()
            .position(|hand| hand.name.eq_ignore_ascii_case(name))
    };
    let seat = SEATS
        .into_iter()
        .find(|seat| seat[..1].eq_ignore_ascii_case(name));
    position(name).or_else(|| position(seat?)).ok_or_else(|| {
        let known: Vec<_> = hands.iter().map(Hand::name).collect();
        format!(
            "there is no hand {}: the hands are {}",
            excerpt(name),
            excerpt(&known.join(", "))
        )
    })
}
