//! Where a run stops: at its count, at its end, or in a drought.

use std::ops::Range;

use super::drought::Drought;
use super::progress::Progress;
use super::span::Span;
use crate::Error;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Quota {
    pub progress: Progress,
    drought: Drought,
}

impl Quota {
    pub fn new(span: Span, is_search: bool) -> Result<Self, Error> {
        Ok(Self {
            progress: Progress::new(span, is_search)?,
            drought: Drought::new(span),
        })
    }

    /// Takes the next indexes, and for a search the matches among them. If those are more than are wanted,
    /// the progress stops just after the last that is.
    pub fn admit(&mut self, covered: Range<u64>, selected: Option<&[u64]>) -> Result<(), Error> {
        let Some(selected) = selected else {
            self.progress
                .advance(covered.end, covered.end - covered.start);
            return Ok(());
        };
        self.drought
            .last_until(*selected.first().unwrap_or(&covered.end))?;
        let kept = self.progress.rows_owed().min(selected.len() as u64);
        let mut next_index = covered.end;
        if let Some(&last) = selected[..kept as usize].last() {
            self.drought.note_match(last);
            if kept == self.progress.rows_owed() {
                next_index = last + 1;
            }
        }
        self.progress.advance(next_index, kept);
        Ok(())
    }

    /// Like `admit`, where only the number of matches is known. A drought then counts from the next index.
    pub fn admit_count(&mut self, tried: u64, matched: u64) -> Result<(), Error> {
        let next_index = self.progress.next_index() + tried;
        if matched == 0 {
            self.drought.last_until(next_index)?;
        } else {
            self.drought.note_match(next_index - 1);
        }
        self.progress.advance(next_index, matched);
        Ok(())
    }

    /// An error if the indexes have run out before the rows that were wanted.
    pub fn finish(&self) -> Result<(), Error> {
        let has_run_out = self.progress.rows_owed() > 0 && self.progress.next_index() == u64::MAX;
        if has_run_out {
            self.drought.run_out()
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::drought::MAX_DROUGHT;
    use super::*;

    fn search(count: u64, end: Option<u64>, is_patient: bool) -> Quota {
        Quota::new(
            Span {
                start: 7,
                count: Some(count),
                end,
                is_patient,
            },
            true,
        )
        .unwrap()
    }

    #[test]
    fn a_drought_is_exactly_as_long_wherever_the_chunks_are_cut() {
        let admit =
            |end, covered, selected: &[u64]| search(1, end, false).admit(covered, Some(selected));
        let limit = 7 + MAX_DROUGHT;
        let dry = Err(Error::NoMatch {
            from: 7,
            tried: MAX_DROUGHT,
        });
        assert_eq!(admit(None, 7..limit - 1, &[]), Ok(()));
        assert_eq!(admit(None, 7..limit, &[]), dry);
        assert_eq!(admit(None, 7..limit + 9, &[limit - 1]), Ok(()));
        assert_eq!(admit(None, 7..limit + 9, &[limit]), dry);
        assert_eq!(admit(Some(u64::MAX), 7..limit + 9, &[limit]), Ok(()));
    }

    #[test]
    fn only_a_patient_search_outlasts_a_drought_and_only_after_a_match() {
        for (is_patient, matches, goes_on) in [
            (true, &[7][..], true),
            (true, &[], false),
            (false, &[7], false),
        ] {
            let mut by_indexes = search(2, None, is_patient);
            by_indexes.admit(7..8, Some(matches)).unwrap();
            assert_eq!(
                by_indexes.admit(8..2 * MAX_DROUGHT, Some(&[])).is_ok(),
                goes_on
            );

            let mut by_counts = search(2, None, is_patient);
            by_counts.admit_count(1, matches.len() as u64).unwrap();
            assert_eq!(by_counts.admit_count(MAX_DROUGHT, 0).is_ok(), goes_on);
        }
    }

    #[test]
    fn a_search_stops_just_after_its_last_match() {
        let mut quota = search(2, None, false);
        quota.admit(7..99, Some(&[8, 20, 50])).unwrap();
        assert_eq!(quota.progress.rest(), Span::new(21, Some(0), None));
    }
}
