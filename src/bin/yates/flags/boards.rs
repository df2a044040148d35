//! The flags that number and mark bridge boards.

use yates::Error;
use yates::boards::{Boards, Seat, Vulnerable};
use yates::request::Plan;
use yates_bridge::{as_pbn_date, require_bridge};
use yates_core::text::{excerpt, without_keys};
use yates_input::refusal;

use super::number::whole;
use crate::request_file::schema;
use crate::say::warn;

const MAX_TEXT_BYTES: usize = 200;

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Bridge boards")]
pub(crate) struct BoardFlags {
    /// The number of the first board [default: 1]
    #[arg(long, value_name = "N", value_parser = board_number)]
    first_board: Option<u32>,
    /// The dealer of every board [default: in turn]
    #[arg(long, value_name = "SEAT", value_parser = seat)]
    dealer: Option<Seat>,
    /// Who is vulnerable on every board: none, ns, ew or all [default: in turn]
    #[arg(long, value_name = "SIDE", value_parser = side)]
    vulnerable: Option<Vulnerable>,
    /// The name of the event
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = one_line)]
    event: Option<String>,
    /// The date, as 2026-12-25
    #[arg(long, value_name = "DATE", value_parser = one_line)]
    date: Option<String>,
}

fn board_number(text: &str) -> Result<u32, String> {
    Some(whole(text)?)
        .filter(|&number| number > 0)
        .ok_or_else(|| "boards count from 1".into())
}

fn seat(text: &str) -> Result<Seat, String> {
    Seat::named(text).ok_or("expected north, east, south or west".into())
}

fn side(text: &str) -> Result<Vulnerable, String> {
    Vulnerable::named(text).ok_or("expected none, ns, ew or all".into())
}

/// A member of a request file's `boards`, read as its flag would be.
fn member<T>(
    name: &str,
    text: Option<String>,
    parse: fn(&str) -> Result<T, String>,
) -> Result<Option<T>, Error> {
    let parsed = text.map(|text| {
        let fault = |cause| format!("boards.{name} is {}: {cause}", excerpt(&text));
        parse(&text).map_err(|cause| refusal!("{}", fault(cause)))
    });
    parsed.transpose()
}

fn one_line(text: &str) -> Result<String, String> {
    if without_keys(text) != text {
        return Err("this would publish a key".into());
    }
    if text.len() > MAX_TEXT_BYTES {
        return Err(format!(
            "it may be at most {MAX_TEXT_BYTES} bytes long, to fit a line of PBN"
        ));
    }
    Ok(text.replace(char::is_control, " "))
}

impl BoardFlags {
    pub fn of_file(boards: schema::Boards) -> Result<Self, Error> {
        let first_board = boards.first_board.map(|number| number.to_string());
        Ok(Self {
            first_board: member("firstBoard", first_board, board_number)?,
            dealer: member("dealer", boards.dealer, seat)?,
            vulnerable: member("vulnerable", boards.vulnerable, side)?,
            event: member("event", boards.event, one_line)?,
            date: member("date", boards.date, one_line)?,
        })
    }

    pub fn for_file(&self) -> schema::Boards {
        schema::Boards {
            first_board: self.first_board,
            dealer: self.dealer.map(|seat| seat.name().to_lowercase()),
            vulnerable: self.vulnerable.map(|side| side.name().to_lowercase()),
            event: self.event.clone(),
            date: self.date.clone(),
        }
    }

    /// Refuses them for any deals but bridge.
    pub fn require_fit(&self, plan: &Plan) -> Result<(), Error> {
        if !self.are_given() {
            return Ok(());
        }
        require_bridge(
            plan,
            "a board's number, dealer, vulnerability, event or date",
        )
    }

    pub fn are_given(&self) -> bool {
        *self != Self::default()
    }

    /// The number of the first board, if that suggests that others came before.
    pub fn later_first_board(&self) -> Option<u32> {
        self.first_board.filter(|&number| number > 1)
    }

    /// It warns of a doubtful date.
    pub fn boards(&self, is_literal: bool) -> Result<Boards, Error> {
        let mut boards = Boards::default();
        boards.first = self.first_board.unwrap_or(1);
        boards.dealer = self.dealer;
        boards.vulnerable = self.vulnerable;
        boards.event = self.event.clone();
        boards.date = self.date.clone().map(|text| {
            as_pbn_date(&text).unwrap_or_else(|| {
                warn(format_args!(
                    "the date {text:?} is not like 2026-12-25, so it is written as it is"
                ));
                text
            })
        });
        if !is_literal {
            boards.check_text()?;
        }
        Ok(boards)
    }
}
