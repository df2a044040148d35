//! Validating a request, and what can then be known of it.

use std::fmt;
use std::sync::Arc;

use super::plain::{Request, Subject};
use super::progress::Progress;
use super::quota::Quota;
use super::selection::Selection;
use super::span::Span;
use crate::Error;
use crate::cards::{DealSpec, Dealing, Hand};
use crate::condition::compile_condition;
use crate::condition::tally::{Counting, TallySpec};
use crate::error::require;
use crate::rows::Source;
use crate::text::redacted;
use crate::warnings::Warnings;
use crate::words::Origin;

/// A valid [`Request`] whose seed or key is settled, ready to [`run`](Self::run), [`fill`](Self::fill) or
/// [`tally`](Self::tally). Cloning is cheap.
#[derive(Clone)]
pub struct Plan {
    subject: Arc<Subject>,
    origin: Origin,
    span: Span,
    is_literal: bool,
    /// The state in which a run begins.
    pub(crate) quota: Quota,
    pub(crate) parts: Arc<Compiled>,
    warnings: Arc<[String]>,
}

/// What a subject is compiled to.
pub(crate) struct Compiled {
    /// A tally's deals stop after the last hand that it looks at.
    pub selection: Selection,
    /// The whole deals, unless the rows are permutations.
    pub dealing: Option<Arc<Dealing>>,
    pub counting: Option<Arc<Counting>>,
}

impl Request {
    /// Checks the request, compiles any condition, and draws a seed or key if there is none.
    ///
    /// # Errors
    /// [`Error::Invalid`] names the field at fault, its value, and what would work.
    pub fn validate(self) -> Result<Plan, Error> {
        let is_secret = self.is_secret();
        let Self {
            subject,
            chance,
            span,
            literal,
        } = self;
        let origin = chance.settle_as(is_secret, span.start)?;
        let mut warnings = Warnings::new(literal);
        let parts = match &subject {
            Subject::Permutations(spec) => {
                let source = Arc::new(spec.validate(&origin, &mut warnings)?);
                Compiled {
                    selection: Selection::Every(source),
                    dealing: None,
                    counting: None,
                }
            }
            Subject::Deals(spec) => Compiled::of_deals(spec, &origin, &mut warnings)?,
            Subject::Tally(spec) => Compiled::of_tally(spec, &origin, &mut warnings)?,
        };
        Ok(Plan {
            subject: Arc::new(subject),
            origin,
            span,
            is_literal: literal,
            quota: parts.quota(span)?,
            parts: Arc::new(parts),
            warnings: warnings.list.iter().map(|text| redacted(text)).collect(),
        })
    }
}

impl Compiled {
    fn of_deals(spec: &DealSpec, origin: &Origin, warnings: &mut Warnings) -> Result<Self, Error> {
        let dealing = Arc::new(spec.validate(origin, warnings)?);
        let compile = |text| compile_condition(text, &dealing, warnings).map(Arc::new);
        let condition = spec.condition.as_deref().map(compile).transpose()?;
        let selection = Selection::of_deals(dealing.clone(), condition);
        Ok(Self {
            selection,
            dealing: Some(dealing),
            counting: None,
        })
    }

    fn of_tally(spec: &TallySpec, origin: &Origin, warnings: &mut Warnings) -> Result<Self, Error> {
        let dealing = spec.deals.validate(origin, warnings)?;
        let (condition, counting) = spec.compile(&dealing, warnings)?;
        let values = Arc::new(counting.values(&dealing, condition.as_ref())?);
        Ok(Self {
            selection: Selection::of_deals(values, condition.map(Arc::new)),
            dealing: Some(Arc::new(dealing)),
            counting: Some(Arc::new(counting)),
        })
    }

    /// More than the tables of its deals and programs take.
    #[cfg(feature = "server")]
    pub fn card_table_bytes(&self) -> usize {
        let of_deals = self.dealing.as_deref().map_or(0, Dealing::table_bytes);
        let of_condition = self
            .selection
            .condition()
            .map_or(0, |condition| condition.bytes());
        of_deals + of_condition + self.counting.as_deref().map_or(0, Counting::table_bytes)
    }

    fn quota(&self, span: Span) -> Result<Quota, Error> {
        let has_limit = span.count.is_some() || span.end.is_some();
        require!(
            has_limit || self.counting.is_none(),
            "count",
            "a tally needs a count or an end, such as a million"
        );
        Quota::new(span, self.selection.is_search())
    }
}

impl Plan {
    /// The request, with the seed or key that was drawn. It gives the same result anywhere, in every release.
    pub fn request(&self) -> Request {
        Request {
            subject: self.subject().clone(),
            chance: self.origin.chance(),
            span: self.span,
            literal: self.is_literal,
        }
    }

    /// Whether the request is [literal](Request::literal).
    pub fn is_literal(&self) -> bool {
        self.is_literal
    }

    /// What the request makes.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// The seed or key, given or drawn.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The range of indexes.
    pub fn span(&self) -> Span {
        self.span
    }

    /// The same plan for other indexes. Nothing is compiled or drawn again.
    ///
    /// # Errors
    /// If the span is invalid.
    pub fn with_span(&self, span: Span) -> Result<Self, Error> {
        Ok(Self {
            span,
            quota: self.parts.quota(span)?,
            ..self.clone()
        })
    }

    /// A run's progress before it begins, which says what to expect of it.
    pub fn outlook(&self) -> Progress {
        self.quota.progress
    }

    /// What is surprising in the request, or a mistake in a literal one. Show these to whoever made it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The number of values in a row, or of cards in a deal.
    pub fn row_len(&self) -> usize {
        self.source().row_len()
    }

    /// The highest value that a row can hold.
    pub fn max_value(&self) -> u32 {
        self.source().max_value()
    }

    /// The [bytes of each value](super::Batch::item_bytes) in its batches.
    pub fn item_bytes(&self) -> usize {
        self.source().packed_width().bytes()
    }

    /// The hands, in the order in which they stand in a deal. Permutations have none.
    pub fn hands(&self) -> &[Hand] {
        self.parts.dealing.as_deref().map_or(&[], Dealing::hands)
    }

    /// Whether north, east, south and west get 13 cards each from one standard deck.
    pub fn is_bridge(&self) -> bool {
        self.parts
            .dealing
            .as_deref()
            .is_some_and(Dealing::is_bridge)
    }

    /// The name of each card, by its code: `2c` to `As` and `X`, or those of [the deck](DealSpec::deck).
    /// Permutations have none.
    pub fn card_names(&self) -> Vec<&str> {
        let dealing = self.parts.dealing.as_deref();
        dealing.map_or_else(Vec::new, |dealing| dealing.deck().names())
    }

    /// Whether the cards are [named by the request](DealSpec::deck), so that a code is no [`Card`](crate::Card).
    pub fn has_named_cards(&self) -> bool {
        let dealing = self.parts.dealing.as_deref();
        dealing.is_some_and(|dealing| dealing.deck().is_named())
    }

    /// Whether some hands are dealt from [ranges](DealSpec::ranges).
    pub fn has_ranges(&self) -> bool {
        let dealing = self.parts.dealing.as_deref();
        dealing.is_some_and(Dealing::has_ranges)
    }

    /// What it uses that an older server would silently get wrong.
    pub(crate) fn features(&self) -> Vec<&'static str> {
        let (deals, averages, frequencies): (_, &[_], &[_]) = match self.subject() {
            Subject::Permutations(_) => return Vec::new(),
            Subject::Deals(deals) => (deals, &[], &[]),
            Subject::Tally(tally) => (&tally.deals, &tally.averages, &tally.frequencies),
        };
        let texts = deals.condition.iter().chain(averages);
        let texts = texts.chain(frequencies.iter().flatten());
        features(
            self.has_named_cards(),
            self.has_ranges(),
            self.is_literal,
            texts,
        )
    }

    /// Checks that an array's integer type, such as numpy's `int8`, can hold the rows.
    ///
    /// # Errors
    /// If values go beyond its `limit`.
    pub fn require_dtype(&self, name: &str, limit: u64) -> Result<(), Error> {
        let max_value = self.max_value();
        require!(
            u64::from(max_value) <= limit,
            "dtype",
            "dtype is {name}, which stops at {limit}, but values go up to {max_value}"
        );
        Ok(())
    }

    /// The whole rows, whatever the condition.
    pub(crate) fn source(&self) -> &dyn Source {
        match &self.parts.dealing {
            Some(dealing) => &**dealing,
            None => self.parts.selection.source(),
        }
    }
}

/// The names under which a server confirms what an older one would silently get wrong: the fields that it would
/// ignore, and `imps` by the Laws. `texts` are the condition and a tally's expressions.
pub(crate) fn features<'a>(
    has_deck: bool,
    has_ranges: bool,
    is_literal: bool,
    texts: impl Iterator<Item = &'a String>,
) -> Vec<&'static str> {
    let is_gap = |letter: char| !letter.is_ascii_alphabetic() && letter != '_';
    let mut words = texts.flat_map(|text| text.split(is_gap));
    let has_imps = !is_literal && words.any(|word| matches!(word, "imp" | "imps"));
    let used = [
        has_deck.then_some("deck"),
        has_ranges.then_some("ranges"),
        has_imps.then_some("imps"),
    ];
    used.into_iter().flatten().collect()
}

impl fmt::Debug for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Plan")
            .field("subject", &self.subject)
            .field("origin", &self.origin)
            .field("span", &self.span)
            .finish_non_exhaustive()
    }
}
