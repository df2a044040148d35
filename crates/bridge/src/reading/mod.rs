//! Reading bridge deals from PBN, from LIN and from hands in dots.

mod dotted;
mod format;
mod pbn;

use std::error::Error;
use std::io;

use yates_core::text::excerpt;
use yates_core::{Card, Seat, read_cards};

use self::dotted::DottedDeal;
pub use self::format::{Format, other_format};
pub(crate) use self::pbn::{Games, PbnGame, hands_of};

/// A file's lines, without their ends.
pub trait Lines: Iterator<Item = io::Result<Vec<u8>>> {}

impl<T: Iterator<Item = io::Result<Vec<u8>>>> Lines for T {}

/// As a file spells them, from north round to west. One may be left out.
type Hands<'a> = [Option<&'a str>; 4];

/// Gives `visit` each deal's line, its board if it has one, and its codes, for as long as that returns true. Each
/// hand is in rising order, so that equal deals have equal codes.
pub fn deals(
    lines: impl Lines,
    format: Format,
    mut visit: impl FnMut(u64, Option<&str>, [u8; 52]) -> bool,
) -> Result<(), Box<dyn Error>> {
    let mut goes_on = |line, board: Option<&str>, hands: Result<Hands, String>| {
        let located = |cause| format!("line {line}: {cause}");
        match hands.map_err(located)? {
            [None, None, None, None] => Ok::<_, String>(true),
            hands => Ok(visit(line, board, codes_of(hands).map_err(located)?)),
        }
    };
    if format == Format::Pbn {
        let mut games = Games::new(lines);
        while let Some(game) = games.next_game(|_, _, _| ())? {
            let hands = game.deal.as_deref().map_or(Ok([None; 4]), hands_of);
            if !goes_on(game.line, game.board.as_deref(), hands)? {
                break;
            }
        }
        return Ok(());
    }
    let (mut board, mut dotted) = (None, DottedDeal::default());
    for (number, line) in (1..).zip(lines) {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        if format == Format::DottedHands && !goes_on(number, None, dotted.add_line(&line))? {
            return Ok(());
        }
        let mut fields = line
            .split('|')
            .map(str::trim)
            .filter(|_| format == Format::Lin);
        while let Some((key, value)) = fields.next().zip(fields.next()) {
            if key.eq_ignore_ascii_case("qx") {
                // A letter for the room comes first.
                board = Some(value.trim_start_matches(char::is_alphabetic).to_owned());
            } else if key.eq_ignore_ascii_case("md")
                && !goes_on(number, board.take().as_deref(), Ok(lin_hands(value)))?
            {
                return Ok(());
            }
        }
    }
    Ok(dotted.finish()?)
}

fn lin_hands(value: &str) -> Hands<'_> {
    let mut hands = value
        .trim_start_matches(char::is_numeric)
        .split(',')
        .map(str::trim);
    let [south, west, north, east] = [(); 4].map(|()| hands.next().filter(|hand| !hand.is_empty()));
    [north, east, south, west]
}

fn codes_of(hands: Hands) -> Result<[u8; 52], String> {
    if hands.iter().flatten().count() < 3 {
        return Err("the deal lacks two hands or more, but an audit needs whole deals".into());
    }
    let left_out = hands.iter().position(Option::is_none).unwrap_or(0);
    let mut holders = [None; 52];
    for (seat, hand) in hands.into_iter().enumerate() {
        let Some(hand) = hand else { continue };
        let cards = read_cards("the deal", hand).map_err(|error| error.to_string())?;
        if cards.len() != 13 || cards.contains(&Card::JOKER) {
            let (seat, hand) = (Seat::ALL[seat].name(), excerpt(hand));
            return Err(format!("{seat} holds {hand}, which is not 13 cards"));
        }
        let is_held = |card: &&Card| holders[usize::from(card.code())].replace(seat).is_some();
        if let Some(card) = cards.iter().find(is_held) {
            return Err(format!(
                "{card} appears twice, but each four hands must be one deal"
            ));
        }
    }
    let mut codes = std::array::from_fn(|code| code as u8);
    codes.sort_by_key(|&code| holders[usize::from(code)].unwrap_or(left_out));
    Ok(codes)
}
