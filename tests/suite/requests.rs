//! Requests, plans and runs, as a stranger's program uses them.

use std::collections::HashSet;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use yates::Error;
use yates::dealer::Script;
use yates::grpc::Client;
use yates::request::{
    Batch, DealSpec, PermuteSpec, Plan, Request, Runner, Span, Stop, Subject, TallySpec, Work,
};

use crate::process::Server;
use crate::support::{ENDLESS, PATIENCE, as_text, cases, text_of};

type IndexedRows = Vec<(u64, Vec<u32>)>;

fn plan_of(subject: impl Into<Subject>, span: Span) -> Plan {
    let mut request = Request::new(subject);
    request.chance.seed = Some(42);
    request.span = span;
    request.validate().unwrap()
}

fn first(count: u64) -> Span {
    Span::new(0, Some(count), None)
}

fn bridge(condition: &str) -> DealSpec {
    let mut spec = DealSpec::new("bridge");
    spec.condition = Some(condition.into());
    spec
}

fn points_of_north(deals: DealSpec) -> TallySpec {
    let mut spec = TallySpec::new(deals);
    spec.averages.push("hcp(north)".into());
    spec.frequencies.push(vec!["hcp(north)".into()]);
    spec
}

fn copy_rows(batch: &Batch) -> IndexedRows {
    batch
        .rows()
        .map(|row| (row.index, row.values().collect()))
        .collect()
}

fn rows_of(plan: &Plan, runner: &Runner) -> IndexedRows {
    plan.run(runner, copy_rows)
        .unwrap()
        .flat_map(Result::unwrap)
        .collect()
}

/// Every kind of runner. The last needs `server`.
fn runners(server: &Server) -> [Runner; 4] {
    [
        Runner::current_pool(),
        Runner::threads(1).unwrap(),
        Runner::threads(3).unwrap(),
        Runner::server(Client::builder(server.url())).unwrap(),
    ]
}

#[test]
fn every_runner_gives_the_known_answers() {
    let server = Server::start("");
    for case in cases("permute") {
        let mut spec = PermuteSpec::new(case.number("size").unwrap());
        spec.take = case.number("take");
        spec.first = case.number("first").unwrap_or(0);
        spec.strata = case.strata();
        let plan = case.plan(spec);
        let fits_a_message = plan.row_len() < 1_000_000;
        for runner in &runners(&server)[..if fits_a_message { 4 } else { 3 }] {
            case.assert_text(&as_text(
                rows_of(&plan, runner).into_iter().map(|(_, values)| values),
            ));
        }
    }
}

#[test]
fn a_search_and_its_tally_stop_at_the_same_match_on_every_runner() {
    const WANTED: usize = 1000;
    // The code of a jack is 36, and each higher rank adds 4.
    let points = |deal: &[u32]| -> u32 {
        deal[..13]
            .iter()
            .map(|code| (code / 4).saturating_sub(8))
            .sum()
    };
    let every_deal = rows_of(
        &plan_of(DealSpec::new("bridge"), first(40_000)),
        &Runner::current_pool(),
    );
    let expected: IndexedRows = every_deal
        .into_iter()
        .skip(7)
        .filter(|(_, deal)| points(deal) > 17)
        .take(WANTED)
        .collect();
    assert_eq!(expected.len(), WANTED);
    let next_start = expected[WANTED - 1].0 + 1;
    let all_points: u32 = expected.iter().map(|(_, deal)| points(deal)).sum();

    let span = Span::new(7, Some(WANTED as u64), None);
    let search = plan_of(bridge("hcp(north) > 17"), span);
    let counting = plan_of(points_of_north(bridge("hcp(north) > 17")), span);
    let server = Server::start("");
    for runner in runners(&server) {
        let mut run = search.run(&runner, copy_rows).unwrap();
        let found: IndexedRows = run.by_ref().flat_map(Result::unwrap).collect();
        assert!(found == expected, "{runner:?}");
        assert_eq!(
            run.progress().rest(),
            Span::new(next_start, Some(0), None),
            "{runner:?}"
        );

        let tally = counting.tally(&runner).unwrap().total().unwrap();
        assert_eq!(
            (tally.tried, tally.averages[0].sum),
            (next_start - 7, all_points.into()),
            "{runner:?}"
        );
    }
}

#[test]
fn the_rest_of_a_run_continues_it_with_the_seed_that_was_drawn() {
    let mut request = Request::new(bridge("hcp(north) > 17"));
    request.span.count = Some(2000);
    let plan = request.validate().unwrap();
    let runner = Runner::current_pool();
    let mut run = plan.run(&runner, copy_rows).unwrap();
    let mut rows = run.next().unwrap().unwrap();
    assert!(rows.len() < 2000);

    let mut rest = plan.request();
    rest.span = run.progress().rest();
    rows.extend(rows_of(&rest.validate().unwrap(), &runner));
    assert!(rows == rows_of(&plan, &runner));
}

#[test]
fn the_work_is_shared_out_and_its_results_keep_their_order() {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(3)
        .build()
        .unwrap();
    let threads = Mutex::new(HashSet::new());
    // The first batch is finished only after another thread has had one.
    let work = move |batch: &Batch| {
        let start = batch.rows().next().unwrap().index;
        let began = Instant::now();
        threads.lock().unwrap().insert(std::thread::current().id());
        while start == 0 && threads.lock().unwrap().len() == 1 {
            assert!(began.elapsed() < PATIENCE, "no other thread works");
            std::thread::sleep(Duration::from_millis(1));
        }
        start..start + batch.len() as u64
    };
    let plan = plan_of(PermuteSpec::new(52), first(100_000));
    let run = || {
        plan.run(&Runner::current_pool(), work)
            .unwrap()
            .flat_map(Result::unwrap)
            .eq(0..100_000)
    };
    assert!(pool.install(run));
}

#[test]
fn another_thread_stops_a_run_or_a_tally() {
    fn stop_soon(stop: Stop) {
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(50));
            stop.raise();
        });
    }
    let server = Server::start("");
    for runner in runners(&server) {
        let run = plan_of(PermuteSpec::new(52), first(ENDLESS))
            .run(&runner, |_: &Batch| ())
            .unwrap();
        stop_soon(run.stopper());
        assert_eq!(run.last(), Some(Err(Error::Stopped)), "{runner:?}");

        let tally = plan_of(points_of_north(DealSpec::new("bridge")), first(ENDLESS))
            .tally(&runner)
            .unwrap();
        stop_soon(tally.stopper());
        assert_eq!(tally.total(), Err(Error::Stopped), "{runner:?}");
    }
}

#[test]
fn a_panic_in_the_work_is_the_last_item() {
    let server = Server::start("");
    let plan = plan_of(PermuteSpec::new(52), first(100_000));
    for runner in runners(&server) {
        let work = |batch: &Batch| assert!(batch.rows().all(|row| row.index != 50_000));
        let mut results: Vec<_> = plan.run(&runner, work).unwrap().collect();
        assert!(
            matches!(results.pop(), Some(Err(Error::Internal(_)))),
            "{runner:?}"
        );
        assert!(
            !results.is_empty() && results.iter().all(Result::is_ok),
            "{runner:?}"
        );
    }
}

#[test]
fn a_recycled_result_comes_back_to_the_work() {
    struct CountingFresh(Arc<AtomicUsize>);

    impl Work for CountingFresh {
        type Output = ();

        fn apply(&self, _: &Batch, spent: Option<()>) -> Result<(), Error> {
            self.0
                .fetch_add(usize::from(spent.is_none()), Ordering::Relaxed);
            Ok(())
        }
    }

    let server = Server::start("");
    for runner in &runners(&server)[1..] {
        let fresh = Arc::new(AtomicUsize::new(0));
        let plan = plan_of(PermuteSpec::new(52), first(500_000));
        let mut run = plan.run(runner, CountingFresh(Arc::clone(&fresh))).unwrap();
        let mut batches = 0;
        while run.next().transpose().unwrap().is_some() {
            run.recycle(());
            batches += 1;
        }
        assert!(
            4 * fresh.load(Ordering::Relaxed) < batches,
            "{runner:?}: {fresh:?} of {batches}"
        );
    }
}

#[test]
fn the_wrong_call_for_a_plan_names_the_right_one() {
    let runner = Runner::current_pool();
    let search = plan_of(bridge("hcp(north) > 17"), first(1));
    let counting = plan_of(points_of_north(DealSpec::new("bridge")), first(1));
    for (error, advice) in [
        (
            search
                .fill(0, &mut [0u8; 52], &Stop::default())
                .unwrap_err(),
            "use run or tally",
        ),
        (
            counting
                .fill(0, &mut [0u8; 52], &Stop::default())
                .unwrap_err(),
            "use run or tally",
        ),
        (search.tally(&runner).unwrap_err(), "or use run"),
        (counting.run(&runner, copy_rows).unwrap_err(), "use tally"),
        (
            counting.with_span(Span::default()).unwrap_err(),
            "needs a count or an end",
        ),
    ] {
        assert!(error.to_string().contains(advice), "{error}");
    }
}

#[test]
fn a_script_gives_the_whole_deals_of_its_search() {
    let source = b"condition hcp(north) > 17  produce 50  action average hcp(north)";
    let script = Script::parse(source, &42.into()).unwrap();
    let runner = Runner::current_pool();
    let mut found = IndexedRows::new();
    let keep = |batch: &Batch, _| {
        found.extend(copy_rows(batch));
        Ok(())
    };
    script
        .write_with(&runner, &mut std::io::sink(), keep)
        .unwrap();
    assert!(found == rows_of(&plan_of(bridge("hcp(north) > 17"), first(50)), &runner));
}

#[test]
fn the_equity_example_prints_the_same_on_any_number_of_threads() {
    let example =
        std::path::Path::new(env!("CARGO_BIN_EXE_yates")).with_file_name("examples/equity");
    let on = |threads| {
        let mut command = Command::new(&example);
        text_of(
            command
                .args(["AhKh", "QsQd", "Jh 7h 2c 3d"])
                .env("RAYON_NUM_THREADS", threads),
        )
    };
    let printed = on("1");
    assert_eq!(on("3"), printed);
    // Nine hearts, three aces and three kings win, of the 44 cards that are left.
    let equity: f64 = printed
        .trim_end()
        .trim_end_matches('%')
        .rsplit(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!((equity - 100.0 * 15.0 / 44.0).abs() < 0.06, "{printed}");
}
