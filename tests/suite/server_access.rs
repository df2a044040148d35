use std::fs;
use std::io::Read;
use std::os::fd::AsFd;

use tempfile::TempDir;
use tonic::Code;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;
use yates::grpc::Client;
use yates::grpc::server::Config;

use crate::process::{Server, packed, yates};
use crate::support::{PATIENCE, assert_fails, eventually, text_of};

/// A folder with `cert.pem`, `key.pem` and `token`, and a server that runs in it.
pub fn secured(flags: &str) -> (TempDir, Server) {
    let folder = tempfile::tempdir().unwrap();
    let certified = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    fs::write(folder.path().join("cert.pem"), certified.cert.pem()).unwrap();
    fs::write(
        folder.path().join("key.pem"),
        certified.signing_key.serialize_pem(),
    )
    .unwrap();
    fs::write(folder.path().join("token"), "\u{feff}sesame\r\n").unwrap();
    let mut command = yates(&format!(
        "serve --listen 127.0.0.1:0 --token-file token {flags}"
    ));
    command.current_dir(&folder);
    (folder, Server::spawn(command))
}

pub const TLS: &str = "--tls-cert cert.pem --tls-key key.pem";

#[tokio::test]
async fn the_token_guards_everything_but_health() {
    let (_folder, server) = secured("");
    for (token, expected) in [
        (None, Err(Code::Unauthenticated)),
        (Some("sesamE"), Err(Code::Unauthenticated)),
        (Some("sesam"), Err(Code::Unauthenticated)),
        (Some("sesame"), Ok(1)),
    ] {
        let client = Client::builder(server.url())
            .token(token.map(String::from))
            .build()
            .unwrap();
        let rows = client
            .permute(packed(5, 1))
            .message()
            .await
            .map(|message| message.unwrap().count);
        assert_eq!(rows.map_err(|status| status.code()), expected);
        let deals = client
            .deal(Default::default())
            .message()
            .await
            .map(|message| message.unwrap().count);
        assert_eq!(deals.map_err(|status| status.code()), expected);
    }
    HealthClient::new(server.channel().await)
        .check(HealthCheckRequest::default())
        .await
        .unwrap();
}

#[test]
fn the_command_uses_tls_and_the_token() {
    let (folder, server) = secured(&format!("{TLS} --idle-timeout 1s"));
    let command = |flags| {
        let mut command = yates(&format!(
            "permute 5 --seed 1 --server https://{} {flags}",
            server.address
        ));
        command.current_dir(&folder);
        command
    };
    assert_eq!(
        text_of(&mut command("--ca-cert cert.pem --token-file token")),
        "4 1 2 0 3\n"
    );
    assert_fails(&mut command("--ca-cert cert.pem"), 1, "Unauthenticated");
    assert_fails(
        command("--token-file token").env("SSL_CERT_FILE", secured("").0.path().join("cert.pem")),
        1,
        "certificate",
    );

    let mut no_handshake = std::net::TcpStream::connect(&server.address).unwrap();
    no_handshake.set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(no_handshake.read(&mut [0]).unwrap(), 0);
}

#[tokio::test]
async fn a_hang_up_reads_the_tokens_and_the_certificate_again() {
    let (folder, server) = secured(TLS);
    let path = |name| folder.path().join(name);
    let works = async |token: &str| {
        let builder =
            Client::builder(format!("https://{}", server.address)).token(token.to_owned());
        let client = builder
            .ca_certificate(fs::read(path("cert.pem")).unwrap())
            .build()
            .unwrap();
        client.permute(packed(5, 1)).message().await.is_ok()
    };
    let reload = async |tokens: &str, said: &str| {
        fs::write(path("token"), tokens).unwrap();
        server.process.signal("HUP");
        eventually("the files are read", async || server.log().contains(said)).await;
    };
    reload("two words", "kept the old tokens").await;
    assert!(works("sesame").await);

    let (other, _) = secured("");
    for name in ["cert.pem", "key.pem"] {
        fs::copy(other.path().join(name), path(name)).unwrap();
    }
    assert!(!works("sesame").await);
    reload("barley\r\n\r\n oats \r\n", "again").await;
    assert_eq!(
        [
            works("sesame").await,
            works("barley").await,
            works("oats").await
        ],
        [false, true, true]
    );

    // A token is revoked even if it is the last, or the certificate can't be read.
    fs::write(path("key.pem"), "").unwrap();
    reload("#barley\noats\n", "kept the old certificate").await;
    assert_eq!([works("barley").await, works("oats").await], [false, true]);
    reload("#barley\n#oats\n", "every call is refused").await;
    assert_eq!([works("oats").await, works("").await], [false, false]);
}

#[tokio::test]
async fn a_watch_without_a_token_neither_lasts_nor_locks_others_out() {
    for flags in ["--max-connections 1 --idle-timeout 1h", "--idle-timeout 1s"] {
        let (_folder, server) = secured(flags);
        let mut health = HealthClient::new(server.channel().await);
        let mut watch = health
            .watch(HealthCheckRequest::default())
            .await
            .unwrap()
            .into_inner();
        watch.message().await.unwrap();
        let builder = Client::builder(server.url())
            .token("sesame".to_owned())
            .retry_for(Default::default());
        builder
            .build()
            .unwrap()
            .permute(packed(5, 1))
            .message()
            .await
            .unwrap();
        assert!(
            tokio::time::timeout(PATIENCE, watch.message())
                .await
                .unwrap()
                .is_err()
        );
    }
}

#[tokio::test]
async fn beyond_loopback_a_server_needs_tls_and_a_token_unless_it_is_insecure() {
    let allows = |address: &str, has_tls: bool, has_token: bool, insecure| {
        let mut config = Config::default();
        config.tls_cert = has_tls.then(|| "cert.pem".into());
        config.token_file = has_token.then(|| "token".into());
        config.insecure = insecure;
        config.check_address(address.parse().unwrap()).is_ok()
    };
    for address in ["127.0.0.9:1", "[::1]:1", "[::ffff:127.0.0.1]:1"] {
        assert!(allows(address, false, false, false), "{address}");
    }
    for address in ["0.0.0.0:1", "[::]:1", "192.0.2.1:1"] {
        assert!(allows(address, true, true, false) && allows(address, false, false, true));
        for (has_tls, has_token) in [(false, false), (true, false), (false, true)] {
            assert!(!allows(address, has_tls, has_token, false), "{address}");
        }
    }

    // The address is checked first, so a missing file shows that it was allowed. Nothing is ever bound.
    let serve = |flags| {
        yates(&format!(
            "serve --listen 0.0.0.0:0 --token-file missing {flags}"
        ))
    };
    assert_fails(
        &mut serve(""),
        2,
        "beyond loopback, so the server needs TLS",
    );
    assert_fails(&mut serve("--insecure"), 2, "cannot read token-file");
    assert_fails(
        serve("").env("YATES_INSECURE", "1"),
        2,
        "cannot read token-file",
    );

    let unbound = tokio::net::TcpSocket::new_v4()
        .unwrap()
        .as_fd()
        .try_clone_to_owned()
        .unwrap();
    let listener = tokio::net::TcpListener::from_std(unbound.into()).unwrap();
    let server = yates::grpc::server::Server::new(Config::default()).unwrap();
    let refusal = server.serve(listener, async {}).await.unwrap_err();
    assert!(refusal.to_string().contains("beyond loopback"));
}

#[test]
fn a_client_sends_a_token_or_a_key_in_the_clear_only_if_it_is_insecure() {
    let (folder, server) = secured("");
    // The system takes this for 127.0.0.1, but the client can't tell that it is loopback.
    let url = server.address.replace("127.0.0.1", "127.1");
    let command = |line: &str| {
        let mut command = yates(&format!("{line} --server {url} --format csv"));
        command.current_dir(&folder);
        command
    };
    assert_fails(
        &mut command("permute 5 --token-file token"),
        2,
        "a token needs https://",
    );
    for line in [
        "deal",
        "permute 5 --secure",
        "deal --secure -n 9 --average 1",
    ] {
        assert_fails(&mut command(line), 2, "secret rows need https://");
    }
    assert!(text_of(&mut command("deal --token-file token --insecure")).starts_with("index,deck"));
}

#[tokio::test]
async fn a_token_file_may_have_comments() {
    let (folder, _) = secured("");
    let path = folder.path().join("token");
    fs::write(
        &path,
        "# staging\r\n#\r\n\r\n  #\tsince März\r\nsesame\r\n#barley\r\n",
    )
    .unwrap();
    let server = Server::start(&format!("--token-file {}", path.display()));
    for (token, works) in [
        ("sesame", true),
        ("#barley", false),
        ("barley", false),
        ("#", false),
        ("staging", false),
    ] {
        let client = Client::builder(server.url()).token(token.to_owned());
        let mut rows = client.build().unwrap().permute(packed(5, 1));
        assert_eq!(rows.message().await.is_ok(), works, "{token}");
    }
    fs::write(&path, "#barley\nsesame\n").unwrap();
    text_of(
        yates(&format!(
            "permute 5 --server {} --token-file",
            server.address
        ))
        .arg(&path),
    );

    for (text, message) in [
        ("# only this\n", "has no token"),
        ("a\nb # c\n", "line 2 of"),
    ] {
        fs::write(&path, text).unwrap();
        let mut command = yates("serve --listen 127.0.0.1:0 --token-file");
        assert_fails(command.arg(&path), 2, message);
    }
}

#[test]
fn a_certificate_and_key_are_read_as_editors_save_them_or_the_fault_is_named() {
    let (folder, _) = secured("");
    let (other, _) = secured("");
    let read = |folder: &TempDir, name| fs::read_to_string(folder.path().join(name)).unwrap();
    let certificate = read(&folder, "cert.pem");
    let key = read(&folder, "key.pem");
    let serve = |certificate: &[u8], key: &[u8]| {
        fs::write(folder.path().join("cert.pem"), certificate).unwrap();
        fs::write(folder.path().join("key.pem"), key).unwrap();
        let mut command = yates(&format!("serve --listen 127.0.0.1:0 {TLS}"));
        command.current_dir(&folder);
        command
    };
    let marked = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf_16 = Vec::from_iter(marked(&key).encode_utf16().flat_map(u16::to_le_bytes));
    let server = Server::spawn(serve(marked(&certificate).as_bytes(), &utf_16));
    let line = format!(
        "permute 5 --seed 1 --server https://{} --ca-cert cert.pem",
        server.address
    );
    assert_eq!(text_of(yates(&line).current_dir(&folder)), "4 1 2 0 3\n");
    fs::write(folder.path().join("cert.pem"), &certificate[..200]).unwrap();
    let cut_short = "the CA certificate is not whole";
    assert_fails(yates(&line).current_dir(&folder), 2, cut_short);

    for (certificate, key, message) in [
        (
            &certificate[..200],
            &*key,
            "tls-cert cert.pem: it is cut short",
        ),
        (
            &certificate,
            &key[..100],
            "tls-key key.pem: it is cut short",
        ),
        ("", &key, "cert.pem: it holds no certificate"),
        (&key, &certificate, "cert.pem: it holds no certificate"),
        (
            &certificate,
            &certificate,
            "key.pem: it holds no unencrypted private key",
        ),
        (
            &certificate,
            &read(&other, "key.pem"),
            "cert.pem with tls-key key.pem",
        ),
    ] {
        assert_fails(
            &mut serve(certificate.as_bytes(), key.as_bytes()),
            2,
            message,
        );
    }
}
