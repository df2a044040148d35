//! From text to statements. The parser never backtracks, so its time goes by the text's length.
//! Expressions come out in postfix order, so nothing later has to recurse.

use super::Remark;
use super::measure::Measure;
use super::program::Operator::{self, *};
use super::scanner::{Scanner, Word};

const MAX_NESTING: usize = 64;

/// The binary operators, loosest first. Within a level, a symbol stands before any that begins it.
const LEVELS: [&[(&str, Operator)]; 6] = [
    &[("||", Or), ("or", Or)],
    &[("&&", And), ("and", And)],
    &[("==", Equal), ("!=", NotEqual)],
    &[("<=", AtMost), (">=", AtLeast), ("<", Less), (">", Greater)],
    &[("+", Add), ("-", Subtract)],
    &[("*", Multiply), ("/", Divide), ("%", Remainder)],
];

pub(super) struct Statement<'a> {
    pub offset: usize,
    /// `None` for a condition.
    pub defines: Option<Word<'a>>,
    pub terms: Vec<Term<'a>>,
}

pub(super) enum Term<'a> {
    Number(Word<'a>),
    Name(Word<'a>),
    Call(Word<'a>, Vec<Word<'a>>),
    Shape(Word<'a>, Vec<Pattern<'a>>),
    Not,
    Negate,
    Binary(Operator),
    Choose,
}

pub(super) struct Pattern<'a> {
    pub excluded: bool,
    pub any_order: bool,
    pub lengths: Word<'a>,
}

/// How an operand is written, as far as a slip in it can be told from that.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// A number that is neither 0 nor 1, and so hardly meant as a truth value.
    Number,
    /// `not x`, without parentheses around it.
    Negation,
    /// `x < y`, without parentheses around it.
    Comparison,
    Other,
}

struct Parser<'a, 'w> {
    scanner: Scanner<'a>,
    /// Those of the statement under way.
    terms: Vec<Term<'a>>,
    warnings: &'w mut Vec<Remark>,
}

pub(super) fn parse<'a>(text: &'a str, warnings: &mut Vec<Remark>) -> Result<Vec<Statement<'a>>, Remark> {
    let mut parser = Parser { scanner: Scanner::new(text)?, terms: Vec::new(), warnings };
    let mut statements = Vec::new();
    while !parser.scanner.rest().is_empty() {
        let can_begin =
            !parser.scanner.peek_word().is_empty() || parser.scanner.rest().starts_with(['(', '!']);
        if !can_begin && !statements.is_empty() {
            return Err(parser.scanner.expected("a value or an operator"));
        }
        statements.push(parser.statement()?);
    }
    Ok(statements)
}

impl<'a> Parser<'a, '_> {
    fn statement(&mut self) -> Result<Statement<'a>, Remark> {
        let offset = self.scanner.offset;
        let defines = if self.scanner.eat("condition")? { None } else { self.defined_name()? };
        self.expression(0)?;
        Ok(Statement { offset, defines, terms: std::mem::take(&mut self.terms) })
    }

    /// Takes `name =`, if that comes next.
    fn defined_name(&mut self) -> Result<Option<Word<'a>>, Remark> {
        let mut ahead = self.scanner;
        if !is_name(ahead.peek_word()) {
            return Ok(None);
        }
        let name = supported(ahead.advance(ahead.peek_word().len())?)?;
        if ahead.is_at("==") || !ahead.eat("=")? {
            return Ok(None);
        }
        self.scanner = ahead;
        Ok(Some(name))
    }

    fn expression(&mut self, depth: usize) -> Result<(), Remark> {
        if depth > MAX_NESTING {
            return Err(self.scanner.remark(format!("this is nested more than {MAX_NESTING} deep")));
        }
        self.binary(0, depth)?;
        if self.scanner.eat("?")? {
            self.expression(depth + 1)?;
            self.scanner.require(":", "\":\" or an operator")?;
            self.expression(depth + 1)?;
            self.terms.push(Term::Choose);
        }
        Ok(())
    }

    /// Operands that are joined by the operators of `LEVELS[level]`.
    fn binary(&mut self, level: usize, depth: usize) -> Result<Form, Remark> {
        let Some(operators) = LEVELS.get(level) else { return self.unary(depth) };
        let mut left = self.binary(level + 1, depth)?;
        while let Some(&(symbol, operator)) = operators.iter().find(|(symbol, _)| self.scanner.is_at(symbol))
        {
            let Word(at, _) = self.scanner.advance(symbol.len())?;
            let right = self.binary(level + 1, depth)?;
            self.warnings.extend(slip(left, operator, right).map(|cause| Remark(at, cause.into())));
            self.terms.push(Term::Binary(operator));
            left = if operator.compares() { Form::Comparison } else { Form::Other };
        }
        Ok(left)
    }

    fn unary(&mut self, depth: usize) -> Result<Form, Remark> {
        let mut signs = Vec::new();
        loop {
            if self.scanner.eat("!")? || self.scanner.eat("not")? {
                signs.push(Term::Not);
            } else if self.scanner.eat("-")? {
                signs.push(Term::Negate);
            } else {
                break;
            }
        }
        let atom = self.atom(depth)?;
        let form = if matches!(signs.first(), Some(Term::Not)) { Form::Negation } else { atom };
        self.terms.extend(signs.into_iter().rev());
        Ok(form)
    }

    fn atom(&mut self, depth: usize) -> Result<Form, Remark> {
        if self.scanner.eat("(")? {
            self.expression(depth + 1)?;
            self.scanner.require(")", "\")\" or an operator")?;
            return Ok(Form::Other);
        }
        let word = self.scanner.peek_word();
        let (digits, letters) = word.split_at(word.bytes().take_while(u8::is_ascii_digit).count());
        // dealer reads 10and as two words. Any other letters after digits are a slip, as in 1e3.
        if !digits.is_empty() && matches!(letters, "" | "and" | "or" | "condition") {
            self.terms.push(Term::Number(self.scanner.advance(digits.len())?));
            return Ok(if matches!(digits, "0" | "1") { Form::Other } else { Form::Number });
        }
        let term = if self.scanner.eat("shape")? {
            self.shape()?
        } else if is_function(word) {
            self.call()?
        } else if is_name(word) {
            Term::Name(supported(self.scanner.advance(word.len())?)?)
        } else {
            return Err(self.scanner.expected("a value"));
        };
        self.terms.push(term);
        Ok(Form::Other)
    }

    fn call(&mut self) -> Result<Term<'a>, Remark> {
        let function = self.scanner.advance(self.scanner.peek_word().len())?;
        self.scanner.require("(", "\"(\"")?;
        let mut arguments = vec![self.argument()?];
        while self.scanner.eat(",")? {
            arguments.push(self.argument()?);
        }
        self.scanner.require(")", "\")\" or \",\"")?;
        Ok(Term::Call(function, arguments))
    }

    fn argument(&mut self) -> Result<Word<'a>, Remark> {
        match self.scanner.peek_word().len() {
            0 => Err(self.scanner.expected("a hand, suit or card")),
            len => self.scanner.advance(len),
        }
    }

    fn shape(&mut self) -> Result<Term<'a>, Remark> {
        self.scanner.require("(", "\"(\"")?;
        let hand = self.argument()?;
        self.scanner.require(",", "\",\"")?;
        let mut patterns = vec![self.pattern()?];
        while !self.scanner.eat(")")? {
            if self.scanner.rest().is_empty() {
                return Err(self.scanner.expected("\")\""));
            }
            self.scanner.eat(",")?;
            patterns.push(self.pattern()?);
        }
        Ok(Term::Shape(hand, patterns))
    }

    fn pattern(&mut self) -> Result<Pattern<'a>, Remark> {
        let excluded = !self.scanner.eat("+")? && self.scanner.eat("-")?;
        let any_order = self.scanner.eat("any")?;
        let lengths = self.scanner.peek_word();
        if lengths.len() != 4 || !lengths.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'x' | b'X')) {
            return Err(self.scanner.expected("a shape such as 4333 or 5xxx"));
        }
        Ok(Pattern { excluded, any_order, lengths: self.scanner.advance(4)? })
    }
}

/// What is amiss with operands that are valid, but don't mean what they seem to.
fn slip(left: Form, operator: Operator, right: Form) -> Option<&'static str> {
    // In a > 1 == b > 1, two truth values are compared on purpose.
    if operator.compares() && (left == Form::Comparison) != (right == Form::Comparison) {
        Some("this compares the 0 or 1 of another comparison: for a range, write 12 <= x and x <= 14")
    } else if operator.compares() && left == Form::Negation && right != Form::Negation {
        Some("\"not\" applies before this comparison, which then sees only 0 or 1: write not (x > 11)")
    } else if matches!(operator, Or | And) && (left == Form::Number || right == Form::Number) {
        Some("a number beside this counts as true: write x == 5 or x == 6")
    } else {
        None
    }
}

fn supported(word: Word) -> Result<Word, Remark> {
    let advice = match word.1 {
        "produce" => "use --count",
        "generate" => "use --end",
        "predeal" => "use --give",
        "action" | "print" | "printall" | "printew" | "printpbn" | "printcompact" | "printoneline"
        | "printes" => "use --format",
        "average" | "frequency" | "evalcontract" => "write the deals as npy or csv, and count them there",
        "dealer" | "vulnerable" => "PBN output follows the usual cycle of boards",
        "pointcount" | "altcount" => "add up aces, kings, queens, jacks and tens instead",
        "trick" | "tricks" | "score" | "imp" | "imps" | "cccc" | "quality" => "it has no counterpart",
        _ => return Ok(word),
    };
    Err(Remark(word.0, format!("dealer's {} is not supported: {advice}", word.1)))
}

fn is_function(name: &str) -> bool {
    name == "hascard" || Measure::named(name).is_some()
}

fn is_name(word: &str) -> bool {
    let is_reserved =
        is_function(word) || matches!(word, "and" | "or" | "not" | "any" | "shape" | "condition");
    word.starts_with(|letter: char| !letter.is_ascii_digit()) && !is_reserved
}
