//! A compiled script, and the ways to run it.

use std::io::{self, Write};

use yates_core::script::{Action, ScriptActions};
use yates_core::{Batch, Chance, Error, Plan, Progress, Request, Runner, Span, Subject, Tally};

use super::printer::Printer;
use super::report::report;
use crate::boards::Boards;
use crate::pbn_writer::PbnWriter;

/// dealer's defaults.
const GENERATE: u64 = 10_000_000;
const PRODUCE_IF_PRINTING: u64 = 40;

/// A script of `dealer`. Its text has dealer's layouts to the byte, but the deals are those of Yates.
///
/// ```
/// use yates::dealer::Script;
/// use yates::request::Runner;
///
/// let source = b"condition hcp(north) >= 20  produce 5  action average \"cards\" 13";
/// let script = Script::parse(source, &42.into())?;
/// let mut text = Vec::new();
/// let end = script.write(&Runner::current_pool(), &mut text, |_| ())?;
/// assert_eq!((end.matched(), &text[..]), (5, &b"cards: 13\n"[..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Script {
    plan: Plan,
    actions: Vec<Action>,
    /// The most deals to try: dealer's `-g`. 0 means its default.
    pub generate: u64,
    /// The most deals to keep: dealer's `-p`. 0 means its default.
    pub produce: u64,
}

impl Script {
    /// The longest script.
    pub const MAX_BYTES: usize = ScriptActions::MAX_BYTES;

    /// Compiles a script, which may be in any encoding that includes ASCII.
    ///
    /// # Errors
    /// If it is malformed or too large. The error shows the place.
    pub fn parse(source: &[u8], chance: &Chance) -> Result<Self, Error> {
        let mut request = Request::new(Subject::Script(source.into()));
        request.chance = chance.clone();
        request.literal = true;
        let plan = request.validate()?;
        let script = script_of(&plan);
        Ok(Self {
            actions: script.list.clone(),
            generate: script.generate,
            produce: script.produce,
            plan,
        })
    }

    /// The plan of its deals, which has their seed or key and the script's warnings.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Whether it prints deals, and not only averages and frequencies.
    pub fn prints_deals(&self) -> bool {
        let counts =
            |action: &Action| matches!(action, Action::Average(..) | Action::Frequency(..));
        !self.actions.iter().all(counts)
    }

    /// Whether it has the action `printpbn`.
    pub fn prints_pbn(&self) -> bool {
        self.actions
            .iter()
            .any(|action| matches!(action, Action::Pbn))
    }

    /// The boards as its statements `dealer` and `vulnerable` mark them.
    pub fn boards(&self) -> Boards {
        let script = script_of(&self.plan);
        Boards {
            dealer: script.dealer,
            vulnerable: script.vulnerable,
            ..Boards::default()
        }
    }

    /// Makes `printpbn` print nothing: dealer's `-q`.
    pub fn suppress_pbn(&mut self) {
        for action in &mut self.actions {
            if matches!(action, Action::Pbn) {
                *action = Action::Pieces(Vec::new());
            }
        }
    }

    /// Runs the script, and writes what its actions print. `report_progress` is called after each batch.
    /// Returns the progress at the end, which has dealer's closing counts.
    ///
    /// # Errors
    /// If `out` fails. An error of the run itself is an [`Error`] inside the I/O error.
    pub fn write(
        &self,
        runner: &Runner,
        out: &mut dyn Write,
        mut report_progress: impl FnMut(Progress),
    ) -> io::Result<Progress> {
        let pbn = PbnWriter::new(&self.plan, self.boards()).map_err(io::Error::other)?;
        let mut printer = Printer::new(&self.actions, script_of(&self.plan), pbn);
        let (tally, end) = self.count(runner, self.prints_deals(), |batch, progress| {
            if self.prints_deals() {
                printer.print(batch, out)?;
                out.flush()?;
            }
            report_progress(progress);
            Ok(())
        })?;
        // A progress bar has to leave the terminal before the report comes.
        drop(report_progress);
        report(&self.actions, &tally, Some(printer.kept_deals()), out)?;
        Ok(end)
    }

    /// Like [`write`](Self::write), but `print` takes the place of the actions that print deals. It gets each
    /// batch of kept deals in order, with the progress after it. Only averages and frequencies go to `out`.
    ///
    /// # Errors
    /// Likewise, and if `print` fails.
    pub fn write_with(
        &self,
        runner: &Runner,
        out: &mut dyn Write,
        print: impl FnMut(&Batch, Progress) -> io::Result<()>,
    ) -> io::Result<Progress> {
        let (tally, end) = self.count(runner, true, print)?;
        report(&self.actions, &tally, None, out)?;
        Ok(end)
    }

    /// Runs to the end. The batches that `visit` gets hold cards only if it `prints_deals`.
    fn count(
        &self,
        runner: &Runner,
        prints_deals: bool,
        mut visit: impl FnMut(&Batch, Progress) -> io::Result<()>,
    ) -> io::Result<(Tally, Progress)> {
        let given = |deals: u64| Some(deals).filter(|&deals| deals > 0);
        let count = given(self.produce).or(prints_deals.then_some(PRODUCE_IF_PRINTING));
        let span = Span::new(0, count, given(self.generate).or(Some(GENERATE)));
        let sums = if prints_deals {
            Plan::sums_and_deals
        } else {
            Plan::sums
        };
        let run = self
            .plan
            .with_span(span)
            .and_then(|plan| sums(&plan, runner));
        let mut run = run.map_err(io::Error::other)?;
        let mut tally = self.plan.blank_tally().map_err(io::Error::other)?;
        while let Some(sums) = run.next().transpose().map_err(io::Error::other)? {
            sums.add_to(&mut tally, run.progress().tried())
                .map_err(io::Error::other)?;
            run.recycle(sums);
            visit(&run.batch(), run.progress())?;
        }
        Ok((tally, run.progress()))
    }
}

fn script_of(plan: &Plan) -> &ScriptActions {
    plan.script().expect("its subject is a script")
}
