use tonic::Code;
use yates::Deals;
use yates::grpc::proto::{DealRequest, Encoding};

use crate::deal_grpc::{hands_in, messages};
use crate::process::{Server, yates};
use crate::support::{ENDLESS, PATIENCE, assert_fails, both_of, bytes_of, text_of, until_idle};

const END: u64 = 60_000;
const CONDITION: &str = "strong = hcp(north) >= 15\ncondition strong and hearts(south) > 4";

fn bridge() -> Deals {
    Deals::builder("bridge")
        .seed(1)
        .give("south", "HAK")
        .build()
        .unwrap()
}

/// The indexes and cards of the matches below `END`, found without the condition language.
fn expected() -> (Vec<u64>, Vec<u8>) {
    let mut all = vec![0u8; 52 * END as usize];
    bridge().fill(0, &mut all).unwrap();
    let matches = (0..).zip(all.chunks(52)).filter(|(_, deal)| {
        let points: u8 = deal[..13]
            .iter()
            .map(|card| (card / 4).saturating_sub(8))
            .sum();
        points >= 15 && deal[26..39].iter().filter(|&card| card % 4 == 2).count() > 4
    });
    let (indexes, deals): (Vec<_>, Vec<_>) = matches.unzip();
    (indexes, deals.concat())
}

#[test]
fn pieces_and_resumed_runs_find_the_unconditioned_deals_that_match() {
    let search = bridge().search(CONDITION).unwrap();
    for (threads, count, piece) in [
        (1, None, END),
        (3, None, 7777),
        (2, Some(100), END),
        (4, Some(1000), 25_000),
    ] {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let mut start = 0;
        let mut found = (Vec::new(), Vec::new());
        while start < END {
            let batches = search
                .matches(start, count, Some(END.min(start + piece)))
                .unwrap();
            for batch in pool
                .install(|| batches.collect::<Result<Vec<_>, _>>())
                .unwrap()
            {
                found.0.extend(batch.indexes);
                found.1.extend(batch.codes);
                start = batch.next_start;
            }
        }
        assert!(found == expected() && found.0.len() > 1000);
    }
}

#[test]
fn the_command_finds_them_and_reports_the_share() {
    let (indexes, deals) = expected();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        format!("\u{feff}{}", CONDITION.replace('\n', "\r\n")),
    )
    .unwrap();
    let command = |flags| {
        yates(&format!(
            "deal bridge --seed 1 --give S=HAK --condition @{} {flags}",
            file.path().display()
        ))
    };
    assert!(bytes_of(&mut command("--end 6e4 --threads 3 --format raw")) == deals);
    let npy = bytes_of(&mut command("--end 6e4 --format npy --dtype uint8"));
    assert!(
        npyz::NpyFile::new(&npy[..])
            .unwrap()
            .into_vec::<u8>()
            .unwrap()
            == deals
    );

    let output = command("-n 500 --format csv").output().unwrap();
    let csv = String::from_utf8(output.stdout).unwrap();
    assert!(
        csv.lines()
            .skip(1)
            .map(|line| line.split(',').next().unwrap().parse::<u64>().unwrap())
            .eq(indexes[..500].to_vec())
    );
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .starts_with(&format!("tried {} deals, 500 matched: ", indexes[499] + 1))
    );
    assert!(text_of(&mut command("-n 3 --format pbn")).contains("[Board \"3\"]"));
    assert_eq!(text_of(&mut command("-n 0")), "");
}

fn request(condition: &str, encoding: Encoding) -> DealRequest {
    let mut request = DealRequest::default();
    request.game = "bridge".into();
    request.seed = Some(1);
    request.condition = condition.into();
    request.give.insert("south".into(), "HAK".into());
    request.set_encoding(encoding);
    request
}

#[tokio::test]
async fn the_server_finds_them_and_every_next_start_resumes() {
    let server = Server::start("");
    let (indexes, deals) = expected();
    for encoding in [Encoding::Readable, Encoding::Packed] {
        let mut request = request(CONDITION, encoding);
        let mut found = Vec::new();
        request.count = Some(700);
        request.end = Some(END);
        while request.start < END {
            for message in messages(&server, request.clone()).await.unwrap() {
                found.extend(
                    message
                        .deals
                        .iter()
                        .map(|deal| deal.index())
                        .chain(message.indexes.clone()),
                );
                request.start = message.next_start();
                assert_eq!(
                    found,
                    indexes[..indexes.partition_point(|&index| index < request.start)]
                );
                let last_north = deals
                    .chunks(52)
                    .nth(found.len() - 1)
                    .map(|deal| crate::support::names(&deal[..13]));
                assert!(
                    hands_in(message)
                        .pop()
                        .is_none_or(|hands| Some(&hands["north"]) == last_north.as_ref())
                );
            }
        }
        assert_eq!(found, indexes);
    }
    let mut everything = request("1", Encoding::Readable);
    everything.end = Some(9000);
    let messages = messages(&server, everything).await.unwrap();
    assert!(
        messages
            .iter()
            .flat_map(|message| &message.deals)
            .map(|deal| deal.index())
            .eq(0..9000)
    );
    assert!(
        messages
            .iter()
            .all(|message| message.next_start() == message.deals.last().unwrap().index() + 1)
    );
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_fruitless_search_reports_progress_and_can_be_cancelled() {
    let server = Server::start("");
    let mut request = request("hcp(north) + hcp(east) > 40", Encoding::Packed);
    request.end = Some(ENDLESS);
    let mut stream = server
        .stub()
        .await
        .deal(request.clone())
        .await
        .unwrap()
        .into_inner();
    let [first, second] =
        [stream.message().await, stream.message().await].map(|message| message.unwrap().unwrap());
    assert!(first.count == 0 && 0 < first.next_start() && first.next_start() < second.next_start());
    // These messages are so small that an unread stream would keep the server busy for hours.
    drop(stream);
    until_idle(&server).await;
    assert!(server.log().contains("status=Cancelled"));

    request.start = u64::MAX - 5000;
    request.end = None;
    assert_eq!(
        messages(&server, request).await.unwrap_err().code(),
        Code::NotFound
    );
}

#[tokio::test]
async fn every_front_end_warns_of_a_literal_condition_that_is_ignored() {
    let server = Server::start("");
    let condition = "hcp(north)>20/**/hcp(east)>5";
    let deals = yates::Deals::builder("bridge")
        .seed(1)
        .literal(true)
        .build()
        .unwrap();
    let warnings = deals.search(condition).unwrap().warnings().to_vec();
    assert!(warnings[0].contains("only the last counts"));
    for count in [0, 20_000] {
        let mut request = request(condition, Encoding::Packed);
        request.count = Some(count);
        request.literal = true;
        let messages = messages(&server, request).await.unwrap();
        assert!(
            messages[0].warnings == warnings
                && messages[1..].iter().all(|later| later.warnings.is_empty())
        );
    }
    for flags in [String::new(), format!("--server {}", server.address)] {
        let said = yates(&format!(
            "deal bridge --literal --condition {condition} {flags}"
        ))
        .output()
        .unwrap()
        .stderr;
        assert_eq!(
            String::from_utf8(said)
                .unwrap()
                .matches(&format!("warning: {}", warnings[0]))
                .count(),
            1
        );
    }
}

#[tokio::test]
async fn the_server_refuses_a_condition_that_is_never_closed() {
    let unclosed = format!("{}1", "(1||1&&1==1<1+1*".repeat(12));
    let server = Server::start("");
    let answer = tokio::time::timeout(
        PATIENCE,
        messages(&server, request(&unclosed, Encoding::Packed)),
    )
    .await;
    assert_eq!(answer.unwrap().unwrap_err().code(), Code::InvalidArgument);
}

#[test]
fn the_last_matches_of_all_are_delivered() {
    let server = Server::start("");
    let start = u64::MAX - 500;
    let run = |flags: String| {
        bytes_of(&mut yates(&format!(
            "deal bridge --seed 1 --start {start} --condition hcp(north)>15 --format npy {flags}"
        )))
    };
    let expected = run(format!("--end {}", u64::MAX));
    assert!(expected.len() > 128 && run("-n 400".into()) == expected);
    assert!(run(format!("-n 400 --server {}", server.address)) == expected);
}

/// These two matches lie 148 million deals apart, with none between.
#[test]
fn the_command_outlasts_a_drought_once_it_has_a_match() {
    let server = Server::start("");
    for flags in [String::new(), format!("--server {}", server.address)] {
        let mut command = yates(&format!(
            "deal --hand a=5 --hand b=1 --seed 1 --start 341671357 -n 2 --format csv {flags}"
        ));
        let csv = text_of(command.args(["--condition", "top5(a, spades) == 5 and hascard(b, 2C)"]));
        assert!(
            csv.contains("\n341671357,") && csv.contains("\n489832915,"),
            "{csv}"
        );
    }
}

#[test]
fn a_comment_in_an_argument_may_hold_any_bytes() {
    use std::os::unix::ffi::OsStrExt;
    let run = |condition: &[u8]| {
        bytes_of(
            yates("deal bridge --seed 1 --condition").arg(std::ffi::OsStr::from_bytes(condition)),
        )
    };
    assert_eq!(
        run(b"# Tr\xe8fle\nclubs(north) > 5"),
        run(b"clubs(north) > 5")
    );
}

/// Trying 10^18 deals would take centuries.
#[tokio::test]
async fn a_condition_that_is_shown_impossible_ends_at_once_as_it_would_have_ended() {
    const FAR: u64 = 1_000_000_000_000_000_000;
    let server = Server::start("");
    let condition = "hcp(north)==38";
    for remote in [String::new(), format!("--server {}", server.address)] {
        let deal = |flags| {
            yates(&format!(
                "deal bridge --seed 1 --start 7 --condition {condition} {flags} {remote}"
            ))
        };
        for flags in ["", "-n 9 --average 1"] {
            assert_fails(
                &mut deal(flags),
                1,
                "none of the 100000000 deals from index 7 on matches",
            );
        }
        for flags in ["--end 1e18", "--end 1e18 --average 1"] {
            let (printed, said) = both_of(&mut deal(flags));
            assert!(
                (printed + &said).contains(&format!("tried {} deals, 0 matched", FAR - 7)),
                "{said}"
            );
        }
    }
    let search = bridge().search(condition).unwrap();
    let batches: Vec<_> = search
        .matches(0, None, Some(FAR))
        .unwrap()
        .map(|batch| batch.unwrap().next_start)
        .collect();
    assert_eq!(batches, [FAR]);
    let mut request = request(condition, Encoding::Packed);
    request.end = Some(FAR);
    assert_eq!(
        messages(&server, request)
            .await
            .unwrap()
            .last()
            .unwrap()
            .next_start(),
        FAR
    );
}

#[test]
fn a_frequency_may_have_a_comment_and_an_average_names_an_unknown_function() {
    let tally = |flag, text| {
        let mut command = yates("deal bridge --seed 1 -n 99 --format jsonl");
        command.args([flag, text]);
        command
    };
    let commented = text_of(&mut tally("--frequency", "hcp(north) // points, of north"));
    assert_eq!(
        commented.replace(" // points, of north", ""),
        text_of(&mut tally("--frequency", "hcp(north)"))
    );
    assert_fails(
        &mut tally("--average", "sevens(north)"),
        2,
        "unknown function \"sevens\"",
    );
}

#[test]
fn an_impossible_condition_fails_and_bad_input_is_refused() {
    let impossible = "deal --hand north=1 --seed 1 --condition hcp(north)>37";
    assert_fails(
        &mut yates(impossible),
        1,
        "none of the 100000000 deals from index 0 on matches",
    );
    assert_eq!(text_of(&mut yates(&format!("{impossible} --end 1e4"))), "");
    assert!(
        text_of(&mut yates(
            "deal holdem --seed 1 --condition aces(p2)==2&&shape(board,5xxx) --format csv"
        ))
        .contains(",A")
    );
    for (arguments, message) in [
        (
            "bridge --condition hcp(north)>",
            "line 1, column 12: expected a value",
        ),
        ("bridge --condition=", "there is no condition"),
        (
            "bridge --condition @missing",
            "cannot read condition missing",
        ),
        (
            "--jokers 1 --condition hcp(deck)",
            "no doubled cards and no jokers",
        ),
        (
            "holdem --give p1=QQ+,AK",
            "\"QQ+,AK\" is a range: make it the range of p1",
        ),
        (
            "bridge --average hcp(north)",
            "a tally needs a count or an end",
        ),
        ("bridge -n 9 --average 1 --format pbn", "text, jsonl or csv"),
        (
            "bridge --dealer N --format csv",
            "show only in deals as text, pbn or lin",
        ),
        ("holdem --first-board 3", "only for bridge"),
        (
            "bridge --seed 1 --start 5 --end 4",
            "end is 4, but start is already 5",
        ),
    ] {
        assert_fails(&mut yates(&format!("deal {arguments}")), 2, message);
    }
}
