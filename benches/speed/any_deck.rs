//! Poker hands, ranges and named cards, on one thread.

use std::hint::black_box;

use yates::request::{Batch, DealSpec, Plan, Request, Runner, Span, Subject, TallySpec};

use crate::process::yates;
use crate::showdown::Showdown;
use crate::timing::{COMPARISON, Way, duration, pool, print_comparison, quietly, race, table_head};

const DEALS: u64 = 2_000_000;
const WIDE_RANGE: &str = "22+, A2s+, K9s+, QTs+, JTs, ATo+, KJo+";
const WEIGHTED_RANGE: &str = "22-66:0.375, 77+, A2s+, K9s+:0.832, QTs+, JTs:0.611, ATo+, KJo+:0.25";

pub fn any_deck() {
    table_head(&COMPARISON);
    given_hands();
    omaha();
    lands();
    println!();
    table_head(&["hands", "a deal with every player's equity"]);
    equities();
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

fn given_hands() {
    let mut deals = DealSpec::new("holdem");
    deals.give = vec![("p1".into(), "AhKh".into()), ("p2".into(), "QsQd".into())];
    let mut tally = TallySpec::new(deals.clone());
    tally.averages.push("equity(p1)".into());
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
        "the equity of two given hands",
        tallying(tally),
        "`examples/equity.rs`",
        Box::new(example),
    );
}

fn omaha() {
    let deals = DealSpec::new("omaha");
    let mut tally = TallySpec::new(deals.clone());
    tally.averages.push("equity(p1)".into());
    let plan = plan(deals);
    let cards: Vec<aya_poker::base::Card> = (plan.card_names()[..52].iter())
        .map(|name| name.parse().unwrap())
        .collect();
    let wins = move |batch: &Batch| {
        let hand = |codes: &[u8]| codes.iter().map(|&code| cards[usize::from(code)]).collect();
        let is_won = |deal: &&[u8]| {
            let board = hand(&deal[8..]);
            aya_poker::omaha_rank(&hand(&deal[..4]), &board)
                > aya_poker::omaha_rank(&hand(&deal[4..8]), &board)
        };
        batch.bytes().chunks(13).filter(is_won).count()
    };
    let peer = move || {
        let run = plan.run(&Runner::current_pool(), wins.clone());
        black_box(run.unwrap().sum::<Result<usize, _>>().unwrap());
    };
    compare(
        "the equity of two Omaha hands",
        tallying(tally),
        "`aya_poker` on our deals",
        Box::new(peer),
    );
}

/// The time of a deal, in whole processes.
fn equities() {
    let two = ["QQ+, AK", WIDE_RANGE];
    for (name, flags, ranges, deals) in [
        (
            "AsAh against KsKh",
            "--give p1=AsAh --give p2=KsKh",
            &[][..],
            2e7,
        ),
        ("`QQ+, AK` against W", "", &two, 1e7),
        ("the same on Jh 7h 2c", "--give board=Jh7h2c", &two, 1e7),
        ("six times W", "", &[WIDE_RANGE; 6], 1.5e6),
        ("six times `TT+, AQ+`", "", &["TT+, AQ+"; 6], 4e5),
        (
            "`QQ+, AK` against W with weights",
            "",
            &[two[0], WEIGHTED_RANGE],
            1e7,
        ),
    ] {
        let players = ranges.len().max(2);
        let flags =
            format!("deal holdem --players {players} --seed 1 --threads 1 -n {deals} {flags}");
        let mut command = yates(&flags);
        command.args(
            (1..)
                .zip(ranges)
                .map(|(seat, range)| format!("--range=p{seat}={range}")),
        );
        command.args((1..=players).map(|seat| format!("--average=equity(p{seat})")));
        let [time] = race([vec![quietly(command)]]);
        println!("| {name} | {} |", duration(time / deals));
    }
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
