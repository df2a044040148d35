//! From a whole script of `dealer` to its parts.

use super::action::{Action, Axis, Piece};
use crate::cards::{Seat, Suit, Vulnerable};
use crate::condition::remark::{Remark, require_at};
use crate::condition::scanner::Word;
use crate::condition::syntax::{Expression, Parser, Statement};

/// Expressions stand in `expressions`, and an action names them by their numbers there.
#[derive(Default)]
pub(super) struct Parts<'a> {
    /// The script's own bytes, from which its labels are taken. They have the offsets of the parser's text.
    source: &'a [u8],
    pub statements: Vec<Statement<'a>>,
    pub generate: u64,
    pub produce: u64,
    pub dealer: Option<Seat>,
    pub vulnerable: Option<Vulnerable>,
    /// A seat, and a holding such as `SAQ5`.
    pub holdings: Vec<(Seat, Word<'a>)>,
    pub lengths: Vec<Length>,
    pub actions: Option<Vec<Action>>,
    pub expressions: Vec<Expression<'a>>,
}

/// `predeal spades(north) == 5`.
pub(super) struct Length {
    pub offset: usize,
    pub seat: Seat,
    pub suit: Suit,
    pub cards: usize,
}

impl<'a> Parts<'a> {
    pub fn parse(parser: &mut Parser<'a>, source: &'a [u8]) -> Result<Self, Remark> {
        let mut parts = Self {
            source,
            ..Default::default()
        };
        while !parser.is_at_end() {
            let at = parser.scanner.offset;
            if parser.scanner.eat("generate")? {
                set_once(&mut parts.generate, "generate", at, parser)?;
            } else if parser.scanner.eat("produce")? {
                set_once(&mut parts.produce, "produce", at, parser)?;
            } else if parser.scanner.eat("dealer")? {
                parts.dealer = Some(seat(parser)?);
            } else if parser.scanner.eat("vulnerable")? {
                let sides = "none, ns, ew or all";
                parts.vulnerable =
                    Some(parser.scanner.word(sides)?.read(sides, Vulnerable::named)?);
            } else if parser.scanner.eat("predeal")? {
                parts.predeal(parser)?;
            } else if parser.scanner.eat("action")? {
                let actions = parts.action_list(parser)?;
                if parts.actions.replace(actions).is_some() {
                    parser.warnings.list.push(Remark(
                        at,
                        "this replaces the earlier actions, as in dealer: join them with commas"
                            .into(),
                    ));
                }
            } else {
                refuse_version_2(parser)?;
                parts.statements.push(parser.statement()?);
            }
        }
        Ok(parts)
    }

    fn predeal(&mut self, parser: &mut Parser<'a>) -> Result<(), Remark> {
        let began = parser.scanner.offset;
        loop {
            let word = parser.scanner.peek_word();
            if let Some(suit) = Suit::named(word) {
                let Word(offset, _) = parser.scanner.word("a suit")?;
                parser.scanner.require("(", "\"(\"")?;
                let seat = seat(parser)?;
                parser.scanner.require(")", "\")\"")?;
                parser.scanner.require(
                    "==",
                    "\"==\": if this is no predeal, put the word condition before it",
                )?;
                self.lengths.push(Length {
                    offset,
                    seat,
                    suit,
                    cards: parser.scanner.number(0..=13)? as usize,
                });
            } else if word.len() > 1 && Seat::named(word).is_some() && !parser.names.contains(word)
            {
                let seat = seat(parser)?;
                self.holdings.push((seat, holding(parser)?));
                while parser.scanner.eat(",")? {
                    self.holdings.push((seat, holding(parser)?));
                }
            } else if parser.scanner.offset == began {
                return Err(parser
                    .scanner
                    .expected("a seat and its cards, or a length such as spades(north) == 5"));
            } else {
                return Ok(());
            }
        }
    }

    /// The list may be empty, or end with a comma.
    fn action_list(&mut self, parser: &mut Parser<'a>) -> Result<Vec<Action>, Remark> {
        let mut actions = Vec::new();
        while let Some(action) = self.action(parser)? {
            actions.push(action);
            if !parser.scanner.eat(",")? {
                break;
            }
        }
        Ok(actions)
    }

    /// Takes an action, if one comes next.
    fn action(&mut self, parser: &mut Parser<'a>) -> Result<Option<Action>, Remark> {
        type Reader = for<'a> fn(&mut Parts<'a>, &mut Parser<'a>) -> Result<Action, Remark>;
        let read: Reader = match parser.scanner.peek_word() {
            "printall" => |_, _| Ok(Action::All),
            "printew" => |_, _| Ok(Action::EastWest),
            "printpbn" => |_, _| Ok(Action::Pbn),
            "printcompact" => |parts, parser| Ok(Action::Compact(parts.optional_value(parser)?)),
            "printoneline" => |parts, parser| Ok(Action::OneLine(parts.optional_value(parser)?)),
            "print" => |_, parser| Ok(Action::Pages(parser.in_parentheses(seat)?)),
            "printes" => |parts, parser| {
                Ok(Action::Pieces(
                    parser.in_parentheses(|parser| parts.piece(parser))?,
                ))
            },
            "average" => {
                |parts, parser| Ok(Action::Average(parts.label(parser)?, parts.value(parser)?))
            }
            "frequency" => |parts, parser| parts.frequency(parser),
            // As an expression it gets the error that points to a solver.
            "evalcontract" => return parser.whole_expression().map(|_| None),
            _ => return Ok(None),
        };
        parser.scanner.word("an action")?;
        read(self, parser).map(Some)
    }

    fn value(&mut self, parser: &mut Parser<'a>) -> Result<usize, Remark> {
        self.expressions.push(parser.whole_expression()?);
        Ok(self.expressions.len() - 1)
    }

    fn optional_value(&mut self, parser: &mut Parser<'a>) -> Result<Option<usize>, Remark> {
        if !parser.scanner.eat("(")? {
            return Ok(None);
        }
        let value = self.value(parser)?;
        parser.scanner.require(")", "\")\" or an operator")?;
        Ok(Some(value))
    }

    fn piece(&mut self, parser: &mut Parser<'a>) -> Result<Piece, Remark> {
        if parser.scanner.eat("\\n")? {
            return Ok(Piece::Text("\n".into()));
        }
        Ok(match self.label(parser)? {
            Some(text) => Piece::Text(text),
            None => Piece::Value(self.value(parser)?),
        })
    }

    fn label(&self, parser: &mut Parser) -> Result<Option<Vec<u8>>, Remark> {
        Ok(parser
            .scanner
            .string()?
            .map(|Word(at, text)| self.source[at..][..text.len()].to_vec()))
    }

    fn frequency(&mut self, parser: &mut Parser<'a>) -> Result<Action, Remark> {
        let label = self.label(parser)?.unwrap_or_default();
        let at = parser.scanner.offset;
        let axes = parser.in_parentheses(|parser| {
            // One more on each side must fit too, for the values beyond them.
            let value = self.value(parser)?;
            let most = i64::from(i32::MAX) - 1;
            parser.scanner.require(",", "\",\" and the lowest value")?;
            let low = parser.scanner.number(-most..=most)?;
            parser.scanner.require(",", "\",\" and the highest value")?;
            Ok(Axis {
                value,
                low: low as i32,
                high: parser.scanner.number(low..=most)? as i32,
            })
        })?;
        require_at!(
            axes.len() <= 2,
            at,
            "a frequency has one or two expressions"
        );
        Ok(Action::Frequency(label, axes))
    }
}

/// As in dealer, the first number that isn't 0 counts.
fn set_once(
    setting: &mut u64,
    keyword: &str,
    at: usize,
    parser: &mut Parser,
) -> Result<(), Remark> {
    let number = parser.scanner.number(0..=i64::MAX)? as u64;
    if *setting == 0 {
        *setting = number;
    } else if number != *setting {
        let cause =
            format!("this is ignored: of several {keyword} only the first counts, as in dealer");
        parser.warnings.list.push(Remark(at, cause));
    }
    Ok(())
}

/// Dealer V2 is a later program with more statements. Their words stay free as names.
fn refuse_version_2(parser: &Parser) -> Result<(), Remark> {
    let word = parser.scanner.peek_word();
    let purpose = match word {
        "title" => "names a run",
        "seed" => "sets the seed",
        "opener" => "names the opening bidder",
        "csvrpt" | "printrpt" | "printns" | "printside" | "export" => "writes a report",
        _ => return Ok(()),
    };
    let mut ahead = parser.scanner;
    ahead.advance(word.len())?;
    if parser.names.contains(word) || ahead.is_at("=") {
        return Ok(());
    }
    Err(parser.scanner.remark(format!(
        "{word} {purpose} in Dealer V2, but is no part of dealer: remove it"
    )))
}

fn seat(parser: &mut Parser) -> Result<Seat, Remark> {
    let name = parser.scanner.word("a seat")?;
    name.read("north, east, south or west", Seat::named)
}

fn holding<'a>(parser: &mut Parser<'a>) -> Result<Word<'a>, Remark> {
    parser
        .scanner
        .word("a suit's letter and its cards, such as SAQ5")
}
