//! Validating a request, and what can then be known of it.

mod fill;
mod selection;

use std::fmt;
use std::sync::Arc;

pub(crate) use self::selection::Selection;
use crate::cards::{Dealing, Hand};
use crate::condition::script::{CompiledScript, ScriptActions};
use crate::condition::tally::Counting;
use crate::condition::{Condition, compile_condition};
use crate::progress::Progress;
use crate::request::{Request, Subject};
use crate::rows::Source;
use crate::span::Span;
use crate::text::redacted;
use crate::warnings::Warnings;
use crate::words::Origin;
use crate::{Error, require};

/// A valid [`Request`] whose seed or key is settled, ready to [`run`](Self::run), [`fill`](Self::fill) or
/// [`tally`](Self::tally). Cloning is cheap.
#[derive(Clone)]
pub struct Plan {
    subject: Arc<Subject>,
    origin: Origin,
    span: Span,
    is_literal: bool,
    /// The state in which a run begins.
    outlook: Progress,
    parts: Arc<Compiled>,
    warnings: Arc<[String]>,
}

/// What a subject is compiled to.
struct Compiled {
    selection: Selection,
    /// Unless the rows are permutations.
    dealing: Option<Arc<Dealing>>,
    /// With the rows that it sums, which hold the values of its expressions.
    counting: Option<(Arc<Counting>, Selection)>,
    script: Option<ScriptActions>,
}

impl Request {
    /// Checks the request, compiles any condition, and draws a seed or key if there is none.
    ///
    /// # Errors
    /// [`Error::Invalid`] names the field at fault, its value, and what would work.
    pub fn validate(self) -> Result<Plan, Error> {
        let origin = self.chance.settle_as(self.is_secret(), self.span.start)?;
        let mut warnings = Warnings::new(self.literal);
        let parts = Compiled::of(&self.subject, &origin, &mut warnings)?;
        Ok(Plan {
            outlook: outlook_of(&self.subject, &parts, self.span)?,
            subject: Arc::new(self.subject),
            origin,
            span: self.span,
            is_literal: self.literal,
            parts: Arc::new(parts),
            warnings: warnings.list.iter().map(|text| redacted(text)).collect(),
        })
    }
}

impl Compiled {
    fn of(subject: &Subject, origin: &Origin, warnings: &mut Warnings) -> Result<Self, Error> {
        match subject {
            Subject::Permutations(spec) => Ok(Self {
                selection: Selection::Every(Arc::new(spec.validate(origin, warnings)?)),
                dealing: None,
                counting: None,
                script: None,
            }),
            Subject::Deals(spec) => {
                let dealing = spec.validate(origin, warnings)?;
                let compile = |text| compile_condition(text, &dealing, warnings);
                let condition = spec.condition.as_deref().map(compile).transpose()?;
                Self::of_deals(dealing, condition, None)
            }
            Subject::Tally(spec) => {
                let dealing = spec.deals.validate(origin, warnings)?;
                let (condition, counting) = spec.compile(&dealing, warnings)?;
                Self::of_deals(dealing, condition, Some(counting))
            }
            Subject::Script(source) => {
                let script = CompiledScript::new(source, origin, &mut warnings.list)?;
                let parts = Self::of_deals(script.deals, script.condition, Some(script.counting))?;
                let script = Some(script.actions);
                Ok(Self { script, ..parts })
            }
        }
    }

    fn of_deals(
        dealing: Dealing,
        condition: Option<Condition>,
        counting: Option<Counting>,
    ) -> Result<Self, Error> {
        let (dealing, condition) = (Arc::new(dealing), condition.map(Arc::new));
        let with_values = |counting: Counting| {
            let values = Arc::new(counting.values(&dealing, condition.as_deref())?);
            Ok::<_, Error>((
                Arc::new(counting),
                Selection::of_deals(values, condition.clone()),
            ))
        };
        Ok(Self {
            counting: counting.map(with_values).transpose()?,
            selection: Selection::of_deals(dealing.clone(), condition),
            dealing: Some(dealing),
            script: None,
        })
    }
}

fn outlook_of(subject: &Subject, parts: &Compiled, span: Span) -> Result<Progress, Error> {
    require!(
        span.count.is_some() || span.end.is_some() || !matches!(subject, Subject::Tally(_)),
        "count",
        "a tally needs a count or an end, such as a million"
    );
    Progress::new(span, parts.selection.is_search())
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
            outlook: outlook_of(&self.subject, &self.parts, span)?,
            ..self.clone()
        })
    }

    /// A plan for something else with the same seed or key, such as a tally of these deals. It has no rows until it
    /// is [given a span](Self::with_span).
    ///
    /// # Errors
    /// If the subject is invalid.
    pub fn with_subject(&self, subject: impl Into<Subject>) -> Result<Self, Error> {
        let mut request = Request::new(subject);
        request.chance = self.origin.chance();
        request.span.count = Some(0);
        request.literal = self.is_literal;
        request.validate()
    }

    /// The same plan, but a run on this machine stops short rather than give more than `rows` or try more than
    /// `tries`. [Its progress](Progress::rest) then shows what is left.
    pub fn capped(mut self, rows: u64, tries: u64) -> Self {
        self.outlook.cap(rows, tries);
        self
    }

    /// A run's progress before it begins, which says what to expect of it.
    pub fn outlook(&self) -> Progress {
        self.outlook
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
        self.dealing().map_or(&[], Dealing::hands)
    }

    /// Whether north, east, south and west get 13 cards each from one standard deck.
    pub fn is_bridge(&self) -> bool {
        self.dealing().is_some_and(Dealing::is_bridge)
    }

    /// The name of each card, by its code: `2c` to `As` and `X`, or those of [the deck](crate::DealSpec::deck).
    /// Permutations have none.
    pub fn card_names(&self) -> Vec<&str> {
        self.dealing()
            .map_or_else(Vec::new, |dealing| dealing.deck().names())
    }

    /// Whether the cards are [named by the request](crate::DealSpec::deck), so that a code is no [`Card`](crate::Card).
    pub fn has_named_cards(&self) -> bool {
        self.dealing()
            .is_some_and(|dealing| dealing.deck().is_named())
    }

    /// Whether some hands are dealt from [ranges](crate::DealSpec::ranges).
    pub fn has_ranges(&self) -> bool {
        self.dealing().is_some_and(Dealing::has_ranges)
    }

    /// Whether it has been shown that no deal matches. A run then skips them all.
    pub fn is_impossible(&self) -> bool {
        self.parts.selection.is_impossible()
    }

    /// More than the memory that its runs share: the tables of its strata, decks and expressions.
    pub fn table_bytes(&self) -> usize {
        let parts = &self.parts;
        self.subject.table_bytes()
            + self.dealing().map_or(0, Dealing::table_bytes)
            + parts.selection.condition().map_or(0, Condition::bytes)
            + parts
                .counting
                .as_ref()
                .map_or(0, |(counting, _)| counting.table_bytes())
    }

    /// What [a script](Subject::Script) does with its deals.
    pub fn script(&self) -> Option<&ScriptActions> {
        self.parts.script.as_ref()
    }

    fn dealing(&self) -> Option<&Dealing> {
        self.parts.dealing.as_deref()
    }

    pub(crate) fn selection(&self) -> Selection {
        self.parts.selection.clone()
    }

    pub(crate) fn counting(&self) -> Result<(Arc<Counting>, Selection), Error> {
        let message = "the subject is no tally: make it a TallySpec, or use run";
        self.parts
            .counting
            .clone()
            .ok_or_else(|| Error::invalid("subject", message))
    }

    /// The whole rows, whatever the condition.
    pub(crate) fn source(&self) -> &dyn Source {
        self.parts.selection.source()
    }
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
