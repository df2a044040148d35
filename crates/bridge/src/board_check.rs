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
            let line = game.line;
            match game.board.as_ref().map(|number| number.trim().parse()) {
                Some(Ok(number)) => check.unchecked.entry(number).or_default().push(game),
                _ => (check.faults).push(format!(
                    "the game on line {line} is extra: it has no board number"
                )),
            }
        }
        Ok(check)
    }

    /// Checks the file against the next deal.
    pub fn next_board(&mut self, deal: &[u8]) {
        let board = self.boards.board(self.checked);
        self.checked += 1;
        let mut fault = |what: String| {
            self.faults
                .push(format!("board {} is {what}", board.number))
        };
        let Some(games) = self.unchecked.remove(&board.number) else {
            return fault("missing".into());
        };
        let mut causes_so_far = HashSet::new();
        let mut seats = [Evidence::Unstated; 4];
        for game in &games {
            for cause in differences(game, board, deal, &mut seats) {
                // The other tables would only say the same again.
                if causes_so_far.insert(cause.clone()) {
                    fault(format!("wrong, on line {}: {cause}", game.line));
                }
            }
        }
        self.present += 1;
        self.unlike += u64::from(seats.iter().max() == Some(&Evidence::Wrong));
        if games.iter().all(|game| game.deal.is_none()) {
            fault("missing its Deal tag".into());
        } else if let Some(seat) = seats.iter().position(|&seat| seat == Evidence::Unstated) {
            fault(format!("missing the cards of {}", Seat::ALL[seat].name()));
        }
        if games.iter().all(|game| game.dealer.is_none()) {
            fault("missing its Dealer tag".into());
        }
        if games.iter().all(|game| game.vulnerable.is_none()) {
            fault("missing its Vulnerable tag".into());
        }
    }

    /// How many of the boards so far the file lacks altogether.
    pub fn missing(&self) -> u64 {
        self.checked - self.present
    }

    /// Everything that is wrong, missing or extra.
    pub fn finish(mut self) -> Vec<String> {
        for (number, games) in &self.unchecked {
            let fault = format!("board {number} is extra, on line {}", games[0].line);
            self.faults.push(fault);
        }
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
    let mut differs = |what: &str, text: &str, right: &str| {
        causes.push(format!(
            "{what} is {}, but should be {right}",
            excerpt(text)
        ));
    };
    if let Some(text) = &game.dealer
        && Seat::named(text) != Some(board.dealer)
    {
        differs("the dealer", text, board.dealer.name());
    }
    if let Some(text) = &game.vulnerable
        && Vulnerable::named(text) != Some(board.vulnerable)
    {
        differs("vulnerable", text, board.vulnerable.name());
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
        let codes = deal[13 * seat..][..13].iter().copied();
        let mut dealt = Vec::from_iter(codes.filter_map(Card::from_code));
        let mut held = read_cards("deal", hand).unwrap_or_default();
        for cards in [&mut dealt, &mut held] {
            cards.sort_by_key(|card| std::cmp::Reverse((card.suit(), card.rank())));
        }
        if held == dealt {
            seats[seat] = Evidence::Right;
            continue;
        }
        seats[seat] = seats[seat].max(Evidence::Wrong);
        let dealt = Vec::from_iter(dealt.into_iter().map(Card::name)).join(" ");
        let (seat, hand) = (Seat::ALL[seat].name(), excerpt(hand));
        causes.push(format!("{seat} holds {hand}, but was dealt {dealt}"));
    }
    causes
}
