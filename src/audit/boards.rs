//! Comparing the games of a PBN file with the boards that were dealt.

use std::collections::BTreeMap;

use crate::Card;
use crate::cards::boards::{Board, Boards, SEAT_NAMES, Vulnerable, seat_named};
use crate::cards::read_cards;
use crate::error::excerpt;
use crate::output::Game;

pub(crate) struct BoardCheck {
    boards: Boards,
    checked: u64,
    /// By number. A board has a game for each table that played it.
    unchecked: BTreeMap<u64, Vec<Game>>,
    faults: Vec<String>,
}

impl BoardCheck {
    pub fn new(boards: Boards, games: Vec<Game>) -> Self {
        let mut check = Self { boards, checked: 0, unchecked: BTreeMap::new(), faults: Vec::new() };
        for game in games {
            match game.board.as_ref().and_then(|number| number.trim().parse().ok()) {
                Some(number) => check.unchecked.entry(number).or_default().push(game),
                None => check
                    .faults
                    .push(format!("the game on line {} is extra: it has no board number", game.line)),
            }
        }
        check
    }

    /// Checks the file against the next deal.
    pub fn next_board(&mut self, deal: &[u8]) {
        let board = self.boards.board(self.checked);
        self.checked += 1;
        let Some(games) = self.unchecked.remove(&board.number) else {
            return self.faults.push(format!("board {} is missing", board.number));
        };
        for game in &games {
            let wrong = |cause| format!("board {} is wrong, on line {}: {cause}", board.number, game.line);
            self.faults.extend(differences(game, board, deal).into_iter().map(wrong));
        }
        for (tag, is_stated) in [
            ("Deal", games.iter().any(|game| game.deal.is_some())),
            ("Dealer", games.iter().any(|game| game.dealer.is_some())),
            ("Vulnerable", games.iter().any(|game| game.vulnerable.is_some())),
        ] {
            if !is_stated {
                self.faults.push(format!("board {} is missing its {tag} tag", board.number));
            }
        }
    }

    /// Everything that is wrong, missing or extra.
    pub fn finish(mut self) -> Vec<String> {
        self.faults.extend(
            self.unchecked
                .iter()
                .map(|(number, games)| format!("board {number} is extra, on line {}", games[0].line)),
        );
        self.faults
    }
}

fn differences(game: &Game, board: Board, deal: &[u8]) -> Vec<String> {
    let mut causes = Vec::new();
    if let Some(dealer) = game.dealer.as_ref().filter(|text| seat_named(text) != Some(board.dealer)) {
        causes.push(format!("the dealer is {}, but should be {}", excerpt(dealer), SEAT_NAMES[board.dealer]));
    }
    if let Some(text) =
        game.vulnerable.as_ref().filter(|text| Vulnerable::named(text) != Some(board.vulnerable))
    {
        causes.push(format!("vulnerable is {}, but should be {}", excerpt(text), board.vulnerable.name()));
    }
    let Some(text) = &game.deal else { return causes };
    let seat_and_hands = text
        .split_once(':')
        .and_then(|(seat, hands)| Some((seat_named(seat)?, Vec::from_iter(hands.split_whitespace()))));
    let Some((first, hands)) = seat_and_hands.filter(|(_, hands)| hands.len() == 4) else {
        causes.push(format!("the deal {} is not a seat, a colon and four hands", excerpt(text)));
        return causes;
    };
    for (seat, hand) in (first..).map(|seat| seat % 4).zip(hands) {
        let mut dealt: Vec<_> = deal[13 * seat..][..13].iter().copied().filter_map(Card::from_code).collect();
        let mut held = read_cards("deal", hand).unwrap_or_default();
        for cards in [&mut dealt, &mut held] {
            cards.sort_by_key(|card| std::cmp::Reverse((card.suit(), card.rank())));
        }
        if held != dealt {
            let names: Vec<_> = dealt.iter().map(Card::to_string).collect();
            causes.push(format!(
                "{} holds {}, but was dealt {}",
                SEAT_NAMES[seat],
                excerpt(hand),
                names.join(" ")
            ));
        }
    }
    causes
}
