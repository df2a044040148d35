//! Deck files, in the formats of deck programs. The cards are made up.

use std::process::Command;

use crate::process::yates;
use crate::support::{assert_fails, both_of, text_of};

/// `yates deal` with this deck file as its standard input.
pub fn deal_from(deck: impl AsRef<[u8]>, flags: &str) -> Command {
    let mut command = yates(&format!("deal --deck - --seed 1 {flags}"));
    command.stdin(crate::support::input(deck));
    command
}

#[test]
fn a_deck_file_gives_the_same_deals_however_it_is_saved() {
    let deals = |file: &[u8]| both_of(&mut deal_from(file, "-n 9 --format csv"));
    let clean = deals("2 Sol Ring\n1 Größe\n3 7\n".as_bytes());
    assert_eq!(clean.1, "read 6 cards of 3 kinds from standard input\n");
    let utf16 = Vec::from_iter(
        "\u{feff}2 Sol Ring\r\n1 Größe\r\n3 7"
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    assert_eq!(deals(&utf16), clean);
    for file in [
        "\u{feff}2x Sol Ring\r\n1X\tGröße \r\n003  7",
        "\n\n 1 Sol Ring\r1\u{a0}Größe\r3x 7\r1 Sol Ring\r\r",
        "\"2 Sol Ring\"\n1 Größe\n\"3 7\"\n\"\"\n",
        "Sol Ring\nGröße\n7\n7 \nSol Ring\n7\n",
    ] {
        assert_eq!(deals(file.as_bytes()), clean, "{file:?}");
    }
}

#[test]
fn names_that_a_reader_would_take_for_others_are_refused() {
    for (file, message) in [
        ("1 Sol Ring\n1 Sol  Ring\n", "spacing or encoding"),
        ("1 Ann\u{202e}\n1 Bob\n", "\"Ann\\u{202e}\" has a character"),
        ("1 A\u{2028}nn\n1 Bob\n", "breaks or reorders a line"),
    ] {
        assert_fails(&mut deal_from(file, ""), 2, message);
    }
    // Writing from right to left needs no override.
    text_of(&mut deal_from("1 מלך\u{200f}\n1 Bob\n", ""));
}

#[test]
fn a_doubtful_file_that_is_read_literally_gets_a_warning() {
    for (file, warning) in [
        ("4 Bolt\n\n2 Pyroblast\n", "line 2 is empty"),
        (
            "24,Forest\n4,Bolt\n",
            "line 1 is taken for a card called \"24,Forest\"",
        ),
        ("Forest;24\nBolt;4\n", "a count comes first"),
        ("Bolt\nForest x24\n", "line 2 is taken for a card"),
        ("24 Forest,,\n4 Bolt,,\n", "empty cells"),
        ("Forest,green\nBolt,red\n", "several columns"),
        ("1 Sol\u{a0}Ring\n1 Bolt\n", "no ordinary one"),
        ("2 of Cups\n3 of Wands\n", "part of the name"),
        ("Name\nAnn\nBob\n", "a title or a comment"),
    ] {
        let said = both_of(&mut deal_from(file, "--literal")).1;
        assert!(
            said.contains("warning: ") && said.contains(warning),
            "{file:?}: {said}"
        );
    }
    for file in [
        "Red 7\nBlue 2\n+2\n4x\n",
        "4 x\n1x x Wing\n4 Bear, the Elder\n",
    ] {
        assert!(
            !both_of(&mut deal_from(file, "--literal"))
                .1
                .contains("warning"),
            "{file:?}"
        );
    }
}

#[test]
fn a_bad_deck_is_refused_by_its_line_or_value() {
    let many = String::from_iter((0..257).map(|kind| format!("c{kind}\n")));
    let key = format!("yates-secret-{}", "ab".repeat(32));
    for (file, flags, message) in [
        ("\n \n", "", "there are no cards"),
        ("1 a\n0 b\n", "", "line 2, \"0 b\", has a count of 0"),
        ("4 x Name\n", "", "line 1, \"4 x Name\", is ambiguous"),
        (
            "Fool\n2 of Cups\n",
            "",
            "line 2, \"2 of Cups\", begins with a count, but line 1, \"Fool\"",
        ),
        (
            "99999999999 a\n",
            "",
            "line 1, \"99999999999 a\", makes more cards",
        ),
        ("50001 a\n", "--decks 2", "make 100002"),
        ("1 Größe\n1 GRÖßE\n", "", "differ only in letter case"),
        ("1 a|b\n", "", "has '|' in its name"),
        ("1 a*\n", "", "has '*' in its name"),
        ("1 a\u{1b}[31m\n", "", "\"a\\u{1b}[31m\""),
        (&"é".repeat(51), "", "a name of 102 bytes"),
        (&many, "", "\"c256\" is one more"),
        (&key, "", "a card's name is a key"),
        ("a\nb\n", "holdem", "game is holdem"),
        ("a\nb\n", "--jokers 1", "jokers is 1"),
        ("a\nb\n", "--cards As", "cards and deck exclude"),
        (
            "a\nb\n",
            "--dead a,b",
            "dead has \"a,b\", but the deck has no such card",
        ),
        (
            "a\nb\n",
            "--give deck=A|a",
            "\"a\" is given to deck, but is already given",
        ),
        (
            "a\nb\n",
            "--range deck=AA",
            "ranges need a deck of standard cards",
        ),
        (
            "As\nKs\n",
            "--condition hcp(deck)",
            "use count, as in count(deck, ",
        ),
        (
            "As\nKs\n",
            "--average count(deck,\"spades\")",
            "\"spades\" fits no card",
        ),
        (
            "13 a\n39 b\n",
            "--hand north=13 --hand east=13 --hand south=13 --hand west=13 --format pbn",
            "only for bridge",
        ),
    ] {
        assert_fails(&mut deal_from(file, flags), 2, message);
    }
    assert_fails(&mut deal_from(b"1 a\n1 Gr\xf6\xdfe\n", ""), 2, "line 2");
    assert_fails(&mut yates("deal --deck 6"), 2, "write --decks 6");
}

/// Checks that `file` gives the deals of `plain`, and that the command ends its report with `left_out`.
#[track_caller]
fn assert_read_as(file: &str, plain: &str, left_out: &str) {
    let deals =
        |file: &str, flags| both_of(&mut deal_from(file, &format!("-n 3 --format csv {flags}")));
    let (rows, said) = deals(plain, "--literal");
    let report = |said: &str| {
        said.lines()
            .find(|line| line.starts_with("read "))
            .unwrap()
            .to_owned()
    };
    let expected = (rows, report(&said) + left_out);
    for file in [
        file.to_owned(),
        format!("\u{feff}{}", file.replace('\n', "\r\n")),
    ] {
        let (rows, said) = deals(&file, "");
        assert_eq!((rows, report(&said)), expected, "{file}");
    }
}

const SIXTY: &str = "24 Forest\n36 Bear\n";

#[test]
fn the_exports_of_arena_and_mtgo() {
    assert_read_as(
        "24 Forest\n36 Bear\n\n15 Wolf\n",
        SIXTY,
        "; left out 15 cards in Sideboard",
    );
    assert_read_as(
        "Companion\n1 Owl (AAA) 3\n\nDeck\n24 Forest (AAA) 1\n36 Bear (AAA) 2 *F*\n\nSideboard\n15 Wolf (AAA) 4\n",
        SIXTY,
        "; left out 1 card in Companion, 15 cards in Sideboard",
    );
    assert_read_as(
        "About\nName Bears, 2\n\nCommander\n1 Queen\n\nDECK:\n24 Forest (Y22) A-1\n\n36 Bear\n",
        SIXTY,
        "; left out 1 card in Commander, 1 comment",
    );
    assert_read_as(
        "Card Name,Quantity,ID #,Rarity,Set,Collector #,Premium,Sideboarded,Annotation\n\
         \"Owl, the Wise\",4,1,Rare,AAA,3/99,No,No,0\n\"Wolf\",2,2,Rare,AAA,4/99,No,Yes,0\n\"Bear\",5,3,,,,No,No,\n",
        "4 Owl, the Wise\n5 Bear",
        "; left out 2 cards in Sideboard, a header",
    );
}

#[test]
fn the_exports_of_moxfield_and_archidekt() {
    assert_read_as(
        "1x Queen (aaa) 1 [Commander{top}]\n99x Bear (aaa) 3 [Creature]\n5x Wolf (aaa) 4 [Maybeboard{noDeck}{noPrice}]\n",
        "99 Bear",
        "; left out 1 card in Commander, 5 cards in Maybeboard",
    );
    assert_read_as(
        "20x Forest (aaa) 1a *F* [Land,Big Mana] ^Don't Have,#f47373^\n4x Forest ^Have,#37d67a^\n36x Bear (a2) 9★\n\
         1x Owl [Ideas{noDeck},Bird]\n",
        SIXTY,
        "; left out 1 card in Maybeboard",
    );
    assert_read_as(
        "4 Forest\n20 Forest (BBB) 2 #!Land\n30 Bear *E* #Big threats\n6 Bear #wide\n\nSIDEBOARD:\n2 Wolf\n",
        SIXTY,
        "; left out 2 cards in Sideboard",
    );
    assert_read_as(
        "// Lands\n24 Forest\n# Others\n36 Bear\n\n//Sideboard\nSB: 2 Wolf\n",
        SIXTY,
        "; left out 2 cards in Sideboard, 3 comments",
    );
}

#[test]
fn the_exports_of_pokemon_and_ygopro() {
    let pokemon =
        "Pokémon: 1\n4 Bear AAA 1\n\nEnergy: 1\n56 Basic {W} Energy AAA 2\n\nTotal Cards: 60\n";
    assert_read_as(pokemon, "4 Bear AAA 1\n56 Basic {W} Energy AAA 2", "");
    assert_fails(
        &mut deal_from(pokemon.replace("56", "55"), ""),
        2,
        "\"Total Cards: 60\", is not the 59",
    );
    assert_read_as(
        "#created by x\n#main\n111\n111\n222\n#extra\n333\n!side\n444\n",
        "2 111\n1 222",
        "; left out 1 card in Extra Deck, 1 card in Sideboard, 1 comment",
    );
}

#[test]
fn counts_in_other_forms() {
    for file in [
        "Forest x24\nBear X36",
        "Forest,24\nBear, 36\n,\n",
        "24;Forest\n36;Bear",
        "Forest\t24\nBear\t36",
        "24 Forest,,\n36 Bear,,",
    ] {
        assert_read_as(file, SIXTY, "");
    }
    for file in [
        "Count,Name\n24,Forest\n36,Bear\n",
        "\"Karte\";\"Anzahl\"\n\"Forest\";\"24\"\n\"Bear\";\"36\"\n",
        "Qty\tCard\n24\tForest\n36\tBear",
        "Cards\nForest x24\nBear x36",
    ] {
        assert_read_as(file, SIXTY, "; left out a header");
    }
    assert_read_as(
        "sep=;\nMy bears;\n\nCount;Name\n24;Forest\n36;Bear",
        SIXTY,
        "; left out 2 titles, a header",
    );
    assert_read_as("name,count\n7,2\n8,3\n", "2 7\n3 8", "; left out a header");
}

#[test]
fn what_only_looks_like_more_than_a_name_stays_whole() {
    for file in [
        "3 Snatch (red)\n2 Snatch\n1 Room #1\n1 Fire // Ice\n4 Borrowing 100,000 Arrows\n1 Key [gold]\n1 Sideboard\n",
        "Deck\nCommander\nEnergy\nRed 7\n",
        "30 Forest\n\n9 Bear\n",
        "60 Forest\n\n16 Bear\n",
        "60 Forest\n\n1 Bear\n\n1 Wolf\n",
    ] {
        assert_read_as(file, file, "");
    }
    assert_read_as("Deck\n60 Forest\n\n15 Bear\n", "60 Forest\n15 Bear", "");
}

#[test]
fn an_ambiguous_file_or_another_format_is_refused_by_its_cause() {
    for (file, message) in [
        (
            "40 Forest\n\n15 Wolf\n",
            "line 3, \"15 Wolf\", follows an empty line",
        ),
        ("99 Forest\n\n1 Queen\n", "may begin a sideboard"),
        ("Forest 24\nBear 36\n", "ends in a number"),
        ("Name Count\nForest 24\nBear 36\n", "line 2"),
        ("Bolt\nForest x24\n", "line 2, \"Forest x24\", is ambiguous"),
        ("2 Hearts x2\n3 Hearts x2\n", "a count at each end"),
        ("id,name\n1,Fool\n2,Owl\n", "may be no counts"),
        (
            "9 Bear\n# Maybeboard\n1x Owl (aaa) 1 [Bird]\n",
            "line 2 is a comment",
        ),
        ("2,7\n3,8\n", "either column"),
        (
            "Count,Name,Board\n2,Wolf,side\n",
            "more than counts and names",
        ),
        (
            "Count,Name\n2,Wolf\nmany,Bear\n",
            "line 3, \"many,Bear\", has no count",
        ),
        ("Forest,green\nBolt,red\n", "several columns"),
        ("2 of Cups\n3 of Wands\n", "part of the name"),
        ("Name\nAnn\nBob\n", "a title or a comment"),
        ("Ann\nBob\n\nSideboard\nCy\n", "a title or a comment"),
        (
            "24 Forest\n// Sideboard\n2 Wolf\n",
            "is a comment, so the cards after it",
        ),
        ("4 Forest\n20 Forest (BBB)\n", "only names a set"),
        (
            "1x Owl (aaa) 1 [Bird,Maybeboard{noDeck}]\n",
            "only by a later tag",
        ),
        (
            "Commander\n1 Queen\n\n99 Bear\n",
            "no cards; left out 100 cards in Commander",
        ),
        ("<?xml version=\"1.0\"?>\n<Deck>\n</Deck>\n", "MTGO's .dek"),
        (
            "### Bears\n# 2x (1) Bear\n#\nAAECAZICAAAPxAaBDuQIAAA=\n",
            "Hearthstone's",
        ),
        ("{\"cards\": [\"Bear\"]}", "it is JSON"),
        ("NAME:Bears\n4 [AAA:1] Bear\n9 [AAA:2] Forest\n", "XMage"),
    ] {
        assert_fails(&mut deal_from(file, ""), 2, message);
    }
}

#[test]
fn a_name_may_hold_quotes_and_is_found_however_it_is_typed() {
    let deck = "3 Maxx \"C\"\n1 Ann’s Cafe\u{301}\n\"2 Sol\u{a0}\"\"Ring\"\"\"\n";
    let mut command = deal_from(deck, "--format csv --hand a=3 --give");
    command.arg("a=maxx “c”|ANN'S CAFÉ|Sol \"Ring\"");
    assert_eq!(
        text_of(&mut command),
        "index,a\n0,\"Maxx \"\"C\"\"|Ann’s Cafe\u{301}|Sol\u{a0}\"\"Ring\"\"\"\n"
    );
    let mut command = deal_from(deck, "-n 1 --frequency");
    command
        .arg(r#"count(deck, "Maxx ""C""|*'s café")"#)
        .arg("--format=jsonl");
    let tally: serde_json::Value = serde_json::from_str(&text_of(&mut command)).unwrap();
    assert_eq!(
        tally["frequencies"][0]["cells"][0]["values"],
        serde_json::json!([4])
    );

    // A literal request tells them apart, as stored ones did.
    let twins = "1 Ann's\n2 Ann’s\n";
    assert_fails(
        &mut deal_from(twins, ""),
        2,
        "differ only in spacing or encoding",
    );
    assert_ne!(
        text_of(&mut deal_from(
            twins,
            "--literal --condition count(deck,\"*'s\")==1 --end 1"
        )),
        ""
    );
}
