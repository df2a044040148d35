//! A compiled script, and the ways to run it.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use super::printer::Printer;
use super::report::report;
use crate::Error;
use crate::boards::PbnWriter;
use crate::cards::Boards;
use crate::condition::Program;
use crate::condition::script::{Action, CompiledScript};
use crate::condition::tally::{Counting, Tally};
use crate::error::require;
use crate::request::{
    Batch, Chance, Mapped, Origin, Progress, Quota, Run, Runner, Selection, Span, Work,
};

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
pub struct Script {
    origin: Origin,
    /// Of whole deals.
    matches: Selection,
    /// Of what is counted of them.
    values: Selection,
    counting: Arc<Counting>,
    actions: Vec<Action>,
    printed: Program,
    boards: Boards,
    warnings: Vec<String>,
    /// 0 means dealer's default.
    generate: u64,
    produce: u64,
}

impl Script {
    /// The longest script.
    pub const MAX_BYTES: usize = 1 << 20;

    /// Compiles a script, which may be in any encoding that includes ASCII.
    ///
    /// # Errors
    /// If it is malformed or too large. The error shows the place.
    pub fn parse(source: &[u8], chance: &Chance) -> Result<Self, Error> {
        require!(
            source.len() <= Self::MAX_BYTES,
            "script",
            "script is {} bytes long, but may be at most {}",
            source.len(),
            Self::MAX_BYTES
        );
        let origin = chance.settle(0)?;
        let script = CompiledScript::new(source, &origin)?;
        let condition = script.condition.map(Arc::new);
        let values = script
            .counting
            .values(&script.deals, condition.as_deref())?;
        Ok(Self {
            origin,
            matches: Selection::of_deals(Arc::new(script.deals), condition.clone()),
            values: Selection::of_deals(Arc::new(values), condition),
            counting: Arc::new(script.counting),
            actions: script.actions,
            printed: script.printed,
            boards: script.boards,
            warnings: script.warnings,
            generate: script.generate,
            produce: script.produce,
        })
    }

    /// The seed or key, given or drawn.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// What is valid in the script, but can hardly be meant. Show these to whoever wrote it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether it prints deals, and not only averages and frequencies.
    pub fn prints_deals(&self) -> bool {
        self.actions.iter().any(Action::prints_deals)
    }

    /// Whether it has the action `printpbn`.
    pub fn prints_pbn(&self) -> bool {
        self.actions
            .iter()
            .any(|action| matches!(action, Action::Pbn))
    }

    /// The boards as its statements `dealer` and `vulnerable` mark them.
    pub fn boards(&self) -> &Boards {
        &self.boards
    }

    /// How many deals it is to keep, if the script or [`set_produce`](Self::set_produce) says so.
    pub fn produce(&self) -> Option<u64> {
        Some(self.produce).filter(|&deals| deals > 0)
    }

    /// Tries at most this many deals, whatever the script says: dealer's `-g`. As there, 0 changes nothing.
    pub fn set_generate(&mut self, deals: u64) {
        if deals > 0 {
            self.generate = deals;
        }
    }

    /// Keeps at most this many deals, whatever the script says: dealer's `-p`. As there, 0 changes nothing.
    pub fn set_produce(&mut self, deals: u64) {
        if deals > 0 {
            self.produce = deals;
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

    /// Starts finding the deals that the script keeps, and applies `work` to each batch in place of the
    /// script's actions.
    ///
    /// # Errors
    /// If the runner is a server, or the threads can't be started.
    pub fn run<W: Work>(&self, runner: &Runner, work: W) -> Result<Run<W::Output>, Error> {
        let stage = Mapped::new(self.matches.clone(), work);
        self.start(runner, stage, self.prints_deals())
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
        let pbn = PbnWriter::of_bridge(&self.origin, self.boards.clone());
        let mut printer = Printer::new(&self.actions, &self.printed, pbn);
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
        let stage = if prints_deals {
            Mapped::counting_deals(self.matches.clone(), &self.counting)
        } else {
            Mapped::counting(self.values.clone(), &self.counting)
        };
        let mut run = self
            .start(runner, stage, prints_deals)
            .map_err(io::Error::other)?;
        let mut tally = self.counting.blank();
        while let Some(sums) = run.next().transpose().map_err(io::Error::other)? {
            sums.add_to(&mut tally, run.progress().tried())
                .map_err(io::Error::other)?;
            run.recycle(sums);
            visit(&run.batch(), run.progress())?;
        }
        Ok((tally, run.progress()))
    }

    fn start<T: Send + 'static>(
        &self,
        runner: &Runner,
        stage: Mapped<T>,
        prints_deals: bool,
    ) -> Result<Run<T>, Error> {
        require!(
            runner.remote.is_none(),
            "server",
            "a server runs no scripts: use a runner on this machine"
        );
        let count = match self.produce {
            0 => prints_deals.then_some(PRODUCE_IF_PRINTING),
            produce => Some(produce),
        };
        let end = if self.generate == 0 {
            GENERATE
        } else {
            self.generate
        };
        let quota = Quota::new(Span::new(0, count, Some(end)), self.matches.is_search())?;
        Run::here(runner, stage, quota)
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Script")
            .field("origin", &self.origin)
            .finish_non_exhaustive()
    }
}
