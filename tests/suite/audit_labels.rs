//! Audits of cards, names and draws, as people have them.

use serde_json::{Value, json};
use yates::Card;

use crate::audit::{audit_bytes, json_of};
use crate::process::yates;
use crate::support::{bytes_of, input, text_of};

fn report(file: impl AsRef<[u8]>, flags: &str) -> Value {
    json_of(&audit_bytes(file.as_ref(), &format!("--json {flags}")))
}

/// What the audit says of a file that gets no verdict.
#[track_caller]
fn refusal(file: &str, flags: &str) -> String {
    let output = audit_bytes(file.as_bytes(), flags);
    assert!(
        output.status.code() == Some(2) && output.stdout.is_empty(),
        "{flags}: {output:?}"
    );
    String::from_utf8(output.stderr).unwrap()
}

fn tests_where(report: &Value, holds: fn(&Value) -> bool) -> Vec<&str> {
    let tests = report["sources"][0]["tests"].as_array().unwrap();
    tests
        .iter()
        .filter(|test| holds(test))
        .map(|test| test["name"].as_str().unwrap())
        .collect()
}

fn failed(report: &Value) -> Vec<&str> {
    tests_where(report, |test| test["failed"] == true)
}

fn ran(report: &Value) -> Vec<&str> {
    tests_where(report, |test| test["skipped"].is_null())
}

fn rows(size: u32, take: u32, count: u64) -> Vec<Vec<u32>> {
    yates::Permutations::builder(size)
        .take(take)
        .seed(1)
        .build()
        .unwrap()
        .rows(0..count)
        .collect()
}

/// A line for each row, from its number and its spelled items.
fn file(
    rows: &[Vec<u32>],
    spell: impl Fn(usize, u32) -> String,
    line: impl Fn(usize, &[String]) -> String,
) -> String {
    let items = |number, row: &[u32]| Vec::from_iter(row.iter().map(|&item| spell(number, item)));
    rows.iter()
        .enumerate()
        .map(|(number, row)| line(number, &items(number, row)) + "\n")
        .collect()
}

fn plain(rows: &[Vec<u32>], spell: impl Fn(u32) -> String) -> String {
    file(rows, |_, item| spell(item), |_, items| items.join(" "))
}

fn card(code: u32) -> String {
    Card::from_code(code as u8).unwrap().to_string()
}

fn ball(item: u32) -> String {
    (item + 1).to_string()
}

fn assert_all_like(
    expected: &Value,
    flags: &str,
    files: impl IntoIterator<Item = impl AsRef<[u8]>>,
) {
    assert_eq!(expected["sources"][0]["verdict"], "pass");
    for (number, file) in files.into_iter().enumerate() {
        assert_eq!(
            report(file, flags)["sources"][0]["tests"],
            expected["sources"][0]["tests"],
            "file {number}"
        );
    }
}

#[test]
fn our_own_deals_pass_as_csv_and_as_npy() {
    for (game, take, size, tests) in [
        ("bridge", 52, 52, 8),
        ("skat", 32, 32, 8),
        ("deck --jokers 2", 54, 54, 7),
        ("blackjack", 312, 312, 7),
        ("holdem --players 3", 11, 52, 6),
        ("draw --dead 2c", 10, 51, 6),
        ("deck --hand top=1", 1, 52, 2),
    ] {
        let deals = |format| {
            bytes_of(&mut yates(&format!(
                "deal {game} -n 2000 --seed 1 --start 5 --format {format}"
            )))
        };
        let of_csv = report(deals("csv"), if game.contains("dead") { "51" } else { "" });
        let shape = json!([
            of_csv["rows"],
            of_csv["take"],
            of_csv["size"],
            ran(&of_csv).len()
        ]);
        assert_eq!(shape, json!([2000, take, size, tests]), "{game}");
        assert_all_like(
            &of_csv,
            &size.to_string(),
            (!game.contains("jokers")).then(|| deals("npy")),
        );
    }
    let given = bytes_of(&mut yates(
        "deal bridge -n 2000 --seed 1 --give north=As --format csv",
    ));
    assert!(failed(&report(given, "")).contains(&"positions"));
}

#[test]
fn a_naive_swap_of_cards_is_caught_in_a_deck_a_shoe_and_a_hand() {
    let mut random = fastrand::Rng::with_seed(1);
    for (size, take) in [(52, 52), (104, 104), (52, 5)] {
        let mut naive = || {
            let mut row = Vec::from_iter((0..size).map(|place| place % 52));
            (0..row.len()).for_each(|place| row.swap(place, random.usize(..size as usize)));
            row[..take].to_vec()
        };
        let output = audit_bytes(
            plain(&Vec::from_iter((0..20_000).map(|_| naive())), card).as_bytes(),
            "",
        );
        assert_eq!(
            output.status.code(),
            Some(1),
            "{take} of {size}: {output:?}"
        );
    }
}

#[test]
fn every_way_to_write_cards_gives_the_p_values_of_their_codes() {
    for take in [52, 7] {
        let rows = rows(52, take, 2500);
        let any_spelling = |number: usize, code| match number % 4 {
            0 => card(code).to_uppercase(),
            1 => card(code)
                .replace('T', "10")
                .replace('s', "♠")
                .replace('h', "♥\u{fe0f}"),
            2 => card(code).chars().rev().collect(),
            _ => card(code).to_lowercase(),
        };
        let spelled = |line: fn(usize, &[String]) -> String| file(&rows, any_spelling, line);
        let files = [
            plain(&rows, card),
            format!(
                "Deals of 2026\n\n{}",
                spelled(|_, cards| cards.join(";") + ";\r")
            ),
            spelled(|_, cards| format!("['{}']", cards.join("', '"))),
            format!(
                "Index\tfirst\trest\n{}",
                spelled(|number, cards| format!(
                    "{}\t{}\t\"{}\"",
                    number % 1000,
                    cards[0],
                    cards[1..].join(", ")
                ))
            ),
        ];
        assert_all_like(
            &report(plain(&rows, |code| code.to_string()), "52"),
            "",
            files,
        );
    }
}

#[test]
fn names_give_the_p_values_of_their_alphabetical_numbers() {
    let names = [
        "Ann", "Bob", "Doe, Jo", "Mary Ann", "Nan", "O'Neil", "Room 1", "Zoé", "Zoë",
    ];
    for take in [9, 3] {
        let rows = rows(9, take, 1500);
        let quoted = |_, item: u32| format!("\"{}\"", names[item as usize]);
        let untidy = |number, item| match number % 3 {
            0 => quoted(number, item).to_uppercase(),
            1 => format!(
                " {} ",
                quoted(number, item)
                    .replace('\'', "’")
                    .replace(' ', "  ")
                    .replace('é', "e\u{301}")
            ),
            _ => quoted(number, item),
        };
        let csv = file(&rows, quoted, |_, names| names.join(","));
        let files = [
            format!(
                "Seating plan\n{}\n{csv}",
                Vec::from_iter((1..=take).map(|seat| format!("Seat {seat}"))).join(",")
            )
            .into_bytes(),
            file(&rows, untidy, |_, names| names.join(" ")).into_bytes(),
            file(&rows, untidy, |_, names| names.join(";")).into_bytes(),
        ];
        assert_all_like(&report(plain(&rows, ball), "9"), "9", files);
    }
    let genotypes = plain(&rows(3, 3, 500), |item| {
        ["AA", "Aa", "aa"][item as usize].into()
    });
    assert_all_like(&report(plain(&rows(3, 3, 500), ball), ""), "", [genotypes]);
}

#[test]
fn lottery_results_are_read_with_their_dates_and_numbers() {
    let mut rows = rows(49, 7, 2000);
    rows.iter_mut().for_each(|row| row[..6].sort());
    let expected = report(plain(&rows, ball), "49");
    assert_eq!(
        ran(&expected),
        [
            "items",
            "single item",
            "pairs",
            "positions",
            "repeated rows",
            "neighbouring rows"
        ]
    );
    let lines = |line: fn(usize, &[String]) -> String| {
        file(&rows, |_, item| format!("{:02}", item + 1), line)
    };
    let files = [
        format!(
            "Date,Ball 1,Ball 2,Ball 3,Ball 4,Ball 5,Ball 6,Bonus,Draw\n{}",
            lines(|number, balls| format!(
                "{} Jan {},{},{}",
                number % 28,
                number / 28,
                balls.join(","),
                3000 - number
            ))
        ),
        format!(
            "Day;Date;1;2;3;4;5;6;7\n{}",
            lines(|number, balls| format!("Sat;3.1.{number};{}", balls.join(";")))
        ),
        lines(|number, balls| format!("{number},\"{}\",{}", balls[..6].join(" "), balls[6])),
    ];
    let picks = ["2-8", "3-", "2,3"];
    for (file, columns) in files.iter().zip(picks) {
        assert_all_like(&expected, &format!("49 --columns {columns}"), [file]);
    }
    let by_name = files[0].replace("Ball ", "B");
    assert_all_like(&expected, "49 --columns b1,B2,b3,5-7,bonus", [&by_name]);
    for (columns, message) in [
        ("B7", "the header is \"Date,B1,"),
        ("2-10", "the columns go from 1 to 9"),
        ("0", "the columns go from 1 to 9"),
        ("2-7,b1", "only once"),
        ("2-9", "column 9, which begins with 3000, counts up or down"),
    ] {
        let said = refusal(&by_name, &format!("49 --columns {columns}"));
        assert!(said.contains(message), "{said}");
    }
}

#[test]
fn sorted_draws_and_hands_skip_the_tests_of_order() {
    // By suit, and high cards first: no order that the audit knows.
    let sorted = |take, hand: usize| {
        let mut rows = rows(52, take, 2000);
        rows.iter_mut()
            .flat_map(|row| row.chunks_mut(hand))
            .for_each(|hand| hand.sort_by_key(|code| (code % 4, !code)));
        rows
    };
    let text =
        String::from_utf8(audit_bytes(plain(&sorted(5, 5), card).as_bytes(), "").stdout).unwrap();
    for line in [
        "2000 draws of 5 from 52 items",
        "(skipped: the draws are sorted)",
        "cycles             (skipped: only for whole",
    ] {
        assert!(text.contains(line) && !text.contains("FAIL"), "{text}");
    }
    let in_cells = |rows: &[Vec<u32>]| {
        file(
            rows,
            |_, code| card(code),
            |_, cards| Vec::from_iter(cards.chunks(13).map(|hand| hand.join(" "))).join(","),
        )
    };
    let hands = report(in_cells(&sorted(52, 13)), "");
    assert!(
        failed(&hands).is_empty() && ran(&hands).len() == 6,
        "{hands}"
    );
    let mut ace_never_west = sorted(52, 13);
    ace_never_west.retain(|row| !row[39..].contains(&51));
    assert!(failed(&report(in_cells(&ace_never_west), "")).contains(&"positions"));

    let mut rising = sorted(52, 13);
    rising
        .iter_mut()
        .flat_map(|row| row.chunks_mut(13))
        .for_each(<[u32]>::sort);
    for rows in [&sorted(52, 13), &rising] {
        for rows in [&rows[..], &rows[..100]] {
            assert!(refusal(&plain(rows, card), "").contains("put each in one cell"));
            assert_eq!(report(in_cells(rows), "")["sources"][0]["verdict"], "pass");
        }
    }
    let mut doubled = rows(52, 52, 2000);
    doubled
        .iter_mut()
        .flat_map(|row| row.iter_mut())
        .for_each(|code| *code /= 2);
    doubled
        .iter_mut()
        .flat_map(|row| row.chunks_mut(13))
        .for_each(<[u32]>::sort);
    assert_eq!(
        report(in_cells(&doubled), "")["sources"][0]["verdict"],
        "pass"
    );
    let unshuffled = plain(&vec![Vec::from_iter(0..52); 200], card);
    assert_eq!(report(unshuffled, "")["sources"][0]["verdict"], "fail");
}

#[test]
fn a_light_ball_is_named_and_a_missing_one_needs_the_size() {
    let mut light = rows(49, 6, 2000);
    light.retain(|row| !row.contains(&6) || row.iter().sum::<u32>() % 2 == 0);
    let found = report(plain(&light, ball), "49");
    let count = light.iter().filter(|row| row.contains(&6)).count();
    assert_eq!(
        found["sources"][0]["rarest"],
        json!({ "item": 7, "count": count })
    );
    assert!(failed(&found).contains(&"single item"));

    for file in [
        plain(&rows(48, 6, 2000), ball),
        plain(&rows(48, 6, 2000), card),
    ] {
        assert!(refusal(&file, "").contains("give the number of items as SIZE"));
        assert!(failed(&report(file, "49")).contains(&"single item"));
    }
}

#[test]
fn items_that_first_come_late_are_counted() {
    let spellings: [fn(u32) -> String; 3] = [
        ball,
        |item| item.to_string(),
        |item| format!("ticket{item}"),
    ];
    for spell in spellings {
        let found = report(plain(&rows(100_000, 10, 110_000), spell), "1e5");
        assert!(
            failed(&found).is_empty() && ran(&found).contains(&"items"),
            "{found}"
        );
    }
}

#[test]
fn what_is_unclear_names_its_cause() {
    let decks = plain(&rows(52, 52, 200), card);
    let draws = plain(&rows(49, 6, 200), ball);
    let slip = plain(&rows(9, 2, 500), |item| format!("name{item}")) + "name1 nmae2\n";
    let hands = text_of(&mut yates("deal draw -n 200 --seed 1 --format csv"));
    for (file, flags, message) in [
        (
            slip.clone(),
            "9",
            "line 501: \"nmae2\" is the rarest of 10 items",
        ),
        (
            hands.replacen("Qh", "Qx", 1),
            "",
            "line 2: \"Qx\" is the rarest of 53 items",
        ),
        (
            hands.replacen("Qh", "", 1),
            "",
            "line 2: there are 9 values, but most rows have 10",
        ),
        (
            decks.replacen("As", "Zs", 1),
            "",
            "line 1: \"Zs\" is not among the 52 items",
        ),
        (
            decks.clone() + &decks.replace("As", "KS")[..156],
            "",
            "appears twice",
        ),
        (
            decks.clone(),
            "13",
            "a row has 52 values, but there are 1 to 13 items",
        ),
        (
            plain(&rows(52, 5, 200), card),
            "32",
            "the rarest of 52 items, but there are only 32",
        ),
        (
            draws.clone() + "1 2 3 4 5 50\n",
            "49",
            "line 201: 50 is the rarest",
        ),
        (
            draws.clone() + "1 2 3 4 5 l6\n",
            "49",
            "line 201: \"l6\" is the rarest",
        ),
        (
            draws.clone() + "1 2 3 4 5\n",
            "",
            "line 201: there are 5 values",
        ),
        (draws.clone(), "0", "size is 0"),
        (draws.replace(' ', "-"), "49", "the rarest of 200 items"),
        ("0 0 0\n".repeat(200), "", "line 1: 0 appears twice"),
        ("x x x\n".repeat(200), "", "line 1: X appears twice"),
        (
            plain(&rows(5, 5, 200), |item| item.max(1).to_string()),
            "",
            "line 1: 1 appears twice",
        ),
        (
            text_of(&mut yates("deal draw -n 200 --format jsonl")),
            "",
            "it is JSON objects",
        ),
    ] {
        let said = refusal(&file, flags);
        assert!(said.contains(message), "{message}: {said}");
    }
    assert!(failed(&report(slip, "10")).contains(&"single item"));
}

#[test]
fn a_label_stays_text_in_the_plot() {
    let folder = tempfile::tempdir().unwrap();
    let names = ["<b>&\u{1}", "b", "c", "d", "e"];
    let draws = plain(&rows(5, 2, 200), |item| names[item as usize].into());
    text_of(
        yates("audit 5 --input - --plot map.svg")
            .stdin(input(draws))
            .current_dir(&folder),
    );
    let picture = std::fs::read_to_string(folder.path().join("map.svg")).unwrap();
    assert!(
        picture.contains("&lt;b&gt;&amp;\u{fffd}") && picture.matches("h1v1h-1z").count() == 2 * 5
    );
}
