//! From statements to a program, in which a named expression is one step however often it is used.

use std::collections::HashMap;

use super::Remark;
use super::measure::{Measure, suit_named};
use super::program::{LENGTHS, Operator, Program, ShapeSet, Step, shapes};
use super::scanner::Word;
use super::syntax::{Pattern, Statement, Term};
use crate::cards::game::find_hand;
use crate::cards::mask_of;
use crate::error::excerpt;
use crate::{Card, Hand};

const MAX_EXPANDED_TERMS: usize = 1_000_000;
const MAX_SHAPE_PATTERNS: usize = 2000;

#[derive(Clone, Copy)]
struct Value {
    step: usize,
    /// The terms that it would have with every name written out.
    expanded: usize,
}

#[derive(Default)]
struct Compiler<'a> {
    hands: &'a [Hand],
    names: HashMap<&'a str, Value>,
    steps: Vec<Step>,
    numbers: HashMap<Step, usize>,
    patterns: usize,
    warnings: Vec<Remark>,
}

pub(super) fn compile(
    statements: &[Statement],
    hands: &[Hand],
    warnings: &mut Vec<Remark>,
) -> Result<Program, Remark> {
    let (mut compiler, mut conditions) = (Compiler { hands, ..Default::default() }, Vec::new());
    for statement in statements {
        let value = compiler.expression(&statement.terms)?;
        if value.expanded > MAX_EXPANDED_TERMS {
            let cause = format!("with its names written out, this has more than {MAX_EXPANDED_TERMS} terms");
            return Err(Remark(statement.offset, cause));
        }
        match statement.defines {
            Some(Word(at, name)) if compiler.names.insert(name, value).is_some() => {
                return Err(Remark(at, format!("{} is defined twice", excerpt(name))));
            }
            Some(_) => {}
            None => conditions.push((statement.offset, value.step)),
        }
    }
    let Some((_, result)) = conditions.pop() else {
        let at = statements.last().map_or(0, |statement| statement.offset);
        return Err(Remark(at, "there is no condition: = only defines a name, and == compares".into()));
    };
    let ignored =
        "this is ignored: of several conditions only the last counts, as in dealer: join them with \"and\"";
    warnings.extend(conditions.into_iter().map(|(at, _)| Remark(at, ignored.into())));
    warnings.append(&mut compiler.warnings);
    Ok(Program::new(compiler.steps, result, hands))
}

impl Compiler<'_> {
    fn expression(&mut self, terms: &[Term]) -> Result<Value, Remark> {
        let mut stack: Vec<Value> = Vec::new();
        for term in terms {
            let mut expanded = 1usize;
            let mut pop = || {
                let operand = stack.pop().expect("the grammar puts operands first");
                expanded = expanded.saturating_add(operand.expanded);
                operand.step
            };
            let step = match *term {
                Term::Name(Word(at, name)) => {
                    let unknown = || {
                        Remark(
                            at,
                            format!("{} is neither a function nor a name defined above", excerpt(name)),
                        )
                    };
                    stack.push(*self.names.get(name).ok_or_else(unknown)?);
                    continue;
                }
                Term::Number(Word(at, digits)) => Step::Constant(
                    digits.parse().map_err(|_| Remark(at, format!("numbers go up to {}", i32::MAX)))?,
                ),
                Term::Call(function, ref arguments) => self.call(function, arguments)?,
                Term::Shape(hand, ref patterns) => self.shape(hand, patterns)?,
                Term::Not => Step::Binary(Operator::Equal, [self.number(Step::Constant(0)), pop()]),
                Term::Negate => Step::Binary(Operator::Subtract, [self.number(Step::Constant(0)), pop()]),
                Term::Binary(operator) => {
                    let [right, left] = [pop(), pop()];
                    Step::Binary(operator, [left, right])
                }
                Term::Choose => {
                    let [no, yes, test] = [pop(), pop(), pop()];
                    Step::Choose([test, yes, no])
                }
            };
            stack.push(Value { step: self.number(step), expanded });
        }
        Ok(stack[0])
    }

    /// Equal steps share a number, so that `hcp(north)` is counted once.
    fn number(&mut self, step: Step) -> usize {
        *self.numbers.entry(step).or_insert_with_key(|step| {
            self.steps.push(step.clone());
            self.steps.len() - 1
        })
    }

    fn hand(&self, Word(at, name): Word) -> Result<usize, Remark> {
        find_hand(self.hands, name).map_err(|cause| Remark(at, cause))
    }

    fn call(&self, Word(at, function): Word, arguments: &[Word]) -> Result<Step, Remark> {
        let usage = |arguments| Err(Remark(at, format!("{function} takes {arguments}")));
        match (Measure::named(function), arguments) {
            (Some((measure, suit)), &[hand]) => Ok(Step::Measure(self.hand(hand)?, measure, suit)),
            (Some((measure, None)), &[hand, Word(at, suit)]) => {
                let unknown =
                    || Remark(at, format!("{} is not spades, hearts, diamonds or clubs", excerpt(suit)));
                Ok(Step::Measure(self.hand(hand)?, measure, Some(suit_named(suit).ok_or_else(unknown)?)))
            }
            (Some((_, None)), _) => usage("a hand, or a hand and a suit"),
            (Some(_), _) => usage("one hand"),
            (None, &[hand, Word(at, name)]) => {
                let card = name.parse::<Card>().ok().filter(|&card| card != Card::JOKER);
                let card = card
                    .ok_or_else(|| Remark(at, format!("{} is not a card such as AS or TC", excerpt(name))))?;
                Ok(Step::HasCard(self.hand(hand)?, mask_of(&[card.code()])))
            }
            (None, _) => usage("a hand and a card"),
        }
    }

    fn shape(&mut self, hand: Word, patterns: &[Pattern]) -> Result<Step, Remark> {
        let hand = self.hand(hand)?;
        let size = self.hands[hand].places().len();
        let mut set: ShapeSet = Box::new([[[false; LENGTHS]; LENGTHS]; LENGTHS]);
        if let [Pattern { excluded: true, lengths: Word(at, text), .. }, ..] = patterns {
            let cause =
                format!("{text} is removed from no shapes at all: for all but it, write xxxx - {text}");
            self.warnings.push(Remark(*at, cause));
        }
        for &Pattern { excluded, any_order, lengths: Word(at, text) } in patterns {
            self.patterns += 1;
            if self.patterns > MAX_SHAPE_PATTERNS {
                return Err(Remark(at, format!("there are more than {MAX_SHAPE_PATTERNS} shapes")));
            }
            let wanted: Vec<_> =
                text.chars().map(|digit| digit.to_digit(10).map(|length| length as usize)).collect();
            let (cards, name) = (wanted.iter().flatten().sum::<usize>(), self.hands[hand].name());
            if !wanted.contains(&None) && cards != size {
                return Err(Remark(at, format!("{text} has {cards} cards, but {name} holds {size}")));
            }
            if cards > size {
                let cause =
                    format!("{text} fits no hand: it needs {cards} cards or more, but {name} holds {size}");
                self.warnings.push(Remark(at, cause));
            }
            for shape @ [spades, hearts, diamonds, _] in shapes(size) {
                let is_held = |(&length, held)| match length {
                    None => true,
                    Some(length) if any_order => {
                        shape.iter().filter(|&&other| other == length).count()
                            >= wanted.iter().filter(|&&other| other == Some(length)).count()
                    }
                    Some(length) => length == held,
                };
                if wanted.iter().zip(shape).all(is_held) {
                    set[spades][hearts][diamonds] = !excluded;
                }
            }
        }
        Ok(Step::Shape(hand, set))
    }
}
