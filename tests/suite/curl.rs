use crate::process::Server;
use crate::server_access::{TLS, secured};
use crate::support::text_of;

#[test]
#[ignore = "needs curl"]
fn a_client_of_plain_http_is_told_that_the_port_speaks_grpc() {
    let (plain, (folder, secure)) = (Server::start(""), secured(TLS));
    for (scheme, server, flags, answer) in [
        ("http", &plain, "--http1.1", "HTTP/2. Try grpcurl.\n505"),
        (
            "http",
            &plain,
            "--http1.0 -d {}",
            "HTTP/2. Try grpcurl.\n505",
        ),
        (
            "http",
            &plain,
            "--http2-prior-knowledge",
            "HTTP/2. Try grpcurl.\n415",
        ),
        ("http", &secure, "--http1.1", "with TLS. Try grpcurl.\n505"),
        ("https", &secure, "--http1.1", "with TLS. Try grpcurl.\n505"),
        ("https", &secure, "--http2", "HTTP/2. Try grpcurl.\n415"),
    ] {
        let line = format!(
            "-sS --noproxy * --cacert cert.pem -w %{{http_code}} {flags} {scheme}://{}",
            server.address
        );
        let mut curl = std::process::Command::new("curl");
        let said = text_of(curl.args(line.split(' ')).current_dir(folder.path()));
        assert!(
            said.starts_with("This port speaks only gRPC") && said.ends_with(answer),
            "{line}: {said}"
        );
    }
}
