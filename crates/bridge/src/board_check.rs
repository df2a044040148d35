//! Comparing the games of a PBN file with the boards that were dealt.

use std::collections::{BTreeMap, HashSet};

use yates_core::text::excerpt;
use yates_core::{Card, Seat, Vulnerable, read_cards};

use crate::boards::{Board, Boards};
use crate::boards_file::read_boards;
use crate::reading::{Lines, PbnGame, hands_of};

/// So many faults are shown if every board differs, since all then have one cause.
const FIRST_FAULTS: usize = 4;

/// Finds what is wrong, missing or extra in a file of boards.
pub struct BoardCheck {
    boards: Boards,
    checked: u64,
    /// Of those, the ones that the file has, and the ones in which no seat has its cards at any table.
    present: u64,
    unlike: u64,
    /// By number. A board has a game for each table that played it.
    unchecked: BTreeMap<u64, Vec<PbnGame>>,
    /// Those that it has whatever was dealt, and the others.
    file_faults: Vec<String>,
    faults: Vec<String>,
}

impl BoardCheck {
    /// Reads a file, whose text begins with `start`. The error says why it can't be checked.
    pub fn new(boards: Boards, start: &str, lines: impl Lines) -> Result<Self, String> {
        let (games, file_faults) = read_boards(start, lines, &boards)?;
        let mut check = Self {
            boards,
            checked: 0,
            present: 0,
            unlike: 0,
            unchecked: BTreeMap::new(),
            file_faults,
            faults: Vec::new(),
        };
        for game in games {
            match game
                .board
                .as_ref()
                .and_then(|number| number.trim().parse().ok())
            {
                Some(number) => check.unchecked.entry(number).or_default().push(game),
                None => check.faults.push(format!(
                    "the game on line {} is extra: it has no board number",
                    game.line
                )),
            }
        }
        Ok(check)
    }

    /// Checks the file against the next deal.
    pub fn next_board(&mut self, deal: &[u8]) {
        let board = self.boards.board(self.checked);
        self.checked += 1;
        let Some(games) = self.unchecked.remove(&board.number) else {
            return self
                .faults
                .push(format!("board {} is missing", board.number));
        };
        let mut causes_so_far = HashSet::new();
        let mut seats = [Evidence::Unstated; 4];
        for game in &games {
            let causes = differences(game, board, deal, &mut seats);
            // The other tables would only say the same again.
            for cause in causes
                .into_iter()
                .filter(|cause| causes_so_far.insert(cause.clone()))
            {
                self.faults.push(format!(
                    "board {} is wrong, on line {}: {cause}",
                    board.number, game.line
                ));
            }
        }
        self.present += 1;
        self.unlike +=
            u64::from(seats.contains(&Evidence::Wrong) && !seats.contains(&Evidence::Right));
        let has_deal = games.iter().any(|game| game.deal.is_some());
        if let Some(seat) = seats
            .iter()
            .position(|&seat| seat == Evidence::Unstated)
            .filter(|_| has_deal)
        {
            self.faults.push(format!(
                "board {} is missing the cards of {}",
                board.number,
                Seat::ALL[seat].name()
            ));
        }
        for (tag, is_stated) in [
            ("Deal", has_deal),
            ("Dealer", games.iter().any(|game| game.dealer.is_some())),
            (
                "Vulnerable",
                games.iter().any(|game| game.vulnerable.is_some()),
            ),
        ] {
            if !is_stated {
                self.faults
                    .push(format!("board {} is missing its {tag} tag", board.number));
            }
        }
    }

    /// How many of the boards so far the file lacks altogether.
    pub fn missing(&self) -> u64 {
        self.checked - self.present
    }

    /// Everything that is wrong, missing or extra.
    pub fn finish(mut self) -> Vec<String> {
        self.faults.extend(
            self.unchecked.iter().map(|(number, games)| {
                format!("board {number} is extra, on line {}", games[0].line)
            }),
        );
        if self.present > 0 && self.unlike == self.present {
            self.faults.truncate(FIRST_FAULTS);
            self.faults
                .push("and so on: every board differs, so check the salt and the terms".into());
        }
        [self.file_faults, self.faults].concat()
    }
}

/// The best that any table says of a seat's cards.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    Unstated,
    Wrong,
    Right,
}

fn differences(
    game: &PbnGame,
    board: Board,
    deal: &[u8],
    seats: &mut [Evidence; 4],
) -> Vec<String> {
    let mut causes = Vec::new();
    if let Some(dealer) = game
        .dealer
        .as_ref()
        .filter(|text| Seat::named(text) != Some(board.dealer))
    {
        causes.push(format!(
            "the dealer is {}, but should be {}",
            excerpt(dealer),
            board.dealer.name()
        ));
    }
    if let Some(text) = game
        .vulnerable
        .as_ref()
        .filter(|text| Vulnerable::named(text) != Some(board.vulnerable))
    {
        causes.push(format!(
            "vulnerable is {}, but should be {}",
            excerpt(text),
            board.vulnerable.name()
        ));
    }
    let Some(text) = &game.deal else {
        return causes;
    };
    let hands = match hands_of(text) {
        Ok(hands) => hands,
        Err(cause) => return [causes, vec![cause]].concat(),
    };
    for (seat, hand) in hands.into_iter().enumerate() {
        let Some(hand) = hand else { continue };
        let mut dealt: Vec<_> = deal[13 * seat..][..13]
            .iter()
            .copied()
            .filter_map(Card::from_code)
            .collect();
        let mut held = read_cards("deal", hand).unwrap_or_default();
        for cards in [&mut dealt, &mut held] {
            cards.sort_by_key(|card| std::cmp::Reverse((card.suit(), card.rank())));
        }
        seats[seat] = seats[seat].max(if held == dealt {
            Evidence::Right
        } else {
            Evidence::Wrong
        });
        if held != dealt {
            let names: Vec<_> = dealt.iter().map(Card::to_string).collect();
            causes.push(format!(
                "{} holds {}, but was dealt {}",
                Seat::ALL[seat].name(),
                excerpt(hand),
                names.join(" ")
            ));
        }
    }
    causes
}
