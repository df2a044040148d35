use std::fs;

use crate::process::yates;
use crate::secret::{COMMITMENT, KEY, key_folder};
use crate::support::text_of;

fn dealt(flags: &str) -> String {
    text_of(
        yates(&format!(
            "deal bridge --key-file key --salt 42 --format pbn {flags}"
        ))
        .current_dir(key_folder(KEY).path()),
    )
}

/// The exit status, and all that is printed.
fn verify(pbn: &[u8], key: &str, flags: &str) -> (i32, String) {
    let folder = key_folder(key);
    fs::write(folder.path().join("boards.pbn"), pbn).unwrap();
    let mut command = yates(&format!(
        "verify boards.pbn --key-file key --commitment {COMMITMENT} {flags}"
    ));
    let output = command.current_dir(&folder).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

fn deal_of(game: &str) -> &str {
    game.split_once("[Deal \"")
        .unwrap()
        .1
        .split_once('"')
        .unwrap()
        .0
}

#[test]
fn boards_pass_as_dealt_and_as_scoring_programs_write_them_back() {
    let pbn = dealt("-n 4");
    let (status, said) = verify(pbn.as_bytes(), KEY, "-n 4 --salt 42");
    assert!(
        status == 0 && said.contains("salt        \"42\"") && !said.contains("warning"),
        "{said}"
    );

    let games: Vec<_> = pbn.split("\r\n\r\n").collect();
    let (first, others) = deal_of(games[0])["N:".len()..].split_once(' ').unwrap();
    let second_table = "[Board \"#\"] [Room \"Closed\"]\n[Deal \"#\"]\n[Dealer \"#\"]\n[ScoreTable \"Names\"]\n\"A; {B [\" 50";
    let comment = "{ Board 9,\n\n[Site \"9\"] }\n; [Deal of the week]\n% [Date \"8\"]\n[Event \"The \\\"Open\\\" ]\"]";
    let reordered = [
        comment,
        games[3],
        games[1],
        second_table,
        games[0],
        games[0],
        games[2],
    ]
    .join("\n\n");
    for text in [
        reordered.clone(),
        reordered.replace("\r\n", "\r").replace('\n', "\r"),
        pbn.replace(
            deal_of(games[0]),
            &format!("e:{others} {first}").to_lowercase(),
        ),
        pbn.replace("\"None\"", "\"Love\"")
            .replace("\"All\"", "\"Both\"")
            .replace("[Board \"", "[ board  \"0"),
        pbn.replace("\r\n", "\r\r\n"),
        pbn.replace("\r\n\r\n", "\n\n[Board \"#\"]\n[Deal \"N:- - - -\"]\n\n"),
        format!("{pbn}[Board \"1\"]\n[Deal \"N:{first} - - -\"]"),
        pbn.split_inclusive('\n')
            .map(|line| line.repeat(2))
            .collect(),
        pbn.replace("\"?\"", "\"##Café\""),
    ] {
        let latin_1: Vec<_> = text.chars().map(|letter| letter as u8).collect();
        let (status, said) = verify(&latin_1, KEY, "-n 4 --salt 42");
        assert_eq!(status, 0, "{said}\n{text}");
    }
}

#[test]
fn every_kind_of_tampering_is_named() {
    let pbn = dealt("-n 4");
    let games: Vec<_> = pbn.split("\r\n\r\n").collect();
    let [one, two] = [0, 1].map(|game| deal_of(games[game]));
    // North's and east's highest spades change hands.
    let mut swapped = one.as_bytes().to_vec();
    swapped.swap(2, 19);
    let swapped = String::from_utf8(swapped).unwrap();
    for (text, faults) in [
        (
            pbn.replace(one, &swapped),
            &["board 1 is wrong, on line 6: North holds", "East holds"][..],
        ),
        (
            pbn.replace(one, "*").replace(two, one).replace('*', two),
            &["board 1 is wrong", "board 2 is wrong"],
        ),
        (pbn.replace(games[2], ""), &["board 3 is missing"]),
        (dealt("-n 5"), &["board 5 is extra"]),
        (
            pbn.replace(one, "N:- - - -"),
            &["board 1 is missing the cards of North"],
        ),
        (
            format!("{pbn}[Board \"1\"]\n[Deal \"E:{} - - -\"]", &one[2..18]),
            &["board 1 is wrong", "East holds"],
        ),
        (
            format!("{}[Deal \"{swapped}\"]", pbn.trim_end()),
            &["has no board number"],
        ),
        (
            format!("{pbn}\n{}", games[0].replace(one, &swapped)),
            &["board 1 is wrong"],
        ),
        (
            pbn.replace("[Dealer \"E\"]", "[Dealer \"S\"]"),
            &["board 2 is wrong", "should be East"],
        ),
        (
            pbn.replace("\"EW\"", "\"NS\""),
            &["board 3 is wrong", "should be EW"],
        ),
        // A reader that keeps a tag's first value has board 1's cards on board 2, and the reverse.
        (
            pbn.replace("[Board \"1\"]", "[Board \"02\"]\n[Board \"1\"]")
                .replace("[Board \"2\"]", "[Board \"01\"]\n[Board \"2\"]"),
            &["line 7 has a second Board tag"],
        ),
        (pbn.replace(two, "?"), &["board 2 is missing its Deal tag"]),
        ("no boards".into(), &["is it PBN?", "board 4 is missing"]),
    ] {
        let (status, said) = verify(text.as_bytes(), KEY, "-n 4 --salt 42");
        assert!(
            status == 1 && faults.iter().all(|fault| said.contains(fault)),
            "{faults:?}: {said}"
        );
    }
    let (status, said) = verify(pbn.as_bytes(), &KEY.replace("00", "ff"), "-n 4 --salt 42");
    assert!(status == 2 && said.contains("doesn't match"), "{said}");
    let (status, said) = verify(pbn.as_bytes(), KEY, "-n 4");
    assert!(status == 1 && said.contains("the salt is empty"), "{said}");
}

#[test]
fn terms_that_give_the_dealer_a_say_are_checked_and_warned_of() {
    let terms = "-n 3 --give S=SAK --condition hcp(north)>17 --start 9 --stream 2";
    let (status, said) = verify(dealt(terms).as_bytes(), KEY, &format!("{terms} --salt 42"));
    assert!(
        status == 0
            && said.contains("warning: the given")
            && said.contains("warning: the condition"),
        "{said}"
    );
}

#[test]
fn a_deal_in_any_skipped_text_fails() {
    let pbn = dealt("-n 2");
    let rigged = format!("[Deal \"{}\"]", deal_of(&dealt("--stream 1")));
    for hiding in [
        " % @",
        "% @",
        "{ @ }",
        "{\n@\n}",
        "; @",
        "\"@",
        "[Note \"x\" @",
        "[Note \"x] @",
    ] {
        for tag in [
            rigged.clone(),
            rigged.to_lowercase().replace("deal ", " deal"),
        ] {
            let text = pbn.replacen(
                "[Deal ",
                &format!("{}\r\n[Deal ", hiding.replace('@', &tag)),
                1,
            );
            let (status, said) = verify(text.as_bytes(), KEY, "-n 2 --salt 42");
            assert!(
                status == 1 && said.contains("has a Deal tag in a comment"),
                "{hiding}: {said}"
            );
        }
    }
}

#[test]
fn any_other_checked_tag_in_skipped_text_fails() {
    let flags = "-n 2 --event Cup --date 2027-01-11";
    let pbn = dealt(flags);
    for tag in ["Board", "Dealer", "Vulnerable", "Event", "Date"] {
        // Some programs take the brace for a row of the table, and so read the tag.
        let text = format!("[ScoreTable \"a\"]\n{{\n[{tag} \"2\"]\n[ActionTable \"b\"]\n}}\n{pbn}");
        let (status, said) = verify(text.as_bytes(), KEY, &format!("{flags} --salt 42"));
        assert!(
            status == 1 && said.contains(&format!("line 3 has a {tag} tag")),
            "{said}"
        );
    }
}

#[test]
fn another_event_or_date_fails_but_another_spelling_does_not() {
    let flags = "-n 2 --event Café\"A\" --date 2027-01-11";
    let pbn = dealt(flags);
    let verdict = |text: &[u8]| verify(text, KEY, &format!("{flags} --salt 42"));
    for (text, fault) in [
        (
            pbn.replacen("Café", "Cup", 1),
            "the event is wrong, on line 2",
        ),
        (pbn.replace("\"\"]", "\" B\"]"), "the event is wrong"),
        (pbn.replace("2027.01.11", "2027.01.18"), "the date is wrong"),
        (format!("{pbn}[Date \"##2027.01.18\"]"), "the date is wrong"),
    ] {
        let (status, said) = verdict(text.as_bytes());
        assert!(
            status == 1 && said.contains(fault) && said.contains("NOT verified"),
            "{said}"
        );
    }
    for text in [
        pbn.clone().into_bytes(),
        [pbn.as_bytes(), b"[North \"Ren\xe9\"]"].concat(),
        pbn.chars().map(|letter| letter as u8).collect(),
        pbn.replace("\\\"", "\"").into_bytes(),
        pbn.replace("2027.01.11", "2027-1-11").into_bytes(),
        pbn.replace("2027.01.11", "????.??.??").into_bytes(),
    ] {
        let (status, said) = verdict(&text);
        assert_eq!(status, 0, "{said}");
    }
}

#[test]
fn boards_that_were_not_played_are_told_from_wrong_ones() {
    let played = dealt("-n 24");
    let (status, said) = verify(played.as_bytes(), KEY, "-n 32 --salt 42");
    assert!(
        status == 1
            && said.contains("the 24 boards in the file are right")
            && !said.contains("NOT"),
        "{said}"
    );
    let rigged = played.replacen("[Dealer \"N\"]", "[Dealer \"S\"]", 1);
    let said = verify(rigged.as_bytes(), KEY, "-n 32 --salt 42").1;
    assert!(
        said.contains("NOT verified") && !said.contains("are right"),
        "{said}"
    );
}

#[test]
fn a_mistyped_salt_gets_a_short_report_that_suspects_it() {
    let tables: String = dealt("-n 32")
        .split_inclusive("\r\n\r\n")
        .map(|game| game.repeat(9))
        .collect();
    let (status, said) = verify(tables.as_bytes(), KEY, "-n 32 --salt 24");
    assert!(
        status == 1 && said.contains("board 1 is wrong") && said.lines().count() < 15,
        "{said}"
    );
    assert!(
        said.contains("every board differs, so check the salt and the terms"),
        "{said}"
    );

    let one_wrong = tables.replace(deal_of(&tables), deal_of(&dealt("--stream 1")));
    let said = verify(one_wrong.as_bytes(), KEY, "-n 32 --salt 42").1;
    assert!(
        said.matches("is wrong").count() == 4 && !said.contains("every board"),
        "{said}"
    );
}

#[test]
fn our_other_formats_are_bad_input_and_no_wrong_boards() {
    for (format, name) in [
        ("lin", "LIN"),
        ("csv", "CSV"),
        ("text", "text"),
        ("jsonl", "JSON"),
        ("raw", "binary"),
    ] {
        let mut command = yates(&format!(
            "deal bridge -n 2 --key-file key --salt 42 --format {format}"
        ));
        let file = crate::support::bytes_of(command.current_dir(key_folder(KEY).path()));
        let (status, said) = verify(&file, KEY, "-n 2 --salt 42");
        assert!(
            status == 2 && said.contains(name) && said.contains("only PBN is verified"),
            "{said}"
        );
    }
}
