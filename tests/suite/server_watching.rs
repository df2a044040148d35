//! The log, the metrics and the liveness check.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::{Value, json};
use tonic::Request;
use yates::grpc::proto::shuffle_service_client::ShuffleServiceClient;
use yates::grpc::proto::{Algorithm, DealRequest, HandSpec};

use crate::process::{Running, Server, packed, yates};
use crate::server_fairness::many_cells;
use crate::server_limits::stall;
use crate::support::{ENDLESS, PATIENCE, collect, eventually, text_of};

/// The whole response of the port for metrics.
fn get(server: &Server, path: &str) -> String {
    let mut socket = TcpStream::connect(server.logged_after("metrics at http://")).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut page = String::new();
    write!(socket, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    socket.read_to_string(&mut page).unwrap();
    page
}

/// The lines of so many calls, from a log in JSON.
async fn logged_calls(server: &Server, count: usize) -> Vec<Value> {
    let calls = || {
        let log = server.log();
        let lines = log
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        Vec::from_iter(lines.filter(|line| line["message"] == "request"))
    };
    eventually("all are logged", async || calls().len() == count).await;
    calls()
}

#[tokio::test]
async fn each_request_is_logged_and_counted() {
    let server = Server::start("--metrics-listen 127.0.0.1:0");
    collect(server.stub().await.permute(packed(52, 10_000)).await)
        .await
        .unwrap();
    server.stub().await.permute(packed(0, 1)).await.unwrap_err();
    eventually("both are logged", async || {
        server.log().matches(" request ").count() == 2
    })
    .await;
    let log = server.log();
    assert!(
        log.contains("method=Permute seed=1 rows=10000 time=")
            && log.contains("status=InvalidArgument"),
        "{log}"
    );
    assert!(
        log.contains(" peer=127.0.0.1:")
            && log.contains("size=52 first=0 stream=0 start=0 count=10000"),
        "{log}"
    );
    assert!(!log.contains("WARN"), "{log}");

    let page = get(&server, "/metrics");
    for line in [
        "yates_open_streams 0",
        "yates_rows_total 10000",
        r#"yates_requests_total{method="Permute",status="Ok"} 1"#,
        r#"yates_requests_total{method="Permute",status="InvalidArgument"} 1"#,
        "yates_request_duration_seconds_count 2",
    ] {
        assert!(page.contains(line), "no {line} in {page}");
    }
}

#[tokio::test]
async fn a_json_log_line_replays_its_call() {
    let server = Server::start("--log-format json");
    let mut request = DealRequest::default();
    request.game = "holdem".into();
    request.players = 3;
    request.stream = 7;
    request.set_algorithm(yates::grpc::proto::Algorithm::XoshiroV1);
    let dealt = collect(server.stub().await.deal(request).await)
        .await
        .unwrap()
        .remove(0)
        .deals
        .remove(0);
    let line = logged_calls(&server, 1).await.remove(0);
    let flags = ["players", "seed", "stream", "start"]
        .map(|name| format!("--{name} {}", line[name]))
        .join(" ");
    let csv = text_of(&mut yates(&format!(
        "deal {} {flags} --format csv",
        line["game"].as_str().unwrap()
    )));
    assert!(csv.trim_end().ends_with(&dealt.hands[3].cards), "{csv}");
}

#[tokio::test]
async fn the_log_has_every_small_field_and_a_failures_reason() {
    let server = Server::start("--log-format json");
    let mut hand = HandSpec::default();
    hand.name = "me".into();
    hand.size = 2;
    let mut deals = DealRequest::default();
    deals.game = "blackjack".into();
    deals.decks = 8;
    deals.jokers = 1;
    deals.hands = vec![hand];
    deals.cards = "As Kd Qh".into();
    deals.give.insert("me".into(), "As".into());
    deals.dead = "Kd".into();
    deals.deck = vec![Default::default()];
    deals.deck[0].name = "Sol\nRing".into();
    deals.ranges.insert("me".into(), "QQ+".into());
    deals.condition = "1".repeat(40) + &" + 1".repeat(999);
    deals.end = Some(9);
    deals.salt = "pepper".into();
    deals.set_algorithm(Algorithm::Chacha20V2);
    let mut tally = many_cells(1);
    tally.deals = Some(deals);
    tally.averages = vec!["1".into(), "2".into()];
    let status = server.stub().await.tally(tally).await.unwrap_err();
    let mut strata = packed(3, 1);
    strata.strata = vec![7, 7, 8];
    logged_calls(&server, 1).await;
    collect(server.stub().await.permute(strata).await)
        .await
        .unwrap();

    let lines = logged_calls(&server, 2).await;
    let expected = json!({
        "game": "blackjack", "decks": 8, "jokers": 1, "hands": "me=2", "cards": "As Kd Qh", "give": "me=As",
        "deck": "Sol\nRing=0", "ranges": "me=QQ+",
        "dead": "Kd", "end": 9, "salt": "pepper", "algorithm": "ALGORITHM_CHACHA20_V2", "averages": "1; 2",
        "frequencies": "cccc(north), hcp(south) * 4 + aces(east)", "reason": status.message(),
        "condition": "1".repeat(40) + &" + 1".repeat(40) + "…",
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&lines[0][name], value, "{name}");
    }
    assert_eq!(lines[1]["strata"], "7; 7; 8");
    assert_eq!(lines[1]["encoding"], "ENCODING_PACKED");
    assert_eq!(lines[1]["reason"], Value::Null);
}

#[tokio::test]
async fn a_callers_text_stays_in_its_field_and_shows_no_key() {
    let server = Server::start("");
    let digits = "0123456789abcdef".repeat(4);
    let mut request = DealRequest::default();
    request.game = digits.clone();
    request.key = format!("yates-secret-{digits}");
    request.salt = format!("{}{digits}", "-".repeat(190));
    request.dead = request.key.clone();
    request.cards = "As\n INFO forged \u{1b}[2J".into();
    request.set_algorithm(Algorithm::Chacha20V2);
    let mut request = Request::new(request);
    let id = format!("a\" status=Ok {digits} {}", "x".repeat(5000));
    request
        .metadata_mut()
        .insert("x-request-id", id.parse().unwrap());
    server.stub().await.deal(request).await.unwrap_err();

    eventually("it is logged", async || server.log().contains("Deal")).await;
    let log = server.log();
    let line = log.lines().last().unwrap();
    assert!(
        line.contains(r#"request_id="a\" status=Ok … xxx"#),
        "{line}"
    );
    assert!(
        line.contains(r#"cards="As\n INFO forged \u{1b}[2J""#),
        "{line}"
    );
    assert!(line.len() < 1200 && !log.contains("0123456789"), "{log}");
}

#[tokio::test]
async fn a_log_that_nobody_reads_holds_up_nothing_and_counts_what_it_drops() {
    const CALLS: usize = 600;
    for is_read_at_last in [true, false] {
        let mut command = yates("serve --listen 127.0.0.1:0");
        let mut process = Running(command.stderr(Stdio::piped()).spawn().unwrap());
        let stderr = BufReader::new(process.0.stderr.take().unwrap());
        let mut lines = stderr.lines().map(Result::unwrap);
        let url = lines.next().unwrap().replace("listening on ", "http://");
        let mut stub = ShuffleServiceClient::connect(url).await.unwrap();
        // Escapes make its line 5 KB long.
        let mut deals = DealRequest::default();
        for text in [
            &mut deals.game,
            &mut deals.cards,
            &mut deals.dead,
            &mut deals.condition,
        ] {
            *text = "\u{1b}".repeat(200);
        }
        for _ in 0..CALLS {
            let call = tokio::time::timeout(PATIENCE, stub.deal(deals.clone()));
            call.await.unwrap().unwrap_err();
        }
        if is_read_at_last {
            let mut written = 0;
            let mut dropped = 0;
            while written + dropped < CALLS {
                let line = lines.next().unwrap();
                written += usize::from(line.contains("method=Deal"));
                if let Some(rest) = line.strip_prefix("dropped ") {
                    dropped += rest.split(' ').next().unwrap().parse::<usize>().unwrap();
                }
            }
            assert!(
                dropped > 0 && written + dropped == CALLS,
                "{written} {dropped}"
            );
        }
        process.signal("TERM");
        eventually("it exits", async || process.0.try_wait().unwrap().is_some()).await;
    }
}

#[tokio::test]
async fn the_deals_that_were_tried_are_counted() {
    let server = Server::start("--metrics-listen 127.0.0.1:0");
    let mut stub = server.stub().await;
    collect(stub.permute(packed(52, 7)).await).await.unwrap();
    collect(stub.tally(many_cells(20_000)).await).await.unwrap();
    // No deal is made for what is known to be false.
    for condition in ["hcp(north) > 20", "hcp(north) > 40"] {
        let mut search = many_cells(1000).deals.unwrap();
        search.condition = condition.into();
        search.end = Some(3000);
        collect(stub.deal(search).await).await.unwrap();
    }
    let page = get(&server, "/metrics");
    assert!(page.contains("yates_deals_tried_total 23000\n"), "{page}");
}

#[tokio::test]
async fn a_full_server_passes_the_manuals_liveness_probe() {
    let server = Server::start("--metrics-listen 127.0.0.1:0 --max-connections 1 --max-streams 1");
    let _stream = stall(&server, packed(52, ENDLESS)).await.unwrap();
    let monitor = server.logged_after("metrics at http://");
    let _silent = Vec::from_iter((0..40).map(|_| TcpStream::connect(&monitor).unwrap()));
    let manual = include_str!("../../docs/server.md");
    let (_, probe) = manual
        .split_once("livenessProbe: { httpGet: { path: ")
        .unwrap();
    let page = get(&server, probe.split(',').next().unwrap());
    assert!(
        page.starts_with("HTTP/1.0 200") && page.ends_with("\nok\n"),
        "{page}"
    );
}

#[tokio::test]
async fn the_json_log_escapes_what_would_break_or_reorder_a_line() {
    let server = Server::start("--log-format json");
    let mut request = DealRequest::default();
    request.condition = "1 /* a\u{202e}b\u{2028}c\u{85} */".into();
    collect(server.stub().await.deal(request.clone()).await)
        .await
        .unwrap();
    assert_eq!(
        logged_calls(&server, 1).await[0]["condition"],
        request.condition
    );
    assert!(server.log().contains(r"a\u202eb\u2028c\u0085"));
}
