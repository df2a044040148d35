//! No column beside the items makes a rigged source pass, or a fair one fail.

use fastrand::Rng;

use crate::audit::audit_bytes;

const PASS: i32 = 0;
const FAIL: i32 = 1;
const NO_VERDICT: i32 = 2;

type Row = Vec<usize>;

/// What makes row number `at`.
type Source = fn(&mut Rng, usize) -> Row;

fn shuffled(random: &mut Rng, size: usize) -> Row {
    let mut row = Vec::from_iter(1..=size);
    random.shuffle(&mut row);
    row
}

fn draw(random: &mut Rng, take: usize, size: usize) -> Row {
    let mut row = Vec::new();
    while row.len() < take {
        row.extend(Some(random.usize(1..=size)).filter(|ball| !row.contains(ball)));
    }
    row
}

fn with_first(random: &mut Rng, first: usize) -> Row {
    let others = draw(random, 6, 49)
        .into_iter()
        .filter(|&ball| ball != first);
    [first].into_iter().chain(others).take(6).collect()
}

fn sorted(mut row: Row) -> Row {
    row.sort();
    row
}

/// Each with its SIZE.
const FAIR: [(&str, Source); 7] = [
    ("", |random, _| shuffled(random, 52)),
    ("", |random, _| shuffled(random, 4)),
    ("49", |random, _| draw(random, 6, 49)),
    ("49", |random, _| sorted(draw(random, 6, 49))),
    ("10", |random, _| sorted(draw(random, 8, 10))),
    ("37", |random, _| draw(random, 1, 37)),
    ("100000", |random, _| draw(random, 3, 100_000)),
];

const RIGGED: [(&str, Source); 7] = [
    ("49", |random, at| with_first(random, at % 49 + 1)),
    ("49", |random, _| with_first(random, 7)),
    ("49", |random, _| draw(random, 6, 48)),
    ("", |random, _| draw(random, 6, 48)),
    ("", |random, _| [shuffled(random, 8), vec![9]].concat()),
    ("", |random, _| {
        let mut sattolo = Vec::from_iter(1..=52);
        (1..52).for_each(|at| sattolo.swap(at, random.usize(..at)));
        sattolo
    }),
    ("", |_, at| shuffled(&mut Rng::with_seed(at as u64 / 2), 20)),
];

/// The cell of each row, and its header.
type Other = (&'static str, fn(&mut Rng, usize) -> String);

const OTHERS: [Other; 8] = [
    ("number", |_, at| (at + 1).to_string()),
    ("year", |_, at| (2010 + at / 100).to_string()),
    ("worker", |_, _| "0".into()),
    ("day", |_, at| (at * 3 % 7 + 1).to_string()),
    ("prize", |random, _| {
        (1_000_000 + random.u32(..9_000_000)).to_string()
    }),
    ("date", |_, at| {
        format!(
            "{}-{:02}-{:02}",
            2020 + at / 336,
            at / 28 % 12 + 1,
            at % 28 + 1
        )
    }),
    ("name", |random, _| {
        ["Mary Ann", "Bob", "Cy"][random.usize(..3)].into()
    }),
    ("note", |_, at| if at % 9 == 3 { "late" } else { "" }.into()),
];

/// 1,200 rows, with `other` before or after the items. The layout changes with the `number` of the file.
fn table(source: Source, other: Option<Other>, number: usize) -> String {
    let mut items = Rng::with_seed(1);
    let mut random = Rng::with_seed(2);
    let separator = [",", ";", "\t"][number % 3];
    let line = |mut cells: Vec<String>, other: Option<String>| {
        let at = if number.is_multiple_of(2) {
            0
        } else {
            cells.len()
        };
        cells.splice(at..at, other);
        cells.join(separator) + "\r\n"
    };
    let mut text = String::new();
    for at in 0..1200 {
        let row = source(&mut items, at);
        if at == 0 && number % 4 < 2 {
            text += "Results of 2026\r\n\r\n";
            let names = Vec::from_iter((1..=row.len()).map(|column| format!("Ball {column}")));
            text += &line(names, other.map(|other| other.0.into()));
        }
        let cells = Vec::from_iter(row.iter().map(usize::to_string));
        text += &line(cells, other.map(|other| other.1(&mut random, at)));
    }
    text
}

/// The status, and all that the audit has said.
fn audit(file: &str, flags: &str) -> (i32, String) {
    let output = audit_bytes(file.as_bytes(), flags);
    let said = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    (output.status.code().unwrap(), said)
}

#[test]
fn fair_rows_stop_at_another_column_and_pass_with_the_columns_that_are_suggested() {
    for (size, source) in FAIR {
        let (status, alone) = audit(&table(source, None, 0), &format!("{size} --quiet"));
        assert_eq!(status, PASS, "{alone}");
        for (number, other) in OTHERS.into_iter().enumerate() {
            let file = table(source, Some(other), number + size.len());
            let (status, said) = audit(&file, size);
            let columns = said
                .split_once("--columns ")
                .map(|(_, rest)| rest.split('.').next().unwrap());
            assert!(
                status == NO_VERDICT && columns.is_some(),
                "{} with {size}: {said}",
                other.0
            );
            let flags = format!("{size} --quiet --columns {}", columns.unwrap());
            assert_eq!(
                audit(&file, &flags),
                (PASS, alone.clone()),
                "{}: {said}",
                other.0
            );
        }
    }
}

#[test]
fn rigged_rows_never_pass_whatever_stands_beside_them() {
    for (size, source) in RIGGED {
        let take = source(&mut Rng::with_seed(1), 0).len();
        for (number, other) in OTHERS.into_iter().map(Some).chain([None]).enumerate() {
            let file = table(source, other, number);
            let first = 1 + usize::from(other.is_some() && number.is_multiple_of(2));
            for flags in [
                size.into(),
                format!("{size} --columns {first}-{}", first + take - 1),
            ] {
                let (status, said) = audit(&file, &flags);
                assert_ne!(status, PASS, "{flags}: {said}");
            }
        }
    }
}

#[test]
fn a_header_of_numbers_and_a_winner_beside_a_date() {
    let draws = table(FAIR[2].1, None, 3);
    assert_eq!(
        audit(&format!("0,1,2,3,4,5\n{draws}"), "49 --quiet"),
        audit(&draws, "49")
    );
    let winners = table(FAIR[5].1, Some(OTHERS[5]), 6).replace(',', ",Player ");
    assert!(audit(&winners, "37").1.contains("add --columns 2."));
}

#[test]
fn a_ball_that_counts_is_seen_inside_a_cell_and_as_a_name() {
    let draws = table(RIGGED[0].1, None, 3);
    let in_cells = String::from_iter(draws.lines().map(|line| format!("\"{line}\"\n")));
    let name = |ball: &str| format!("ball{ball:0>2} ");
    let named = String::from_iter(
        draws
            .lines()
            .map(|line| String::from_iter(line.split(',').map(name)) + "\n"),
    );
    for file in [in_cells, named] {
        let (status, said) = audit(&file, "49");
        assert!(
            status == NO_VERDICT && said.contains("up or down"),
            "{said}"
        );
    }
}

#[test]
fn a_header_may_come_again_but_an_unshuffled_row_is_no_header() {
    let mut random = Rng::with_seed(1);
    let mut row = |at: usize| {
        let row = if at.is_multiple_of(9) {
            Vec::from_iter(1..=12)
        } else {
            shuffled(&mut random, 12)
        };
        String::from_iter(row.iter().map(|seat| format!("seat{seat},"))) + "\n"
    };
    let rigged = String::from_iter((0..1200).map(&mut row));
    assert_eq!(audit(&rigged, "").0, FAIL);
    let part = |_| {
        "index,a,b,c,d,e,f,g,h,i,j,k,l\n".to_owned()
            + &String::from_iter((1..9).map(|at| format!("{at},{}", row(at))))
    };
    let (status, said) = audit(&String::from_iter((0..50).map(part)), "");
    assert!(
        status == PASS && said.contains("400 rows of 12 items"),
        "{said}"
    );
}

#[test]
fn the_balls_of_a_second_drum_do_not_fit() {
    let source: Source =
        |random, _| [sorted(draw(random, 5, 50)), sorted(draw(random, 2, 12))].concat();
    let (status, said) = audit(&table(source, None, 0), "50");
    assert!(
        status == NO_VERDICT && said.contains("add --columns 1-5."),
        "{said}"
    );
    assert_eq!(audit(&table(source, None, 0), "12 --columns 6,7").0, PASS);
}

#[test]
fn rows_that_were_written_twice_get_no_verdict_unless_nothing_shows_that() {
    let twice = |text: String| {
        let lines = text.split_inclusive('\n').enumerate();
        String::from_iter(lines.map(|(at, line)| line.repeat(1 + usize::from(at % 10 == 9))))
    };
    let fair = FAIR[2].1;
    let numbered = table(fair, Some(OTHERS[0]), 0);
    for (file, flags) in [
        (twice(numbered.clone()), "49 --columns 2-7"),
        (twice(numbered.replace("number", "index")), "49"),
        (twice(numbered.replace("number", "")), "49"),
        (
            table(fair, Some(OTHERS[5]), 2).repeat(2),
            "49 --columns 2-7",
        ),
    ] {
        let (status, said) = audit(&file, flags);
        assert!(
            status == NO_VERDICT && said.contains("repeats an earlier row"),
            "{said}"
        );
    }
    assert_eq!(audit(&twice(table(fair, None, 2)), "49").0, FAIL);
    assert_eq!(
        audit(&twice(table(fair, Some(OTHERS[2]), 2)), "49 --columns 2-").0,
        FAIL
    );
}
