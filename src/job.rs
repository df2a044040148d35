//! A whole request, validated and ready for the driver. The command and the server share it.

use std::sync::Arc;

use crate::cards::tally::{Counted, Counting};
use crate::cards::{DealSpec, TallySpec};
use crate::permute::PermuteSpec;
use crate::rows::{EveryRow, Quota, RowStage, Span};
use crate::{Deals, Error, Permutations, Search};

pub(crate) struct Job<S> {
    pub source: S,
    pub search: Option<Search>,
    pub stage: Arc<RowStage>,
    pub quota: Quota,
    pub warnings: Vec<String>,
}

impl Job<Permutations> {
    pub fn permute(spec: &PermuteSpec, span: Span) -> Result<Self, Error> {
        spec.chance.require_known_from(span.start)?;
        let (quota, source) = (Quota::new(span, false)?, spec.validate()?);
        let (stage, warnings) = (Arc::new(EveryRow(source.clone())), source.warnings().to_vec());
        Ok(Self { source, search: None, stage, quota, warnings })
    }
}

impl Job<Deals> {
    pub fn deal(spec: &DealSpec, condition: Option<&str>, span: Span) -> Result<Self, Error> {
        spec.chance.require_known_from(span.start)?;
        let (quota, source) = (Quota::new(span, condition.is_some())?, spec.validate()?);
        let search = condition.map(|text| source.search(text)).transpose()?;
        let (stage, warnings): (Arc<RowStage>, _) = match &search {
            Some(search) => (Arc::new(search.clone()), search.warnings().to_vec()),
            None => (Arc::new(EveryRow(source.clone())), source.warnings().to_vec()),
        };
        Ok(Self { source, search, stage, quota, warnings })
    }
}

pub(crate) struct TallyJob {
    pub deals: Deals,
    pub stage: Counting,
    pub counted: Counted,
    pub warnings: Vec<String>,
}

impl TallyJob {
    pub fn new(
        spec: &DealSpec,
        condition: Option<&str>,
        span: Span,
        tally: &TallySpec,
    ) -> Result<Self, Error> {
        spec.chance.require_known_from(span.start)?;
        let deals = spec.validate()?;
        let (stage, warnings) = tally.validate(&deals, condition)?;
        Ok(Self { deals, counted: stage.begin(span)?, stage, warnings })
    }
}
