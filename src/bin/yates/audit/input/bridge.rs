//! Bridge deals, from PBN, LIN and hands in dots. Their formats say what a row is, so nothing is surveyed.

use std::collections::HashMap;
use std::io::BufRead;

use yates::boards::Seat;
use yates::text::excerpt;
use yates::{Card, read_cards};

use super::Fault;
use super::dotted::dotted_hands;
use super::format::InputFormat;
use super::items::Items;
use super::records::{Brackets, Records};
use super::row::{Place, Value};
use super::shown;
use crate::audit::draws::Draws;
use crate::audit::outcome::{Audit, Evidence};
use crate::pbn_games::{Games, hands_of};

/// More than any session has.
const MAX_REMEMBERED_BOARDS: usize = 10_000;

/// As a file spells them, from north round to west. One may be left out.
type Hands<'a> = [Option<&'a str>; 4];

pub(super) fn audit(
    name: &str,
    input: impl BufRead,
    format: InputFormat,
    max_rows: u64,
) -> Result<Audit, Fault> {
    let audit = Audit {
        name: name.into(),
        evidence: Evidence::Draws(Draws::new(52, &[13; 4])),
        items: Items::cards(),
        sample: Vec::new(),
        warnings: Vec::new(),
        time: None,
    };
    let mut deals = DealIntake {
        audit,
        max_rows,
        boards: HashMap::new(),
        last_board: None,
    };
    match format {
        InputFormat::Pbn => deals.read_pbn(input)?,
        InputFormat::Lin => deals.read_lin(Records::new(input, Brackets::Ignored))?,
        _ => deals.read_dotted(Records::new(input, Brackets::Ignored))?,
    }
    if deals.audit.sample.is_empty() {
        Err("there are no deals".into())
    } else {
        Ok(deals.audit)
    }
}

struct DealIntake {
    audit: Audit,
    max_rows: u64,
    /// The latest deal of each board.
    boards: HashMap<String, Vec<u32>>,
    last_board: Option<String>,
}

impl DealIntake {
    fn wants_more(&self) -> bool {
        self.audit.evidence.table().rows < self.max_rows
    }

    fn read_pbn(&mut self, input: impl BufRead) -> Result<(), Fault> {
        let mut games = Games::new(super::lines_of(input));
        while self.wants_more()
            && let Some(game) = games.next_game(|_, _, _| ())?
        {
            let Some(deal) = &game.deal else { continue };
            let place = Place::Line(game.line);
            let hands = hands_of(deal).map_err(|cause| format!("{place}: {cause}"))?;
            self.add(place, game.board.as_deref(), hands)?;
        }
        Ok(())
    }

    fn read_lin(&mut self, mut lines: Records<impl BufRead>) -> Result<(), Fault> {
        let mut board = None;
        while self.wants_more()
            && let Some(place) = lines.advance()?
        {
            let line = shown(&lines.text);
            let mut fields = line.split('|').map(str::trim);
            while self.wants_more()
                && let Some((key, value)) = fields.next().zip(fields.next())
            {
                if key.eq_ignore_ascii_case("qx") {
                    // A letter for the room comes first.
                    board = Some(value.trim_start_matches(char::is_alphabetic).to_owned());
                } else if key.eq_ignore_ascii_case("md") {
                    let mut hands = value
                        .trim_start_matches(char::is_numeric)
                        .split(',')
                        .map(str::trim);
                    let [south, west, north, east] =
                        [(); 4].map(|()| hands.next().filter(|hand| !hand.is_empty()));
                    self.add(place, board.take().as_deref(), [north, east, south, west])?;
                }
            }
        }
        Ok(())
    }

    /// A deal may take several lines, as with `printcompact`. Lines without hands, such as counts, are skipped.
    fn read_dotted(&mut self, mut lines: Records<impl BufRead>) -> Result<(), Fault> {
        let mut deal: [Option<String>; 4] = Default::default();
        let mut hands_on_a_line = None;
        while self.wants_more()
            && let Some(place) = lines.advance()?
        {
            let line = shown(&lines.text);
            let hands: Vec<_> = dotted_hands(&line).take(5).collect();
            if hands.is_empty() {
                continue;
            }
            let usual = *hands_on_a_line.get_or_insert(hands.len());
            if hands.len() != usual || !4usize.is_multiple_of(usual) {
                return Err(format!(
                    "{place}: each line must have one hand, two or four, and all as many"
                )
                .into());
            }
            // A lone letter before the first hand may be the dealer, and says nothing of that hand.
            let are_all_named = hands.iter().all(|hand| hand.seat.is_some());
            let first_seat = hands[0]
                .seat
                .filter(|_| hands[0].has_colon)
                .unwrap_or(deal.iter().flatten().count());
            for (hand, in_turn) in hands.iter().zip(first_seat..) {
                let seat = hand.seat.filter(|_| are_all_named).unwrap_or(in_turn % 4);
                if deal[seat].replace(hand.text.into()).is_some() {
                    return Err(format!(
                        "{place}: {} comes again before the deal has four hands",
                        Seat::ALL[seat].name()
                    )
                    .into());
                }
            }
            if deal.iter().all(Option::is_some) {
                self.add(
                    place,
                    None,
                    std::mem::take(&mut deal).each_ref().map(Option::as_deref),
                )?;
            }
        }
        if deal.iter().any(Option::is_some) {
            Err("the last deal lacks a hand".into())
        } else {
            Ok(())
        }
    }

    fn add(&mut self, place: Place, board: Option<&str>, hands: Hands) -> Result<(), Fault> {
        if hands == [None; 4] {
            return Ok(());
        }
        let row = codes_of(hands).map_err(|cause| format!("{place}: {cause}"))?;
        if let Some(board) = board {
            let is_again = self.boards.get(board) == Some(&row);
            // Scoring programs write a board once for each table that played it.
            if is_again && self.last_board.as_deref() == Some(board) {
                return Ok(());
            }
            if is_again && self.audit.warnings.is_empty() {
                self.audit.warnings.push(format!(
                    "{place}: board {} has come before with these cards, and counts as a repeated deal: if it is \
                     only another table, keep one table's boards",
                    excerpt(board)
                ));
            }
            if self.boards.len() == MAX_REMEMBERED_BOARDS {
                self.boards.clear();
            }
            self.boards.insert(board.into(), row.clone());
        }
        self.last_board = board.map(String::from);
        if self.audit.sample.is_empty() {
            self.audit.sample = row
                .iter()
                .filter_map(|&code| Card::from_code(code as u8))
                .map(Value::of_card)
                .collect();
        }
        self.audit.evidence.add(&row);
        Ok(())
    }
}

/// Each hand in rising order, so that equal deals are equal rows.
fn codes_of(hands: Hands) -> Result<Vec<u32>, String> {
    if hands.iter().flatten().count() < 3 {
        return Err("the deal lacks two hands or more, but an audit needs whole deals".into());
    }
    let left_out = hands.iter().position(Option::is_none).unwrap_or(0);
    let mut holders = [None; 52];
    for (seat, hand) in hands.into_iter().enumerate() {
        let Some(hand) = hand else { continue };
        let cards = read_cards("the deal", hand).map_err(|error| error.to_string())?;
        if cards.len() != 13 || cards.contains(&Card::JOKER) {
            return Err(format!(
                "{} holds {}, which is not 13 cards",
                Seat::ALL[seat].name(),
                excerpt(hand)
            ));
        }
        if let Some(card) = cards
            .iter()
            .find(|card| holders[usize::from(card.code())].replace(seat).is_some())
        {
            return Err(format!(
                "{card} appears twice, but each four hands must be one deal"
            ));
        }
    }
    let mut row = Vec::from_iter(0..52);
    row.sort_by_key(|&code| holders[code as usize].unwrap_or(left_out));
    Ok(row)
}
