//! From statements to a program, in which a named expression is one step however often it is used.

use std::collections::HashMap;

use super::evaluator::Program;
use super::kaplan;
use super::measure::{Measure, PointCounts, suit_named};
use super::remark::Remark;
use super::scanner::Word;
use super::scoring::{Contract, IMPS_DIFFER};
use super::step::{Function, LENGTHS, Operator, ShapeSet, Step, shapes};
use super::syntax::{Expression, Pattern, Statement, Term};
use crate::cards::{Card, Hand, HoleRange, find_hand};
use crate::text::excerpt;

const MAX_EXPANDED_TERMS: usize = 1_000_000;
const MAX_STEPS: usize = 100_000;
const MAX_SHAPE_PATTERNS: usize = 2000;

#[derive(Clone, Copy)]
struct Value {
    step: usize,
    /// The terms that it would have with every name written out.
    expanded: usize,
    /// Whether it takes its amount from a division, and not only its truth.
    is_rounded: bool,
}

/// It takes statements and expressions from one text or several, and then makes programs of any of them.
#[derive(Default)]
pub(super) struct Compiler<'a> {
    hands: &'a [Hand],
    counts: PointCounts,
    names: HashMap<String, Value>,
    pub steps: Vec<Step>,
    numbers: HashMap<Step, usize>,
    patterns: usize,
    pub warnings: Vec<Remark>,
}

impl<'a> Compiler<'a> {
    pub fn new(hands: &'a [Hand]) -> Self {
        Self {
            hands,
            ..Default::default()
        }
    }

    /// Returns the step of the last condition, if there is one.
    pub fn statements(&mut self, statements: &[Statement]) -> Result<Option<usize>, Remark> {
        // As in dealer, a count holds for the whole text, wherever it stands.
        for statement in statements {
            if let Statement::Count(count, weights) = *statement {
                self.counts.0[count] = weights;
            }
        }
        let mut condition = None;
        for statement in statements {
            match statement {
                Statement::Definition(Word(at, name), expression) => {
                    let value = self.value(expression)?;
                    if self.names.insert((*name).into(), value).is_some() {
                        return Err(Remark(*at, format!("{} is defined twice", excerpt(name))));
                    }
                }
                Statement::Condition(expression) => {
                    if let Some((at, _)) =
                        condition.replace((expression.offset, self.expression(expression)?))
                    {
                        let cause = "this is ignored: of several conditions only the last counts, as in dealer: join them with \"and\"";
                        self.warnings.push(Remark(at, cause.into()));
                    }
                }
                Statement::Count(..) => {}
            }
        }
        Ok(condition.map(|(_, step)| step))
    }

    pub fn expression(&mut self, expression: &Expression) -> Result<usize, Remark> {
        Ok(self.value(expression)?.step)
    }

    /// Like `expression`. Rounding may be meant in a condition or a frequency, but it biases an average.
    pub fn averaged(&mut self, expression: &Expression) -> Result<usize, Remark> {
        let value = self.value(expression)?;
        if value.is_rounded {
            let cause = "a division rounds each deal's value towards 0 before it is averaged: average it \
                         without the division, and divide the result";
            self.warnings.push(Remark(expression.offset, cause.into()));
        }
        Ok(value.step)
    }

    pub fn program(&self, results: &[usize]) -> Program {
        Program::of_values(&self.steps, results, self.hands)
    }

    fn value(&mut self, &Expression { offset, ref terms }: &Expression) -> Result<Value, Remark> {
        let mut stack: Vec<Value> = Vec::new();
        for term in terms {
            let mut expanded = 1usize;
            let is_rounded = is_rounded(term, &stack);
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
                            format!(
                                "{} is neither a function nor a name defined above",
                                excerpt(name)
                            ),
                        )
                    };
                    stack.push(*self.names.get(name).ok_or_else(unknown)?);
                    continue;
                }
                Term::Number(Word(at, digits)) => Step::Constant(
                    digits
                        .parse()
                        .map_err(|_| Remark(at, format!("numbers go up to {}", i32::MAX)))?,
                ),
                Term::Call(function, ref arguments) => self.call(function, arguments)?,
                Term::Shape(hand, ref patterns) => self.shape(hand, patterns)?,
                Term::Range(hand, text) => self.range(hand, text)?,
                Term::Score(vulnerability, name) => {
                    Step::Unary(Function::Score(contract(vulnerability, name)?), [pop()])
                }
                Term::Imps(at) => {
                    self.warnings.push(Remark(at, IMPS_DIFFER.into()));
                    Step::Unary(Function::Imps, [pop()])
                }
                Term::Not => Step::Binary(Operator::Equal, [self.number(Step::Constant(0)), pop()]),
                Term::Negate => {
                    Step::Binary(Operator::Subtract, [self.number(Step::Constant(0)), pop()])
                }
                Term::Binary(operator) => {
                    let [right, left] = [pop(), pop()];
                    Step::Binary(operator, [left, right])
                }
                Term::Choose => {
                    let [no, yes, test] = [pop(), pop(), pop()];
                    Step::Choose([test, yes, no])
                }
            };
            stack.push(Value {
                step: self.number(step),
                expanded,
                is_rounded,
            });
            if self.steps.len() > MAX_STEPS {
                return Err(Remark(
                    offset,
                    format!("up to here there are more than {MAX_STEPS} different terms"),
                ));
            }
        }
        if stack[0].expanded > MAX_EXPANDED_TERMS {
            return Err(Remark(
                offset,
                format!(
                    "with its names written out, this has more than {MAX_EXPANDED_TERMS} terms"
                ),
            ));
        }
        Ok(stack[0])
    }

    /// Equal steps share a number, so that `hcp(north)` is counted once.
    pub fn number(&mut self, step: Step) -> usize {
        *self.numbers.entry(step).or_insert_with_key(|step| {
            self.steps.push(step.clone());
            self.steps.len() - 1
        })
    }

    fn hand(&self, Word(at, name): Word) -> Result<usize, Remark> {
        find_hand(self.hands, name).map_err(|cause| Remark(at, cause))
    }

    fn call(&mut self, Word(at, function): Word, arguments: &[Word]) -> Result<Step, Remark> {
        let usage = |arguments| Err(Remark(at, format!("{function} takes {arguments}")));
        let measure = if function == "quality" {
            Some((Measure::Quality, None))
        } else {
            self.counts.measure_named(function)
        };
        if matches!(measure, Some((Measure::Losers, _))) && self.counts.change_dealers_losers() {
            let cause = "in dealer, altcount 1 and altcount 8 also change losers, but here it stays the usual count";
            self.warnings.push(Remark(at, cause.into()));
        }
        match (measure, arguments) {
            (None, &[hand]) if function == "cccc" => self
                .count_pattern(at)
                .and(self.hand(hand))
                .map(|hand| self.cccc(hand)),
            (None, _) if function == "cccc" => usage("one hand"),
            (Some((Measure::Quality, _)), [_] | [_, _, _, ..]) => usage("a hand and a suit"),
            (Some((measure, suit)), &[hand]) => Ok(Step::Measure(self.hand(hand)?, measure, suit)),
            (Some((measure, None)), &[hand, Word(at, suit)]) => {
                let unknown = || {
                    Remark(
                        at,
                        format!("{} is not spades, hearts, diamonds or clubs", excerpt(suit)),
                    )
                };
                Ok(Step::Measure(
                    self.hand(hand)?,
                    measure,
                    Some(suit_named(suit).ok_or_else(unknown)?),
                ))
            }
            (Some((_, None)), _) => usage("a hand, or a hand and a suit"),
            (Some(_), _) => usage("one hand"),
            (None, &[hand, Word(at, name)]) => {
                let card = name
                    .parse::<Card>()
                    .ok()
                    .filter(|&card| card != Card::JOKER);
                let card = card.ok_or_else(|| {
                    Remark(
                        at,
                        format!("{} is not a card such as AS or TC", excerpt(name)),
                    )
                })?;
                Ok(Step::HasCard(self.hand(hand)?, card))
            }
            (None, _) => usage("a hand and a card"),
        }
    }

    fn cccc(&mut self, hand: usize) -> Step {
        let mut flat: ShapeSet = Box::new([[[false; LENGTHS]; LENGTHS]; LENGTHS]);
        for shape @ [spades, hearts, diamonds, _] in shapes(self.hands[hand].places().len()) {
            flat[spades][hearts][diamonds] = shape.iter().all(|&length| length >= 3);
        }
        let discounts = [
            Step::Shape(hand, flat),
            Step::Constant(kaplan::FLAT_DISCOUNT),
            Step::Constant(kaplan::FIRST_DOUBLETON),
        ];
        let discount = Step::Choose(discounts.map(|step| self.number(step)));
        let parts = [Step::Measure(hand, Measure::SuitValue, None), discount];
        Step::Binary(Operator::Subtract, parts.map(|step| self.number(step)))
    }

    fn range(&mut self, hand: Word, Word(at, text): Word) -> Result<Step, Remark> {
        let number = self.hand(hand)?;
        let name = self.hands[number].name();
        let size = self.hands[number].places().len();
        if size != 2 {
            return Err(Remark(
                hand.0,
                format!("range is for hands of 2 cards, but {name} holds {size}"),
            ));
        }
        self.count_pattern(at)?;
        let (range, doubts) = HoleRange::parse(text).map_err(|cause| Remark(at, cause))?;
        self.warnings
            .extend(doubts.into_iter().map(|doubt| Remark(at, doubt)));
        Ok(Step::Range(number, Box::new(range)))
    }

    /// Each shape or range costs a table.
    fn count_pattern(&mut self, at: usize) -> Result<(), Remark> {
        self.patterns += 1;
        if self.patterns > MAX_SHAPE_PATTERNS {
            return Err(Remark(
                at,
                format!("there are more than {MAX_SHAPE_PATTERNS} shapes and ranges"),
            ));
        }
        Ok(())
    }

    fn shape(&mut self, hand: Word, patterns: &[Pattern]) -> Result<Step, Remark> {
        let hand = self.hand(hand)?;
        let size = self.hands[hand].places().len();
        let mut set: ShapeSet = Box::new([[[false; LENGTHS]; LENGTHS]; LENGTHS]);
        if let [
            Pattern {
                excluded: true,
                lengths: Word(at, text),
                ..
            },
            ..,
        ] = patterns
        {
            let cause = format!(
                "{text} is removed from no shapes at all: for all but it, write xxxx - {text}"
            );
            self.warnings.push(Remark(*at, cause));
        }
        for &Pattern {
            excluded,
            any_order,
            lengths: Word(at, text),
        } in patterns
        {
            self.count_pattern(at)?;
            let wanted: Vec<_> = text
                .chars()
                .map(|digit| digit.to_digit(10).map(|length| length as usize))
                .collect();
            let cards = wanted.iter().flatten().sum::<usize>();
            let name = self.hands[hand].name();
            if !wanted.contains(&None) && cards != size {
                return Err(Remark(
                    at,
                    format!("{text} has {cards} cards, but {name} holds {size}"),
                ));
            }
            if cards > size {
                let cause = format!(
                    "{text} fits no hand: it needs {cards} cards or more, but {name} holds {size}"
                );
                self.warnings.push(Remark(at, cause));
            }
            for shape @ [spades, hearts, diamonds, _] in shapes(size) {
                let is_held = |(&length, held)| match length {
                    None => true,
                    Some(length) if any_order => {
                        shape.iter().filter(|&&other| other == length).count()
                            >= wanted
                                .iter()
                                .filter(|&&other| other == Some(length))
                                .count()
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

/// Whether `term` gives a rounded amount. Its operands are the last of `stack`.
fn is_rounded(term: &Term, stack: &[Value]) -> bool {
    let of_last = |operands: usize| {
        stack
            .iter()
            .rev()
            .take(operands)
            .any(|value| value.is_rounded)
    };
    match term {
        Term::Binary(Operator::Divide) => true,
        Term::Binary(Operator::Add | Operator::Subtract | Operator::Multiply) | Term::Choose => {
            of_last(2)
        }
        Term::Negate => of_last(1),
        _ => false,
    }
}

fn contract(Word(at, vulnerability): Word, name: Word) -> Result<Contract, Remark> {
    if !matches!(vulnerability, "nv" | "vul") {
        return Err(Remark(
            at,
            format!("{} is not nv or vul", excerpt(vulnerability)),
        ));
    }
    let unknown = || {
        Remark(
            name.0,
            format!(
                "{} is not an undoubled contract such as x3N or x4S",
                excerpt(name.1)
            ),
        )
    };
    Contract::named(name.1, vulnerability == "vul").ok_or_else(unknown)
}
