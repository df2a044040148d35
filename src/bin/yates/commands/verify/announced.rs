//! What was announced, from a terms file or from flags.

use std::fmt::Display;
use std::path::Path;

use yates::Error;
use yates::boards::Boards;
use yates::request::{Chance, DealSpec, Plan, Request, Span, Subject};
use yates_bridge::require_bridge;
use yates_input::{refusal, require};

use super::{Args, MAX_BOARDS};
use crate::flags::key::shown_salt;
use crate::request_file::{Job, RequestFile};
use crate::say::warn;

/// What the boards are checked against.
pub(super) struct Announced {
    pub plan: Plan,
    pub boards: Boards,
    /// How many boards there must be. A terms file means just those that it deals.
    pub count: Option<u64>,
    /// What only a terms file has, for the report.
    of_file: Vec<(&'static str, String)>,
}

impl Args {
    pub(super) fn announced_by_flags(&self, count: u64) -> Result<Announced, Error> {
        require!(
            (1..=MAX_BOARDS).contains(&count),
            "count is {count}, but must be from 1 to {MAX_BOARDS}"
        );
        let spec = self.deals.spec("bridge", self.literal)?;
        let mut request = Request::new(spec.clone());
        request.chance = self.keys.chance(None, self.stream)?;
        request.span = Span::new(self.start, Some(count), self.deals.end);
        request.span.is_patient = true;
        request.literal = self.literal;
        let plan = request
            .validate()
            .map_err(|error| self.deals.with_hint(error))?;
        require_bridge(&plan, "verify")?;
        warn_of_doubts(&spec, &plan.origin().chance());
        Ok(Announced {
            boards: self.boards.boards(plan.is_literal())?,
            plan,
            count: Some(count),
            of_file: Vec::new(),
        })
    }

    pub(super) fn announced_by_file(&self, path: &Path, hash: &str) -> Result<Announced, Error> {
        let mut file = RequestFile::read(path)?;
        file.require_hash(hash)?;
        file.unlock(self.keys.key_file.as_deref(), self.keys.salt.as_deref())?;
        let refusal = |cause: &str| refusal!("{} {cause}", path.display());
        let pledge = file
            .pledge
            .ok_or_else(|| refusal("has a seed, so it is no terms, and proves nothing"))?;
        let not_boards =
            || refusal("is not for bridge boards: give it to yates run, and compare the result");
        let Job::Rows(request, boards) = file.job else {
            return Err(not_boards());
        };
        let plan = request.validate()?;
        if !plan.is_bridge() || !matches!(plan.subject(), Subject::Deals(_)) {
            return Err(not_boards());
        }
        Ok(Announced {
            boards: boards.boards(plan.is_literal())?,
            plan,
            count: None,
            of_file: vec![
                ("terms", file.hash),
                ("salt from", format!("{:?}", pledge.salt_from)),
            ],
        })
    }
}

/// The terms by which a dealer could have had a say in the cards.
fn warn_of_doubts(spec: &DealSpec, chance: &Chance) {
    if chance.salt.is_empty() {
        warn(
            "the salt is empty, so the dealer could have tried keys until one gave pleasing boards",
        );
    }
    if !spec.give.is_empty() {
        warn(
            "the given cards were chosen, not dealt: check that they were announced with the commitment",
        );
    }
    if spec.condition.is_some() {
        warn(
            "the condition chose among the deals: check that it was announced with the commitment",
        );
    }
}

pub(super) fn stated_terms(announced: &Announced, count: u64) -> Vec<String> {
    let Announced { plan, boards, .. } = announced;
    let Subject::Deals(spec) = plan.subject() else {
        unreachable!("only deals are verified")
    };
    let origin = plan.origin();
    let span = plan.span();
    let mut lines = Vec::new();
    let mut state = |name: &str, value: &dyn Display| lines.push(format!("{name:11} {value}"));
    for (name, value) in &announced.of_file {
        state(name, value);
    }
    state("commitment", &origin.commitment().unwrap_or_default());
    state("salt", &shown_salt(&origin.chance()));
    state("game", &spec.game);
    state("stream", &origin.stream());
    state("start", &span.start);
    state("boards", &format!("{count}, {boards}"));
    if let Some(end) = span.end {
        state("end", &end);
    }
    for (seat, cards) in &spec.give {
        state("given", &format!("{seat}: {cards:?}"));
    }
    if let Some(text) = &spec.condition {
        state("condition", &format!("{text:?}"));
    }
    lines
}
