use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Waker};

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
    let workers = Workers::new(4).unwrap();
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
            Helpers::CurrentPool,
            Helpers::Own(workers.clone()),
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
    let workers = Workers::new(1).unwrap();
    for (indexes, succeeds) in [(10..20, false), (14..20, true)] {
        let mut run = driver(
            Ranges {
                work: CHUNK_WORK,
                ..Default::default()
            },
            indexes,
            |cost| FullPace::new(cost, 2),
            Helpers::Own(workers.clone()),
        );
        let outcome = std::iter::repeat_with(|| pollster::block_on(run.advance()))
            .find(|more| *more != Ok(true));
        assert_eq!(outcome.unwrap().is_ok(), succeeds);
    }
}

/// Queues runs of this work and these indexes behind a busy worker, and returns the order of their chunks.
fn order_of_work(runs: &[(usize, Range<u64>)], cancel_the_first: bool) -> Vec<u64> {
    let workers = Workers::new(1).unwrap();
    let made = Arc::new(Mutex::new(Vec::new()));
    let (release, held) = mpsc::channel();
    let (began, is_busy) = mpsc::channel();
    workers.submit(Priority::Urgent, move || {
        began.send(()).map(|()| held.recv().unwrap()).unwrap()
    });
    is_busy.recv().unwrap();
    let three_deep = |cost| FullPace {
        depth: 3,
        ..FullPace::new(cost, 2)
    };
    let mut drivers = Vec::new();
    for (work, indexes) in runs.iter().cloned() {
        let stage = Ranges {
            work,
            made: Arc::clone(&made),
        };
        let mut run = driver(stage, indexes, three_deep, Helpers::Own(workers.clone()));
        assert!(
            std::pin::pin!(run.advance())
                .poll(&mut Context::from_waker(Waker::noop()))
                .is_pending()
        );
        drivers.push(run);
    }
    if cancel_the_first {
        drivers.remove(0);
    }
    let (done, drained) = mpsc::channel();
    workers.submit(Priority::Bulk(usize::MAX), move || done.send(()).unwrap());
    release.send(()).unwrap();
    drained.recv().unwrap();
    made.lock().unwrap().clone()
}

#[test]
fn work_stops_at_the_depth_and_a_first_chunk_overtakes() {
    let runs = [
        (CHUNK_WORK, 100..200),
        (CHUNK_WORK, 200..201),
        (2 * CHUNK_WORK, 300..301),
    ];
    assert_eq!(order_of_work(&runs, false), [100, 200, 300, 101, 102]);
}

#[test]
fn long_rows_take_turns_with_ordinary_chunks() {
    let runs = [(2 * CHUNK_WORK, 100..200), (CHUNK_WORK, 200..300)];
    assert_eq!(order_of_work(&runs, false), [200, 100, 201, 202, 101, 102]);
}

#[test]
fn dropping_a_driver_cancels_its_queued_chunks() {
    assert_eq!(
        order_of_work(&[(CHUNK_WORK, 100..200), (2 * CHUNK_WORK, 200..201)], true),
        [200]
    );
}

#[test]
fn reading_earns_large_chunks_as_far_as_the_budget_goes() {
    let workers = Workers::new(2).unwrap();
    for (total, largest) in [(0, 256), (48 << 10, 512), (1 << 30, 8192)] {
        let budget = Budget::new(total);
        let pace = |cost| EarnedPace::new(cost, 2, Arc::new(budget.share()));
        let stage = Ranges {
            work: 1,
            ..Default::default()
        };
        let chunks = chunks_of(driver(
            stage,
            4096..1 << 20,
            pace,
            Helpers::Own(workers.clone()),
        ));
        let lengths: Vec<_> = chunks.iter().map(|chunk| chunk.end - chunk.start).collect();
        assert_eq!(
            (lengths[0], lengths.iter().max(), lengths.iter().sum()),
            (256, Some(&largest), (1 << 20) - 4096)
        );
        assert!(
            budget.share().grow(total),
            "the run kept part of the budget"
        );
    }
}
