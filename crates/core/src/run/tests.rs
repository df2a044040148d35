use std::sync::{Arc, Mutex};
use std::task::{Context, Waker};

use super::*;
use crate::{PermuteSpec, Request, Scratch, Span};

/// Keeps its tasks until the test runs them.
#[derive(Clone, Default)]
struct HeldTasks(Arc<Mutex<Vec<Task>>>);

impl Spawner for HeldTasks {
    fn spawn(&self, task: Task) {
        self.0.lock().unwrap().push(task);
    }

    fn threads(&self) -> usize {
        2
    }
}

impl HeldTasks {
    /// Runs them, the latest first, and returns how many there were.
    fn run_all(&self) -> usize {
        let tasks = std::mem::take(&mut *self.0.lock().unwrap());
        let count = tasks.len();
        tasks
            .into_iter()
            .rev()
            .for_each(|task| task.run(&Scratch::default()));
        count
    }
}

fn plan(start: u64, count: u64) -> Plan {
    let mut request = Request::new(PermuteSpec::new(64));
    request.chance = 1.into();
    request.span = Span::new(start, Some(count), None);
    request.validate().unwrap()
}

fn indexes_of(batch: &Batch) -> Vec<u64> {
    batch.rows().map(|row| row.index).collect()
}

/// What `next_async` gives without waiting.
fn poll<T: Send>(run: &mut Run<T>) -> Option<Option<Result<T, Error>>> {
    match std::pin::pin!(run.next_async()).poll(&mut Context::from_waker(Waker::noop())) {
        std::task::Poll::Ready(item) => Some(item),
        std::task::Poll::Pending => None,
    }
}

fn window(rows: usize, batches: usize) -> Window {
    Window {
        batch_bytes: rows * 64,
        batches,
    }
}

#[test]
fn batches_come_in_order_and_cover_the_range_on_any_runner() {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(3)
        .build()
        .unwrap();
    let runners = [
        Runner::threads(1).unwrap(),
        Runner::threads(4).unwrap(),
        Runner::current_pool(),
        Runner::spawning_on(HeldTasks::default()),
    ];
    for (start, count) in [(0, 0), (3, 1), (5, 29_999), (!20, 20)] {
        for runner in &runners {
            let batches: Vec<_> = pool.install(|| {
                plan(start, count)
                    .run(runner, indexes_of)
                    .unwrap()
                    .collect()
            });
            assert!(
                batches
                    .into_iter()
                    .flat_map(Result::unwrap)
                    .eq(start..start + count)
            );
        }
    }
}

#[test]
fn an_awaited_run_leaves_the_work_to_its_spawner_and_keeps_to_its_window() {
    let tasks = HeldTasks::default();
    let mut run = plan(0, 40)
        .run(&Runner::spawning_on(tasks.clone()), indexes_of)
        .unwrap();
    run.set_window(window(8, 3));
    assert_eq!(run.bytes_with(window(8, 3)), 3 * 8 * 64);
    assert_eq!(poll(&mut run), None);
    assert_eq!(tasks.run_all(), 3);
    assert_eq!(poll(&mut run), Some(Some(Ok(Vec::from_iter(0..8)))));
    // The reader still has the first batch.
    assert_eq!(tasks.run_all(), 0);
    assert_eq!(poll(&mut run), Some(Some(Ok(Vec::from_iter(8..16)))));
    assert_eq!(tasks.run_all(), 1);
}

#[test]
fn a_panic_is_the_last_item_of_its_run() {
    let work = |batch: &Batch| assert!(!indexes_of(batch).contains(&13));
    let mut run = plan(0, 40).run(&Runner::threads(2).unwrap(), work).unwrap();
    run.set_window(window(8, 3));
    assert!(matches!(
        Vec::from_iter(run)[..],
        [Ok(()), Err(Error::Internal(_))]
    ));
}

#[test]
fn the_tasks_of_a_dropped_run_do_nothing() {
    let (tasks, made) = (HeldTasks::default(), Arc::new(Mutex::new(0)));
    let counted = Arc::clone(&made);
    let work = move |_: &Batch| *counted.lock().unwrap() += 1;
    let mut run = plan(0, 40)
        .run(&Runner::spawning_on(tasks.clone()), work)
        .unwrap();
    run.set_window(window(8, 3));
    drop(run);
    assert_eq!((tasks.run_all(), *made.lock().unwrap()), (3, 0));
}
