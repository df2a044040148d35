//! A whole script of `dealer`, compiled.

use super::compile::Compiler;
use super::measure::Measure;
use super::program::{Function, Operator, Step};
use super::script_syntax::Parts;
use super::syntax::Parser;
use super::{Program, Remark, Text, constancy, predeal, warnings_of};
use crate::cards::boards::{Boards, SEAT_NAMES};
use crate::cards::tally::{Counting, MAX_CELLS};
use crate::cards::{DealSpec, Tally};
use crate::rows::Span;
use crate::words::Chance;
use crate::{Card, Deals, Error};

pub(crate) const MAX_SCRIPT_BYTES: usize = 1 << 20;

/// dealer's defaults.
const GENERATE: u64 = 10_000_000;
const PRODUCE_IF_PRINTING: u64 = 40;

/// A number in an action is that of a result of [`Script::printed`]. A label is in the script's own bytes.
pub(crate) enum Action {
    All,
    EastWest,
    Pbn,
    Compact(Option<usize>),
    OneLine(Option<usize>),
    Pieces(Vec<Piece>),
    /// These three are printed at the end.
    Pages(Vec<usize>),
    Average(Option<Vec<u8>>, usize),
    Frequency(Vec<u8>, Vec<Axis>),
}

pub(crate) enum Piece {
    Text(Vec<u8>),
    Value(usize),
}

/// Values beyond its bounds are counted at `low − 1` and `high + 1`.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub(super) value: usize,
    pub low: i32,
    pub high: i32,
}

pub(crate) struct Script {
    pub deals: Deals,
    pub boards: Boards,
    pub actions: Vec<Action>,
    /// It counts for the actions `Average` and `Frequency`, each kind in its order.
    pub counting: Counting,
    pub printed: Program,
    pub warnings: Vec<String>,
    generate: u64,
    produce: u64,
}

impl Action {
    pub fn prints_deals(&self) -> bool {
        !matches!(self, Self::Average(..) | Self::Frequency(..))
    }
}

impl Script {
    /// `source` may be in any encoding that includes ASCII.
    pub fn compile(source: &[u8], chance: Chance) -> Result<Self, Error> {
        let text = Text { field: "script", text: &with_same_offsets(source) };
        let located = |fault: Remark| fault.into_error(text);
        let mut parser = Parser::new(text.text).map_err(located)?;
        if parser.is_at_end() {
            parser.warnings.push(Remark(0, "the script is empty, so any deals are printed".into()));
        }
        let mut parts = Parts::parse(&mut parser, source).map_err(located)?;
        let given = predeal::given_cards(&parts.holdings).map_err(located)?;
        predeal::require_possible(&given, &parts.lengths).map_err(located)?;
        let spelled = |cards: Vec<Card>| Vec::from_iter(cards.iter().map(Card::to_string)).join(" ");
        let give = SEAT_NAMES.into_iter().map(String::from).zip(given.map(spelled)).collect();
        let deals = DealSpec { game: "bridge".into(), give, chance, ..Default::default() }.validate()?;

        let (mut compiler, actions) =
            (Compiler::new(deals.hands()), parts.actions.take().unwrap_or(vec![Action::All]));
        let mut condition =
            condition_of(&parts, &mut compiler).map_err(located)?.map(|step| compiler.program(&[step]));
        let steps = steps_of(&parts, &actions, &mut compiler).map_err(located)?;
        let (counted, blank) = counted_by(&actions, &steps, &mut compiler, &parts).map_err(located)?;
        let mut warnings = warnings_of(&mut parser, &mut compiler, text);
        warnings.extend(condition.as_mut().and_then(|program| constancy(program, &deals)));

        let keeps_deals = actions.iter().any(Action::prints_deals);
        let counting = Counting::new(&deals, condition, compiler.program(&counted), blank, keeps_deals)?;
        let boards = Boards { dealer: parts.dealer, vulnerable: parts.vulnerable, ..Default::default() };
        let printed = compiler.program(&steps);
        Ok(Self {
            deals,
            boards,
            actions,
            counting,
            printed,
            warnings,
            generate: parts.generate,
            produce: parts.produce,
        })
    }

    /// The flags `-g` and `-p` override the script, and 0 means the default.
    pub fn span(&self, generate: Option<u64>, produce: Option<u64>) -> Span {
        let set =
            |flag: Option<u64>, own: u64| [flag.unwrap_or(0), own].into_iter().find(|&number| number > 0);
        let default = self.actions.iter().any(Action::prints_deals).then_some(PRODUCE_IF_PRINTING);
        Span {
            start: 0,
            count: set(produce, self.produce).or(default),
            end: set(generate, self.generate).or(Some(GENERATE)),
        }
    }
}

/// `source` as text, with a control character for each byte that is no UTF-8.
fn with_same_offsets(source: &[u8]) -> String {
    let mut text = String::new();
    for chunk in source.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '\u{1a}'));
    }
    text
}

/// The step of each expression that an action has.
fn steps_of(parts: &Parts, actions: &[Action], compiler: &mut Compiler) -> Result<Vec<usize>, Remark> {
    let mut is_averaged = vec![false; parts.expressions.len()];
    for action in actions {
        if let Action::Average(_, value) = *action {
            is_averaged[value] = true;
        }
    }
    let compile = |(expression, is_averaged)| {
        if is_averaged { compiler.averaged(expression) } else { compiler.expression(expression) }
    };
    parts.expressions.iter().zip(is_averaged).map(compile).collect()
}

/// The script's condition, and the predealt lengths.
fn condition_of(parts: &Parts, compiler: &mut Compiler) -> Result<Option<usize>, Remark> {
    let mut condition = compiler.statements(&parts.statements)?;
    for length in &parts.lengths {
        let sides = [
            Step::Measure(length.seat, Measure::Length, Some(length.suit)),
            Step::Constant(length.cards as i32),
        ];
        let equal = Step::Binary(Operator::Equal, sides.map(|step| compiler.number(step)));
        let holds = compiler.number(equal);
        condition = Some(
            condition.map_or(holds, |earlier| compiler.number(Step::Binary(Operator::And, [earlier, holds]))),
        );
    }
    Ok(condition)
}

/// The steps to count, the averages' first, and their blank tally.
fn counted_by(
    actions: &[Action],
    steps: &[usize],
    compiler: &mut Compiler,
    parts: &Parts,
) -> Result<(Vec<usize>, Tally), Remark> {
    let (mut averaged, mut binned, mut frequencies, mut cells) = (Vec::new(), Vec::new(), Vec::new(), 0u64);
    for action in actions {
        match action {
            Action::Average(_, value) => averaged.push(steps[*value]),
            Action::Frequency(_, axes) => {
                let lengths = axes.iter().map(|axis| u64::from(axis.high.abs_diff(axis.low)) + 3);
                cells = cells.saturating_add(lengths.fold(1, u64::saturating_mul));
                if cells > MAX_CELLS as u64 {
                    let cause = format!(
                        "up to here the frequencies have {cells} cells, but at most {MAX_CELLS} are counted"
                    );
                    return Err(Remark(parts.expressions[axes[0].value].offset, cause));
                }
                for &Axis { value, low, high } in axes {
                    binned.push(
                        compiler.number(Step::Unary(Function::Clamp(low - 1, high + 1), [steps[value]])),
                    );
                }
                frequencies.push(vec![String::new(); axes.len()]);
            }
            _ => {}
        }
    }
    let blank = Tally::blank(vec![String::new(); averaged.len()], frequencies);
    Ok(([averaged, binned].concat(), blank))
}
