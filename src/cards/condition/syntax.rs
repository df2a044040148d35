//! From text to statements. Expressions come out in postfix order, so nothing later has to recurse.

use std::cell::RefCell;

use super::Fault;
use super::measure::Measure;
use super::program::Operator::{self, *};

pub(super) const MAX_NESTING: usize = 64;

/// A piece of the text, and its offset.
#[derive(Clone, Copy)]
pub(super) struct Word<'a>(pub usize, pub &'a str);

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

pub(super) fn parse(text: &str) -> Result<Vec<Statement<'_>>, Fault> {
    let refusal = Refusal::default();
    let parsed = grammar::statements(text, &refusal);
    refusal.0.take().map_or(Ok(()), Err)?;
    parsed.map_err(|error| {
        let expected: Vec<_> = error.expected.tokens().filter(|&token| token != "EOF").collect();
        Fault(error.location.offset, format!("expected {}", expected.join(" or ")))
    })
}

/// The first fault that says more than a list of expected tokens would.
#[derive(Default)]
struct Refusal(RefCell<Option<Fault>>);

impl Refusal {
    fn refuse<T>(&self, offset: usize, cause: String) -> Result<T, &'static str> {
        self.0.borrow_mut().get_or_insert(Fault(offset, cause));
        Err("")
    }

    fn supported<'a>(&self, word: Word<'a>) -> Result<Word<'a>, &'static str> {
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
        self.refuse(word.0, format!("dealer's {} is not supported: {advice}", word.1))
    }
}

fn is_function(name: &str) -> bool {
    name == "hascard" || Measure::named(name).is_some()
}

fn is_reserved(name: &str) -> bool {
    is_function(name) || matches!(name, "and" | "or" | "not" | "any" | "shape" | "condition")
}

fn join<'a>(mut left: Vec<Term<'a>>, operator: Operator, right: Vec<Term<'a>>) -> Vec<Term<'a>> {
    left.extend(right.into_iter().chain([Term::Binary(operator)]));
    left
}

peg::parser! {
    grammar grammar(refusal: &Refusal) for str {
        pub rule statements() -> Vec<Statement<'input>> = _ all:statement()* { all }

        rule statement() -> Statement<'input>
            = offset:position!() defines:quiet!{ head() }? terms:expression(0) {
                Statement { offset, defines: defines.flatten(), terms }
            }

        rule head() -> Option<Word<'input>> = keyword("condition") { None } / name:name() "=" !"=" _ { Some(name) }

        rule expression(depth: usize) -> Vec<Term<'input>>
            = test:binary(depth) branches:(operator("?") yes:nested(depth) ":" _ no:nested(depth) { [yes, no] })? {
                let choice = branches.into_iter().flat_map(|both| both.into_iter().flatten().chain([Term::Choose]));
                let mut terms = test;
                terms.extend(choice);
                terms
            }

        rule nested(depth: usize) -> Vec<Term<'input>> = within_limit(depth) terms:expression(depth + 1) { terms }

        rule within_limit(depth: usize) = at:position!() {?
            if depth < MAX_NESTING { Ok(()) } else { refusal.refuse(at, format!("this is nested more than {MAX_NESTING} deep")) }
        }

        rule binary(depth: usize) -> Vec<Term<'input>> = precedence! {
            a:(@) (operator("||") / quiet!{ keyword("or") }) b:@ { join(a, Or, b) }
            --
            a:(@) (operator("&&") / quiet!{ keyword("and") }) b:@ { join(a, And, b) }
            --
            a:(@) operator("==") b:@ { join(a, Equal, b) }
            a:(@) operator("!=") b:@ { join(a, NotEqual, b) }
            --
            a:(@) operator("<=") b:@ { join(a, AtMost, b) }
            a:(@) operator(">=") b:@ { join(a, AtLeast, b) }
            a:(@) operator("<") b:@ { join(a, Less, b) }
            a:(@) operator(">") b:@ { join(a, Greater, b) }
            --
            a:(@) operator("+") b:@ { join(a, Add, b) }
            a:(@) operator("-") b:@ { join(a, Subtract, b) }
            --
            a:(@) operator("*") b:@ { join(a, Multiply, b) }
            a:(@) operator("/") b:@ { join(a, Divide, b) }
            a:(@) operator("%") b:@ { join(a, Remainder, b) }
            --
            signs:quiet!{ sign()* } terms:atom(depth) {
                let mut terms = terms;
                terms.extend(signs.into_iter().rev());
                terms
            }
        }

        rule sign() -> Term<'input> = ("!" _ / keyword("not")) { Term::Not } / "-" _ { Term::Negate }

        rule atom(depth: usize) -> Vec<Term<'input>>
            = quiet!{ "(" } _ terms:nested(depth) ")" _ { terms }
            / term:leaf() { vec![term] }
            / expected!("a value")

        rule leaf() -> Term<'input>
            = digits:quiet!{ word(<['0'..='9']+ !letter()>) } { Term::Number(digits) }
            / quiet!{ keyword("shape") } "(" _ hand:argument() "," _ first:pattern(false) rest:next_pattern()* ")" _ {
                Term::Shape(hand, std::iter::once(first).chain(rest).collect())
            }
            / function:quiet!{ function() } "(" _ arguments:(argument() ++ ("," _)) ")" _ { Term::Call(function, arguments) }
            / name:quiet!{ name() } { Term::Name(name) }

        rule next_pattern() -> Pattern<'input> = sign:$(quiet!{ ['+' | '-' | ','] }?) _ next:pattern(sign == "-") { next }

        rule pattern(excluded: bool) -> Pattern<'input>
            = any:$(quiet!{ keyword("any") })? lengths:(quiet!{ word(<['0'..='9' | 'x' | 'X']*<4> !letter()>) } / expected!("a shape such as 4333 or 5xxx")) {
                Pattern { excluded, any_order: any.is_some(), lengths }
            }

        rule argument() -> Word<'input> = quiet!{ word(<letter()+ {}>) } / expected!("a hand, suit or card")

        rule function() -> Word<'input> = name:identifier() {? if is_function(name.1) { Ok(name) } else { Err("") } }

        rule name() -> Word<'input> = name:identifier() {? if is_reserved(name.1) { Err("") } else { refusal.supported(name) } }

        rule identifier() -> Word<'input> = word(<['a'..='z' | 'A'..='Z' | '_'] letter()*>)

        rule word(text: rule<()>) -> Word<'input> = at:position!() text:$(text()) _ { Word(at, text) }

        rule keyword(wanted: &str) = found:$(letter()+) _ {? if found == wanted { Ok(()) } else { Err("") } }

        rule operator(symbol: &'static str) = quiet!{ #{ |text, at| peg::ParseLiteral::parse_string_literal(text, at, symbol) } _ } / expected!("an operator")

        rule letter() = ['a'..='z' | 'A'..='Z' | '0'..='9' | '_']

        rule _ = quiet!{ ([space if space.is_whitespace()] / ("#" / "//") [^ '\n' | '\r']* / block_comment())* }

        rule block_comment() = at:position!() "/*" (!"*/" [_])* closed:"*/"? {?
            closed.map_or_else(|| refusal.refuse(at, "this comment is never closed".into()), Ok)
        }
    }
}
