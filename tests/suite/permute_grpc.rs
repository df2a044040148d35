use tonic::{Code, Status};
use yates::grpc::proto::{Encoding, PermuteRequest, PermuteResponse};

use crate::process::{Server, packed};
use crate::support::{ENDLESS, as_text, cases, collect, unpack, until_idle};

async fn messages(
    server: &Server,
    request: PermuteRequest,
) -> Result<Vec<PermuteResponse>, Status> {
    collect(server.stub().await.permute(request).await).await
}

/// The rows of a stream, after checking that each message starts where the last one ended.
async fn rows(server: &Server, request: PermuteRequest) -> Result<Vec<Vec<u32>>, Status> {
    let mut rows = Vec::new();
    for message in messages(server, request.clone()).await? {
        assert_eq!(
            (message.seed, message.start),
            (request.seed, Some(request.start + rows.len() as u64))
        );
        let end = rows.len() + message.count as usize;
        rows.extend(message.permutations.into_iter().map(|row| row.values));
        if let Some(packed) = message.packed {
            let values = unpack(&packed.data, packed.item_bytes as usize);
            rows.extend(
                values
                    .chunks(packed.row_length as usize)
                    .map(<[u32]>::to_vec),
            );
        }
        assert_eq!(rows.len(), end);
    }
    Ok(rows)
}

#[tokio::test]
async fn known_answers_in_both_encodings() {
    let server = Server::start("");
    for case in cases("permute") {
        for encoding in [Encoding::Unspecified, Encoding::Packed] {
            let mut request = PermuteRequest::default();
            request.size = case.number("size").unwrap();
            request.seed = case.number("seed");
            request.count = case.number("count");
            request.take = case.number("take");
            request.stream = case.number("stream").unwrap_or(0);
            request.start = case.number("start").unwrap_or(0);
            request.first = case.number("first").unwrap_or(0);
            request.strata = case.strata().unwrap_or_default();
            (request.algorithm, request.key, request.salt) = case.secrecy();
            request.set_encoding(encoding);
            let too_long = request.take.unwrap_or(request.size)
                > if encoding == Encoding::Packed {
                    1_048_560
                } else {
                    1_403_584
                };
            match rows(&server, request).await {
                Err(status) if too_long => assert_eq!(status.code(), Code::InvalidArgument),
                rows => case.assert_text(&as_text(rows.unwrap())),
            }
        }
    }
}

#[tokio::test]
async fn long_streams_are_whole_and_in_order() {
    let server = Server::start("--threads 3");
    for (size, encoding) in [
        (1, Encoding::Readable),
        (52, Encoding::Readable),
        (52, Encoding::Packed),
    ] {
        let mut request = packed(size, 100_000);
        request.start = 777;
        request.set_encoding(encoding);
        let expected = yates::Permutations::builder(size)
            .seed(1)
            .build()
            .unwrap()
            .rows(777..100_777);
        assert!(
            rows(&server, request)
                .await
                .unwrap()
                .into_iter()
                .eq(expected)
        );
    }
}

#[tokio::test]
async fn count_zero_sends_one_message_with_the_drawn_seed() {
    let mut request = packed(5, 0);
    request.seed = None;
    let messages = messages(&Server::start(""), request).await.unwrap();
    assert!(matches!(
        messages[..],
        [PermuteResponse {
            seed: Some(..0x20_0000_0000_0000),
            start: Some(0),
            count: 0,
            ..
        }]
    ));
}

#[tokio::test]
async fn the_longest_rows_fit_a_default_client_and_longer_ones_are_refused() {
    let server = Server::start("");
    for (encoding, longest) in [
        (Encoding::Packed, 1_048_560),
        (Encoding::Readable, 1_403_584),
    ] {
        let mut request = packed(longest, 2);
        request.set_encoding(encoding);
        assert_eq!(rows(&server, request.clone()).await.unwrap().len(), 2);
        request.size += 1;
        let status = rows(&server, request).await.unwrap_err();
        assert!(
            status
                .message()
                .starts_with(&format!("size is {}", longest + 1)),
            "{status}"
        );
    }
}

#[tokio::test]
async fn bad_input_is_named_with_its_value() {
    type Mistake = fn(&mut PermuteRequest);
    let mistakes: [(Mistake, &str); 10] = [
        (|request| request.size = 0, "size is 0"),
        (|request| request.size = u32::MAX, "size is 4294967295"),
        (|request| request.take = Some(0), "take is 0"),
        (
            |request| request.take = Some(60),
            "take is 60, but size is only 52",
        ),
        (|request| request.first = u32::MAX, "first is 4294967295"),
        (
            |request| request.start = u64::MAX,
            "start 18446744073709551615 plus count 1",
        ),
        (
            |request| (request.seed, request.start) = (None, 3),
            "start is 3, but there is no seed",
        ),
        (
            |request| request.strata = vec![1, 2],
            "strata has 2 labels, but size is 52",
        ),
        (|request| request.encoding = 7, "encoding is 7"),
        (|request| request.algorithm = 3, "algorithm is 3"),
    ];
    let server = Server::start("");
    for (mistake, message) in mistakes {
        let mut request = packed(52, 1);
        mistake(&mut request);
        let status = rows(&server, request).await.unwrap_err();
        assert!(
            status.code() == Code::InvalidArgument && status.message().contains(message),
            "{status}"
        );
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn stalled_readers_block_no_worker() {
    let server = Server::start("--threads 1");
    let mut streams = Vec::new();
    for _ in 0..3 {
        streams.push(
            server
                .stub()
                .await
                .permute(packed(52, ENDLESS))
                .await
                .unwrap()
                .into_inner(),
        );
    }
    until_idle(&server).await;
    assert_eq!(
        rows(&server, packed(52, 50_000)).await.unwrap().len(),
        50_000
    );
    streams[0].message().await.unwrap().unwrap();
}

#[tokio::test]
async fn strata_in_which_nothing_moves_are_refused_or_if_literal_warned_of() {
    let mut request = packed(52, 100_000);
    request.strata = (0..52).collect();
    let server = Server::start("");
    let refusal = messages(&server, request.clone()).await.unwrap_err();
    assert!(refusal.message().contains("nothing can move"));
    request.literal = true;
    let messages = messages(&server, request).await.unwrap();
    assert!(
        messages[0].warnings[0].contains("nothing can move") && messages[1].warnings.is_empty()
    );
}
