//! What a server's stream still owes, so that it can be asked for again.

use super::plan::Plan;
use super::span::Span;
use crate::Error;
use crate::condition::tally::Tally;
use crate::rows::Width;
use crate::words::Chance;

/// Checks that each message from a server is what comes next, and knows what to ask for after a break.
///
/// [`Runner`](super::Runner) and the gRPC client use it. It is public for a client with a transport of its
/// own, which also needs [`Retries`](super::Retries). Every check fails with [`Error::Remote`].
#[derive(Debug, Clone)]
pub struct Remainder {
    chance: Chance,
    span: Span,
    is_search: bool,
    /// What an older server would silently get wrong, and which of that this call has yet to confirm.
    features: Vec<&'static str>,
    unconfirmed_features: Vec<&'static str>,
    /// A server counts only its own call, so the client adds what came before.
    of_earlier_calls: Option<Tally>,
    so_far: Option<Tally>,
}

impl Remainder {
    /// All of a plan.
    pub fn of(plan: &Plan) -> Self {
        Self::new(
            plan.origin().chance(),
            plan.span(),
            plan.outlook().is_search(),
        )
        .needing(plan.features())
    }

    /// Nothing is validated, since that is the server's job. The server may draw the seed or key.
    pub(crate) fn new(chance: Chance, mut span: Span, is_search: bool) -> Self {
        if span.end.is_none() {
            span.count.get_or_insert(1);
        }
        Self {
            chance,
            span,
            is_search,
            features: Vec::new(),
            unconfirmed_features: Vec::new(),
            of_earlier_calls: None,
            so_far: None,
        }
    }

    pub(crate) fn needing(self, features: Vec<&'static str>) -> Self {
        Self {
            unconfirmed_features: features.clone(),
            features,
            ..self
        }
    }

    /// The span for the next call.
    pub fn span(&self) -> Span {
        self.span.within_the_indexes()
    }

    /// The seed or key for the next call.
    pub fn chance(&self) -> &Chance {
        &self.chance
    }

    /// Whether nothing is owed.
    pub fn is_complete(&self) -> bool {
        self.span.count == Some(0) || self.span.end.is_some_and(|end| self.span.start >= end)
    }

    /// Notes that a new call begins.
    pub fn begin_call(&mut self) {
        self.of_earlier_calls.clone_from(&self.so_far);
        // Behind a load balancer, the next server may be an older one.
        self.unconfirmed_features.clone_from(&self.features);
    }

    /// Takes the field `features` of a message. With named cards or ranges, no rows and no tally are taken
    /// until a message of the call has listed those.
    pub fn take_features(&mut self, listed: &[String]) {
        self.unconfirmed_features
            .retain(|feature| !listed.iter().any(|name| name == feature));
    }

    fn require_features(&self) -> Result<(), Error> {
        match self.unconfirmed_features.first() {
            Some(&"imps") => Err(fault(
                "shows that its imps doesn't follow the Laws: upgrade the server",
            )),
            Some(feature) => Err(fault(&format!(
                "shows that it ignored the field {feature} and dealt other cards: upgrade the server"
            ))),
            None => Ok(()),
        }
    }

    /// Takes the fields `seed`, `commitment` and `key` of a message.
    ///
    /// # Errors
    /// If they are not those of the request, or of its earlier messages.
    pub fn take_origin(
        &mut self,
        seed: Option<u64>,
        commitment: &str,
        drawn_key: &str,
    ) -> Result<(), Error> {
        if !self.chance.secure {
            self.chance.seed = self.chance.seed.or(seed);
            return check(
                seed.is_some() && seed == self.chance.seed,
                "has the wrong seed",
            );
        }
        // A server that ignores the key can't know its commitment, so its predictable rows stop here.
        let key = self.chance.key.clone().or_else(|| drawn_key.parse().ok());
        let is_committed = key
            .as_ref()
            .is_some_and(|key| key.commitment() == commitment);
        check(
            is_committed,
            "lacks the key's commitment, so its rows may not be secret",
        )?;
        self.chance.key = key;
        Ok(())
    }

    /// Takes a message of `count` rows that ends before `next_start`. A search's rows need their `indexes`.
    ///
    /// # Errors
    /// If that would lose or repeat a row, or the server has ignored a field.
    pub fn take_rows(&mut self, next_start: u64, count: u64, indexes: &[u64]) -> Result<(), Error> {
        self.require_features()?;
        if self.is_search {
            check(indexes.len() as u64 == count, "lacks the deals' indexes")?;
            let covered = self.span.start..next_start;
            let are_rising = indexes.is_sorted_by(|one, next| one < next);
            let are_covered = indexes.iter().all(|index| covered.contains(index));
            check(
                are_rising && are_covered,
                "has other rows than those that were asked for",
            )?;
        }
        self.advance(next_start, count)
    }

    /// Takes a message with the tally of its call up to `next_start`. Returns that of all calls.
    ///
    /// # Errors
    /// If the tally contradicts itself or the earlier ones, or the server has ignored a field.
    pub fn take_tally(&mut self, next_start: u64, mut tally: Tally) -> Result<&Tally, Error> {
        const MALFORMED: &str = "is not a tally of what was asked for";
        self.require_features()?;
        check(tally.is_consistent(), MALFORMED)?;
        if let Some(earlier) = &self.of_earlier_calls {
            tally.add(earlier).map_err(|_| fault(MALFORMED))?;
        }
        let tried_before = self.so_far.as_ref().map_or(0, |so_far| so_far.tried);
        let matched_before = self.so_far.as_ref().map_or(0, |so_far| so_far.matched);
        check(
            tally.tried >= tried_before && tally.matched >= matched_before,
            MALFORMED,
        )?;
        let follows = self.span.start.checked_add(tally.tried - tried_before) == Some(next_start);
        check(follows, "starts at the wrong index")?;
        self.advance(next_start, tally.matched - matched_before)?;
        Ok(self.so_far.insert(tally))
    }

    fn advance(&mut self, next_start: u64, rows: u64) -> Result<(), Error> {
        let follows = match next_start.checked_sub(self.span.start) {
            Some(tried) if self.is_search => tried >= rows,
            Some(tried) => tried == rows,
            None => false,
        };
        check(follows, "starts at the wrong index")?;
        let is_within_count = self.span.count.is_none_or(|owed| rows <= owed);
        let is_within_end = self.span.end.is_none_or(|end| next_start <= end);
        check(
            is_within_count && is_within_end,
            "has more rows than were asked for",
        )?;
        self.span.start = next_start;
        self.span.count = self.span.count.map(|owed| owed - rows);
        Ok(())
    }
}

impl Plan {
    /// Checks the fields of a server's `PackedRows`, from a message of `count` rows.
    ///
    /// # Errors
    /// [`Error::Remote`], if they can't be rows of this plan.
    pub fn check_packed(
        &self,
        count: u32,
        row_length: u32,
        item_bytes: u32,
        data: &[u8],
    ) -> Result<(), Error> {
        let source = self.source();
        let has_shape = row_length as usize == self.row_len()
            && item_bytes as usize == self.item_bytes()
            && data.len() as u64 == u64::from(count) * source.packed_row_bytes() as u64;
        let fits = has_shape && highest_of(data, source.packed_width()) <= self.max_value();
        check(fits, "has rows that don't match the request")
    }
}

/// Each width keeps its own type, so that the compiler compares many values at once.
fn highest_of(data: &[u8], width: Width) -> u32 {
    match width {
        Width::One => highest(data, u8::from_le_bytes).into(),
        Width::Two => highest(data, u16::from_le_bytes).into(),
        _ => highest(data, u32::from_le_bytes),
    }
}

fn highest<const N: usize, T: Ord + Default>(data: &[u8], decode: impl Fn([u8; N]) -> T) -> T {
    let values = data.as_chunks().0.iter().copied().map(decode);
    values.fold(T::default(), T::max)
}

pub(crate) fn check(holds: bool, what_it_does: &str) -> Result<(), Error> {
    if holds {
        Ok(())
    } else {
        Err(fault(what_it_does))
    }
}

pub(crate) fn fault(what_it_does: &str) -> Error {
    Error::Remote(format!("a message from the server {what_it_does}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search() -> Remainder {
        Remainder::new(1.into(), Span::new(4, Some(3), Some(20)), true)
    }

    fn tally(tried: u64, matched: u64) -> Tally {
        Tally {
            tried,
            matched,
            ..Tally::default()
        }
    }

    #[test]
    fn a_message_that_would_lose_or_repeat_a_match_is_refused() {
        let mut rest = search();
        rest.take_rows(9, 2, &[4, 8]).unwrap();
        assert_eq!(rest.span(), Span::new(9, Some(1), Some(20)));
        for (next_start, count, indexes) in [
            (9, 2, &[4][..]),
            (9, 2, &[8, 4]),
            (9, 2, &[4, 4]),
            (9, 2, &[3, 8]),
            (9, 2, &[4, 9]),
            (3, 0, &[]),
            (21, 0, &[]),
            (9, 4, &[4, 5, 6, 7]),
        ] {
            assert!(
                search().take_rows(next_start, count, indexes).is_err(),
                "{next_start} {indexes:?}"
            );
        }
    }

    #[test]
    fn a_tally_is_added_to_those_of_earlier_calls_only() {
        let mut rest = search();
        rest.take_tally(6, tally(2, 1)).unwrap();
        assert_eq!(rest.take_tally(9, tally(5, 1)), Ok(&tally(5, 1)));
        rest.begin_call();
        assert!(rest.clone().take_tally(12, tally(8, 2)).is_err());
        assert!(rest.clone().take_tally(12, tally(3, 3)).is_err());
        assert_eq!(rest.take_tally(12, tally(3, 2)), Ok(&tally(8, 3)));
        assert!(rest.is_complete());
    }
}
