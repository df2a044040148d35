//! From statements to a program, in which a named expression is one step however often it is used.

mod hands;
mod mistakes;

use std::collections::HashMap;

use self::mistakes::Checker;
use super::evaluator::Program;
use super::measure::PointCounts;
use super::remark::Remark;
use super::scanner::Word;
use super::scoring::{Contract, IMPS_DIFFER, ImpScale};
use super::step::{Function, Operator, Step};
use super::syntax::{Expression, Statement, Term};
use crate::cards::Dealing;
use crate::condition::remark::{remark, require_at};
use crate::text::excerpt;
use crate::warnings::Warnings;

const MAX_STEPS: usize = 100_000;

#[derive(Clone, Copy)]
struct Value {
    step: usize,
    /// Whether it takes its amount from a `/`, and not only its truth.
    is_rounded: bool,
}

/// It takes statements and expressions from one text or several, and then makes programs of any of them.
pub(super) struct Compiler<'a> {
    deals: &'a Dealing,
    has_different_cards: bool,
    counts: PointCounts,
    /// The number that each `altcount` names.
    altcounts: Vec<usize>,
    names: HashMap<String, Value>,
    pub steps: Vec<Step>,
    numbers: HashMap<Step, usize>,
    patterns: usize,
    counted_cards: usize,
    checker: Checker<'a>,
    pub warnings: Warnings<Remark>,
}

impl<'a> Compiler<'a> {
    pub fn new(deals: &'a Dealing, is_literal: bool) -> Self {
        Self {
            deals,
            has_different_cards: deals.are_all_different(),
            counts: PointCounts::default(),
            altcounts: Vec::new(),
            names: HashMap::new(),
            steps: Vec::new(),
            numbers: HashMap::new(),
            patterns: 0,
            counted_cards: 0,
            checker: Checker::new(deals),
            warnings: Warnings::new(is_literal),
        }
    }

    /// Returns the step of the last condition, if there is one.
    pub fn statements(&mut self, statements: &[Statement]) -> Result<Option<usize>, Remark> {
        // As in dealer, a count holds for the whole text, wherever it stands.
        for statement in statements {
            match *statement {
                Statement::PointCount(weights) => self.counts.0[0] = weights,
                Statement::AltCount(count, weights) => {
                    self.counts.0[count] = weights;
                    self.altcounts.push(count);
                }
                _ => {}
            }
        }
        let mut condition = None;
        for statement in statements {
            match statement {
                Statement::Definition(Word(at, name), expression) => {
                    let value = self.value(expression)?;
                    if self.names.insert((*name).into(), value).is_some() {
                        return Err(remark!(*at, "{} is defined twice", excerpt(name)));
                    }
                }
                Statement::Condition(expression) => {
                    if condition.is_some() && !self.warnings.is_literal {
                        return Err(remark!(
                            expression.offset,
                            "a second condition begins here: join the two with \"and\" or \"or\""
                        ));
                    }
                    if let Some((at, _)) =
                        condition.replace((expression.offset, self.expression(expression)?))
                    {
                        let cause = "this is ignored: of several conditions only the last counts, as in dealer: join them with \"and\"";
                        self.warnings.list.push(Remark(at, cause.into()));
                    }
                }
                Statement::PointCount(_) | Statement::AltCount(..) => {}
            }
        }
        Ok(condition.map(|(_, step)| step))
    }

    pub fn expression(&mut self, expression: &Expression) -> Result<usize, Remark> {
        Ok(self.value(expression)?.step)
    }

    /// Like `expression`. A literal `/` may be meant in a condition or a frequency, but it biases an average.
    pub fn averaged(&mut self, expression: &Expression) -> Result<usize, Remark> {
        let value = self.value(expression)?;
        if value.is_rounded {
            let cause = "a division rounds each deal's value towards 0 before it is averaged: average it \
                         without the division, and divide the result";
            self.warnings
                .mistake(Remark(expression.offset, cause.into()))?;
        }
        Ok(value.step)
    }

    pub fn program(&self, results: &[usize]) -> Program {
        Program::of_values(&self.steps, results, self.deals.hands())
    }

    fn value(&mut self, &Expression { offset, ref terms }: &Expression) -> Result<Value, Remark> {
        let mut stack: Vec<Value> = Vec::new();
        for term in terms {
            let is_rounded = is_rounded(term, &stack);
            let mut pop = || stack.pop().expect("the grammar puts operands first").step;
            let step = match *term {
                Term::Name(Word(at, name)) => {
                    let unknown = "is neither a function nor a name defined above";
                    let value = self.names.get(name);
                    stack.push(*value.ok_or_else(|| remark!(at, "{} {unknown}", excerpt(name)))?);
                    continue;
                }
                Term::Number(Word(at, digits)) => Step::Constant(
                    digits
                        .parse()
                        .map_err(|_| remark!(at, "numbers go up to {}", i32::MAX))?,
                ),
                Term::Call(function, ref arguments) => self.call(function, arguments)?,
                Term::Shape(hand, ref patterns) => self.shape(hand, patterns)?,
                Term::Range(hand, text) => self.range(hand, text)?,
                Term::Count(ref hands, set) => self.count(hands, set)?,
                Term::Poker(value, function, ref hands) => self.poker(value, function, hands)?,
                Term::Score(vulnerability, name) => {
                    Step::Unary(Function::Score(contract(vulnerability, name)?), [pop()])
                }
                Term::Imps(at) if self.warnings.is_literal => {
                    self.warnings.list.push(Remark(at, IMPS_DIFFER.into()));
                    Step::Unary(Function::Imps(ImpScale::Dealer), [pop()])
                }
                Term::Imps(_) => Step::Unary(Function::Imps(ImpScale::Laws), [pop()]),
                Term::Not(_) => {
                    Step::Binary(Operator::Equal, [self.number(Step::Constant(0)), pop()])
                }
                Term::Negate => {
                    Step::Binary(Operator::Subtract, [self.number(Step::Constant(0)), pop()])
                }
                Term::Abs => {
                    let value = pop();
                    let negated =
                        Step::Binary(Operator::Subtract, [self.number(Step::Constant(0)), value]);
                    Step::Binary(Operator::Max, [value, self.number(negated)])
                }
                Term::Div(_) => {
                    let [right, left] = [pop(), pop()];
                    Step::Binary(Operator::Divide, [left, right])
                }
                Term::Binary(operator, _) => {
                    let [right, left] = [pop(), pop()];
                    Step::Binary(operator, [left, right])
                }
                Term::Choose => {
                    let [no, yes, test] = [pop(), pop(), pop()];
                    Step::Choose([test, yes, no])
                }
            };
            let step = self.number(step);
            if !self.warnings.is_literal {
                self.checker.check(term, step, &self.steps)?;
            }
            stack.push(Value { step, is_rounded });
            require_at!(
                self.steps.len() <= MAX_STEPS,
                offset,
                "up to here there are more than {MAX_STEPS} different terms"
            );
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
        Term::Binary(Operator::Divide, _) => true,
        Term::Binary(
            Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Min | Operator::Max,
            _,
        )
        | Term::Choose => of_last(2),
        Term::Negate | Term::Abs => of_last(1),
        _ => false,
    }
}

fn contract(vulnerability: Word, name: Word) -> Result<Contract, Remark> {
    let side = |word: &str| ["nv", "vul"].iter().position(|&side| side == word);
    let is_vulnerable = vulnerability.read("nv or vul", side)? == 1;
    name.read("an undoubled contract such as x3N or x4S", |name| {
        Contract::named(name, is_vulnerable)
    })
}
