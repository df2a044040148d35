use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, mpsc};

use futures_util::FutureExt;

use super::cost::CHUNK_WORK;
use super::pace::Pace;
use super::*;
use crate::Error;
use crate::workspace::{Stop, Workspace};

/// Each chunk is its own range. Index 13 panics, and 1,000 is the last that is wanted.
#[derive(Default)]
struct Ranges {
    work: usize,
    made: Arc<Mutex<Vec<u64>>>,
}

impl Stage for Ranges {
    type Chunk = Range<u64>;
    type State = ();

    fn cost(&self) -> Cost {
        Cost {
            block_rows: 1,
            least_rows: 1,
            work: self.work,
            cached_bytes: 64,
            held_bytes: 64,
        }
    }

    fn map(&self, indexes: Range<u64>, chunk: &mut Range<u64>, _: Workspace) -> Result<(), Error> {
        assert_ne!(indexes.start, 13);
        self.made.lock().unwrap().push(indexes.start);
        *chunk = indexes;
        Ok(())
    }

    fn merge(&self, (): &mut (), chunk: &mut Range<u64>) -> Result<ControlFlow<()>, Error> {
        Ok(if chunk.contains(&1000) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    }

    fn finish(&self, (): &()) -> Result<(), Error> {
        Ok(())
    }
}

fn driver<P: Pace>(
    stage: Ranges,
    indexes: Range<u64>,
    pace: impl Fn(Cost) -> P,
    helpers: Helpers,
) -> Driver<Ranges> {
    let pace = pace(stage.cost());
    Driver::new(stage, (), indexes, pace, helpers, Stop::default())
}

fn chunks_of(mut driver: Driver<Ranges>) -> Vec<Range<u64>> {
    let mut chunks = Vec::new();
    while driver.advance_blocking().unwrap() {
        chunks.push(driver.chunk().clone());
    }
    chunks
}

#[test]
fn chunks_come_in_order_and_cover_the_range_until_a_break() {
    let account = Arc::new(Scheduler::new(2).unwrap().open_account());
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(3)
        .build()
        .unwrap();
    for (indexes, expected) in [
        (0..0, 0..0),
        (3..4, 3..4),
        (5..9999, 5..1001),
        (!20..!0, !20..!0),
    ] {
        for helpers in [
            Helpers::Nobody,
            pool.install(Helpers::current_pool),
            Helpers::Own(Workers::new(4).unwrap()),
            Helpers::Shared(Arc::downgrade(&account)),
        ] {
            let stage = Ranges {
                work: CHUNK_WORK / 7,
                ..Default::default()
            };
            let chunks = pool.install(|| {
                chunks_of(driver(
                    stage,
                    indexes.clone(),
                    |cost| FullPace::new(cost, 4),
                    helpers,
                ))
            });
            assert!(chunks.into_iter().flatten().eq(expected.clone()));
        }
    }
}

#[test]
fn a_panic_is_an_error_and_spares_the_pool() {
    let account = Arc::new(Scheduler::new(1).unwrap().open_account());
    for (indexes, succeeds) in [(10..20, false), (14..20, true)] {
        let mut run = driver(
            Ranges {
                work: CHUNK_WORK,
                ..Default::default()
            },
            indexes,
            |cost| FullPace::new(cost, 2),
            Helpers::Shared(Arc::downgrade(&account)),
        );
        let outcome = std::iter::repeat_with(|| pollster::block_on(run.advance()))
            .find(|more| *more != Ok(true));
        assert_eq!(outcome.unwrap().is_ok(), succeeds);
    }
}

#[test]
fn closing_an_account_frees_its_queued_chunks_while_the_workers_are_busy() {
    let scheduler = Scheduler::new(1).unwrap();
    let (release, held) = mpsc::channel::<()>();
    let other = scheduler.open_account();
    other.submit(Length::Long, move |_| held.recv().unwrap());

    let account = Arc::new(scheduler.open_account());
    let stage = Ranges {
        work: 2 * CHUNK_WORK,
        ..Default::default()
    };
    let made = Arc::clone(&stage.made);
    let helpers = Helpers::Shared(Arc::downgrade(&account));
    let mut run = driver(stage, 100..200, |cost| FullPace::new(cost, 2), helpers);
    assert!(run.advance().now_or_never().is_none());
    drop((run, account));
    assert_eq!(Arc::strong_count(&made), 1, "a task still holds the stage");
    assert!(made.lock().unwrap().is_empty());
    release.send(()).unwrap();
}

#[test]
fn work_stops_at_the_depth() {
    let account = Arc::new(Scheduler::new(1).unwrap().open_account());
    let stage = Ranges {
        work: CHUNK_WORK,
        ..Default::default()
    };
    let made = Arc::clone(&stage.made);
    let three_deep = |cost| FullPace {
        depth: 3,
        ..FullPace::new(cost, 2)
    };
    let helpers = Helpers::Shared(Arc::downgrade(&account));
    let mut run = driver(stage, 100..200, three_deep, helpers);
    pollster::block_on(run.advance()).unwrap();
    // An account's tasks run in order, so this one waits for all that were ordered.
    pollster::block_on(account.run(Length::Ordinary, || ())).unwrap();
    assert_eq!(*made.lock().unwrap(), [100, 101, 102]);
}

/// The longest chunk of a long run with this budget, of which so many bytes are sure.
fn longest_chunk(budget: &Arc<Budget>, sure_bytes: usize) -> u64 {
    let pace = |cost| EarnedPace::new(cost, 2, Arc::new(budget.share()), sure_bytes);
    let stage = Ranges {
        work: 1,
        ..Default::default()
    };
    let chunks = chunks_of(driver(stage, 4096..1 << 20, pace, Helpers::Nobody));
    let lengths: Vec<_> = chunks.iter().map(|chunk| chunk.end - chunk.start).collect();
    assert_eq!((lengths[0], lengths.iter().sum()), (256, (1 << 20) - 4096));
    lengths.into_iter().max().unwrap()
}

#[test]
fn reading_earns_large_chunks_from_half_of_the_budget() {
    for (total, longest) in [(0, 256), (95 << 10, 256), (96 << 10, 512), (1 << 30, 8192)] {
        let budget = Budget::new(total);
        assert_eq!(longest_chunk(&budget, 0), longest);
        assert!(budget.take(total).is_some(), "the run kept a part");
    }
}

#[test]
fn a_latecomer_gets_its_sure_part_of_the_other_half() {
    let budget = Budget::new(1 << 30);
    let _others = budget.take(1 << 29);
    assert_eq!(longest_chunk(&budget, 0), 256);
    assert_eq!(longest_chunk(&budget, 112 << 10), 1024);
}
