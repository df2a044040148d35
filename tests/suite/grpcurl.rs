use std::process::Command;

use crate::process::Server;
use crate::server_access::{TLS, secured};
use crate::support::text_of;

fn shell(server: &Server, line: &str) -> String {
    text_of(Command::new("sh").args(["-ec", &line.replace("127.0.0.1:50051", &server.address)]))
}

#[test]
#[ignore = "needs grpcurl"]
fn describe_shows_every_function_with_its_arguments() {
    let server = Server::start("");
    let described = shell(
        &server,
        "grpcurl -plaintext 127.0.0.1:50051 describe yates.v1.DealRequest.condition",
    );
    let manual = include_str!("../../docs/conditions.md");
    let (_, tables) = manual.split_once("### Functions for bridge").unwrap();
    let (tables, _) = tables.split_once("### Fractions").unwrap();
    let first_cells = tables
        .lines()
        .filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
    let functions = Vec::from_iter(first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)));
    assert!(functions.len() > 30);
    for function in functions.into_iter().filter(|name| !name.starts_with("pt")) {
        let name = function.split('(').next().unwrap();
        assert!(
            described.contains(&format!(" {name}(")),
            "no {name} in {described}"
        );
    }
}

#[test]
#[ignore = "needs grpcurl"]
fn both_versions_of_reflection_answer() {
    let server = Server::start("");
    for version in ["v1", "v1alpha"] {
        let method = format!("grpc.reflection.{version}.ServerReflection/ServerReflectionInfo");
        let listed = shell(
            &server,
            &format!(r#"grpcurl -plaintext -d '{{"listServices": ""}}' 127.0.0.1:50051 {method}"#),
        );
        assert!(listed.contains("yates.v1.ShuffleService"), "{listed}");
    }
}

#[test]
#[ignore = "needs grpcurl"]
fn tls_the_token_and_error_details() {
    let (folder, server) = secured(TLS);
    let call = |token: &str, request: &str| {
        let flags = format!(
            "-cacert {}/cert.pem -H 'authorization: Bearer {token}'",
            folder.path().display()
        );
        shell(
            &server,
            &format!(
                "grpcurl {flags} -d '{request}' 127.0.0.1:50051 yates.v1.ShuffleService/Permute 2>&1 || true"
            ),
        )
    };
    assert!(call("sesame", r#"{"size": 5}"#).contains("\"permutations\""));
    assert!(call("barley", r#"{"size": 5}"#).contains("Unauthenticated"));
    let refusal = call("sesame", r#"{"size": 5, "take": 6}"#);
    assert!(
        refusal.contains("google.rpc.BadRequest") && refusal.contains(r#""field": "take""#),
        "{refusal}"
    );
}
