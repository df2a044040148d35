//! Poker hands, ranges and named cards, on one thread.

use std::hint::black_box;
use std::process::Command;

use yates::request::{Batch, DealSpec, Plan, Request, Runner, Span, Subject, TallySpec};

use crate::process::yates;
use crate::showdown::Showdown;
use crate::timing::{COMPARISON, Way, pool, print_comparison, quietly, race, table_head};

const DEALS: u64 = 2_000_000;
const WIDE_RANGE: &str = "77+, A7s+, K9s+, QTs+, JTs, ATo+, KTo+, QJo";

pub fn any_deck() {
    table_head(&COMPARISON);
    equity();
    six_ranges();
    lands();
}

fn plan(subject: impl Into<Subject>) -> Plan {
    let mut request = Request::new(subject);
    request.chance = 1.into();
    request.span = Span::new(0, Some(DEALS), None);
    request.validate().unwrap()
}

fn tallying(spec: TallySpec) -> Way<'static> {
    let plan = plan(spec);
    Box::new(move || {
        drop(black_box(
            plan.tally(&Runner::current_pool())
                .unwrap()
                .total()
                .unwrap(),
        ))
    })
}

fn compare(name: &str, ours: Way, peer: &str, theirs: Way) {
    let times = pool(1).install(|| race([vec![ours], vec![theirs]]));
    print_comparison(name, peer, times.map(|time| time / DEALS as f64));
}

fn equity() {
    let mut deals = DealSpec::new("holdem");
    deals.give = vec![("p1".into(), "AhKh".into()), ("p2".into(), "QsQd".into())];
    let mut tally = TallySpec::new(deals.clone());
    for sign in [">", "=="] {
        tally
            .averages
            .push(format!("strength(p1 + board) {sign} strength(p2 + board)"));
    }
    let plan = plan(deals);
    let example = move || {
        let showdown = Showdown::new(&plan);
        let run = plan.run(&Runner::current_pool(), move |batch: &Batch| {
            showdown.score(batch)
        });
        for score in run.unwrap().map(Result::unwrap) {
            black_box((score.wins, score.ties));
        }
    };
    compare(
        "wins and ties of two given hands",
        tallying(tally),
        "`examples/equity.rs`",
        Box::new(example),
    );
}

/// Whole processes, which write the deals that they find.
fn six_ranges() {
    const INDEXES: f64 = 3e7;
    let flags =
        format!("deal holdem --players 6 --seed 1 --threads 1 --format raw --end {INDEXES}");
    let mut ours = yates(&flags);
    ours.args((1..=6).map(|player| format!("--range=p{player}={WIDE_RANGE}")));
    let (peer, mut search) = match std::env::var_os("YATES_BASELINE") {
        Some(path) => ("the baseline's search for AA and KK", Command::new(path)),
        None => ("our search for AA and KK", yates("")),
    };
    search.args(flags.split(' '));
    search.args(["--condition", r#"range(p1, "AA") and range(p2, "KK")"#]);
    let times = race([ours, search].map(|command| vec![quietly(command)]));
    print_comparison(
        "an index of six ranges",
        peer,
        times.map(|time| time / INDEXES),
    );
}

fn lands() {
    let mut deals = DealSpec::new("deck");
    deals.deck = vec![("Forest".into(), 14), ("Island".into(), 10)];
    deals
        .deck
        .extend((1..=9).map(|spell| (format!("Spell {spell}"), 4)));
    deals.hands.push(("hand".into(), 7));
    let mut tally = TallySpec::new(deals.clone());
    tally
        .frequencies
        .push(vec![r#"count(hand, "Forest|Island")"#.into()]);
    let plan = plan(deals);
    let rows = move || {
        let run = plan.run(&Runner::current_pool(), |batch: &Batch| {
            black_box(batch.bytes()).len()
        });
        black_box(run.unwrap().sum::<Result<usize, _>>().unwrap());
    };
    compare(
        "a frequency of `count` in 7 of 60 named cards",
        tallying(tally),
        "making those rows",
        Box::new(rows),
    );
}
